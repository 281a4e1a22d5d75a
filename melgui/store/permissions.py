"""Who may read a new study file. SQLite gives its journal the same permissions."""

from pathlib import Path

from melgui.records.file_permissions import create_like, create_private
from melgui.store.location import Location, Server
from melgui.store.unnamed import is_unnamed


def create_study_file(path: Path, original: Location | None) -> None:
    """Create the empty file of a new study, which is a copy of `original` if that is given.

    An unnamed study is private, and so is a copy of one that a server's password guards. A file's copy has its
    permissions. Any other study, including one that is being named for the first time, has those of its folder.
    """
    if is_unnamed(path) or isinstance(original, Server):
        create_private(path)
    elif original is None or is_unnamed(original):
        path.touch()
    else:
        create_like(path, original)
