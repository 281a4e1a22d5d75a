"""The only way that a study changes: a change makes the next snapshot from the last."""

from dataclasses import dataclass, replace
from typing import Any, Protocol

from melgui.records.batch import Batch
from melgui.records.snapshot import Records
from melgui.study.study import Entry, PastResult, Study


class Change(Protocol):
    def apply(self, study: Study) -> Study: ...

    def describe(self, study: Study) -> Entry:
        """What it does to this study, in a lab's words."""
        ...


def with_records(study: Study, **changes: Any) -> Study:
    return replace(study, records=replace(study.records, **changes))


def already_imported(records: Records, batch: Batch) -> Batch | None:
    """The batch that holds the same values, whatever file they came in."""
    return next((other for other in records.of_kind(batch.kind) if other.same_values(batch)), None)


def _rekeyed(records: Records, old: str | None, new: str | None) -> dict[str, Any]:
    """The decisions about a batch, handed to its new version or, with none, dropped."""

    def key(name: str) -> str | None:
        return new if name == old else name

    return {
        "declared_scales": {key(name): scales for name, scales in records.declared_scales.items() if key(name)},
        "bridges": {
            key(name): replace(rule, to=key(rule.to) or "")
            for name, rule in records.bridges.items()
            if key(name) and key(rule.to)
        },
        "excluded_wells": {
            (key(well[0]), *well[1:]): why for well, why in records.excluded_wells.items() if key(well[0])
        },
        # A review was of the values as they were.
        "reviewed_levels": {level: why for level, why in records.reviewed_levels.items() if level[0] != old},
        "chosen_runs": {sample: (key(name), run) for sample, (name, run) in records.chosen_runs.items() if key(name)},
    }


@dataclass(frozen=True)
class AddBatch:
    """Takes the place of the batch that it `replaces`, and of an earlier reading of the same file."""

    batch: Batch
    replaces: str | None = None

    def apply(self, study: Study) -> Study:
        if already_imported(study.records, self.batch):
            return study
        kept = tuple(other for other in study.records.batches if other.key not in (self.batch.key, self.replaces))
        return with_records(
            study, batches=(*kept, self.batch), **_rekeyed(study.records, self.replaces, self.batch.key)
        )

    def describe(self, study: Study) -> Entry:
        old = _file(study.records.batch(self.replaces)) if self.replaces else ""
        return Entry(f"Import {self.batch.name}", old, _file(self.batch))


def _file(batch: Batch) -> str:
    return f"{batch.name}, SHA-256 {batch.source.sha256}"


@dataclass(frozen=True)
class RemoveBatch:
    key: str

    def apply(self, study: Study) -> Study:
        batches = tuple(batch for batch in study.records.batches if batch.key != self.key)
        return with_records(study, batches=batches, **_rekeyed(study.records, self.key, None))

    def describe(self, study: Study) -> Entry:
        return Entry(f"Remove {study.records.batch(self.key).name}", _file(study.records.batch(self.key)))


@dataclass(frozen=True)
class AddResult:
    past: PastResult
    replaces: PastResult | None = None

    def apply(self, study: Study) -> Study:
        return replace(study, results=(*(each for each in study.results if each is not self.replaces), self.past))

    def describe(self, study: Study) -> Entry:
        return Entry(f"Run {self.past.result.title}")
