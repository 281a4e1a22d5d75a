"""Who may read a new study file. SQLite gives its journal the same permissions."""

from pathlib import Path

from melgui.records.file_permissions import create_like, create_private
from melgui.store.unnamed import is_unnamed


def create_study_file(path: Path, original: Path | None) -> None:
    """Create the empty file of a new study, which is a copy of `original` if that is given.

    An unnamed study is private and a copy has its original's permissions. Any other study, including one that is being
    named for the first time, has the usual permissions of its folder.
    """
    if is_unnamed(path):
        create_private(path)
    elif original is None or is_unnamed(original):
        path.touch()
    else:
        create_like(path, original)
