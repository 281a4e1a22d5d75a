"""Every case with each model's call, and the selected case's card."""

from dataclasses import dataclass, field
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSplitter, QStackedWidget

from melgui.app.lists import cases_result
from melgui.app.study import Study
from melgui.listings.tracing import trace
from melgui.progress import Progress
from melgui.results.calls import CaseCard, Finding
from melgui.results.formatting import counted
from melgui.results.reports import Report
from melgui.store.listings import Query
from melgui.study.decisions import ConfirmSkinSite
from melgui.study.reports import Reportable, ReportRequest, has_changed
from melgui.ui import theme
from melgui.ui.dialogs.new_case import NewCaseDialog
from melgui.ui.dialogs.trace import TraceDialog
from melgui.ui.exporting import ExcelMenu
from melgui.ui.selections import ListedCases
from melgui.ui.services import Services, StudyPage
from melgui.ui.widgets.basics import Notice, Scroller, button, column, empty_state, framed, label, row
from melgui.ui.widgets.case_card import case_card
from melgui.ui.widgets.paged_table import PagedTable
from melgui.ui.widgets.search_box import SearchBox

CARD_JOB = "case card"
SCORING = "Cases are being scored. The list and its results may change until that is done."
NARROWED = "Showing only the cases that you clicked on."


@dataclass(frozen=True)
class ShownCase:
    """A specimen's card, its last report or else its draft, and whether that is out of date."""

    card: CaseCard
    report: Report | None
    is_outdated: bool
    cases: Reportable = field(compare=False)


def _read_case(case_id: str, specimen: str, study: Study, progress: Progress) -> ShownCase | None:
    cases = study.reportable([case_id], progress)
    if specimen not in cases.snapshot.records.specimens.index:
        return None
    report = cases.issued.get(specimen) or cases.drafts.get(specimen)
    is_outdated = report is not None and has_changed(report, cases.overview)
    return ShownCase(cases.overview.card(specimen), report, is_outdated, cases)


class CasesPage(StudyPage):
    """`only` are the cases that the list is narrowed to. `chosen` are the tests ticked or unticked, by specimen."""

    title = "Cases"

    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self.shown: ShownCase | None = None
        self.only: list[str] | None = None
        self.chosen: dict[str, dict[str, bool]] = {}
        self._secret = self.workspace.status.secret
        self._drawn_in = theme.current()
        self.search = SearchBox("Search cases and calls")
        self.count = label(role="muted", wrap=False)
        self.table = PagedTable(self.workspace, "cases", follows_selection=True)
        self.card = Scroller()
        self.narrowed = Notice("", "notice", button("Show all", partial(self.show_only, None), role="flat"))
        self.scoring = Notice()
        self._make_buttons()
        self._lay_out()
        self.search.settled.connect(self._narrow)
        self.table.loaded.connect(self._show_count)
        self.table.selected.connect(self._follow_selection)
        self.workspace.opened.connect(self._start_again)
        self._show_count()
        self._follow_selection()

    def _make_buttons(self) -> None:
        reporter = self.reporter
        self.pdf = button(
            "PDF report", lambda: reporter.save_drafts(self._selection()), "file-pdf-box", "primary", "Save a draft"
        )
        self.all_pdfs = button("PDFs for all", lambda: reporter.save_drafts(self._all_shown()), "file-multiple-outline")
        self.preview = button(
            "Preview",
            lambda: reporter.preview(self._selection()),
            "printer-outline",
            help="Look at the draft, or print it",
        )
        self.issue = button("Issue…", lambda: reporter.issue(self._selection()), "draw-pen")
        self._excel_menu = ExcelMenu(self._export)
        self.excel = self._excel_menu.button

    def _lay_out(self) -> None:
        split = QSplitter(Qt.Orientation.Horizontal, handleWidth=12, childrenCollapsible=False)
        split.addWidget(framed(column(row(self.search, self.count), self.narrowed, self.table, self.scoring)))
        split.addWidget(self.card)
        split.setSizes([690, 448])
        self.card.setMinimumWidth(440)
        first_steps = (
            button("Import files…", self.importer.choose, role="primary"),
            button("Type in a case…", self.new_case),
        )
        advice = "Drop your files on this window, or type in a single case."
        self.stack = QStackedWidget()
        self.stack.addWidget(empty_state(self.icon, "No cases yet", advice, *first_steps))
        self.stack.addWidget(split)
        new_case = button("New case…", self.new_case, "plus")
        self.lay_out(self.stack, actions=(new_case, self.excel, self.all_pdfs, self.preview, self.issue, self.pdf))

    @property
    def specimen(self) -> str | None:
        """The specimen whose card is shown."""
        return self.shown.card.specimen if self.shown else None

    @property
    def is_building(self) -> bool:
        """Whether a search has been typed that the list has yet to show."""
        return self.search.is_settling

    def new_case(self) -> None:
        """Ask for a single case, and show it."""
        dialog = NewCaseDialog(self, self.workspace)
        dialog.added.connect(self.show_case)
        dialog.open()

    def start_search(self) -> None:
        """Turn to this page, ready to search."""
        self.go.emit(self.title)
        self.search.setFocus()

    def show_case(self, case_id: str) -> None:
        """Turn to this page, and select a case's first specimen."""

        def find(study: Study, progress: Progress) -> list[int]:
            query = Query(cases=(case_id,))
            if not study.case_page(query, count=0).matching:
                study.score_pending(progress)
            return list(study.case_page(query, count=1).keys)

        def select(keys: list[int]) -> None:
            if keys:
                self.table.go_to_key(keys[0])

        self.show_only(None)
        self.workspace.load("Finding the case", find, select, "find case")

    def show_only(self, cases: list[str] | None) -> None:
        """Turn to this page, and list only these cases, or all."""
        self.only = cases
        self.go.emit(self.title)
        self.search.clear()
        self.search.settle()
        self._narrow()

    def refresh(self) -> None:
        """Read the rows on screen again. The card follows once they have come."""
        status = self.workspace.status
        self._secret = status.secret
        self.scoring.say(SCORING if status.pending else "", "notice")
        if status.identifiers and not self.table.is_current:
            self.stack.setCurrentIndex(1)
        if self._drawn_in != theme.current():
            self._draw_card()
        self.table.refresh()

    def _start_again(self) -> None:
        """Forget what was chosen in the last study, unless this one is a copy of it."""
        if self.workspace.status.secret != self._secret:
            self.chosen, self.only = {}, None
            self.search.clear()
            self.search.settle()
            self._narrow()

    def _narrow(self) -> None:
        self.narrowed.say("" if self.only is None else NARROWED, "notice")
        self.table.narrow(self.search.text(), self.only)

    def _show_count(self) -> None:
        page = self.table.page
        is_filtered = page.matching < page.total
        contents = counted(page.matching, page.noun if page.total else "case")
        self.stack.setCurrentIndex(bool(page.total or self.workspace.status.pending))
        self.count.setText(f"{page.matching:,} of {page.total:,}" if is_filtered else contents)
        self._excel_menu.say_contents(contents)
        self.all_pdfs.setText(f"PDFs for {page.matching:,} shown" if is_filtered else "PDFs for all")
        self.all_pdfs.setToolTip(f"Save drafts for {contents}")
        self.excel.setEnabled(page.matching > 0)
        self.all_pdfs.setEnabled(page.matching > 0)

    def _follow_selection(self) -> None:
        first = self.table.first_row
        count = 0 if first is None else len(self.table.selected_keys)
        self.pdf.setEnabled(count > 0)
        self.issue.setEnabled(count > 0 and not self.workspace.read_only)
        self.preview.setEnabled(count == 1)
        self.pdf.setText(f"{count:,} PDF reports" if count > 1 else "PDF report")
        if first is None:
            self.workspace.jobs.cancel(CARD_JOB)
            self._show_case(None)
        else:
            read = partial(_read_case, first["case_id"], first["specimen"])
            self.workspace.load("Reading the case", read, self._show_case, CARD_JOB)

    def _show_case(self, case: ShownCase | None) -> None:
        earlier, self.shown = self.shown, case
        if case == earlier and self.card.widget() is not None:
            return
        is_same_specimen = earlier is not None and earlier.card.specimen == self.specimen
        scrolled = self.card.verticalScrollBar().value() if is_same_specimen else 0
        self._draw_card()
        self.card.verticalScrollBar().setValue(scrolled)

    def _draw_card(self) -> None:
        self._drawn_in = theme.current()
        if self.shown is None:
            advice = "Select a case to see why it has its calls."
            self.card.show_only(column(empty_state("magnify", "No case selected", advice)))
            return
        card = self.shown.card
        chosen = self.chosen.setdefault(card.specimen, {})
        on_report = self.shown.cases.tests(ReportRequest(card.case_id, card.specimen, chosen))
        standing = self._standing(self.shown)
        self.card.show_only(case_card(card, on_report, chosen.__setitem__, self._trace, standing, self._confirm_site))

    def _standing(self, case: ShownCase) -> list[Notice]:
        report = case.report
        if report is None or not (report.number or case.is_outdated):
            return []
        if not report.number:
            return [Notice(f"The data have changed since the draft of {report.made[:16]}.", "warning")]
        view = button("View", partial(self.reporter.preview_issued, report), role="flat")
        text = f"Report {report.number} was issued by {report.issued_by}."
        if case.is_outdated:
            return [Notice(f"{text} The data have changed since: amend it.", "warning", view)]
        return [Notice(text, "notice", view)]

    def _confirm_site(self, site: str) -> None:
        self.workspace.change("Confirming the site", ConfirmSkinSite(site))

    def _trace(self, finding: Finding) -> None:
        assert self.shown is not None
        records = self.shown.cases.snapshot.records
        TraceDialog(self, self.workspace, records, trace(records, self.shown.card.specimen, finding.call)).open()

    def _ticks(self) -> dict[str, dict[str, bool]]:
        """Return a copy of `chosen`, for a job."""
        return {specimen: dict(models) for specimen, models in self.chosen.items()}

    def _selection(self) -> ListedCases:
        assert self.table.first_row is not None
        keys = self.table.selected_keys
        return ListedCases(self.table.query, keys, self._ticks(), len(keys), self.table.first_row["specimen"])

    def _all_shown(self) -> ListedCases:
        self.search.settle()  # a search that has been typed counts, though the table has yet to show it
        table = self.table
        if not table.is_current or self.workspace.status.pending:
            return ListedCases(table.query, None, self._ticks(), None, "")
        return ListedCases(table.query, None, self._ticks(), table.page.matching, table.frame.text(0, 0))

    def _export(self, coded: bool) -> None:
        self.search.settle()
        query = self.table.query
        self.exporter.workbook("Cases and scores", lambda study, progress: cases_result(study, query, progress), coded)
