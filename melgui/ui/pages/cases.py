"""Every case with each model's call, and the selected case's card."""

from functools import partial

import numpy as np
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QLineEdit, QSplitter, QStackedWidget

from melgui.listings.overview import Overview
from melgui.listings.selection import result_for
from melgui.listings.tracing import trace
from melgui.results.calls import Finding
from melgui.results.formatting import counted
from melgui.study.decisions import ConfirmSkinSite
from melgui.study.reports import has_changed
from melgui.ui import theme
from melgui.ui.dialogs.new_case import NewCaseDialog
from melgui.ui.dialogs.trace import TraceDialog
from melgui.ui.exporting import ExcelMenu
from melgui.ui.reporting import Selection
from melgui.ui.services import Services, StudyPage
from melgui.ui.widgets.basics import Notice, Scroller, button, column, empty_state, framed, label, row
from melgui.ui.widgets.case_card import case_card
from melgui.ui.widgets.tables import TableView


class CasesPage(StudyPage):
    title = "Cases"

    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self.overview: Overview | None = None
        self._study = ""
        self.specimen: str | None = None
        self.only: list[str] | None = None
        self.chosen: dict[str, dict[str, bool]] = {}
        self.search = QLineEdit(placeholderText="Search cases and calls", clearButtonEnabled=True)
        self.search.addAction(theme.icon("magnify"), QLineEdit.ActionPosition.LeadingPosition)
        self._typing = QTimer(self, singleShot=True, interval=150)
        self._typing.timeout.connect(self._filter)
        self.search.textChanged.connect(lambda: self._typing.start())
        self.count = label(role="muted", wrap=False)
        self.table = TableView(whole_rows=True)
        self.card = Scroller()
        # The card is built in a turn of its own, after the table has been painted.
        self._card_due = QTimer(self, singleShot=True, interval=10)
        self._card_due.timeout.connect(self._show_card)
        self.narrowed = Notice("", "notice", button("Show all", partial(self.show_only, None), role="flat"))
        self.table.selectionModel().selectionChanged.connect(self._selected)
        self.table.frame.modelReset.connect(lambda: QTimer.singleShot(0, self, self._reselect))
        self.pdf = button(
            "PDF report",
            lambda: self.reporter.save_drafts(self._selection()),
            "file-pdf-box",
            "primary",
            "Save a draft",
        )
        self.all_pdfs = button(
            "PDFs for all",
            lambda: self.reporter.save_drafts(self._selection(whole=True)),
            "file-multiple-outline",
            help="A draft for each case in the table",
        )
        self.preview = button(
            "Preview",
            lambda: self.reporter.preview(self._selection()),
            "printer-outline",
            help="Look at the draft, or print it",
        )
        self.issue = button("Issue…", lambda: self.reporter.issue(self._selection()), "draw-pen")
        self._excel_menu = ExcelMenu(self._export)
        self.excel = self._excel_menu.button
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
            self.stack,
            actions=(
                button("New case…", self.new_case, "plus"),
                self.excel,
                self.all_pdfs,
                self.preview,
                self.issue,
                self.pdf,
            ),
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
        if self.workspace.study.secret != self._study:
            self._study, self.chosen = self.workspace.study.secret, {}
        if self.workspace.overview is self.overview:
            self._selected()  # its reports may have changed
            self._enable()
            return
        self.overview, self.only = self.workspace.overview, None
        if self.overview is not None:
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
            is_filtered = shown < len(frame)
            contents = counted(shown, "case" if len(frame) == len(self.overview.records.cases) else "specimen")
            self.count.setText(f"{shown:,} of {len(frame):,}" if is_filtered else contents)
            self._excel_menu.say_contents(contents)
            self.all_pdfs.setText(f"PDFs for {shown:,} shown" if is_filtered else "PDFs for all")
            self.all_pdfs.setToolTip(f"Save drafts for {contents}")
            self.narrowed.say("Showing only the cases that you clicked on." if self.only is not None else "", "notice")
        self._enable()
        self._reselect()

    def _enable(self) -> None:
        has_rows = self.overview is not None and self.table.frame.rowCount() > 0
        self.excel.setEnabled(has_rows)
        self.all_pdfs.setEnabled(has_rows)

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
        self.issue.setEnabled(len(positions) > 0 and not self.workspace.read_only)
        self.preview.setEnabled(len(positions) == 1)
        self.pdf.setText(f"{len(positions):,} PDF reports" if len(positions) > 1 else "PDF report")
        if self.overview is not None and len(positions):
            self.specimen = self.overview.table.frame.index[positions[0]]
        self._card_due.start()

    @property
    def is_building(self) -> bool:
        return self._card_due.isActive()

    def _show_card(self) -> None:
        specimen = self.specimen
        if self.overview is not self.workspace.overview:
            return  # the page is hidden, and catches up when it is shown
        if self.overview is None or specimen is None or not self.table.selectionModel().hasSelection():
            self.card.show_only(
                column(empty_state("magnify", "No case selected", "Select a case to see why it has its calls."))
            )
            return
        chosen = self.chosen.setdefault(specimen, {})
        case = self.overview.card(specimen)
        on_report = self.overview.report_models(specimen, self.workspace.study.kept_tests(specimen) | chosen)
        standing = self._standing(specimen)
        self.card.show_only(case_card(case, on_report, chosen.__setitem__, self._trace, standing, self._confirm_site))

    def _confirm_site(self, site: str) -> None:
        self.workspace.change("Confirming the site", ConfirmSkinSite(site))

    def _standing(self, specimen: str) -> list[Notice]:
        study = self.workspace.study
        report = study.current_reports.get(specimen) or study.drafts.get(specimen)
        if report is None:
            return []
        changed = has_changed(report, self.overview)
        if not report.number:
            return (
                [Notice(f"The data have changed since the draft of {report.made[:16]}.", "warning")] if changed else []
            )
        text = f"Report {report.number} was issued by {report.issued_by}." + (
            " The data have changed since: amend it." if changed else ""
        )
        return [
            Notice(
                text,
                "warning" if changed else "notice",
                button("View", partial(self.reporter.preview_issued, report), role="flat"),
            )
        ]

    def _trace(self, finding: Finding) -> None:
        assert self.specimen is not None
        TraceDialog(self, self.workspace, trace(self.workspace.study.records, self.specimen, finding.call)).open()

    def _selection(self, whole: bool = False) -> Selection:
        if whole and self._typing.isActive():
            self._filter()  # a search that has been typed counts, though the table has yet to show it
        positions = self.table.frame.rows if whole else self.table.selected_positions()
        chosen = {specimen: dict(models) for specimen, models in self.chosen.items()}
        return Selection(self.table.frame.table.frame.index[positions].tolist(), chosen)

    def _export(self, coded: bool) -> None:
        assert self.overview is not None
        specimens = self._selection(whole=True).specimens
        self.exporter.excel("Cases and scores", partial(result_for, self.overview, specimens), coded)
