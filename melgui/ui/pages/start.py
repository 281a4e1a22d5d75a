"""Where to begin."""

from PySide6.QtCore import QSize, Signal
from PySide6.QtWidgets import QFrame, QLabel, QPushButton

from melgui.ui import theme
from melgui.ui.pages.page import Page, Services
from melgui.ui.widgets.basics import button, card, column, label, row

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
    title, icon = "Start", "home-outline"
    demo_wanted = Signal(bool)
    case_wanted = Signal()

    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self.demo = button("Explore the demonstration lab", lambda: self.demo_wanted.emit(False))
        registry = button("Or a registry of 46,000", lambda: self.demo_wanted.emit(True), role="flat")
        templates = button("Blank Excel templates…", self.exporter.templates, role="flat")
        offers = row(
            _offer(
                "tray-arrow-down",
                "Your own files",
                "Excel workbooks or text exports, just as they were saved.",
                button("Import files…", self.importer.choose, role="primary"),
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
            "Melanoma scores, survival curves and reports from your lab's own files. Nothing leaves this computer."
        )
        self.lay_out(intro, offers, card(label("How it goes", "heading"), steps), None)

    def refresh(self) -> None:
        """Nothing here depends on the study."""
