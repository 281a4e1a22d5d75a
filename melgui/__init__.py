"""MelGUI: melanoma scores, survival curves and reports from a lab's own files."""

import os
from typing import TYPE_CHECKING

from melgui.errors import InputError

if TYPE_CHECKING:
    from melgui.app.study import Study

__version__ = "0.2.0"
__all__ = ["InputError", "create", "open"]


def open(study: str | os.PathLike[str]) -> "Study":
    """Open the study in a .melgui file, or at a postgresql://user@host:port/database address."""
    from melgui.app.study import Study  # late, so that the window shows before pandas loads

    return Study.open(study)


def create(study: str | os.PathLike[str] | None = None) -> "Study":
    """Make an empty study in a new file, in an empty database on a server or, given nothing, in memory."""
    from melgui.app.study import Study

    return Study.create(study)
