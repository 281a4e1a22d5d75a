"""A panel for each kind of data, which loads only what it shows."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QHideEvent, QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QFrame, QStackedWidget

from melgui.app.data_view import DataFilter, DataReader, DataView, files_to_open_at, is_large, is_slow_to_read
from melgui.app.study import Study
from melgui.progress import Progress
from melgui.records.batch import KIND_TITLES
from melgui.records.problems import Kind
from melgui.results.formatting import counted
from melgui.ui import theme
from melgui.ui.panels.clinical import ClinicalPanel
from melgui.ui.panels.expression import ExpressionPanel
from melgui.ui.panels.panel import Contents, DataPanel
from melgui.ui.panels.qpcr import QpcrPanel
from melgui.ui.panels.tma import TmaPanel
from melgui.ui.selections import Selection
from melgui.ui.services import Services, StudyPage
from melgui.ui.widgets.basics import button, column, label, row, set_role
from melgui.ui.widgets.dropping import FileDrops
from melgui.ui.widgets.live_table import Rows

VALUES_JOB = "data values"
PANEL_JOB = "data panel"
CARDS_JOB = "data cards"


class Counts(NamedTuple):
    """What a kind's card says: the `amount` of data in words, and the number of `problems`."""

    amount: str
    problems: int = 0

    @classmethod
    def of_files(cls, count: int) -> "Counts":
        """Return all that is known of a kind that has not been read."""
        return cls(counted(count, "file") if count else "Nothing yet")

    @classmethod
    def of_view(cls, view: DataView) -> "Counts":
        """Count what a view shows."""
        files = view.status.files[view.kind]
        if not view.has_all_files:
            amount = f"{len(view.batches):,} of {counted(files, 'file')}"
        elif view.case_count:
            amount = counted(view.case_count, "case")
        else:
            amount = counted(files, "file")
        return cls(amount, sum(problem.level != "note" for problem in view.problems))


@dataclass(frozen=True)
class Request:
    """All that a panel's contents depend on, so that an equal request need not be loaded again.

    `held` are the files on screen, which stay there when another desk imports a later one. `awaits_scoring` marks a
    search that may find more once the cases have been scored.
    """

    reader: DataReader
    kind: Kind
    wanted: DataFilter
    just_imported: tuple[str, ...]
    awaits_scoring: bool
    colours: object
    held: tuple[str, ...] = field(compare=False)

    def view(self, study: Study, progress: Progress) -> DataView:
        """Read the view, on a worker."""
        recent = list(self.held)
        if not recent and is_large(self.reader.status, self.kind):
            recent = files_to_open_at(study, self.kind, self.just_imported)
        return self.reader.view(study, self.kind, self.wanted, recent, progress)

    def checked_view(self, study: Study, progress: Progress) -> DataView:
        """Read the view and find its problems, on a worker."""
        return self.reader.checked(self.view(study, progress.part(0, 0.5)), progress.part(0.5, 1))


class KindCard(QFrame):
    """Chooses a kind of data, and takes files of that kind."""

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

    def show_counts(self, counts: Counts) -> None:
        """Say how much there is of this kind, and how much of what is shown needs a look."""
        self.summary.setText(counts.amount)
        self.trouble.setText(f"▲ {counts.problems:,} to check" if counts.problems else "")

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.chosen.emit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Space, Qt.Key.Key_Return):
            self.chosen.emit()
        else:
            super().keyPressEvent(event)


class DataPage(StudyPage):
    """The open panel is loaded first, and then the cards and the number of new cases."""

    title = "Data"
    cases_clicked = Signal(list)

    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self.kind: Kind = "clinical"
        self._reader = DataReader(self.workspace.status)
        self._loading: Request | None = None
        self._shown: dict[Kind, Request] = {}
        self._held: dict[Kind, tuple[str, ...]] = {}
        self._counted: list[Request] = []
        self._new_specimens: list[str] = []
        self.cards = {kind: KindCard(kind, self) for kind in KIND_TITLES}
        self.panels: dict[Kind, DataPanel] = {
            panel.kind: panel(services) for panel in (ClinicalPanel, TmaPanel, QpcrPanel, ExpressionPanel)
        }
        self.stack, cards = QStackedWidget(), row(spacing=12)
        for kind, panel in self.panels.items():
            cards.addWidget(self.cards[kind], 1)
            self.stack.addWidget(panel)
            self.cards[kind].chosen.connect(partial(self.show_kind, kind))
            panel.cases_clicked.connect(self.cases_clicked)
            panel.filter_wanted.connect(partial(self._show_filtered, kind))
            panel.reload_wanted.connect(self._reload)
            FileDrops(self.cards[kind], partial(self.importer.take, kind=kind))
            FileDrops(panel.empty, partial(self.importer.take, kind=kind))
        self.report = button(
            "", self._report_new, "file-pdf-box", "primary", "A draft for each case in the files just imported"
        )
        self.lay_out(
            cards,
            self.stack,
            actions=(button("See the cases", lambda: self.go.emit("Cases"), "arrow-right"), self.report),
        )
        self.report.hide()
        self.importer.imported.connect(self._note_import)
        self.workspace.opened.connect(self._forget)

    def show_kind(self, kind: Kind) -> None:
        """Turn to this page, at one kind's panel."""
        self.kind = kind
        self.invalidate()
        self.go.emit(self.title)

    def refresh(self) -> None:
        """Load whatever on the page no longer shows the study as it is."""
        status, panel = self.workspace.status, self.panels[self.kind]
        if not self._reader.is_up_to_date(status):
            self._reader = DataReader(status)
        for kind, card in self.cards.items():
            set_role(card, "chosen card" if kind == self.kind else "card")
            if not status.files[kind]:
                self._forget_kind(kind)
        self.stack.setCurrentWidget(panel)
        loading = self._loading if self.workspace.jobs.has_job(PANEL_JOB) else None
        wanted = loading.wanted if loading and loading.kind == self.kind else panel.filter
        request = self._request(self.kind, wanted)
        if request == loading:
            return
        self._stop_loading()
        if status.files[self.kind] and request != self._shown.get(self.kind):
            self._load_panel(request)
        else:
            panel.revision = status.revision
            panel.fill_tab()
            self._load_cards()

    def hideEvent(self, event: QHideEvent) -> None:
        """Stop loading. On the user's return, a panel that was left to follow the latest file does so again."""
        if event.spontaneous():
            return
        self._stop_loading()
        self.workspace.jobs.cancel(CARDS_JOB)
        for kind in self._held:
            if not self.panels[kind].view.has_latest_file:
                self._shown.pop(kind, None)
        self._held = {}
        self._stale = True

    def _stop_loading(self) -> None:
        for key in (VALUES_JOB, PANEL_JOB):
            self.workspace.jobs.cancel(key)

    def _request(self, kind: Kind, wanted: DataFilter) -> Request:
        awaits_scoring = bool(wanted.search and self.workspace.status.pending)
        just_imported = tuple(self.importer.latest)
        held = self._held.get(kind, ())
        return Request(self._reader, kind, wanted, just_imported, awaits_scoring, theme.current(), held)

    def _show_filtered(self, kind: Kind, wanted: DataFilter) -> None:
        if kind != self.kind:
            return  # a search that was typed just before the user turned away
        self._held.pop(kind, None)
        self._load_panel(self._request(kind, wanted))

    def _reload(self) -> None:
        self._load_panel(self._request(self.kind, self.panels[self.kind].filter))

    def _load_panel(self, request: Request) -> None:
        panel, revision = self.panels[request.kind], self.workspace.status.revision

        def work(study: Study, progress: Progress) -> Contents:
            view = request.checked_view(study, progress.part(0, 0.9))
            progress.report(0.9, "Laying out the table")
            return panel.prepare(view, request.just_imported)

        def show(contents: Contents) -> None:
            self._loading = None
            self._shown[request.kind] = request
            self._held.pop(request.kind, None)
            if contents.view.extent == "files" and not request.wanted.files:
                self._held[request.kind] = contents.view.file_keys
            panel.filter, panel.revision = request.wanted, revision
            panel.show_contents(contents)
            self.cards[request.kind].show_counts(Counts.of_view(contents.view))
            self._load_cards()

        if panel.contents is None:
            panel.setCurrentWidget(panel.waiting)
        self._stop_loading()
        self.workspace.jobs.cancel(CARDS_JOB)
        self._loading = request
        lane, shown = panel.lane_for(request.wanted), self._shown.get(request.kind)
        if lane == "reading" and shown and shown.wanted == request.wanted and shown.reader is not request.reader:
            self._load_values(request)
        self.workspace.load("Reading the data", work, show, PANEL_JOB, lane)

    def _load_values(self, request: Request) -> None:
        """Bring the table's values up to date at once, ahead of the job that checks them."""
        panel = self.panels[request.kind]
        before = panel.contents
        assert before is not None

        def work(study: Study, progress: Progress) -> Rows | None:
            view = request.view(study, progress)
            if view.file_keys != before.view.file_keys:
                return None
            return panel.marked_rows(replace(view, problems=before.view.problems), before.problems)[0]

        def show(rows: Rows | None) -> None:
            if rows is not None and panel.contents is before:
                panel.table.show_rows(rows)

        self.workspace.load("Reading the data", work, show, VALUES_JOB)

    def _load_cards(self) -> None:
        """Count what each panel would show, unless that is slow, and find the cases of the files just imported."""
        requests = [self._request(kind, panel.filter) for kind, panel in self.panels.items()]
        if requests == self._counted:
            return
        reader = self._reader
        counters = {request.kind: self._counter(request) for request in requests}
        measured = [key for key, kind in self.importer.latest.items() if kind != "clinical"]

        def work(study: Study, progress: Progress) -> tuple[dict[Kind, Counts], list[str]]:
            counts = {kind: counters[kind](study, part) for kind, part in progress.part(0, 0.8).parts(list(counters))}
            return counts, reader.specimens_to_report(study, measured, progress.part(0.8, 1))

        def show(loaded: tuple[dict[Kind, Counts], list[str]]) -> None:
            self._counted = requests
            for kind, counts in loaded[0].items():
                self.cards[kind].show_counts(counts)
            self._offer_reports(loaded[1])

        self.workspace.load("Counting the data", work, show, CARDS_JOB)

    def _counter(self, request: Request) -> Callable[[Study, Progress], Counts]:
        status = request.reader.status
        if request == self._shown.get(request.kind):
            view = self.panels[request.kind].view
            return lambda *_: Counts.of_view(view)
        if not status.files[request.kind] or is_slow_to_read(status, request.kind, request.wanted):
            return lambda *_: Counts.of_files(status.files[request.kind])
        return lambda study, progress: Counts.of_view(request.checked_view(study, progress))

    def _offer_reports(self, specimens: list[str]) -> None:
        self._new_specimens = specimens
        self.report.setText(f"Report {counted(len(specimens), 'new case')}")
        self.report.setVisible(bool(specimens))

    def _report_new(self) -> None:
        self.reporter.save_drafts(Selection(self._new_specimens, {}))

    def _note_import(self, kind: Kind) -> None:
        self._stop_loading()
        self._held.pop(kind, None)
        self._shown.pop(kind, None)
        self.panels[kind].note_import()

    def _forget_kind(self, kind: Kind) -> None:
        self._held.pop(kind, None)
        self._shown.pop(kind, None)
        self.cards[kind].show_counts(Counts.of_files(0))
        panel = self.panels[kind]
        if panel.currentWidget() is not panel.empty:
            panel.forget()

    def _forget(self) -> None:
        """Let go of the study that was closed."""
        self._reader = DataReader(self.workspace.status)
        self._loading, self._counted = None, []
        self._offer_reports([])
        for kind, card in self.cards.items():
            self._forget_kind(kind)
            card.show_counts(Counts.of_files(self.workspace.status.files[kind]))
