"""A study: an unchanging snapshot."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any
from uuid import uuid4

from melgui.models.base import Model
from melgui.models.library import published_models
from melgui.records.snapshot import Records
from melgui.results.reports import LabProfile, Report
from melgui.results.result import Result


@dataclass(frozen=True, eq=False)
class PastResult:
    """`fingerprint` is that of the records that it was made from."""

    analysis: str
    result: Result
    made: str
    fingerprint: str
    settings: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Entry:
    """A line of the audit trail."""

    what: str
    old: str = ""
    new: str = ""
    reason: str = ""
    who: str = ""
    when: str = ""


@dataclass(frozen=True, eq=False)
class Step:
    """The records to go back, or forward, to. `old` and `new` are the values of the change when it was made."""

    what: str
    records: Records
    old: str = ""
    new: str = ""


@dataclass(frozen=True, eq=False)
class Study:
    """`drafts` are the last draft report made of each specimen. `secret` keeps an export's codes from being guessed."""

    records: Records = field(default_factory=Records)
    results: tuple[PastResult, ...] = ()
    own_models: tuple[Model, ...] = ()
    profile: LabProfile = field(default_factory=LabProfile)
    issued: tuple[Report, ...] = ()
    drafts: Mapping[str, Report] = field(default_factory=dict)
    audit: tuple[Entry, ...] = ()
    undo: tuple[Step, ...] = ()
    redo: tuple[Step, ...] = ()
    secret: str = field(default_factory=lambda: uuid4().hex)

    @property
    def models(self) -> list[Model]:
        return [*published_models().values(), *self.own_models]

    @property
    def every_records(self) -> list[Records]:
        """Those of now, and those that undo and redo lead to."""
        return [self.records, *(step.records for step in self.undo + self.redo)]

    @property
    def is_only_simulated(self) -> bool:
        """Whether it holds nothing of a lab's own."""
        real_data = any(
            len(batch.table) and not batch.simulated for records in self.every_records for batch in records.batches
        )
        return not real_data and all(model.simulated for model in self.own_models)

    def is_stale(self, past: PastResult) -> bool:
        return past.fingerprint != self.records.fingerprint

    def records_of(self, past: PastResult) -> Records | None:
        """Return the records that a result was made from, if the study or its history still has them."""
        return next((records for records in self.every_records if records.fingerprint == past.fingerprint), None)

    @cached_property
    def current_reports(self) -> dict[str, Report]:
        """The last report issued of each specimen."""
        return {specimen_of(report, self.records): report for report in self.issued}

    def kept_tests(self, specimen: str) -> dict[str, bool]:
        """An amendment keeps the tests of the report that it replaces, unless they are taken off."""
        report = self.current_reports.get(specimen)
        return dict.fromkeys(report.models if report else (), True)


def specimen_of(report: Report, records: Records) -> str:
    """What the report's specimen is called now."""
    specimens = records.specimens
    if report.specimen in specimens.index or not report.anchor:
        return report.specimen
    case_id, accession, block = report.anchor
    own = specimens[specimens["case_id"] == records.aliases.get(case_id, case_id)]
    same = own[(own["accession"].fillna("") == accession) & (own["block"].fillna("") == block)]
    return next(iter(same.index), own.index[0] if len(own) and not accession else report.specimen)
