"""The manual, offline."""

from pathlib import Path

import melgui_manual
from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QImage, QTextCursor, QTextDocument
from PySide6.QtWidgets import QComboBox, QTextBrowser, QWidget

from melgui.ui.dialogs.dialog import Dialog

MANUAL = Path(melgui_manual.__file__).parent
PAGES = ("manual", "backups", "files", "methods", "validation", "command-line", "python", "server", "installing")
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
    dialog = Dialog(parent, "MelGUI manual")
    pages = QComboBox()
    view = ManualView()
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
