"""A reading of a file, with what importing it would do to the study."""

from dataclasses import dataclass

from melgui.app.study import Study
from melgui.importers.differences import Differences, differences
from melgui.importers.reading import Reading
from melgui.study.changes import already_imported


@dataclass(frozen=True, eq=False)
class Preview:
    """`key` is what answers are remembered under. `same_as` names a file that already gave these values."""

    reading: Reading
    key: str
    remembered: bool = False
    same_as: str = ""
    differences: Differences | None = None
    closes_demonstration: bool = False

    @classmethod
    def of(cls, study: Study, reading: Reading, key: str, remembered: bool = False) -> "Preview":
        batch, records = reading.batch, study.records
        if batch is None:
            return cls(reading, key, remembered)
        if same := already_imported(records, batch):
            return cls(reading, key, remembered, same.name)
        # Real patients must never be pooled with the demonstration's.
        only_simulated = records.simulated and all(each.simulated or not len(each.table) for each in records.batches)
        if only_simulated and len(batch.table) and not batch.simulated:
            return cls(reading, key, remembered, closes_demonstration=True)
        return cls(reading, key, remembered, differences=differences(records, batch))

    @property
    def is_routine(self) -> bool:
        """Whether it needs no decision."""
        return self.reading.batch is not None and self.differences is None and not self.closes_demonstration
