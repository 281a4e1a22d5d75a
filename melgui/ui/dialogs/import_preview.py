"""A reading of a file, with what importing it would do to the study."""

from dataclasses import dataclass, field

from melgui.app.importing import ImportEffect, comparison_scope, effect_of_import
from melgui.app.study import Study
from melgui.errors import InputError
from melgui.importers.differences import Differences
from melgui.importers.reading import Reading
from melgui.progress import Progress
from melgui.records.batch import Batch
from melgui.store.store import Status


@dataclass(frozen=True, eq=False)
class Preview:
    """`key` is what answers are remembered under. `status` is the study's when the file was compared with it."""

    reading: Reading
    key: str
    status: Status = field(default_factory=Status)
    effect: ImportEffect = field(default_factory=ImportEffect)
    closes_demonstration: bool = False
    remembered: bool = False

    @classmethod
    def of(cls, study: Study, reading: Reading, key: str, progress: Progress) -> "Preview":
        """Compare a reading with the part of the study that has its cases."""
        batch = reading.batch
        if batch is None:
            return cls(reading, key)
        status = study.status()
        if status.simulated and _is_real(batch) and _has_only_simulated_cases(study):
            return cls(reading, key, status, closes_demonstration=True)
        records = study.snapshot(comparison_scope(batch), progress).records
        return cls(reading, key, status, effect_of_import(records, batch))

    @property
    def differences(self) -> Differences | None:
        """How the file differs from one in the study that has its cases."""
        return self.effect.differences

    @property
    def is_routine(self) -> bool:
        """Whether it needs no decision."""
        return self.reading.batch is not None and self.differences is None and not self.closes_demonstration

    def check_still_holds(self, study: Study, progress: Progress) -> None:
        """Refuse the import if the study has changed so that it would not do what the user was shown."""
        if not self.closes_demonstration and study.status().records_digest == self.status.records_digest:
            return
        now = Preview.of(study, self.reading, self.key, progress)
        if now.closes_demonstration or now.effect.same_as or now.effect.earlier_key != self.effect.earlier_key:
            raise InputError(
                "Nothing was imported, because the study's files have changed since this preview was made."
            )


def _is_real(batch: Batch) -> bool:
    return len(batch.table) > 0 and not batch.simulated


def _has_only_simulated_cases(study: Study) -> bool:
    """Say whether the study is a demonstration, with which real patients must never be pooled."""
    return all(file.simulated or not file.identifiers for file in study.file_list())
