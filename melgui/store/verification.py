"""The full check of a study. It changes nothing, and others can go on working meanwhile."""

from collections import defaultdict
from dataclasses import dataclass

from sqlalchemy import Table

from melgui.progress import Progress
from melgui.store import parts
from melgui.store.blobs import unpacked
from melgui.store.cache_check import DERIVED_TABLES, CacheCheck
from melgui.store.chain import Chain, check_chain
from melgui.store.database import Database
from melgui.store.errors import FailedVerification
from melgui.store.integrity import integrity_faults
from melgui.store.parts import SCORING_ROLES, Part
from melgui.store.schema import audit, blobs, changes, decisions, files, models, reports, results, study
from melgui.store.tables import Tables, read_blobs, read_tables
from melgui.study.operations import DECISION_KINDS

# The tables whose rows have checksums, and what a row of each is called.
ROW_NAMES = {
    files: "the record of imported file",
    decisions: "decision",
    changes: "undo step",
    models: "the record of model",
    results: "the record of result",
    reports: "the record of report",
}


@dataclass(frozen=True)
class Contents:
    """How much a study holds. `files` are those in the records, and `reports` those that were issued."""

    files: int
    decisions: int
    models: int
    results: int
    reports: int
    audit_entries: int

    @classmethod
    def of(cls, tables: Tables) -> "Contents":
        """Count what these tables hold."""
        return cls(
            files=sum(row.active for row in tables.sound(files)),
            decisions=len(tables[decisions]),
            models=len(tables[models]),
            results=len(tables[results]),
            reports=sum(row.number is not None for row in tables[reports]),
            audit_entries=len(tables[audit]),
        )


def verify_study(database: Database, progress: Progress, with_cache: bool = True) -> Contents:
    """Return what a study holds, or raise `FailedVerification` with all of its faults.

    `with_cache` also scores every case again, to check the results and the standings that the lists show.
    """
    faults = integrity_faults(database, progress.part(0, 0.05))
    tables = read_tables(database)
    while True:
        check = _Check(database, tables)
        check.run(with_cache, progress.part(0.05, 1))
        if not check.has_vanished_blobs:
            break
        tables = read_tables(database)
        if tables[study] == check.tables[study]:
            break  # no one's change explains it
    if faults := list(dict.fromkeys(faults + check.faults)):
        raise FailedVerification(database.name, faults)
    return check.contents


class _Check:
    """Checks one state of a study. If it `has_vanished_blobs`, a purge may have made that state a past one."""

    def __init__(self, database: Database, tables: Tables) -> None:
        self.database = database
        self.tables = tables
        self.contents = Contents.of(tables)
        self.faults: list[str] = []
        self.has_vanished_blobs = False
        self._damaged_tables: set[Table] = set()
        self._cache_check = CacheCheck(tables)
        self._scoring_blobs: dict[str, bytes] = {}

    def run(self, with_cache: bool, progress: Progress) -> None:
        progress.report(0, "Checking the records")
        self._check_rows()
        known_lost = self._check_audit_trail()
        self._check_records()
        self._check_library()
        self._check_history()
        self.tables.forget(audit, changes)
        if blobs not in self.tables.unreadable:
            self._check_blobs(known_lost, progress.part(0.05, 0.4 if with_cache else 1))
        if with_cache and self._are_sound(study, blobs, files, decisions, models, *DERIVED_TABLES):
            self.faults += self._cache_check.faults(self._scoring_blobs, progress.part(0.4, 1))

    def _fault(self, table: Table, text: str) -> None:
        self._damaged_tables.add(table)
        self.faults.append(text)

    def _are_sound(self, *tables: Table) -> bool:
        return self._damaged_tables.isdisjoint(tables)

    def _check_rows(self) -> None:
        tables = self.tables
        for table in tables.unreadable:
            self._fault(table, f"the table “{table.name}” cannot be read")
        if self._are_sound(study) and (tables.head is None or len(tables[study]) != 1):
            self._fault(study, "the head of the study's history is missing or has been altered")
        for table, name in ROW_NAMES.items():
            sound = {row.id for row in tables.sound(table)}
            for row in tables[table]:
                if row.id not in sound:
                    self._fault(table, f"{name} {getattr(row, 'number', None) or row.id} has been altered")

    def _check_audit_trail(self) -> set[str]:
        """Check the chain and the reports that it records, and return the blobs whose loss it records."""
        chain = Chain()
        if audit not in self.tables.unreadable:
            chain = check_chain(self.tables[audit], self.tables.head)
            self.faults += chain.faults
        self._check_reports(chain)
        return chain.lost_blobs

    def _check_reports(self, chain: Chain) -> None:
        """Match the issued reports with the entries that the audit trail has of them."""
        recorded = chain.issued
        issued = {row.number: row for row in self.tables.sound(reports) if row.number}
        numbers = {row.number for row in self.tables[reports]}
        for number, (pdf, _) in recorded.items():
            if number not in numbers:
                self.faults.append(f"the record of report {number} is missing")
            elif number in issued and issued[number].pdf != pdf:
                self.faults.append(f"report {number} does not have the PDF that it was issued with")
        if self._are_sound(audit):
            self.faults += [f"the audit trail does not record report {key}" for key in issued if key not in recorded]
        if self._are_sound(study) and self.tables.head.reports_issued < len(issued):
            self.faults.append("there are more reports than the study has issued")

    def _check_records(self) -> None:
        """Match the files and the decisions with the digest that the head has of them."""
        tables = self.tables
        stored = {}
        for row in tables.sound(decisions):
            if (decision := parts.stored_decision(row)) is None:
                self._fault(decisions, f"decision {row.id} cannot be decoded")
            else:
                stored[decision.slot] = decision
        if not self._are_sound(study, files, decisions):
            return
        if parts.digest_of_records(tables[files], stored.values()) == tables.head.records_digest:
            return
        self._fault(decisions, "an imported file or a decision has been deleted or exchanged")
        for slot, last in parts.last_operations(tables.sound(changes)).items():
            if last.kind in DECISION_KINDS and last.new is not None and slot not in stored:
                self.faults.append(f"{parts.describe_decision(last)} is missing")

    def _check_library(self) -> None:
        if not self._are_sound(study, models, results):
            return
        if parts.digest_of_library(self.tables) != self.tables.head.library_digest:
            self._fault(models, "a saved model or result has been deleted or exchanged")

    def _check_history(self) -> None:
        """Check that each undo step decodes, and that no step or file has gone. Neither's row is ever deleted."""
        tables = self.tables
        stored_files = {row.id for row in tables[files]}
        expected_files = set(range(1, len(stored_files) + 1))
        for step in tables.sound(changes):
            operations = parts.step_operations(step)
            if operations is None:
                self.faults.append(f"undo step {step.id} cannot be decoded")
            expected_files |= parts.file_ids(operations or ())
        if self._are_sound(files):
            for key in sorted(expected_files - stored_files):
                self._fault(files, f"the record of imported file {key} is missing")
        if self._are_sound(changes) and [step.id for step in tables[changes]] != list(
            range(1, len(tables[changes]) + 1)
        ):
            self.faults.append("an undo step has been deleted")

    def _check_blobs(self, known_lost: set[str], progress: Progress) -> None:
        references: dict[str, list[Part]] = defaultdict(list)
        for part in parts.referenced_parts(self.tables):
            references[part.sha256].append(part)
        listed = self.tables.blob_hashes
        if len(listed) != len(self.tables[blobs]):
            self.faults.append("the table “blobs” has been altered")
        for sha256, stored in read_blobs(self.database, listed, progress, "Checking the stored files"):
            data = unpacked(sha256, stored)
            if data is None and sha256 not in references:
                self.faults.append(f"a stored part that is no longer in use ({sha256[:16]}) has been altered")
            for part in references.pop(sha256, ()):
                self._check_part(part, data, stored)
        for sha256, unmet in references.items():
            for part in unmet:
                if part.role == "result" and sha256 in listed and self._has_been_deleted(sha256):
                    continue
                if part.role != "bytes" or sha256 not in known_lost:
                    self.has_vanished_blobs |= sha256 in listed
                    self._part_fault(part, "is missing")

    def _has_been_deleted(self, result_blob: str) -> bool:
        """Say whether the study no longer has this result, as when someone has just saved another in its place."""
        with self.database.reading() as connection:
            return connection.execute(results.select().where(results.c.blob == result_blob)).first() is None

    def _check_part(self, part: Part, data: bytes | None, stored: bytes) -> None:
        if data is None:
            self._part_fault(part, "has been altered or cannot be read")
            return
        value = parts.value_of(part, data)
        if value is None:
            self._part_fault(part, "cannot be decoded")
            return
        if part.role in SCORING_ROLES:
            self._scoring_blobs[part.sha256] = stored
        if part.role == "batch":
            self._cache_check.add(part.row, value)

    def _part_fault(self, part: Part, text: str) -> None:
        self.faults.append(f"{part.description} {text}")
        if part.role in SCORING_ROLES:
            self._damaged_tables.add(blobs)
