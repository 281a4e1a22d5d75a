"""Where to begin."""

from datetime import datetime
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize, Signal
from PySide6.QtWidgets import QFrame, QLabel, QPushButton

from melgui.store import unnamed
from melgui.ui import theme
from melgui.ui.dialogs.dialog import confirm
from melgui.ui.pages.page import Page
from melgui.ui.preferences import recent_studies
from melgui.ui.widgets.basics import Notice, Scroller, button, card, clear, column, label, row

STEPS = (
    (
        "1  Data",
        "Drop clinical records, AQUA/TMA sheets and qPCR exports anywhere on this window. "
        "You see a preview before anything is added.",
    ),
    ("2  Cases", "Stage and scores appear as soon as the data allow. One button makes a patient's PDF."),
    ("3  Analyse", "Test a model on your cohort, with survival curves, ROC and a report."),
)


def _offer(icon: str, heading: str, text: str, *actions: QPushButton) -> QFrame:
    picture = QLabel()
    picture.setPixmap(theme.icon(icon).pixmap(QSize(36, 36), picture.devicePixelRatioF()))
    return card(
        picture, label(heading, "heading"), label(text, "muted"), *(row(action, None) for action in actions), None
    )


class StartPage(Page):
    title = "Start"
    import_wanted = Signal()
    templates_wanted = Signal()
    demo_wanted = Signal(bool)
    case_wanted = Signal()
    new_wanted = Signal()
    open_wanted = Signal(object)
    server_wanted = Signal()
    restoring_wanted = Signal()
    recovery_wanted = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.demo = button("Explore the demonstration lab", lambda: self.demo_wanted.emit(False))
        registry = button("Or a registry of 46,000", lambda: self.demo_wanted.emit(True), role="flat")
        templates = button("Blank Excel templates…", self.templates_wanted.emit, role="flat")
        offers = row(
            _offer(
                "tray-arrow-down",
                "Your own files",
                "Excel workbooks or text exports, just as they were saved.",
                button("Import files…", self.import_wanted.emit, role="primary"),
                templates,
            ),
            _offer(
                "form-textbox",
                "A single case",
                "Type in thickness, nodes and scores, and get its report.",
                button("Type in a case…", self.case_wanted.emit),
            ),
            _offer(
                "flask-outline",
                "A look round",
                "Simulated patients, arrays and plates. Nothing to prepare.",
                self.demo,
                registry,
            ),
            spacing=12,
        )
        steps = row(*(column(label(name, "accent"), label(text), None, spacing=4) for name, text in STEPS), spacing=32)
        for layout in (offers, steps):
            for index in range(3):
                layout.setStretch(index, 1)
        intro = label(
            "Melanoma scores, survival curves and reports from your lab's own files. Nothing leaves your lab."
        )
        self.studies, self.unnamed = column(spacing=0), column()
        recent_heading = row(
            label("Recent studies", "heading", wrap=False),
            None,
            button("Restore a backup…", self.restoring_wanted.emit, role="flat"),
            button("Recover a damaged study…", self.recovery_wanted.emit, role="flat"),
        )
        page = Scroller()
        page.show_only(
            column(
                intro,
                self.unnamed,
                offers,
                card(recent_heading, self.studies),
                card(label("How it goes", "heading"), steps),
                None,
                spacing=12,
            )
        )
        self.lay_out(
            page,
            actions=(
                button("New study", self.new_wanted.emit, "plus"),
                button("Open a study…", lambda: self.open_wanted.emit(None), "folder-open-outline"),
                button("Connect to a server…", self.server_wanted.emit, "server-network"),
            ),
        )

    def refresh(self) -> None:
        clear(self.studies)
        clear(self.unnamed)
        for location in recent_studies()[:5]:
            name, place = (
                (location.stem, location.parent) if isinstance(location, Path) else (location.database, location)
            )
            self.studies.addLayout(
                row(
                    button(name[:60], partial(self.open_wanted.emit, location), role="flat"),
                    label(str(place)[-90:], "muted", wrap=False),
                    None,
                )
            )
        if not self.studies.count():
            self.studies.addWidget(
                label(
                    "None yet. "
                    "A study is one file that holds your data, results and reports, and is saved as you work.",
                    "muted",
                )
            )
        for path in unnamed.recoverable():
            text = (
                f"Work from {datetime.fromtimestamp(path.stat().st_mtime):%Y-%m-%d %H:%M:%S} "
                f"({path.stat().st_size // 1000:,} kB) was not given a name. "
                "It has been kept."
            )
            discard = partial(
                confirm,
                self,
                "Discard this work?",
                "Its data, results and any issued reports will be deleted for good.",
                "Discard",
                partial(self._discard, path),
            )
            self.unnamed.addWidget(
                Notice(
                    text,
                    "warning",
                    button("Recover", partial(self.open_wanted.emit, path)),
                    button("Discard…", discard, role="flat"),
                )
            )

    def _discard(self, path: Path) -> None:
        if path in unnamed.recoverable():
            unnamed.discard(path)
        self.refresh()
