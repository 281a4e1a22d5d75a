"""Verifying, backing up and recovering a study of any format, whether or not it opens."""

import os
from contextlib import AbstractContextManager, closing
from pathlib import Path

from melgui.errors import InputError
from melgui.progress import Progress
from melgui.store.backups import remember_backup
from melgui.store.chain import count_purges
from melgui.store.copying import copy_rows, new_database
from melgui.store.database import Database
from melgui.store.errors import FailedVerification
from melgui.store.format_1 import Format1Study
from melgui.store.formats import study_format
from melgui.store.integrity import integrity_faults
from melgui.store.location import Location, Server, parse_location
from melgui.store.recovery import Recovery, recover_study
from melgui.store.salvage import salvaged
from melgui.store.verification import Contents, verify_study

Address = str | os.PathLike[str] | Server


def database_at(address: Address) -> AbstractContextManager[Database]:
    """Give the database at an address, without opening it as a study."""
    return closing(Database(parse_location(address)))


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


def backup(database: Database, address: Address, progress: Progress) -> Contents:
    """Verify a study, write a copy of it and verify that too. Return what the copy holds."""
    target = parse_location(address)
    contents = restore(database, target, progress)
    if database.location is not None and isinstance(target, Path):
        remember_backup(database.location, target)
    return contents


def restore(database: Database, target: Location, progress: Progress) -> Contents:
    """Do as `backup` does, for a copy that is to be worked in."""
    _refuse_existing(target)
    source = _in_present_format(database, progress.part(0, 0.1))
    verify_study(source, progress.part(0.1, 0.6), with_cache=source is database)
    return _copy(source, database.location, target, progress.part(0.6, 1))


def copy_verified(database: Database, target: Location, progress: Progress) -> Contents:
    """Write a copy of a study that has just been verified, and verify the copy."""
    source = _in_present_format(database, progress.part(0, 0.1))
    return _copy(source, database.location, target, progress.part(0.1, 1))


def _copy(source: Database, original: Location | None, target: Location, progress: Progress) -> Contents:
    purges = count_purges(source)
    with new_database(target, progress, original) as copy, copy.writing(progress) as connection:
        copy_rows(source, connection, progress.part(0, 0.5))
        try:
            contents = verify_study(copy, progress.part(0.5, 1), with_cache=False)
        except FailedVerification as failure:
            raise InputError(f"The copy of {source.name} was not sound, and was not kept: {failure.part}.") from None
        if count_purges(source) != purges:
            raise InputError(f"A file was purged from {source.name} while it was being copied. Try again.")
    return contents


def _refuse_existing(target: Location) -> None:
    """Say at once what `new_database` would say only after the study had been read."""
    if isinstance(target, Path) and target.exists():
        raise InputError(f"{target.name} already exists, and a study is never written over. Choose another name.")


def recover(database: Database, address: Address, progress: Progress) -> Recovery:
    """Save all that is sound of a study into a new one, and list the rest. The damaged study is not changed."""
    target = parse_location(address)
    folder = target.absolute().parent if isinstance(target, Path) else None
    with new_database(target, progress, database.location) as new:
        try:
            with salvaged(database, folder, progress.part(0, 0.1)) as salvage:
                return recover_study(salvage, database.name, new, progress.part(0.1, 1))
        except OSError as error:
            raise InputError(f"{database.name} could not be copied to be recovered: {error.strerror}.") from None
