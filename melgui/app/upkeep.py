"""Verifying, backing up and recovering a study of any format, whether or not it opens."""

from pathlib import Path

from melgui.progress import Progress
from melgui.store.database import Database
from melgui.store.errors import FailedVerification
from melgui.store.format_1 import Format1Study
from melgui.store.formats import study_format
from melgui.store.integrity import integrity_faults
from melgui.store.verification import Contents, verify_study


def _in_present_format(database: Database, progress: Progress) -> Database:
    """Return the database or, if it is a sound study in format 1, a copy in memory in the present format."""
    if study_format(database) != 1:
        return database
    assert isinstance(database.location, Path)
    faults = integrity_faults(database, progress.part(0, 0.1))
    lost: list[str] = []
    original = Format1Study.read(database.location, progress.part(0.1, 1), lost=lost)
    if faults or lost:
        raise FailedVerification(database.name, [*faults, *lost])
    return original.store.database


def verify(database: Database, progress: Progress) -> Contents:
    """Check every stored part and the audit chain, and return what the study holds."""
    source = _in_present_format(database, progress.part(0, 0.1))
    return verify_study(source, progress.part(0.1, 1), with_cache=source is database)
