"""The manual, the licences and the self-check's verdict."""

import re
import sys
from collections.abc import Callable
from contextlib import suppress
from importlib.metadata import Distribution, PackageNotFoundError, distribution
from pathlib import Path

import melgui_manual
from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QImage, QTextCursor, QTextDocument
from PySide6.QtWidgets import QComboBox, QPlainTextEdit, QTextBrowser, QWidget

from melgui import __version__
from melgui.results.result import Result
from melgui.ui.dialogs.messages import Dialog
from melgui.ui.widgets.basics import label
from melgui.ui.widgets.tables import TableView

MANUAL = Path(melgui_manual.__file__).parent
PAGES = ("manual", "files", "methods", "validation", "command-line", "installing")
PICTURE_WIDTH = 780


class ManualView(QTextBrowser):
    def loadResource(self, kind: int, name: QUrl | str) -> object:
        if kind != QTextDocument.ResourceType.ImageResource.value:
            return super().loadResource(kind, name)
        picture = QImage(str(MANUAL / "images" / QUrl(name).fileName()))
        sharpness = self.devicePixelRatioF()
        picture = picture.scaledToWidth(round(PICTURE_WIDTH * sharpness), Qt.TransformationMode.SmoothTransformation)
        picture.setDevicePixelRatio(sharpness)
        return picture

    def space_out(self) -> None:
        block = self.document().begin()
        while block.isValid():
            cursor, spacing = QTextCursor(block), block.blockFormat()
            if cursor.currentTable() is None and not spacing.nonBreakableLines():
                spacing.setTopMargin(20 if spacing.headingLevel() else 8)
                cursor.setBlockFormat(spacing)
            block = block.next()


def show_manual(parent: QWidget) -> None:
    dialog, pages, view = Dialog(parent, "MelGUI manual"), QComboBox(), ManualView()
    pages.setAccessibleName("Page")
    for page in PAGES:
        pages.addItem(page.replace("-", " ").capitalize(), f"{page}.md")
    pages.activated.connect(lambda: view.setSource(QUrl.fromLocalFile(MANUAL / pages.currentData())))
    view.sourceChanged.connect(lambda source: pages.setCurrentIndex(pages.findData(source.fileName())))
    view.sourceChanged.connect(view.space_out)
    pages.activated.emit(0)
    dialog.lay_out(pages, view, confirm="Close", cancel="")
    dialog.resize(880, 660)
    dialog.show()


def _needed(name: str, found: dict[str, Distribution]) -> dict[str, Distribution]:
    for requirement in (each for each in distribution(name).requires or () if "extra ==" not in each):
        other = re.split(r"[^\w.-]", requirement)[0]
        # One that is not installed is for another system.
        with suppress(PackageNotFoundError):
            if (package := distribution(other)).name not in found:
                found[package.name] = package
                _needed(other, found)
    return found


def _licence(package: Distribution) -> str:
    files = [file for file in package.files or () if file.name.upper().startswith(("LICEN", "COPYING", "OFL"))]
    named = [line for line in package.metadata.get_all("Classifier", []) if line.startswith("License")]
    heading = "\n".join(
        package.metadata.get_all("License-Expression") or named or package.metadata.get_all("License", [])
    )
    return "\n\n".join([heading, *(file.read_binary().decode(errors="replace") for file in files)])


def licences() -> dict[str, str]:
    """Of every library that is needed, and of what an installer brings besides."""
    texts = {f"{name} {package.version}": _licence(package) for name, package in _needed("melgui", {}).items()}
    texts |= {path.stem: path.read_text(encoding="utf-8") for path in Path(sys.prefix, "licences").glob("*.txt")}
    return dict(sorted(texts.items(), key=lambda each: each[0].casefold()))


def show_about(parent: QWidget) -> None:
    dialog, names, text, texts = Dialog(parent, "About MelGUI"), QComboBox(), QPlainTextEdit(readOnly=True), licences()
    names.setAccessibleName("Library")
    names.currentTextChanged.connect(lambda name: text.setPlainText(texts[name]))
    names.addItems(list(texts))
    about = (
        "Under the MIT licence. For research use only: it makes no claim of regulatory compliance. "
        "It uses Qt under the LGPL, whose libraries you may replace, and these others:"
    )
    dialog.lay_out(label(f"MelGUI {__version__}", "heading"), label(about), names, text, confirm="Close", cancel="")
    dialog.resize(720, 540)
    dialog.open()


def show_self_check(parent: QWidget, result: Result, save: Callable[[Result], None]) -> None:
    dialog, table = Dialog(parent, result.title), TableView()
    table.set_table(result.table("checks"))
    dialog.lay_out(label(result.verdict, "heading"), table, confirm="Save the record…", cancel="Close")
    dialog.accepted.connect(lambda: save(result))
    dialog.resize(860, 600)
    dialog.open()
