"""The main window: the side bar, the pages, the menus and the status bar."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QActionGroup, QCloseEvent, QIcon, QKeySequence
from PySide6.QtWidgets import QButtonGroup, QLabel, QMainWindow, QMenu, QStackedWidget, QWidget

from melgui import __version__
from melgui.assets import RESOURCES
from melgui.errors import without_options
from melgui.ui import theme
from melgui.ui.crashes import report_unexpected
from melgui.ui.dialogs.messages import confirm, tell
from melgui.ui.exporting import Exporter
from melgui.ui.importing import Importer
from melgui.ui.pages.analyse import AnalysePage
from melgui.ui.pages.cases import CasesPage
from melgui.ui.pages.data import DataPage
from melgui.ui.pages.page import Page, Services
from melgui.ui.pages.start import StartPage
from melgui.ui.preferences import preference, remember
from melgui.ui.widgets.basics import button, column, framed, label, row
from melgui.ui.widgets.dropping import FileDrops
from melgui.ui.widgets.job_bar import JobBar
from melgui.ui.workspace import Workspace

Keys = QKeySequence.StandardKey


class MainWindow(QMainWindow):
    def __init__(self) -> None:
        theme.apply_theme(preference("theme", "system"))
        super().__init__()
        self.setWindowTitle("MelGUI")
        self.workspace = workspace = Workspace(self)
        self.importer = Importer(self, workspace)
        services = Services(workspace, self.importer, Exporter(self, workspace))
        self.start, self.data, self.cases, self.analyse = (
            StartPage(services),
            DataPage(services),
            CasesPage(services),
            AnalysePage(services),
        )
        self.pages: dict[str, Page] = {page.title: page for page in (self.start, self.data, self.cases, self.analyse)}
        self.stack, self.status = QStackedWidget(), JobBar(workspace.jobs)
        for page in self.pages.values():
            self.stack.addWidget(page)
            page.go.connect(self.show_page)
        self.setCentralWidget(framed(row(self._sidebar(), self.stack, spacing=0)))
        self.setStatusBar(self.status)
        self._menus()
        FileDrops(self, self.importer.take)
        workspace.announced.connect(self.status.announce)
        workspace.refused.connect(lambda message: tell(self, "That did not work", without_options(message)))
        workspace.crashed.connect(partial(report_unexpected, self))
        workspace.changed.connect(lambda: self.simulated.setVisible(workspace.study.records.simulated))
        self.importer.imported.connect(self.data.show_kind)
        self.importer.demo_loaded.connect(lambda: self.show_page("Cases"))
        self.start.demo_wanted.connect(lambda registry: self._afresh(partial(self.importer.load_demo, registry)))
        self.start.case_wanted.connect(self.cases.new_case)
        self.data.cases_clicked.connect(self.cases.show_only)
        self.analyse.cases_clicked.connect(self.cases.show_only)
        self.resize(QSize(1360, 860).boundedTo(self.screen().availableSize() - QSize(0, 40)))
        self.show_page("Start")

    def show_page(self, title: str) -> None:
        self.stack.setCurrentWidget(self.pages[title])
        self.steps.button(self.stack.currentIndex()).setChecked(True)

    def _sidebar(self) -> QWidget:
        logo = QLabel()
        logo.setPixmap(QIcon(str(RESOURCES / "icon.svg")).pixmap(QSize(28, 28), self.devicePixelRatioF()))
        brand = row(logo, label("MelGUI", "heading"), None)
        brand.setContentsMargins(8, 8, 0, 16)
        self.steps = QButtonGroup(self)
        for index, page in enumerate(self.pages.values()):
            step = button(f"  {page.title}", partial(self.show_page, page.title))
            step.setIcon(theme.icon(page.icon, "#d6e1ea"))
            step.setIconSize(QSize(20, 20))
            step.setCheckable(True)
            step.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            self.steps.addButton(step, index)
        self.simulated = label("Simulated data", "badge")
        self.simulated.setAlignment(Qt.AlignmentFlag.AlignCenter)
        sidebar = framed(column(brand, *self.steps.buttons(), None, self.simulated, spacing=4, margin=12))
        self.simulated.hide()
        sidebar.setObjectName("sidebar")
        sidebar.setFixedWidth(168)
        return sidebar

    def _menus(self) -> None:
        def add(menu: QMenu, text: str, action: Callable[[], object], keys: Keys | str = "") -> QAction:
            entry = menu.addAction(text)
            entry.setShortcut(QKeySequence(keys))
            entry.triggered.connect(lambda: action())
            return entry

        file = self.menuBar().addMenu("&File")
        add(file, "&New study", lambda: self._afresh(lambda: self.show_page("Start")), Keys.New)
        add(file, "&Import files…", self.importer.choose, "Ctrl+I")
        add(file, "New &case…", self.cases.new_case, "Ctrl+Shift+N")
        file.addSeparator()
        add(file, "&Quit", lambda: self._afresh(self.close), "Ctrl+Q").setMenuRole(QAction.MenuRole.QuitRole)
        view = self.menuBar().addMenu("&View")
        for number, title in enumerate(self.pages, 1):
            add(view, title, partial(self.show_page, title), f"Ctrl+{number}")
        add(view, "&Find a case", self.cases.start_search, Keys.Find)
        view.addSeparator()
        themes = QActionGroup(self)
        for name, text in (("system", "Light or dark as the system"), ("light", "&Light"), ("dark", "&Dark")):
            entry = themes.addAction(add(view, text, partial(self.set_theme, name)))
            entry.setCheckable(True)
            entry.setChecked(name == preference("theme", "system"))
        about = (
            f"MelGUI {__version__}, under the MIT licence.\n\nFor research use only. "
            "It makes no claim of regulatory compliance."
        )
        add(self.menuBar().addMenu("&Help"), "&About MelGUI", partial(tell, self, "About MelGUI", about)).setMenuRole(
            QAction.MenuRole.AboutRole
        )

    def set_theme(self, name: str) -> None:
        remember("theme", name)
        theme.apply_theme(name)
        for page in self.pages.values():
            page.invalidate()

    def _holds_work(self) -> bool:
        return any(not batch.simulated and len(batch.table) for batch in self.workspace.study.records.batches)

    def _afresh(self, then: Callable[[], object]) -> None:
        def start() -> None:
            self.workspace.start_afresh()
            then()

        if self._holds_work():
            confirm(
                self,
                "Close this study?",
                "Its cases and results will be cleared. Your own files and exports are not touched.",
                "Close the study",
                start,
            )
        else:
            start()

    def closeEvent(self, event: QCloseEvent) -> None:
        if event.spontaneous() and self._holds_work():
            event.ignore()
            self._afresh(self.close)
        else:
            self.workspace.jobs.shut_down()
