"""What a recovery has to work with, and its account of what it lost and rebuilt."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from typing import Any

from sqlalchemy import Connection, Table

from melgui.store.blobs import get_blob
from melgui.store.chain import LOST, Chain
from melgui.store.parts import HashOnly, Part, Role, decoded, referenced_parts, value_of
from melgui.store.rows import insert_many, insert_row
from melgui.store.schema import blobs
from melgui.store.tables import Tables
from melgui.study.entries import Entry


class Remains:
    """The damaged study's `tables` and `chain`, and a `connection` to the new one, which is given the sound blobs.

    `entries` are those that the new study's audit trail is to end with.
    """

    def __init__(
        self, connection: Connection, tables: Tables, chain: Chain, sound_blobs: Iterable[tuple[str, bytes]]
    ) -> None:
        self.connection = connection
        self.tables = tables
        self.chain = chain
        self.lost: list[str] = []
        self.rebuilt: list[str] = []
        self.entries: list[Entry] = []
        self.blob_hashes: set[str] = set()
        self._known_lost = chain.lost_blobs
        for sha256, stored in sound_blobs:
            insert_many(connection, blobs, [(sha256, stored)], skip_existing=True)
            self.blob_hashes.add(sha256)

    def data(self, sha256: str) -> bytes:
        """Return the bytes of a sound blob."""
        return get_blob(self.connection, sha256, "a recovered part")

    def value(self, sha256: str, role: Role, row: Any) -> Any:
        """Return what a row's blob holds, or None if that is lost."""
        if sha256 not in self.blob_hashes:
            return None
        return value_of(Part(sha256, role, "", row), self.data(sha256))

    @cached_property
    def spare(self) -> dict[Role, dict[str, Any]]:
        """The values of the blobs that no sound row refers to, by role and hash. Plain bytes are not kept."""
        values: dict[Role, dict[str, Any]] = defaultdict(dict)
        for sha256 in sorted(self.blob_hashes - {part.sha256 for part in referenced_parts(self.tables)}):
            role, value = decoded(self.data(sha256), HashOnly("", ""))
            values[role][sha256] = None if role == "bytes" else value
        return values

    def is_damaged(self, table: Table) -> bool:
        """Say whether some of a table's rows are altered, or could not be read."""
        return table in self.tables.unreadable or len(self.tables.sound(table)) != len(self.tables[table])

    def keep(self, table: Table, row: Any, **changes: Any) -> None:
        """Copy a row to the new study, with these changes. It gets the table's next key."""
        values = {name: value for name, value in row._asdict().items() if name not in ("id", "checksum")}
        insert_row(self.connection, table, **values | changes)

    def lose(self, description: str, subject: str = "") -> None:
        """List something that could not be saved."""
        self.lost.append(description)
        self.entries.append(Entry("Record a loss", new=description, subject=subject))

    def do_without(self, sha256: str, description: str) -> None:
        """List a blob if it is lost, in such a way that the row that refers to it can stay."""
        if sha256 not in self.blob_hashes and sha256 not in self._known_lost:
            self._known_lost.add(sha256)
            self.lose(description, LOST + sha256)

    def rebuild(self, description: str, subject: str = "") -> None:
        """List something that was put together again from other parts."""
        self.rebuilt.append(description)
        self.entries.append(Entry("Rebuild a damaged part", new=description, subject=subject))
