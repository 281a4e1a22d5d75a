"""Reports that have been made, the lab's profile, and the audit trail."""

from PySide6.QtWidgets import QLabel, QStackedWidget, QTabWidget

from melgui.app.lists import audit_result
from melgui.results.formatting import counted
from melgui.results.reports import Report
from melgui.results.result import Table
from melgui.store.listings import Page, Query
from melgui.ui.selections import ListedReports
from melgui.ui.services import Services, StudyPage
from melgui.ui.widgets.basics import Notice, button, column, empty_state, framed, label, row
from melgui.ui.widgets.paged_table import PagedTable
from melgui.ui.widgets.profile_form import ProfileForm
from melgui.ui.widgets.search_box import SearchBox
from melgui.ui.widgets.table_model import Marks

CHECKING = "Cases are being scored. Each report is checked against its data once that is done."
ABOUT_THE_TRAIL = "Every change, with who made it and when. Entries are only ever added."


def _standings_to_note(table: Table) -> Marks:
    return {
        (position, "standing"): listed.standing_text
        for position, listed in enumerate(table.frame["listed"])
        if listed.standing in ("outdated", "damaged")
    }


def _say_count(count: QLabel, page: Page, noun: str, plural: str = "") -> None:
    is_filtered = page.matching < page.total
    count.setText(f"{page.matching:,} of {page.total:,}" if is_filtered else counted(page.total, noun, plural))


class ReportsPage(StudyPage):
    """Only the list on the tab in view is read."""

    title = "Reports"

    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self.profile = ProfileForm(self.workspace)
        self.tabs = QTabWidget()
        self._add_reports_tab()
        self.tabs.addTab(self.profile, "Lab profile")
        self._add_audit_tab()
        self.tabs.currentChanged.connect(lambda: self.refresh())
        self.workspace.opened.connect(self._clear_searches)
        self.lay_out(self.tabs)
        self._enable()

    def _add_reports_tab(self) -> None:
        self.table = PagedTable(self.workspace, "reports", marks=_standings_to_note)
        self.search = SearchBox("Search reports")
        self.count = label(role="muted", wrap=False)
        self.checking = Notice()
        self.view = button("View and print", self._view, "printer-outline")
        self.save = button("Save PDF…", self._save, "download-outline")
        self.issue = button("Issue or amend…", lambda: self.reporter.issue(self._selection()), "draw-pen", "primary")
        advice = "Select a case on the Cases page, and make its draft or issue it."
        see_cases = button("See the cases", lambda: self.go.emit("Cases"))
        actions = row(self.search, self.count, None, self.view, self.save, self.issue)
        actions.setStretch(0, 2)
        self.stack = QStackedWidget()
        self.stack.addWidget(empty_state(self.icon, "No reports yet", advice, see_cases))
        self.stack.addWidget(framed(column(actions, self.table, self.checking)))
        self.tabs.addTab(self.stack, "Patient reports")
        self.search.settled.connect(lambda: self.table.narrow(self.search.text()))
        self.table.loaded.connect(self._show_count)
        self.table.selected.connect(self._enable)
        self.table.activated.connect(self.view.click)

    def _add_audit_tab(self) -> None:
        self.audit = PagedTable(self.workspace, "audit", whole_rows=False)
        self.audit.usual_order = Query(sort="entry", descending=True)
        self.audit_search = SearchBox("Search the audit trail")
        self.audit_count = label(role="muted", wrap=False)
        export = button("Export to Excel", self._export, "microsoft-excel")
        actions = row(self.audit_search, self.audit_count, None, export)
        actions.setStretch(0, 1)
        self.trail = framed(column(actions, self.audit, label(ABOUT_THE_TRAIL, "muted")))
        self.tabs.addTab(self.trail, "Audit trail")
        self.audit_search.settled.connect(lambda: self.audit.narrow(self.audit_search.text()))
        self.audit.loaded.connect(lambda: _say_count(self.audit_count, self.audit.page, "entry", "entries"))

    def refresh(self) -> None:
        """Read the tab in view again."""
        self.profile.refresh()
        self.checking.say(CHECKING if self.workspace.status.pending else "", "notice")
        if self.tabs.currentWidget() is self.stack:
            self.table.refresh()
        elif self.tabs.currentWidget() is self.trail:
            self.audit.refresh()

    def _clear_searches(self) -> None:
        for search in (self.search, self.audit_search):
            search.clear()
            search.settle()

    def _show_count(self) -> None:
        # Until the rows have come, it is not known that there are none.
        self.stack.setCurrentIndex(self.table.page.total > 0 or not self.table.is_current)
        _say_count(self.count, self.table.page, "report")

    def _first_report(self) -> Report | None:
        first = self.table.first_row
        return None if first is None else first["listed"].report

    def _selection(self) -> ListedReports:
        report = self._first_report()
        assert report is not None
        return ListedReports(self.table.selected_keys, report.specimen)

    def _enable(self) -> None:
        count = 0 if self._first_report() is None else len(self.table.selected_keys)
        self.view.setEnabled(count == 1)
        self.save.setEnabled(count > 0)
        self.save.setText(f"Save {count:,} PDFs…" if count > 1 else "Save PDF…")
        self.issue.setEnabled(count > 0 and not self.workspace.read_only)

    def _view(self) -> None:
        report = self._first_report()
        if report is not None and report.number:
            self.reporter.preview_issued(report)
        else:
            self.reporter.preview(self._selection())

    def _save(self) -> None:
        report, selection = self._first_report(), self._selection()
        if selection.count == 1 and report is not None and not report.number:
            self.reporter.save_drafts(selection)
        else:
            self.reporter.save_listed(selection.keys)

    def _export(self) -> None:
        self.audit_search.settle()
        query = self.audit.query
        self.exporter.workbook("Audit trail", lambda study, _: audit_result(study, query))
