"""The list of a study's past results."""

from collections.abc import Sequence

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QListWidget

from melgui.store.library import ResultSummary
from melgui.store.store import Status
from melgui.study.entries import now
from melgui.ui.result_saver import OpenResult


def _caption(title: str, made: str, is_stale: bool, has_problem: bool = False) -> str:
    is_today = made[:10] == now()[:10]
    marks = [mark for mark, applies in (("▲ Not saved", has_problem), ("▲ Out of date", is_stale)) if applies]
    return " · ".join([*marks, made[11:16] if is_today else made[:10], title])


class PastResultList(QListWidget):
    """The latest result comes first, and those that are not yet saved before the rest."""

    # An OpenResult, or the ResultSummary of one that is still to be read.
    chosen = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.rows: list[OpenResult | ResultSummary] = []
        self._captions: list[str] = []
        self.setAccessibleName("Past results")
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.currentRowChanged.connect(self._choose)

    def show_results(self, status: Status, unsaved: Sequence[OpenResult]) -> None:
        """List the results, and stay scrolled as far as before."""
        saved = [summary for summary in status.results if not any(result.is_listed_as(summary) for result in unsaved)]
        self.rows = [*reversed(unsaved), *reversed(saved)]
        captions = []
        for result in reversed(unsaved):
            is_stale = result.past.records_digest != status.records_digest
            captions.append(_caption(result.past.result.title, result.past.made, is_stale, bool(result.problem)))
        captions += [_caption(summary.title, summary.made, summary.is_stale) for summary in reversed(saved)]
        if captions == self._captions:
            return
        self._captions = captions
        with QSignalBlocker(self):
            position = self.verticalScrollBar().value()
            self.clear()
            self.addItems(captions)
            self.doItemsLayout()
            self.verticalScrollBar().setValue(position)

    def row_of(self, result: OpenResult | ResultSummary | None) -> int:
        """Return a result's row, or -1 if it is not listed."""
        for index, row in enumerate(self.rows):
            if row is result:
                return index
            if isinstance(row, ResultSummary) and isinstance(result, ResultSummary) and row.id == result.id:
                return index
            if isinstance(row, ResultSummary) and isinstance(result, OpenResult) and result.is_listed_as(row):
                return index
        return -1

    def mark(self, result: OpenResult | ResultSummary | None) -> None:
        """Select a result's row, without scrolling to it or choosing it."""
        with QSignalBlocker(self):
            position = self.verticalScrollBar().value()
            self.setCurrentRow(self.row_of(result))
            self.verticalScrollBar().setValue(position)

    def _choose(self, index: int) -> None:
        if index >= 0:
            self.chosen.emit(self.rows[index])
