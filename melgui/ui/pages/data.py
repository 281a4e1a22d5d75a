"""A panel for each kind of data."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QFrame, QStackedWidget

from melgui.listings.overview import Overview
from melgui.records.batch import KIND_TITLES
from melgui.records.problems import Kind
from melgui.results.formatting import counted
from melgui.ui.panels.clinical import ClinicalPanel
from melgui.ui.panels.expression import ExpressionPanel
from melgui.ui.panels.qpcr import QpcrPanel
from melgui.ui.panels.tma import TmaPanel
from melgui.ui.reporting import Selection
from melgui.ui.services import Services, StudyPage
from melgui.ui.widgets.basics import button, column, label, row, set_role
from melgui.ui.widgets.dropping import FileDrops


class KindCard(QFrame):
    chosen = Signal()

    def __init__(self, kind: Kind, page: StudyPage) -> None:
        super().__init__()
        self.kind = kind
        self.summary = label(role="muted", wrap=False)
        self.trouble = label(role="caution", wrap=False)
        self.add = button("Import…", partial(page.importer.choose, kind), "tray-arrow-down", "flat")
        layout = column(
            row(label(KIND_TITLES[kind], "strong", wrap=False), None, self.add),
            row(self.summary, self.trouble, None),
            spacing=0,
        )
        layout.setContentsMargins(16, 8, 8, 12)
        self.setLayout(layout)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setAccessibleName(KIND_TITLES[kind])
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def refresh(self, overview: Overview | None) -> None:
        cases = overview.records.cases_with(self.kind) if overview else ()
        self.summary.setText(counted(len(cases), "case") if len(cases) else "Nothing yet")
        problems = (
            sum(problem.kind == self.kind and problem.level != "note" for problem in overview.problems)
            if overview
            else 0
        )
        self.trouble.setText(f"▲ {problems:,} to check" if problems else "")

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.chosen.emit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Space, Qt.Key.Key_Return):
            self.chosen.emit()
        else:
            super().keyPressEvent(event)


class DataPage(StudyPage):
    title = "Data"
    cases_clicked = Signal(list)

    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self.kind: Kind = "clinical"
        self.cards = {kind: KindCard(kind, self) for kind in KIND_TITLES}
        self.panels = {panel.kind: panel(services) for panel in (ClinicalPanel, TmaPanel, QpcrPanel, ExpressionPanel)}
        self.stack, cards = QStackedWidget(), row(spacing=12)
        for kind in KIND_TITLES:
            cards.addWidget(self.cards[kind], 1)
            self.stack.addWidget(self.panels[kind])
            self.cards[kind].chosen.connect(partial(self.show_kind, kind))
            self.panels[kind].cases_clicked.connect(self.cases_clicked)
            FileDrops(self.cards[kind], partial(self.importer.take, kind=kind))
            FileDrops(self.panels[kind].widget(0), partial(self.importer.take, kind=kind))
        self.report = button(
            "", self._report_new, "file-pdf-box", "primary", "A draft for each case in the files just imported"
        )
        self.lay_out(
            cards,
            self.stack,
            actions=(button("See the cases", lambda: self.go.emit("Cases"), "arrow-right"), self.report),
        )

    def _new_specimens(self) -> list[str]:
        """Those measured in the files of the last drop."""
        records = self.workspace.study.records
        batches = [batch for batch in records.batches if batch.key in self.importer.latest and batch.kind != "clinical"]
        measured = (pair for batch in batches for pair in records.cases_in(batch).items())
        # One that may be a mistyped identifier waits until it has been reviewed.
        return list(dict.fromkeys(specimen for specimen, case_id in measured if case_id not in records.near_misses))

    def _report_new(self) -> None:
        self.reporter.save_drafts(Selection(self._new_specimens(), {}))

    def show_kind(self, kind: Kind) -> None:
        self.kind = kind
        self.invalidate()
        self.go.emit(self.title)

    def refresh(self) -> None:
        for kind, card in self.cards.items():
            card.refresh(self.workspace.overview)
            set_role(card, "chosen card" if kind == self.kind else "card")
        count = len(self._new_specimens())
        self.report.setText(f"Report {counted(count, 'new case')}")
        self.report.setVisible(count > 0)
        self.panels[self.kind].refresh()
        self.stack.setCurrentWidget(self.panels[self.kind])
