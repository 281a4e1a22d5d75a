"""The .melgui file: SQLite, one writer, and a transaction for each change."""

import hashlib
import re
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import astuple, replace
from pathlib import Path
from typing import Any
from uuid import uuid4

from melgui.errors import InputError
from melgui.progress import Progress
from melgui.results.reports import Stored
from melgui.study.codec import decode, encode
from melgui.study.lock import WriterLock
from melgui.study.permissions import create_study_file
from melgui.study.study import Entry, Study
from melgui.study.upgrade import upgrade_study

APPLICATION_ID = 0x4D656C47  # "MelG"
FORMAT_VERSION = 1
SCHEMA = f"""
    PRAGMA application_id = {APPLICATION_ID};
    PRAGMA user_version = {FORMAT_VERSION};
    CREATE TABLE study (revision INTEGER NOT NULL, snapshot BLOB NOT NULL);
    CREATE TABLE parts (sha256 TEXT PRIMARY KEY, data BLOB NOT NULL);
    CREATE TABLE audit (what TEXT, old TEXT, new TEXT, reason TEXT, who TEXT, time TEXT);
    INSERT INTO study VALUES (0, x'');
""" + "".join(
    f"CREATE TRIGGER no_{verb}_{table} BEFORE {verb} ON {table} BEGIN SELECT RAISE(ABORT, 'append only'); END;"
    for verb in ("update", "delete")
    for table in ("audit", "parts")
)
CAUSES = {
    "SQLITE_FULL": "The disk is full. Free some space, or save the study elsewhere.",
    "SQLITE_READONLY": "The file or its folder is read-only. Save the study elsewhere.",
    "SQLITE_CANTOPEN": "It has been moved, or its folder is out of reach or read-only.",
    "SQLITE_BUSY": "Another program is using it. Try again in a moment.",
    "SQLITE_CORRUPT": "It is damaged. Restore it from a backup.",
    "SQLITE_NOTADB": "It is not a MelGUI study.",
}


class Store:
    """`read_only` is the reason, where the study cannot be changed."""

    def __init__(self, path: Path) -> None:
        self.path, self.read_only = path.absolute(), ""
        self._lock = WriterLock(self.path)
        self._revision = self._entries = 0
        # The parts of the last snapshot, by their identity, so that none is encoded twice.
        self._known: dict[int, tuple[Any, str]] = {}

    @classmethod
    def open(cls, path: Path, progress: Progress, to_change: bool = True) -> tuple["Store", Study]:
        if not path.is_file():
            raise InputError(f"There is no study {path}. It may have been moved or renamed.")
        store = cls(path)
        with store._connection("opened") as database:
            store._check_format(database)
        store.read_only = store._lock.take() if to_change else "It was opened to be read."
        try:
            return store, store._load(progress)
        except BaseException:
            store.close()
            raise

    @classmethod
    def create(cls, path: Path, study: Study, earlier: "Store | None" = None) -> "Store":
        """A new file, which appears whole or not at all. With an `earlier` store, it starts as a copy of that."""
        store = cls(path)
        partial = path.absolute().with_name(f".melgui-{uuid4().hex[:12]}.part")
        if path.exists():
            raise InputError(f"{path.name} already exists, and a study is never written over. Choose another name.")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            if reason := store._lock.take():
                raise InputError(f"{path.name} could not be saved. {reason}")
            create_study_file(partial, earlier.path if earlier else None)
            with store._connection("saved", partial) as database:
                database.executescript(SCHEMA)
                if earlier is not None:
                    store._known = earlier._copy_parts(database)
                store._write(database, study)
            partial.replace(path)
        except BaseException as error:
            store.close()
            with suppress(OSError):
                partial.unlink(missing_ok=True)
            if isinstance(error, OSError):
                raise InputError(f"{path} could not be saved: {error.strerror}. Choose another folder.") from None
            raise
        return store

    def save(self, study: Study) -> None:
        if self.read_only:
            raise InputError(f"{self.path.name} is read-only here. {self.read_only}")
        with self._connection("saved") as database:
            self._write(database, study)

    def fetch(self, stored: Stored) -> bytes:
        if stored.data is not None:
            return stored.data
        with self._connection("read") as database:
            return self._part(database, stored.sha256)

    def close(self) -> None:
        self._lock.release()

    @contextmanager
    def _connection(self, verb: str, path: Path | None = None) -> Iterator[sqlite3.Connection]:
        """One for each use, so that a network share may come and go between them."""
        # An empty authority lets SQLite take a Windows share's two leading slashes as the path.
        address = re.sub(r"^file://(?!/)", "file:////", (path or self.path).as_uri())
        try:
            with closing(sqlite3.connect(f"{address}?mode=rw", uri=True, isolation_level=None, timeout=10)) as database:
                database.execute("PRAGMA synchronous = EXTRA")
                yield database
        except sqlite3.Error as error:
            cause = CAUSES.get(
                "_".join(getattr(error, "sqlite_errorname", "").split("_")[:2]),
                f"The disk or the file is at fault ({error}).",
            )
            raise InputError(f"{self.path.name} could not be {verb}. {cause} Nothing was changed.") from None

    def _check_format(self, database: sqlite3.Connection) -> None:
        if database.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
            raise InputError(f"{self.path.name} is not a MelGUI study. To bring in a data file, import it.")
        if database.execute("PRAGMA user_version").fetchone()[0] > FORMAT_VERSION:
            raise InputError(f"{self.path.name} was saved by a newer version of MelGUI. Update MelGUI to open it.")

    def _part(self, database: sqlite3.Connection, sha256: str) -> bytes:
        row = database.execute("SELECT data FROM parts WHERE sha256 = ?", [sha256]).fetchone()
        with suppress(zlib.error, TypeError):
            if hashlib.sha256(data := zlib.decompress(row[0])).hexdigest() == sha256:
                return data
        raise self._damaged()

    def _damaged(self) -> InputError:
        return InputError(f"{self.path.name} is damaged. Restore it from a backup.")

    def _load(self, progress: Progress) -> Study:
        made: dict[str, Any] = {}

        def fetch(sha256: str) -> Any:
            if sha256 not in made:
                progress.check()
                made[sha256] = decode(self._part(database, sha256), fetch)
                self._known[id(made[sha256])] = (made[sha256], sha256)
            return made[sha256]

        with self._connection("opened") as database:
            database.execute("BEGIN")
            try:
                self._revision, snapshot = database.execute("SELECT revision, snapshot FROM study").fetchone()
                study = decode(zlib.decompress(snapshot), fetch)
            except (zlib.error, ValueError, LookupError, TypeError):
                raise self._damaged() from None
            audit = tuple(Entry(*row) for row in database.execute("SELECT * FROM audit ORDER BY rowid"))
        self._entries = len(audit)
        study = upgrade_study(study, progress)
        # The history keeps its own copy, without the tables that will be worked out from this one.
        return replace(study, audit=audit, records=replace(study.records))

    def _copy_parts(self, target: sqlite3.Connection) -> dict[int, tuple[Any, str]]:
        """Including those that only the audit trail still names, such as a file that was removed."""
        with suppress(InputError), self._connection("read") as database:
            rows = database.execute("SELECT sha256, data FROM parts")
            target.execute("BEGIN")
            target.executemany("INSERT INTO parts VALUES (?, ?)", rows)
            target.execute("COMMIT")
            return dict(self._known)
        return {}

    def _write(self, database: sqlite3.Connection, study: Study) -> None:
        known: dict[int, tuple[Any, str]] = {}

        def keep(part: Any) -> str:
            if id(part) not in known:
                known[id(part)] = self._known.get(id(part)) or (part, store(part))
            return known[id(part)][1]

        def store(part: Any) -> str:
            if isinstance(part, Stored) and part.data is None:
                if not database.execute("SELECT 1 FROM parts WHERE sha256 = ?", [part.sha256]).fetchone():
                    raise InputError(
                        "The issued reports could not be read from the study's present file, so no copy was made."
                    )
                return part.sha256
            data = part.data if isinstance(part, Stored) else encode(part, keep)
            assert data is not None
            sha256 = hashlib.sha256(data).hexdigest()
            database.execute("INSERT OR IGNORE INTO parts VALUES (?, ?)", [sha256, zlib.compress(data, 1)])
            return sha256

        database.execute("BEGIN IMMEDIATE")
        snapshot = zlib.compress(encode(replace(study, audit=()), keep), 1)
        update = "UPDATE study SET revision = revision + 1, snapshot = ? WHERE revision = ?"
        if not database.execute(update, [snapshot, self._revision]).rowcount:
            raise InputError(f"{self.path.name} was changed from somewhere else. Open it again. Nothing was changed.")
        database.executemany("INSERT INTO audit VALUES (?, ?, ?, ?, ?, ?)", map(astuple, study.audit[self._entries :]))
        database.execute("COMMIT")
        self._revision = self._revision + 1
        self._entries = len(study.audit)
        batches = {id(batch) for records in study.every_records for batch in records.batches}
        self._known = {key: pair for key, pair in self._known.items() if key in batches} | known
