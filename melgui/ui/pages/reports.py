"""Reports that have been made, the lab's profile, and the audit trail."""

from dataclasses import replace

from PySide6.QtWidgets import QStackedWidget, QTabWidget

from melgui.results.provenance import traced
from melgui.results.reports import Report
from melgui.results.result import Result, Table
from melgui.study.reports import specimen_of
from melgui.ui.reporting import Selection
from melgui.ui.services import Services, StudyPage
from melgui.ui.widgets.basics import button, column, empty_state, framed, label, row
from melgui.ui.widgets.profile_form import ProfileForm
from melgui.ui.widgets.tables import TableView


class ReportsPage(StudyPage):
    title = "Reports"

    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self.listed: list[Report] = []
        self.table = TableView(whole_rows=True)
        self.audit = TableView()
        self.profile = ProfileForm(self.workspace)
        self.view = button("View and print", self._view, "printer-outline")
        self.save = button("Save PDF…", self._save, "download-outline")
        self.issue = button("Issue or amend…", lambda: self.reporter.issue(self._selection()), "draw-pen", "primary")
        self.stack, self.tabs = QStackedWidget(), QTabWidget()
        self.stack.addWidget(
            empty_state(
                self.icon,
                "No reports yet",
                "Select a case on the Cases page, and make its draft or issue it.",
                button("See the cases", lambda: self.go.emit("Cases")),
            )
        )
        self.stack.addWidget(framed(column(row(None, self.view, self.save, self.issue), self.table)))
        about = label("Every change, with who made it and when. Entries are only ever added.", "muted", wrap=False)
        self.tabs.addTab(self.stack, "Patient reports")
        self.tabs.addTab(self.profile, "Lab profile")
        self.tabs.addTab(
            framed(column(row(about, None, button("Export to Excel", self._export, "microsoft-excel")), self.audit)),
            "Audit trail",
        )
        self.table.selectionModel().selectionChanged.connect(self._enable)
        self.table.activated.connect(self._view)
        self.lay_out(self.tabs)

    def refresh(self) -> None:
        workspace = self.workspace
        self.profile.refresh()
        trail = audit_table(workspace.study)
        self.audit.set_table(replace(trail, frame=trail.frame[::-1]))
        self.stack.setCurrentIndex(bool(workspace.study.issued or workspace.study.drafts))
        self.table.clearSelection()
        self._enable()
        if self.stack.currentIndex():
            workspace.run(
                "Checking the reports",
                lambda study, progress: reports_table(study, workspace.overview, progress),
                self._list,
                "reports",
            )

    def _list(self, table: Table) -> None:
        study, standing = self.workspace.study, table.frame["standing"]
        self.listed = [*reversed(study.issued), *reversed(list(study.drafts.values()))]
        self.table.set_table(
            table, {(position, "standing"): text for position, text in standing.items() if text.startswith("Data")}
        )
        self.table.go_to(0)

    def _selected(self) -> list[Report]:
        return [self.listed[position] for position in self.table.selected_positions()]

    def _selection(self) -> Selection:
        """With the tests that each report had."""
        names = [model.name for model in self.workspace.study.models]
        chosen = {
            specimen_of(report, self.workspace.study.records): {name: name in report.models for name in names}
            for report in self._selected()
        }
        return Selection(list(chosen), chosen)

    def _enable(self) -> None:
        reports = self._selected()
        self.view.setEnabled(len(reports) == 1)
        self.save.setEnabled(len({bool(report.number) for report in reports}) == 1)
        self.save.setText(f"Save {len(reports):,} PDFs…" if len(reports) > 1 else "Save PDF…")
        self.issue.setEnabled(bool(reports))

    def _view(self) -> None:
        for report in self._selected()[:1]:
            if report.number:
                self.reporter.preview_issued(report)
            else:
                self.reporter.preview(self._selection())

    def _save(self) -> None:
        if self._selected()[0].number:
            self.reporter.save_issued(self._selected())
        else:
            self.reporter.save_drafts(self._selection())

    def _export(self) -> None:
        study = self.workspace.study
        self.exporter.excel(
            "Audit trail", lambda: traced(Result("Audit trail", tables=[audit_table(study)]), study.records, {})
        )
