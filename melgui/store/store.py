"""A study in its database: its state, views of its records, and the transactions that change it."""

from collections import Counter
from collections.abc import Iterator, Sequence, Set
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import reduce
from itertools import count
from operator import or_
from uuid import uuid4

from sqlalchemy import Connection, Row, func, select

from melgui.errors import InputError
from melgui.listings.overview import Overview, survey
from melgui.models.base import Model
from melgui.models.library import published_models
from melgui.progress import Progress
from melgui.records.snapshot import Records
from melgui.results.reports import LabProfile
from melgui.store import cache, history
from melgui.store.audit import append_entries
from melgui.store.blobs import put_blob
from melgui.store.database import Database
from melgui.store.errors import Damaged, Replaced
from melgui.store.files import BatchCache, active_file, keep_file
from melgui.store.head import STUDY_ID, read_head, update_head
from melgui.store.history import Author, Others
from melgui.store.library import Library, ResultSummary, result_summaries, set_model, set_profile
from melgui.store.reports import is_used_by_a_report, reports_among
from melgui.store.rows import insert_row
from melgui.store.schema import APPLICATION_ID, FORMAT_VERSION, audit, files, metadata, study
from melgui.store.views import View, load_view
from melgui.study.changes import Change, apply_changes
from melgui.study.codec import encode
from melgui.study.entries import Entry
from melgui.study.operations import EMPTY_DIGEST, FILE, Operation, decision_operations
from melgui.study.reports import has_changed
from melgui.study.scope import Scope
from melgui.study.snapshot import Snapshot

# What may be set by one person at a time, but is not undone.
PROFILE = "profile"
MODEL = "model"
# A round of scoring stays in memory for the cards of its cases, if it has no more identifiers than this.
MAX_KEPT_IDENTIFIERS = 200


@dataclass(frozen=True, eq=False)
class Status:
    """What is cheap to know of a study, whatever its size.

    `files` and `identifiers` count those in the records, by kind. `undo` and `redo` name this user's next steps.
    `pending` is about how many identifiers wait to be scored. `only_simulated` means nothing in it is a lab's own.
    """

    revision: int = 0
    secret: str = ""
    records_digest: str = EMPTY_DIGEST
    profile: LabProfile = field(default_factory=LabProfile)
    own_models: tuple[Model, ...] = ()
    results: Sequence[ResultSummary] = ()
    files: Counter[str] = field(default_factory=Counter)
    identifiers: Counter[str] = field(default_factory=Counter)
    simulated: bool = False
    only_simulated: bool = True
    undo: str = ""
    redo: str = ""
    pending: int = 0

    @property
    def models(self) -> list[Model]:
        """The published models, and then the study's own."""
        return [*published_models().values(), *self.own_models]


def create_tables(connection: Connection) -> None:
    """Make the empty tables of the present format."""
    metadata.create_all(connection, checkfirst=False)
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql(f"PRAGMA application_id = {APPLICATION_ID}")
        connection.exec_driver_sql(f"PRAGMA user_version = {FORMAT_VERSION}")


def start_study(connection: Connection, profile: LabProfile, secret: str = "") -> None:
    """Make an empty study in an empty database."""
    create_tables(connection)
    insert_row(
        connection,
        study,
        id=STUDY_ID,
        format=FORMAT_VERSION,
        revision=0,
        audit_id=0,
        reports_issued=0,
        audit_hash="",
        secret=secret or uuid4().hex,
        profile=put_blob(connection, encode(profile)),
        records_digest=EMPTY_DIGEST,
        library_digest=EMPTY_DIGEST,
        scored_by=cache.SCORED_BY,
    )


class Store:
    """One session with a study. Its methods may be called from several threads."""

    def __init__(self, database: Database, author: Author | None = None) -> None:
        self.database = database
        self.author = author or Author()
        self.batches = BatchCache(database)
        self._library = Library()
        self._known_head: Row | None = None
        self._last_scored: tuple[View, Overview] | None = None

    def _head_with_history(self, connection: Connection, known: Row | None) -> Row:
        """Return the study's row, unless it has lost the history up to a head `known` before this transaction."""
        head = read_head(connection)
        if known is None or (head.secret, head.audit_hash) == (known.secret, known.audit_hash):
            return head
        in_history = connection.scalar(select(audit.c.hash).where(audit.c.id == known.audit_id)) or ""
        if (head.secret, in_history) != (known.secret, known.audit_hash):
            raise Replaced(
                f"{self.database.name} has been replaced by another copy, which lacks changes that it had. "
                "A sync program can do that. Nothing was changed. Open it again to work on that copy."
            )
        return head

    @contextmanager
    def transaction(self, progress: Progress) -> Iterator[Connection]:
        """Take the write lock, check the head of the history, and give the connection for one revision."""
        if self.database.in_transaction:
            with self.database.writing(progress) as connection:
                yield connection
            return
        with self.database.writing(progress) as connection:
            head = self._head_with_history(connection, self._known_head)
            if cache.is_from_later_release(head):
                raise InputError(f"{self.database.name} is in use by a newer MelGUI. Update MelGUI to change it.")
            update_head(connection, revision=head.revision + 1)
            if head.scored_by != cache.SCORED_BY:
                cache.drop_cache(connection, self.batches)
            yield connection
            head = read_head(connection)
        self._remember(head)

    def _remember(self, head: Row) -> None:
        if self.database.in_transaction:
            return  # it may yet be rolled back
        if self._known_head is None or head.audit_id > self._known_head.audit_id:
            self._known_head = head

    def revision(self) -> int:
        """Return the study's revision, which any session's change raises."""
        known = self._known_head
        with self.database.reading() as connection:
            head = self._head_with_history(connection, known)
        self._remember(head)
        return head.revision

    def status(self) -> Status:
        """Return the study's state. An undo step or a result that cannot be read is left for the full check to name."""
        with suppress(Damaged):
            return self._status()
        with suppress(Damaged):
            return self._status(with_steps=False)
        return self._status(with_steps=False, with_results=False)

    def _status(self, with_steps: bool = True, with_results: bool = True) -> Status:
        known = self._known_head
        with self.database.reading() as connection:
            head = self._head_with_history(connection, known)
            own_models, profile = self._library.read(connection)
            groups = (files.c.kind, files.c.active, files.c.simulated)
            counts = select(*groups, func.count(), func.sum(files.c.identifiers)).group_by(*groups)
            file_counts: Counter[str] = Counter()
            identifier_counts: Counter[str] = Counter()
            simulated = has_real_data = False
            for kind, active, is_simulated, number, identifiers in connection.execute(counts).all():
                file_counts[kind] += number * active
                identifier_counts[kind] += int(identifiers) * active
                simulated |= active and is_simulated
                has_real_data |= bool(identifiers) and not is_simulated
            undo = history.next_step(connection, self.author, "undo") if with_steps else None
            redo = history.next_step(connection, self.author, "redo") if with_steps else None
            status = Status(
                head.revision,
                head.secret,
                head.records_digest,
                profile,
                own_models,
                result_summaries(connection) if with_results else (),
                +file_counts,
                +identifier_counts,
                simulated,
                not has_real_data and all(model.simulated for model in own_models),
                undo.what if undo else "",
                redo.what if redo else "",
                self.pending(),
            )
        self._remember(head)
        return status

    def with_history(self, copy: Database) -> Database:
        """Return a copy of the study, unless it lacks some of the history that this session has seen."""
        with copy.reading() as connection:
            self._head_with_history(connection, self._known_head)
        return copy

    def pending(self) -> int:
        """Return about how many identifiers wait to be scored."""
        with self.database.reading() as connection:
            return cache.pending_count(connection) + cache.is_from_earlier_release(read_head(connection))

    def models(self, connection: Connection) -> list[Model]:
        """Return the published models, and then the study's own."""
        return [*published_models().values(), *self._library.read(connection)[0]]

    def view(self, scope: Scope, progress: Progress) -> View:
        """Return the records that a scope's cases depend on."""
        return load_view(self.database, self.batches, scope, progress)

    def snapshot_of(self, view: View) -> Snapshot:
        """Return a view's records with the study's models and profile."""
        with self.database.reading() as connection:
            own_models, profile = self._library.read(connection)
        return Snapshot(view.records, own_models, profile, view.head.secret)

    def apply(self, changes: Sequence[Change], progress: Progress, others: Others | None = None) -> list[Entry]:
        """Make changes that are together one step to undo, and return their entries in the audit trail.

        They are refused if they set a value that one of the `others`' changes has set.
        """
        with self.transaction(progress) as connection:
            before = self.snapshot_of(self.view(reduce(or_, (change.scope() for change in changes), Scope()), progress))
            after, applied = apply_changes(before, changes)
            if not applied:
                return []
            entries = [entry for _, entry in applied]
            of_records = self._record_operations(connection, before.records, after.records)
            of_library = self._store_library(connection, before, after)
            if others is not None:
                history.refuse_conflicts(
                    connection, others.changes(connection, self.author), [*of_records, *of_library]
                )
            summary = entries[0] if len(entries) == 1 else Entry(f"{entries[0].what} and {len(entries) - 1} more")
            if of_records:
                history.require_files(connection, of_records)
                history.perform(connection, self.batches, of_records)
                history.forget_undone(connection, self.author)
                history.log_change(connection, self.author, summary, of_records, "done")
            if of_library:
                history.log_change(connection, self.author, summary, of_library, "final")
            append_entries(connection, entries)
            progress.see_through()
        return entries

    def _record_operations(self, connection: Connection, before: Records, after: Records) -> list[Operation]:
        """Return what turns one set of records into the other, having stored any new files."""
        old, new = ({batch.key: batch for batch in records.batches} for records in (before, after))
        operations = []
        for key in {**old, **new}:
            if old.get(key) is not new.get(key):
                old_id = getattr(active_file(connection, key), "id", None)
                new_id = keep_file(connection, self.batches, new[key]).id if key in new else None
                operations.append(Operation(FILE, key, old_id, new_id))
        return [*operations, *decision_operations(before, after)]

    def _store_library(self, connection: Connection, before: Snapshot, after: Snapshot) -> list[Operation]:
        """Store any changed models and profile, and return operations that name them."""
        operations = []
        if after.profile != before.profile:
            set_profile(connection, after.profile)
            operations.append(Operation(PROFILE, "", None, None))
        old, new = ({model.name: model for model in snapshot.own_models} for snapshot in (before, after))
        for name in {**old, **new}:
            if old.get(name) is not new.get(name):
                if name not in new and is_used_by_a_report(connection, name):
                    raise InputError("That model made an issued report, so it stays in the study.")
                set_model(connection, name, new.get(name))
                operations.append(Operation(MODEL, name, None, None))
        if _scoring(before) != _scoring(after):
            cache.mark_all_pending(connection, self.batches)
        return operations

    def just_scored(self, tokens: Set[int]) -> tuple[View, Overview] | None:
        """Return the last round of scoring, if it had these identifiers and nobody has changed the study since."""
        scored = self._last_scored
        if scored is None or not tokens <= (scored[0].tokens or set()):
            return None
        with self.database.reading() as connection:
            return scored if read_head(connection).audit_hash == scored[0].head.audit_hash else None

    def rebuild_cache(self, progress: Progress) -> None:
        """Drop all that follows from the files and decisions, and work it out again."""
        with self.transaction(progress) as connection:
            cache.drop_cache(connection, self.batches)
        self.score_pending(progress)

    def score_pending(self, progress: Progress, rounds: int | None = None) -> None:
        """Score the cases that changes have touched, or at most so many rounds of them."""
        with self.database.reading() as connection:
            is_from_earlier_release = cache.is_from_earlier_release(read_head(connection))
        if is_from_earlier_release:
            with self.transaction(progress):
                pass  # which drops the cache
        total = 0
        for _ in count() if rounds is None else range(rounds):
            with self.database.reading() as connection:
                keys, tokens = cache.next_round(connection)
                left = cache.pending_count(connection)
            if not keys:
                break
            total = max(total, left)
            part = progress.part(1 - left / total, 1 - (left - len(tokens)) / total)
            view = self.view(Scope(tokens=frozenset(tokens)), part.part(0, 0.3))
            overview = survey(view.records, self.snapshot_of(view).models, part.part(0.3, 0.9))
            is_small = view.tokens is not None and len(view.tokens) <= MAX_KEPT_IDENTIFIERS
            # What a transaction has scored may yet be rolled back.
            self._last_scored = (view, overview) if is_small and not self.database.in_transaction else None
            with self.database.reading() as connection:
                reports = reports_among(connection, view.tokens)
            standings = {key: has_changed(report, overview) for key, report in reports.items()}
            with self.transaction(progress) as connection:
                cache.store_round(connection, keys, view, overview, standings)


def _scoring(snapshot: Snapshot) -> dict[str, set[str]]:
    """Return what the stored results depend on: which models there are, and the platforms that each has proved."""
    return {
        model.name: {validation.platform for validation in model.validations if validation.beats_chance}
        for model in snapshot.own_models
    }
