"""Saving analyses' results in the study, and holding them while that cannot be done."""

from dataclasses import dataclass

from PySide6.QtCore import QObject, QTimer, Signal

from melgui.store.library import ResultSummary
from melgui.study.snapshot import PastResult
from melgui.ui.workspace import Workspace

JOB = "saving a result"
# The wait before another attempt doubles from the first of these to the second.
MIN_RETRY_MS = 2000
MAX_RETRY_MS = 300_000


@dataclass(eq=False)
class OpenResult:
    """A result that the window holds. Dragging one of its cuts gives it a new `past`.

    `saved_as` is its place in the study, which holds an earlier `past` unless it `is_saved`. `problem` says why it
    could not be saved.
    """

    past: PastResult
    saved_as: ResultSummary | None = None
    is_saved: bool = False
    problem: str = ""

    def is_listed_as(self, summary: ResultSummary) -> bool:
        """Return whether this is its place. Two copies of a study may use one key for different results."""
        place = self.saved_as
        return place is not None and (place.id, place.made, place.title) == (summary.id, summary.made, summary.title)


class ResultSaver(QObject):
    """Saves results one at a time, each in a short change. Those in `unsaved` wait their turn, the oldest first."""

    changed = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.workspace = workspace
        self.unsaved: list[OpenResult] = []
        self._is_saving = False
        self._retry = QTimer(self, singleShot=True, interval=MIN_RETRY_MS)
        self._retry.timeout.connect(self._try_again)
        workspace.changed.connect(self._save_next)

    def save(self, result: OpenResult) -> None:
        """Save a new result, or the new version of one in its place."""
        self._drop(result)
        self.unsaved.append(result)
        self.changed.emit()
        self._save_next()

    def forget(self) -> None:
        """Drop the unsaved results, which must not go into another study."""
        self.unsaved = []
        self._retry.stop()
        self.workspace.jobs.cancel(JOB)

    def _try_again(self) -> None:
        self._retry.setInterval(min(2 * self._retry.interval(), MAX_RETRY_MS))
        self._save_next()

    def _save_next(self) -> None:
        if self._is_saving or not self.unsaved:
            return
        if self.workspace.read_only:
            self._hold("The study is read-only. Save a copy of the study to keep it, or export it.")
        elif self.workspace.trouble:
            self._hold("It will be saved when the study can be reached again. Leave the study open, or export it.")
        else:
            self._start(self.unsaved[0])

    def _hold(self, problem: str) -> None:
        for result in self.unsaved:
            result.problem = problem
        self.changed.emit()

    def _start(self, result: OpenResult) -> None:
        past = result.past
        replaces = next((summary.id for summary in self.workspace.status.results if result.is_listed_as(summary)), None)

        def saved(key: int) -> None:
            self._is_saving = False
            self._retry.stop()
            self._retry.setInterval(MIN_RETRY_MS)
            result.saved_as = ResultSummary(key, past.analysis, past.result.title, past.made, is_stale=False)
            result.problem = ""
            if result.past is past:
                result.is_saved = True
                self._drop(result)
            self.changed.emit()
            self._save_next()

        def refused(reason: str) -> None:
            self._is_saving = False
            self._retry.start()
            self._hold(f"{reason} MelGUI will try again while the study stays open.")

        def abandoned() -> None:
            self._is_saving = False
            result.problem = "Export it, or run it again."
            self._drop(result)
            self.changed.emit()

        self._is_saving = True
        self.workspace.act(
            "Saving the result",
            lambda study, progress: study.keep_result(past, replaces, progress),
            saved,
            key=JOB,
            refused=refused,
            cancelled=abandoned,
            lasting=True,
        )

    def _drop(self, result: OpenResult) -> None:
        self.unsaved = [other for other in self.unsaved if other is not result]
