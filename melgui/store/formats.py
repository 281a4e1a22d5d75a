"""Telling a study from anything else, and which format it is in."""

from pathlib import Path

from sqlalchemy import inspect, select

from melgui.errors import InputError
from melgui.store.database import Database
from melgui.store.rows import damaged
from melgui.store.schema import APPLICATION_ID, FORMAT_VERSION, study


class NoStudy(InputError):
    """There is no such file, or the server's database is empty."""


class NewerFormat(InputError):
    """A later release saved the study."""


def study_format(database: Database) -> int:
    """Return the format of the study in a database, if it is one that this release can open."""
    if isinstance(database.location, Path) and not database.location.is_file():
        raise NoStudy(f"There is no study {database.location}. It may have been moved or renamed.")
    with database.reading() as connection:
        if database.is_sqlite:
            if connection.exec_driver_sql("PRAGMA application_id").scalar() != APPLICATION_ID:
                raise InputError(f"{database.name} is not a MelGUI study. To bring in a data file, import it.")
            version = connection.exec_driver_sql("PRAGMA user_version").scalar()
        elif inspect(connection).has_table(study.name):
            version = connection.scalar(select(study.c.format))
        else:
            raise NoStudy(f"{database.name} holds no study yet. Start one there, or copy one to it (melgui backup).")
        if not version:
            raise damaged(connection, "it does not say which format it is in")
    if version > FORMAT_VERSION:
        raise NewerFormat(f"{database.name} was saved by a newer version of MelGUI. Update MelGUI to open it.")
    return version
