"""Reading all of a study, even a damaged one, without keeping its writers waiting."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Table, select

from melgui.progress import Progress
from melgui.store.database import Database
from melgui.store.errors import Damaged
from melgui.store.rows import checksum
from melgui.store.schema import blobs, metadata, study

BLOBS_AT_A_TIME = 50


@dataclass
class Tables:
    """The rows of one state of a study, in the order of their keys. Of a blob, only its `sha256` is here."""

    rows: dict[Table, list[Any]] = field(default_factory=dict)
    unreadable: list[Table] = field(default_factory=list)
    _sound: dict[Table, list[Any]] = field(default_factory=dict)

    def __getitem__(self, table: Table) -> list[Any]:
        return self.rows.get(table, [])

    def sound(self, table: Table) -> list[Any]:
        """Return the table's rows whose checksums hold."""
        if table not in self._sound:
            self._sound[table] = [row for row in self[table] if is_sound(table, row)]
        return self._sound[table]

    def forget(self, *tables: Table) -> None:
        """Free the memory that these tables' rows take."""
        for table in tables:
            self.rows.pop(table, None)
            self._sound.pop(table, None)

    @property
    def head(self) -> Any:
        """The study's one row, or None if that is not sound."""
        return next(iter(self.sound(study)), None)

    @property
    def blob_hashes(self) -> set[str]:
        """The hash of each stored blob."""
        return {row.sha256 for row in self[blobs] if isinstance(row.sha256, str)}


def is_sound(table: Table, row: Any) -> bool:
    """Say whether the checksum of a row, or of a named tuple that stands for one, holds."""
    return row.checksum == checksum(table, row._asdict())


def read_tables(database: Database, wanted: Sequence[Table] = tuple(metadata.sorted_tables)) -> Tables:
    """Return each of the `wanted` tables that can be read, as they all were at one moment."""
    try:
        return Tables(_read(database, wanted))
    except Damaged:
        unreadable = [table for table in wanted if not _is_readable(database, table)]
    readable = [table for table in wanted if table not in unreadable]
    return Tables(_read(database, readable) if readable else {}, unreadable)


def _is_readable(database: Database, table: Table) -> bool:
    try:
        _read(database, [table])
    except Damaged:
        return False
    return True


def _read(database: Database, tables: Sequence[Table]) -> dict[Table, list[Any]]:
    rows = {}
    with _one_state(database, tables) as connection:
        for table in tables:
            query = select(blobs.c.sha256 if table is blobs else table).order_by(*table.primary_key)
            rows[table] = list(connection.execute(query))
    return rows


@contextmanager
def _one_state(database: Database, tables: Sequence[Table]) -> Iterator[Connection]:
    """Give a connection that sees one state of these tables.

    A file's writers wait for its readers, so SQLite copies the tables to memory, which is quicker than reading them.
    """
    if not isinstance(database.location, Path) or database.in_transaction:
        with database.reading() as connection:
            yield connection
        return
    with database.outside_transaction() as connection:
        connection.exec_driver_sql("ATTACH ':memory:' AS copy")
        connection.exec_driver_sql("BEGIN")
        for table in tables:
            columns = "sha256" if table is blobs else "*"
            connection.exec_driver_sql(f'CREATE TABLE copy."{table.name}" AS SELECT {columns} FROM main."{table.name}"')
        connection.exec_driver_sql("COMMIT")
        yield connection.execution_options(schema_translate_map={None: "copy"})


def read_blobs(database: Database, hashes: Collection[str], progress: Progress, text: str) -> Iterator[tuple[str, Any]]:
    """Yield each of these hashes that the study still has, with what it stores for it, or None if that cannot be read.

    Blobs never change, so they are read a few at a time, and no transaction is open while one is yielded.
    """
    ordered = sorted(hashes)
    for start in progress.each(range(0, len(ordered), BLOBS_AT_A_TIME), text):
        yield from _blobs(database, ordered[start : start + BLOBS_AT_A_TIME])


def _blobs(database: Database, hashes: Sequence[str]) -> list[tuple[str, Any]]:
    try:
        with database.reading() as connection:
            return [tuple(row) for row in connection.execute(select(blobs).where(blobs.c.sha256.in_(hashes)))]
    except Damaged:
        if len(hashes) == 1:
            return [(hashes[0], None)]
    return [pair for sha256 in hashes for pair in _blobs(database, [sha256])]
