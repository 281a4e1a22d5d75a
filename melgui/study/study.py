"""A study: an unchanging snapshot."""

from collections.abc import Mapping
from dataclasses import dataclass, field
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
    """The records to go back, or forward, to."""

    what: str
    records: Records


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
    tag: str = field(default_factory=lambda: uuid4().hex[:4].upper())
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

    def current_report(self, specimen: str) -> Report | None:
        return next((report for report in reversed(self.issued) if report.specimen == specimen), None)
