"""The main window: the side bar, the pages and the status bar."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QCloseEvent, QIcon
from PySide6.QtWidgets import QButtonGroup, QLabel, QMainWindow, QStackedWidget, QWidget

from melgui.assets import RESOURCES
from melgui.errors import without_options
from melgui.ui import theme
from melgui.ui.crashes import report_unexpected
from melgui.ui.dialogs import files
from melgui.ui.dialogs.dialog import tell
from melgui.ui.exporting import Exporter
from melgui.ui.importing import Importer
from melgui.ui.menus import add_menus
from melgui.ui.pages.analyse import AnalysePage
from melgui.ui.pages.cases import CasesPage
from melgui.ui.pages.data import DataPage
from melgui.ui.pages.models import ModelsPage
from melgui.ui.pages.page import Page
from melgui.ui.pages.reports import ReportsPage
from melgui.ui.pages.start import StartPage
from melgui.ui.preferences import preference, remember
from melgui.ui.reporting import Reporter
from melgui.ui.services import Services
from melgui.ui.widgets.basics import Notice, button, column, framed, label, row
from melgui.ui.widgets.dropping import FileDrops
from melgui.ui.widgets.job_bar import JobBar
from melgui.ui.workspace import Workspace


class MainWindow(QMainWindow):
    def __init__(self) -> None:
        theme.apply_theme(preference("theme", "system"))
        super().__init__()
        self.workspace = workspace = Workspace(self)
        self.importer = Importer(self, workspace)
        services = Services(workspace, self.importer, Exporter(self, workspace), Reporter(self, workspace))
        self.start, self.data, self.cases = StartPage(services), DataPage(services), CasesPage(services)
        self.analyse, self.models, self.reports = AnalysePage(services), ModelsPage(services), ReportsPage(services)
        self.pages: dict[str, Page] = {
            page.title: page for page in (self.start, self.data, self.cases, self.analyse, self.models, self.reports)
        }
        self.stack, self.status = QStackedWidget(), JobBar(workspace.jobs)
        self.read_only = Notice("", "warning", button("Save a copy to work on…", self.name_study))
        for page in self.pages.values():
            self.stack.addWidget(page)
            page.go.connect(self.show_page)
        self.setCentralWidget(framed(row(self._sidebar(), column(self.read_only, self.stack, spacing=0), spacing=0)))
        self.setStatusBar(self.status)
        add_menus(self)
        FileDrops(self, self.take)
        self._connect()
        self.resize(QSize(1360, 860).boundedTo(self.screen().availableSize() - QSize(0, 40)))
        self._show_study()
        self.show_page("Start")

    def _connect(self) -> None:
        workspace = self.workspace
        workspace.announced.connect(self.status.announce)
        workspace.refused.connect(lambda message: tell(self, "That did not work", without_options(message)))
        workspace.crashed.connect(partial(report_unexpected, self))
        workspace.changed.connect(self._show_study)
        self.importer.imported.connect(self.data.show_kind)
        self.importer.demo_loaded.connect(lambda: self.show_page("Cases"))
        self.start.demo_wanted.connect(
            lambda registry: workspace.start_afresh(partial(self.importer.load_demo, registry))
        )
        self.start.case_wanted.connect(self.cases.new_case)
        self.start.new_wanted.connect(self.new_study)
        self.start.open_wanted.connect(lambda path: self.open_study(path) if path else self.choose_study())
        self.data.cases_clicked.connect(self.cases.show_only)
        self.analyse.cases_clicked.connect(self.cases.show_only)
        self.analyse.model_kept.connect(self.models.show_model)
        self.models.validation_wanted.connect(self.analyse.offer_validation)

    def show_page(self, title: str) -> None:
        self.stack.setCurrentWidget(self.pages[title])
        self.steps.button(self.stack.currentIndex()).setChecked(True)

    def take(self, paths: list[Path]) -> None:
        """Dropped studies are opened, models go to the library, and anything else is imported."""
        studies, models = ([path for path in paths if path.suffix.lower() == ending] for ending in (".melgui", ".json"))
        if studies:
            self.open_study(studies[0])
        self.models.take(models)
        self.importer.take([path for path in paths if path not in studies + models])

    def new_study(self) -> None:
        self.workspace.start_afresh(lambda: self.show_page("Data"))

    def choose_study(self) -> None:
        for path in files.choose_files(self, "Open a study", "MelGUI studies (*.melgui);;All files (*)")[:1]:
            self.open_study(path)

    def open_study(self, path: Path) -> None:
        self.workspace.open(path, lambda: self.show_page("Cases"))

    def name_study(self) -> None:
        if path := files.choose_target(self, "Save the study as", "Study", {"melgui": "MelGUI study"}, replacing=False):
            self.workspace.save_as(path)

    def set_theme(self, name: str) -> None:
        remember("theme", name)
        theme.apply_theme(name)
        for page in self.pages.values():
            page.invalidate()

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
        self.simulated, self.saved = label("Simulated data", "badge"), label(role="muted")
        self.simulated.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.saved.setIndent(12)
        self.name = button("Name this study…", self.name_study)
        sidebar = framed(
            column(brand, *self.steps.buttons(), None, self.saved, self.name, self.simulated, spacing=4, margin=12)
        )
        sidebar.setObjectName("sidebar")
        sidebar.setFixedWidth(168)
        return sidebar

    def _show_study(self) -> None:
        workspace = self.workspace
        name = workspace.path.stem if workspace.path else "Unnamed study"
        self.setWindowTitle(
            f"{name}{' (read-only)' * bool(workspace.read_only)} – MelGUI" if workspace.store else "MelGUI"
        )
        self.simulated.setVisible(workspace.study.records.simulated)
        self.saved.setText("Every change is saved" if workspace.store and not workspace.read_only else "")
        self.name.setVisible(workspace.store is not None and workspace.path is None)
        self.read_only.say(workspace.read_only and f"This study is read-only. {workspace.read_only}", "warning")

    def closeEvent(self, event: QCloseEvent) -> None:
        self.workspace.shut_down()
