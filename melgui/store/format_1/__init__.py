"""Studies in format 1, as releases up to 0.2.0 saved them."""

from pathlib import Path
from typing import Self

from melgui.progress import Progress
from melgui.store.store import Store


class Format1Study:
    """A file in format 1, and its `store`: the same study in the present format, in memory."""

    store: Store

    @classmethod
    def read(cls, path: Path, progress: Progress) -> Self:
        """Read the file, which is left as it is."""
        raise NotImplementedError

    def is_migrated(self) -> bool:
        """Say whether the file is now in the present format, by this session's doing or another's."""
        raise NotImplementedError

    def migrate(self, progress: Progress) -> None:
        """Put a backup beside the file, and then turn it into the present format in one transaction."""
        raise NotImplementedError
