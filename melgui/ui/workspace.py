"""The open study, and the jobs that read or change it. It shows nothing: the pages listen to it."""

from collections.abc import Callable, Sequence
from typing import Any

from PySide6.QtCore import QObject, Signal

from melgui.analyses.overview import Overview, survey
from melgui.errors import InputError
from melgui.progress import Progress
from melgui.study.changes import Change
from melgui.study.study import Study
from melgui.ui.jobs import Job, JobRunner

Proposal = Callable[[Study, Progress], Sequence[Change]]


class Workspace(QObject):
    changed = Signal()
    # A line for the status bar, and the file or folder that it speaks of, if any.
    announced = Signal(str, object)
    refused = Signal(str)
    crashed = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.jobs = JobRunner(self)
        self.study = Study()
        self.overview: Overview | None = None

    def run(
        self,
        title: str,
        work: Callable[[Study, Progress], Any],
        done: Callable[[Any], None],
        key: str | None = None,
        refused: Callable[[str], None] | None = None,
        cancelled: Callable[[], None] | None = None,
    ) -> None:
        """`refused` shows a problem with the input in place; without it, the window does."""

        def prepare() -> Callable[[Progress], Any]:
            study = self.study
            return lambda progress: work(study, progress)

        def failed(error: BaseException) -> None:
            if isinstance(error, InputError):
                (refused or self.refused.emit)(str(error))
            else:
                (cancelled or (lambda: None))()
                self.crashed.emit(error)

        self.jobs.submit(Job(title, prepare, done, failed, cancelled or (lambda: None), key))

    def change(
        self, title: str, propose: Proposal | Change, done: Callable[[], None] = lambda: None, **options: Any
    ) -> None:
        """The study takes the changes only once everything that follows from them has been worked out."""

        def work(study: Study, progress: Progress) -> tuple[Study, Overview | None]:
            before = study
            for change in propose(study, progress.part(0, 0.9)) if callable(propose) else [propose]:
                study = change.apply(study)
            if study.records is before.records:
                return study, self.overview
            return study, survey(study.records, study.models, progress.part(0.9, 1)) if study.records.batches else None

        def adopt(outcome: tuple[Study, Overview | None]) -> None:
            self.study, self.overview = outcome
            self.changed.emit()
            done()

        self.run(title, work, adopt, **options)

    def start_afresh(self) -> None:
        self.jobs.cancel()
        self.study, self.overview = Study(), None
        self.changed.emit()
