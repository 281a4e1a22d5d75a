"""The open study, and the jobs that read or change it. It shows nothing: the pages listen to it."""

from collections.abc import Callable, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal

from melgui.errors import InputError
from melgui.export.files import write_whole
from melgui.listings.overview import Overview, survey
from melgui.progress import Progress
from melgui.study import recovery
from melgui.study.changes import AddBatch, Change
from melgui.study.history import apply_changes
from melgui.study.store import Store
from melgui.study.study import Study
from melgui.ui.jobs import Job, JobRunner
from melgui.ui.preferences import remember_recent, usual_profile

Proposal = Callable[[Study, Progress], Sequence[Change]]
State = tuple[Store | None, Study, Overview | None]


def _surveyed(study: Study, progress: Progress) -> Overview | None:
    return survey(study.records, study.models, progress) if study.records.batches else None


class Workspace(QObject):
    """Its store, study and overview change only on the GUI thread, between jobs, so a job may read them."""

    changed = Signal()
    # A line for the status bar, and the file or folder that it speaks of, if any.
    announced = Signal(str, object)
    refused = Signal(str)
    crashed = Signal(object)

    def __init__(self, jobs: JobRunner) -> None:
        super().__init__(jobs)
        self.jobs = jobs
        self.store: Store | None = None
        self.study = Study(profile=usual_profile())
        self.overview: Overview | None = None

    @property
    def path(self) -> Path | None:
        """None until the study has been named."""
        return self.store.path if self.store and not recovery.is_unnamed(self.store.path) else None

    @property
    def read_only(self) -> str:
        return self.store.read_only if self.store else ""

    def run(
        self,
        title: str,
        work: Callable[[Study, Progress], Any],
        done: Callable[[Any], None],
        key: str | None = None,
        refused: Callable[[str], None] | None = None,
        cancelled: Callable[[], None] = lambda: None,
        lasting: bool = False,
    ) -> None:
        """`refused` shows a problem with the input in place; without it, the window does."""

        def failed(error: BaseException) -> None:
            if isinstance(error, InputError):
                (refused or self.refused.emit)(str(error))
            else:
                cancelled()
                self.crashed.emit(error)

        self.jobs.submit(Job(title, lambda progress: work(self.study, progress), done, failed, cancelled, key, lasting))

    def change(
        self, title: str, propose: Proposal | Change, done: Callable[[], None] = lambda: None, **options: Any
    ) -> None:
        """The study takes the changes only once they have been scored and are on disk."""

        def work(before: Study, progress: Progress) -> State:
            study = apply_changes(before, propose(before, progress.part(0, 0.9)) if callable(propose) else [propose])
            store, overview = self.store, self.overview
            if study.records is not before.records or study.own_models != before.own_models:
                overview = _surveyed(study, progress.part(0.9, 1))
            progress.see_through()
            # A reader may still run an analysis. Its result is shown, and not kept.
            kept = (each.name for each in fields(study) if each.name not in ("results", "audit"))
            only_looking = self.read_only and all(getattr(study, name) == getattr(before, name) for name in kept)
            if study is not before and not only_looking:
                if store is None:
                    store = Store.create(recovery.unnamed_path(), study)
                else:
                    store.save(study)
            return store, study, overview

        # An import can be cancelled, and done again from its file.
        self._replace_state(
            title, work, done, lasting=not callable(propose) and not isinstance(propose, AddBatch), **options
        )

    def write(self, path: Path, make: Callable[[Progress], bytes]) -> None:
        """Makes a file on the worker, and says where it went."""

        def work(_: Study, progress: Progress) -> None:
            data = make(progress)
            progress.see_through()
            write_whole(path, data)

        self.run(f"Writing {path.name}", work, lambda _: self.say_saved(path))

    def say_saved(self, path: Path) -> None:
        self.announced.emit(f"Saved {path}", path)

    def open(self, path: Path, first: Callable[[], None]) -> None:
        def work(_: Study, progress: Progress) -> State:
            if self.store and not self.read_only and self.store.path.resolve() == path.resolve():
                return self.store, self.study, self.overview
            store, study = Store.open(path, progress)
            try:
                overview = _surveyed(study, progress)
                progress.see_through()
            except BaseException:
                store.close()
                raise
            return store, study, overview

        self.jobs.cancel()
        self._replace_state(f"Opening {path.name}", work, lambda: None, first)

    def save_as(self, path: Path) -> None:
        def work(study: Study, progress: Progress) -> State:
            progress.see_through()
            return Store.create(path, study, self.store), study, self.overview

        self._replace_state(
            f"Saving {path.name}", work, lambda: self.announced.emit(f"The study is kept in {path}", path.parent)
        )

    def start_afresh(self, done: Callable[[], None] = lambda: None) -> None:
        self.jobs.cancel()
        state = (None, Study(profile=usual_profile()), None)
        self._replace_state("Closing the study", lambda *_: state, done)

    def shut_down(self) -> None:
        self.jobs.shut_down()
        self._let_go(copied=False)

    def _replace_state(
        self,
        title: str,
        work: Callable[[Study, Progress], State],
        done: Callable[[], None],
        first: Callable[[], None] = lambda: None,
        **options: Any,
    ) -> None:
        """`first` may turn the page: it comes before `changed`, so that the page being left need not catch up."""

        def adopt(state: State) -> None:
            if state[0] is not self.store:
                self._let_go(copied=state[1] is self.study)
            self.store, self.study, self.overview = state
            if self.path is not None:
                remember_recent(self.path)
            first()
            self.changed.emit()
            done()

        self.run(title, work, adopt, **options)

    def _let_go(self, copied: bool) -> None:
        """Unnamed work is kept for recovery, unless it now has a name or is only the demonstration."""
        if self.store is not None:
            self.store.close()
            if self.path is None and not self.read_only and (copied or self.study.is_only_simulated):
                recovery.discard(self.store.path)
            self.store = None
