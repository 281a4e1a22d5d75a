"""Every case with each model's call, and the selected case's card."""

from functools import partial

import numpy as np
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QLineEdit, QSplitter, QStackedWidget

from melgui.analyses.overview import Overview
from melgui.results.formatting import counted
from melgui.ui import theme
from melgui.ui.dialogs.new_case import NewCaseDialog
from melgui.ui.pages.page import Page, Services
from melgui.ui.widgets.basics import Notice, Scroller, button, column, empty_state, framed, label, row
from melgui.ui.widgets.case_card import case_card
from melgui.ui.widgets.tables import TableView


class CasesPage(Page):
    title, icon = "Cases", "account-box-multiple-outline"

    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self.overview: Overview | None = None
        self.specimen: str | None = None
        self.only: list[str] | None = None
        self.chosen: dict[str, dict[str, bool]] = {}
        self.search = QLineEdit(placeholderText="Search cases and calls", clearButtonEnabled=True)
        self.search.addAction(theme.icon("magnify"), QLineEdit.ActionPosition.LeadingPosition)
        self._typing = QTimer(self, singleShot=True, interval=150)
        self._typing.timeout.connect(self._filter)
        self.search.textChanged.connect(lambda: self._typing.start())
        self.count, self.table, self.card = label(role="muted", wrap=False), TableView(whole_rows=True), Scroller()
        self.narrowed = Notice("", "notice", button("Show all", partial(self.show_only, None), role="flat"))
        self.table.selectionModel().selectionChanged.connect(self._selected)
        self.table.frame.modelReset.connect(lambda: QTimer.singleShot(0, self, self._reselect))
        self.pdf = button(
            "PDF report", lambda: self._reports(self.table.selected_positions()), "file-pdf-box", "primary"
        )
        self.all_pdfs = button(
            "PDFs for all",
            lambda: self._reports(self.table.frame.rows),
            "file-multiple-outline",
            help="One PDF for each case in the table",
        )
        self.excel = button("Excel", self._export, "microsoft-excel", help="Every case's calls and data, as a workbook")
        split = QSplitter(Qt.Orientation.Horizontal, handleWidth=12, childrenCollapsible=False)
        split.addWidget(framed(column(row(self.search, self.count), self.narrowed, self.table)))
        split.addWidget(self.card)
        split.setSizes([620, 500])
        self.card.setMinimumWidth(440)
        self.stack = QStackedWidget()
        actions = (
            button("Import files…", self.importer.choose, role="primary"),
            button("Type in a case…", self.new_case),
        )
        self.stack.addWidget(
            empty_state(
                self.icon, "No cases yet", "Drop your files on this window, or type in a single case.", *actions
            )
        )
        self.stack.addWidget(split)
        self.lay_out(
            self.stack, actions=(button("New case…", self.new_case, "plus"), self.excel, self.all_pdfs, self.pdf)
        )

    def new_case(self) -> None:
        dialog = NewCaseDialog(self, self.workspace)
        dialog.added.connect(self.show_case)
        dialog.open()

    def start_search(self) -> None:
        self.go.emit(self.title)
        self.search.setFocus()

    def show_case(self, case_id: str) -> None:
        specimens = self.workspace.study.records.specimens
        self.specimen = specimens.index[specimens["case_id"] == case_id][0]
        self.show_only(None)

    def show_only(self, cases: list[str] | None) -> None:
        self.only = cases
        self.go.emit(self.title)
        self.search.clear()
        self._filter()

    def refresh(self) -> None:
        if self.workspace.overview is not self.overview:
            self.overview, self.only = self.workspace.overview, None
            if self.overview is None:
                self.chosen = {}
            else:
                self.table.set_table(self.overview.table)
        self.stack.setCurrentIndex(self.overview is not None)
        self._filter()

    def _filter(self) -> None:
        self._typing.stop()
        if self.overview is not None:
            frame = self.overview.table.frame
            wanted = (
                self.table.frame.matching(self.search.text())
                if self.search.text().strip()
                else np.ones(len(frame), dtype=bool)
            )
            self.table.frame.keep(wanted if self.only is None else wanted & frame["case_id"].isin(self.only).to_numpy())
            shown = self.table.frame.rowCount()
            self.count.setText(
                f"{shown:,} of {len(frame):,}"
                if shown < len(frame)
                else counted(shown, "case" if shown == len(self.overview.records.cases) else "specimen")
            )
            self.narrowed.say("Showing only the cases that you clicked on." * (self.only is not None), "notice")
        self.excel.setEnabled(self.overview is not None)
        self.all_pdfs.setEnabled(self.overview is not None and self.table.frame.rowCount() > 0)
        self._reselect()

    def _reselect(self) -> None:
        rows = self.table.frame.rows
        if self.overview is not None and len(rows) and not self.table.selectionModel().hasSelection():
            position = self.overview.table.frame.index.get_indexer([self.specimen])[0]
            self.table.go_to(position if position in rows else rows[0])
        elif self.overview is None or not len(rows):
            self._selected()

    def _selected(self) -> None:
        positions = self.table.selected_positions()[: None if self.overview else 0]
        self.pdf.setEnabled(len(positions) > 0)
        self.pdf.setText(f"{len(positions):,} PDF reports" if len(positions) > 1 else "PDF report")
        if self.overview is None or not len(positions):
            self.card.show_only(
                column(empty_state("magnify", "No case selected", "Select a case to see why it has its calls."))
            )
            return
        self.specimen = specimen = self.overview.table.frame.index[positions[0]]
        chosen = self.chosen.setdefault(specimen, {})
        self.card.show_only(
            case_card(self.overview.card(specimen), self.overview.report_models(specimen, chosen), chosen.__setitem__)
        )

    def _reports(self, positions: np.ndarray) -> None:
        assert self.overview is not None
        chosen = {specimen: dict(models) for specimen, models in self.chosen.items()}
        self.exporter.patient_pdfs(self.overview, self.overview.table.frame.index[positions].tolist(), chosen)

    def _export(self) -> None:
        assert self.overview is not None
        self.exporter.excel("Cases and scores", self.overview.result)
