"""What every kind of data shows: its table, its problems and its files."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import QModelIndex, Signal
from PySide6.QtWidgets import QStackedWidget, QTabWidget, QWidget

from melgui.errors import without_options
from melgui.importers.summaries import contents_of
from melgui.listings.overview import Overview
from melgui.listings.records import coverage_table, problems_table
from melgui.records.batch import Batch
from melgui.records.problems import Kind, Problem
from melgui.records.snapshot import Records
from melgui.results.formatting import counted
from melgui.results.result import Table
from melgui.study.changes import RemoveBatch
from melgui.ui import theme
from melgui.ui.dialogs.dialog import confirm
from melgui.ui.dialogs.matching import MatchingDialog
from melgui.ui.services import Services
from melgui.ui.widgets.basics import Item, Notice, Scroller, button, clear, column, empty_state, framed, label, row
from melgui.ui.widgets.tables import TableView

# A row's position in the table, and a column's name.
Cell = tuple[int, str]


class DataPanel(QStackedWidget):
    """A tab is filled when it is first shown after a change."""

    kind: Kind
    icon = heading = hint = ""
    cases_clicked = Signal(list)

    def __init__(self, services: Services) -> None:
        super().__init__()
        self.workspace = services.workspace
        self.exporter = services.exporter
        self.importer = services.importer
        self._newest = ""
        self.listed: list[Problem] = []
        self._shown: tuple[Overview | None, object] = (None, None)
        self._cells: dict[int, Cell] = {}
        self._fillers: dict[QWidget, Callable[[], None]] = {}
        self._filled: set[QWidget] = set()
        self.table = TableView()
        self.problems = TableView(whole_rows=True)
        self.coverage = TableView()
        self.files = Scroller()
        self.notices, self.tabs = column(), QTabWidget()
        self.table_actions = row(None)
        self.add_tab("Table", framed(column(self.table_actions, self.table)), self._fill_table)
        self.add_tab("Problems", self.problems, lambda: self.problems.set_table(problems_table(self.listed)))
        self.add_tab("Cases covered", self.coverage, lambda: self.coverage.set_table(coverage_table(self.records)))
        self.add_tab("Files", self.files, self._fill_files)
        self.tabs.currentChanged.connect(self._fill)
        self.problems.clicked.connect(self._go_to_problem)
        self.problems.activated.connect(self._go_to_problem)
        choose = button("Choose files…", partial(services.importer.choose, self.kind), role="primary")
        self.addWidget(empty_state(self.icon, self.heading, self.hint, choose))
        self.addWidget(framed(column(self.notices, self.tabs)))

    @property
    def records(self) -> Records:
        return self.workspace.study.records

    def add_tab(self, title: str, widget: QWidget, fill: Callable[[], None], at: int = -1) -> None:
        self._fillers[widget] = fill
        self.tabs.insertTab(at, widget, title)

    def listing(self) -> Table:
        raise NotImplementedError

    def cells_of_problems(self, table: Table) -> dict[int, Cell]:
        """By each problem's number in `listed`."""
        frame = table.frame.reset_index(drop=True)
        problems = self.listed
        wanted = frame["row"].isin([each.place.row for each in problems]) | frame["sample"].isin(
            {each.case_id for each in problems}
        )
        near, cells = frame[wanted][::-1], {}
        found: dict[tuple, int] = {}
        for keys in (["file", "sheet", "row", "column"], ["file", "sheet", "row"], ["sample"]):
            found |= dict(zip(near[keys].itertuples(index=False, name=None), near.index, strict=True))
        for index, each in enumerate(problems):
            place = (each.place.file, each.place.sheet, each.place.row)
            if (position := found.get((*place, each.place.column))) is not None:
                cells[index] = (position, next((name for name in ("score", "ct") if name in frame), "sample"))
            elif (position := found.get(place, found.get((each.case_id,)))) is not None:
                cells[index] = (position, table.columns[0].name)
        return cells

    def marks(self, table: Table) -> dict[Cell, str]:
        return {
            cell: self.listed[index].message
            for index, cell in self._cells.items()
            if self.listed[index].level != "note"
        }

    def warnings(self) -> list[Notice]:
        if not (alike := len(self.records.near_misses)):
            return []
        text = f"{counted(alike, 'identifier')} in one file may be the same case as in another."
        return [Notice(text, "warning", button("Review…", self.match_identifiers))]

    def file_details(self, batch: Batch) -> tuple[list[str], list[Item]]:
        """More to say of a file, and more to do with it."""
        return [], []

    def study_actions(self) -> list[Item]:
        """Return the buttons under the files, which review decisions that belong to no one file."""
        return [button("Matched identifiers…", self.match_identifiers)] if self.records.aliases else []

    def match_identifiers(self) -> None:
        MatchingDialog(self, self.workspace).open()

    def refresh(self) -> None:
        overview = self.workspace.overview
        batches = self.records.of_kind(self.kind)
        self.setCurrentIndex(bool(batches))
        if overview is None or not batches or self._shown == (overview, theme.current()):
            return
        self._shown, self._filled = (overview, theme.current()), set()
        just_imported = {batch.name for batch in batches if batch.key in self.importer.latest}
        own = (
            replace(each, message=without_options(each.message)) for each in overview.problems if each.kind == self.kind
        )
        self.listed = sorted(own, key=lambda problem: problem.place.file not in just_imported)
        self.tabs.setTabText(self.tabs.indexOf(self.problems), f"Problems and notes ({len(self.listed):,})")
        self.tabs.setTabText(self.tabs.indexOf(self.files), f"Files ({len(batches)})")
        clear(self.notices)
        for notice in self.warnings()[:2]:
            self.notices.addWidget(notice)
        self._fill()

    def _fill(self) -> None:
        widget = self.tabs.currentWidget()
        if widget not in self._filled and self._shown[0] is not None:
            self._filled.add(widget)
            self._fillers[widget]()

    def _fill_table(self) -> None:
        table = self.listing()
        self._cells = self.cells_of_problems(table)
        self.table.set_table(table, self.marks(table))
        newest = self.records.of_kind(self.kind)[-1].key
        if newest != self._newest and newest in self.importer.latest and "batch" in table.frame:
            for first in np.flatnonzero(table.frame["batch"] == newest)[:1]:
                self.table.scroll_to_top(int(first))
        self._newest = newest

    def _fill_files(self) -> None:
        files = map(self._file, self.records.of_kind(self.kind)[:500])
        self.files.show_only(column(*files, row(*self.study_actions(), None), None, spacing=4))

    def _file(self, batch: Batch) -> QWidget:
        about, actions = self.file_details(batch)
        text = f"{batch.name} will no longer be part of this study. The file itself is not touched."
        remove = partial(
            confirm,
            self,
            "Remove this file?",
            text,
            "Remove",
            lambda: self.workspace.change("Removing", RemoveBatch(batch.key)),
        )
        details = label(" · ".join([contents_of(batch), *about, *(["simulated"] if batch.simulated else [])]), "muted")
        line = row(
            column(label(batch.name, "strong"), details, spacing=0), *actions, button("Remove", remove, role="flat")
        )
        line.setContentsMargins(12, 6, 4, 6)
        line.setStretch(0, 1)
        return framed(line, "card")

    def _go_to_problem(self, index: QModelIndex) -> None:
        number = int(self.problems.frame.rows[index.row()])
        if self.listed[number].case_id or self.listed[number].place.row:
            self.tabs.setCurrentIndex(0)
            if cell := self._cells.get(number):
                self.table.go_to(*cell)
                self.table.setFocus()
            else:
                self.tabs.setCurrentWidget(self.problems)
