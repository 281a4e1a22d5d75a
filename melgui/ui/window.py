"""The main window: the side bar, the Start page and the status bar.

It imports nothing that is slow to load, so that it shows at once. `desk.py` then puts the other pages in.
"""

from functools import partial

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QCloseEvent, QGuiApplication, QIcon
from PySide6.QtWidgets import QButtonGroup, QLabel, QMainWindow, QStackedWidget, QWidget

from melgui.assets import RESOURCES
from melgui.ui import theme
from melgui.ui.jobs import JobRunner
from melgui.ui.pages.page import ICONS, Page
from melgui.ui.pages.start import StartPage
from melgui.ui.preferences import preference, remember
from melgui.ui.widgets.basics import Notice, button, column, framed, label, row
from melgui.ui.widgets.job_bar import JobBar

MENUS = ("&File", "&Edit", "&View", "&Help")


class MainWindow(QMainWindow):
    naming_wanted = Signal()
    reopening_wanted = Signal()
    details_wanted = Signal()
    restoring_wanted = Signal()
    recovery_wanted = Signal()
    closing = Signal()

    def __init__(self) -> None:
        theme.apply_theme(preference("theme", "system"))
        super().__init__()
        self.jobs = JobRunner(self)
        self.pages: dict[str, Page] = {}
        self.start = StartPage()
        self.stack = QStackedWidget()
        self.status = JobBar(self.jobs)
        self.menus = [self.menuBar().addMenu(title) for title in MENUS]
        self.read_only = Notice("", "warning", button("Save a copy to work on…", self.naming_wanted.emit))
        self.rescue = button("Save the study elsewhere…", self.naming_wanted.emit)
        self.trouble = Notice("", "error", button("Open it again", self.reopening_wanted.emit), self.rescue)
        self.damage = Notice(
            "",
            "error",
            button("Details…", self.details_wanted.emit, role="flat"),
            button("Recover what is sound…", self.recovery_wanted.emit),
            button("Restore a backup…", self.restoring_wanted.emit),
        )
        self.backup_trouble = Notice()
        self.notices = column(self.damage, self.read_only, self.trouble, self.backup_trouble, spacing=0)
        self.setCentralWidget(framed(row(self._sidebar(), column(self.notices, self.stack, spacing=0), spacing=0)))
        self.setStatusBar(self.status)
        self.resize(QSize(1360, 860).boundedTo(self.screen().availableSize() - QSize(0, 40)))
        self.add_page(self.start)
        self.show_page("Start")
        self.show_study()
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._follow_system)

    def add_page(self, page: Page) -> None:
        self.pages[page.title] = page
        self.stack.addWidget(page)
        page.go.connect(self.show_page)

    def show_page(self, title: str) -> None:
        self.stack.setCurrentWidget(self.pages[title])
        self.steps.button(list(ICONS).index(title)).setChecked(True)

    def show_study(
        self,
        name: str | None = None,
        read_only: str = "",
        simulated: bool = False,
        trouble: str = "",
        damaged: bool = False,
    ) -> None:
        """`name` is None before anything has been saved, and empty until the study is named.

        `trouble` is why the study cannot be reached. One that is `damaged` has a notice of its own.
        """
        title = f"{name or 'Unnamed study'}{' (read-only)' if read_only else ''} – MelGUI"
        self.setWindowTitle("MelGUI" if name is None else title)
        self.simulated.setVisible(simulated)
        saving = "Changes cannot be saved" if trouble else "Every change is saved"
        if damaged:
            self.saved.setText("The study is damaged")
        else:
            self.saved.setText("" if name is None or read_only else saving)
        self.trouble.say("" if damaged else trouble)
        self.name.setVisible(name == "")
        self.read_only.say(read_only and f"This study is read-only. {read_only}", "warning")

    def set_theme(self, name: str) -> None:
        remember("theme", name)
        theme.apply_theme(name)
        for page in self.pages.values():
            page.invalidate()

    def _follow_system(self) -> None:
        self.set_theme(preference("theme", "system"))

    def _sidebar(self) -> QWidget:
        logo = QLabel()
        logo.setPixmap(QIcon(str(RESOURCES / "icon.svg")).pixmap(QSize(28, 28), self.devicePixelRatioF()))
        brand = row(logo, label("MelGUI", "heading"), None)
        brand.setContentsMargins(8, 8, 0, 16)
        self.steps = QButtonGroup(self)
        for index, (title, icon) in enumerate(ICONS.items()):
            step = button(f"  {title}", partial(self.show_page, title))
            step.setIcon(theme.icon(icon, "#d6e1ea"))
            step.setIconSize(QSize(20, 20))
            step.setCheckable(True)
            step.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            self.steps.addButton(step, index)
        self.simulated = label("Simulated data", "badge")
        self.saved = label(role="muted")
        self.simulated.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.saved.setIndent(12)
        self.name = button("Name this study…", self.naming_wanted.emit)
        sidebar = framed(
            column(brand, *self.steps.buttons(), None, self.saved, self.name, self.simulated, spacing=4, margin=12)
        )
        sidebar.setObjectName("sidebar")
        sidebar.setFixedWidth(168)
        return sidebar

    def closeEvent(self, event: QCloseEvent) -> None:
        self.closing.emit()
