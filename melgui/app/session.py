"""Work on a study that is saved all at once at its end, or not at all, as a command's is."""

from collections.abc import Iterable

from melgui.app.base import StudyOperations
from melgui.app.study import Study
from melgui.progress import Progress
from melgui.study.changes import Change, apply_changes
from melgui.study.entries import Entry
from melgui.study.scope import EVERYTHING, Scope
from melgui.study.snapshot import PastResult, Snapshot


class Session(StudyOperations):
    """Changes a snapshot in memory, and remembers how."""

    def __init__(self, snapshot: Snapshot, progress: Progress) -> None:
        self.progress = progress
        self._snapshot = snapshot
        self._steps: list[list[Change] | PastResult] = []

    def snapshot(self, scope: Scope = EVERYTHING, progress: Progress | None = None) -> Snapshot:
        """Return the whole study, as it now is."""
        return self._snapshot

    def apply(self, changes: Iterable[Change], progress: Progress | None = None) -> list[Entry]:
        """Make changes in memory."""
        self._snapshot, applied = apply_changes(self._snapshot, changes)
        if applied:
            self._steps.append([change for change, _ in applied])
        return [entry for _, entry in applied]

    def keep_result(self, past: PastResult) -> None:
        """Remember a result."""
        self._steps.append(past)

    @property
    def has_changes(self) -> bool:
        """Whether there is anything to save."""
        return bool(self._steps)

    def save_to(self, study: Study) -> None:
        """Make the same changes to a study, in one transaction, after any that others have made to it meanwhile."""
        with study.transaction():
            study.catch_up()
            for step in self._steps:
                if isinstance(step, PastResult):
                    study.keep_result(step)
                else:
                    study.apply(step)
