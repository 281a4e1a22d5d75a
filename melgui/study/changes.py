"""The only way that a study changes: a change makes the next snapshot from the last."""

from dataclasses import dataclass, replace
from typing import Any, Protocol

from melgui.records.batch import Batch
from melgui.records.snapshot import Records
from melgui.study.study import PastResult, Study


class Change(Protocol):
    def apply(self, study: Study) -> Study: ...

    def describe(self, study: Study) -> str:
        """What it does to this study, in a lab's words."""
        ...


def _with_records(study: Study, **changes: Any) -> Study:
    return replace(study, records=replace(study.records, **changes))


def already_imported(records: Records, batch: Batch) -> Batch | None:
    """The batch that holds the same values, whatever file they came in."""
    return next((other for other in records.of_kind(batch.kind) if other.same_values(batch)), None)


@dataclass(frozen=True)
class AddBatch:
    """Takes the place of the batch that it `replaces`, and of an earlier reading of the same file."""

    batch: Batch
    replaces: str | None = None

    def apply(self, study: Study) -> Study:
        if already_imported(study.records, self.batch):
            return study
        kept = tuple(other for other in study.records.batches if other.key not in (self.batch.key, self.replaces))
        return _with_records(study, batches=(*kept, self.batch))

    def describe(self, study: Study) -> str:
        return f"Import {self.batch.name}"


@dataclass(frozen=True)
class RemoveBatch:
    key: str

    def apply(self, study: Study) -> Study:
        scales = {key: scale for key, scale in study.records.declared_scales.items() if key != self.key}
        batches = tuple(batch for batch in study.records.batches if batch.key != self.key)
        return _with_records(study, batches=batches, declared_scales=scales)

    def describe(self, study: Study) -> str:
        return f"Remove {study.records.batch(self.key).name}"


@dataclass(frozen=True)
class DeclareScale:
    """A `scale` of None withdraws the declaration."""

    key: str
    scale: str | None

    def apply(self, study: Study) -> Study:
        scales = {**study.records.declared_scales, self.key: self.scale}
        return _with_records(study, declared_scales={key: scale for key, scale in scales.items() if scale})

    def describe(self, study: Study) -> str:
        name = study.records.batch(self.key).name
        return (
            f"Declare {name} to be on the scale “{self.scale}”"
            if self.scale
            else f"Withdraw the scale declared for {name}"
        )


@dataclass(frozen=True)
class AddResult:
    past: PastResult

    def apply(self, study: Study) -> Study:
        return replace(study, results=(*study.results, self.past))

    def describe(self, study: Study) -> str:
        return f"Run {self.past.result.title}"
