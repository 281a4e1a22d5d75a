"""Light and dark."""

from dataclasses import asdict, dataclass
from string import Template

import qtawesome
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QGuiApplication, QIcon, QPalette
from PySide6.QtWidgets import QApplication

from melgui.assets import RESOURCES
from melgui.plots import style


@dataclass(frozen=True)
class Theme:
    plots: style.PlotStyle
    window: str
    sidebar: str
    wash: str
    stripe: str
    line: str
    edge: str
    faint: str
    accent: str
    accent_hover: str
    link: str
    selected: str
    focused: str
    caution: str
    caution_wash: str
    error: str
    error_wash: str


# fmt: off
THEMES = {
    "light": Theme(
        style.LIGHT, window="#f3f5f8", sidebar="#17364d", wash="#eaeff3", stripe="#f8fafb", line="#dde3e9",
        edge="#b9c4ce", faint="#909ca7", accent="#1c5d8c", accent_hover="#174d75", link="#1c5d8c", selected="#e3eff9",
        focused="#c9e0f3", caution="#8a4b00", caution_wash="#fff1d9", error="#b3261e", error_wash="#fde7e5",
    ),
    "dark": Theme(
        style.DARK, window="#161c22", sidebar="#0f2231", wash="#2a343e", stripe="#232c35", line="#323d48",
        edge="#4d5b68", faint="#6d7a86", accent="#2a72a8", accent_hover="#3583bd", link="#7fbfee", selected="#213a4e",
        focused="#2b4f6b", caution="#ffc675", caution_wash="#40311a", error="#ff9b92", error_wash="#46231f",
    ),
}
# fmt: on


def current() -> Theme:
    application = QApplication.instance()
    return THEMES[(application and application.property("theme")) or "light"]


def apply_theme(name: str) -> None:
    """`name` is light, dark or system."""
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    if name not in THEMES:
        name = "dark" if QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark else "light"
    if application.property("theme") == name:
        return
    if not application.property("theme"):
        application.setStyle("Fusion")
        application.setFont(style.plot_font(size=14))
    application.setProperty("theme", name)
    theme = current()
    colours = asdict(theme) | {"surface": theme.plots.background, "ink": theme.plots.ink, "muted": theme.plots.muted}
    palette = QPalette(QColor(theme.wash), QColor(theme.window))
    roles = {
        "Base": "surface",
        "Text": "ink",
        "WindowText": "ink",
        "ButtonText": "ink",
        "PlaceholderText": "faint",
        "Highlight": "accent",
        "Link": "link",
    }
    for role, colour in roles.items():
        palette.setColor(QPalette.ColorRole[role], QColor(colours[colour]))
    application.setPalette(palette)
    sheet = Template((RESOURCES / "theme.qss").read_text(encoding="utf-8"))
    application.setStyleSheet(sheet.substitute(colours, resources=RESOURCES.as_posix()))


def icon(name: str, colour: str = "#5f7f99") -> QIcon:
    """The default colour shows on both themes."""
    return qtawesome.icon(f"mdi6.{name}", color=colour, color_disabled="#909ca7")
