"""Studies in format 1, as releases up to 0.2.0 saved them."""

import sqlite3
from pathlib import Path
from typing import Self

from sqlalchemy import Connection, select

from melgui.errors import InputError
from melgui.progress import Progress
from melgui.store.audit import append_entries
from melgui.store.database import Database
from melgui.store.errors import Replaced
from melgui.store.format_1.backup import back_up, format_1_backups
from melgui.store.format_1.contents import Contents, Losses
from melgui.store.format_1.conversion import convert
from melgui.store.format_1.tables import Tables, driver_of, read_tables
from melgui.store.format_1.writer_lock import is_open_in_earlier_release
from melgui.store.formats import study_format
from melgui.store.head import read_head
from melgui.store.schema import audit
from melgui.store.store import Store
from melgui.study.entries import Entry

__all__ = ["Format1Study", "format_1_backups"]


class Format1Study:
    """A file in format 1, and its `store`: the same study in the present format, in memory.

    `dropped` describes what could not be read, as an entry in the store's audit trail also does.
    """

    store: Store

    def __init__(self, path: Path) -> None:
        self._path = path.absolute()
        self._file = Database(self._path)
        self.dropped: list[str] = []
        self._secret = ""
        self._entries: list[Entry] = []
        # The snapshot that the store was made from, if it holds all that matters of it.
        self._snapshot: bytes | None = None

    @classmethod
    def read(cls, path: Path, progress: Progress, lost: list[str] | None = None) -> Self:
        """Read the file, which is left as it is.

        An unreadable undo step or result is dropped. Any other damage refuses the study, unless there is a list of what
        is `lost` to add its description to.
        """
        original = cls(path)
        with original._file.reading() as connection:
            if study_format(original._file) != 1:
                # Another session has just migrated it.
                original.store = Store(original._file)
                original._secret = read_head(connection).secret
                return original
            tables = read_tables(connection)
        original._convert(tables, progress, tolerate_losses=lost is not None)
        if lost is not None:
            lost += original.dropped
        return original

    def _convert(self, tables: Tables, progress: Progress, tolerate_losses: bool = False) -> None:
        losses = Losses(self._path.name, tolerate_losses)
        contents = Contents(tables, losses, progress.part(0, 0.3))
        if self._secret not in ("", contents.secret):
            raise self._replaced()
        self.store = convert(contents, self._path.name, progress.part(0.3, 1))
        self.dropped = losses.descriptions
        self._secret = contents.secret
        self._entries = tables.entries
        self._snapshot = None if tolerate_losses and self.dropped else tables.snapshot

    def _replaced(self) -> Replaced:
        return Replaced(
            f"{self._path.name} has been replaced by another copy, which lacks changes that it had. "
            "A sync program can do that. Nothing was changed. Open it again to work on that copy."
        )

    def is_migrated(self) -> bool:
        """Say whether the file is now in the present format, by this session's doing or another's."""
        with self._file.reading() as connection:
            if study_format(self._file) == 1:
                return False
            if read_head(connection).secret != self._secret or not self._has_our_history(connection):
                raise self._replaced()
        return True

    def _has_our_history(self, connection: Connection) -> bool:
        """Compare only the last entry's user and time, since each session salts its own copy of the trail."""
        if not self._entries:
            return True
        query = select(audit.c.who, audit.c.time).where(audit.c.id == len(self._entries))
        return tuple(connection.execute(query).first() or ()) == (self._entries[-1].who, self._entries[-1].when)

    def migrate(self, progress: Progress) -> None:
        """Put a backup beside the file, and then turn it into the present format in one transaction."""
        with self._file.writing(progress) as connection:
            if self.is_migrated():
                return
            if is_open_in_earlier_release(self._path):
                raise InputError(
                    f"{self._path.name} is open in an earlier version of MelGUI, here or on another computer. "
                    "Close it there, and try again. Nothing was changed."
                )
            tables = read_tables(connection)
            if tables.entries[: len(self._entries)] != self._entries:
                raise self._replaced()
            if (tables.snapshot, tables.entries) != (self._snapshot, self._entries):
                self._convert(tables, progress.part(0, 0))
            progress.check()
            backup = back_up(self._path, connection, tables)
            del tables
            migrated = self._with_migration_entry(backup)
            _overwrite(connection, migrated.database, backup)
        self.store = migrated

    def _with_migration_entry(self, backup: Path) -> Store:
        """Return a copy of the store that records the migration, so that a failed one leaves no trace in this one."""
        copy = Store(Database(None, self._path.name), self.store.author)
        with self.store.database.outside_transaction() as source, copy.database.outside_transaction() as target:
            target.exec_driver_sql("PRAGMA secure_delete = ON")
            with driver_of(source) as source_driver, driver_of(target) as target_driver:
                source_driver.backup(target_driver)
        with copy.transaction(Progress()) as connection:
            entry = Entry("Migrate the study", "format 1", f"format 2, after a backup to {backup.name}")
            append_entries(connection, [entry])
        return copy


def _overwrite(file: Connection, source: Database, backup: Path) -> None:
    """Give the file the source's pages and no others, without letting go of its write lock.

    SQLite's backup does that in one transaction, which it must begin itself. In the exclusive locking mode the lock
    outlasts our own transaction, and it is released when the next one ends.
    """
    with driver_of(file) as target, source.outside_transaction() as connection, driver_of(connection) as pages:
        target.execute("PRAGMA locking_mode = EXCLUSIVE")
        target.execute("ROLLBACK")  # it has written nothing
        target.execute("PRAGMA locking_mode = NORMAL")
        try:
            _copy_pages(pages, target)
        except sqlite3.Error as error:
            if error.sqlite_errorcode in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_FULL, sqlite3.SQLITE_READONLY):
                backup.unlink(missing_ok=True)  # the file is as it was, and the next try makes another
            raise
        target.execute("BEGIN")  # for `Database.writing` to end


def _copy_pages(source: sqlite3.Connection, target: sqlite3.Connection) -> None:
    source.backup(target, progress=_give_up_if_busy)


def _give_up_if_busy(status: int, remaining: int, total: int) -> None:
    """Stop a backup that has waited for readers as long as any statement does. It would try again for ever."""
    if status == sqlite3.SQLITE_BUSY:
        error = sqlite3.OperationalError("database is locked")
        error.sqlite_errorcode, error.sqlite_errorname = status, "SQLITE_BUSY"
        raise error
