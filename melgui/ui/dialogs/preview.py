"""A PDF's pages, to look at, print or save."""

from collections.abc import Callable

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QImage, QPainter, QPixmap
from PySide6.QtPrintSupport import QPrintDialog, QPrinter
from PySide6.QtWidgets import QLabel, QWidget

from melgui.app.reporting import Document
from melgui.app.study import Study
from melgui.export.pdf import page_images
from melgui.progress import Progress
from melgui.ui.dialogs import files
from melgui.ui.dialogs.dialog import Dialog
from melgui.ui.widgets.basics import Scroller, button, column
from melgui.ui.workspace import Workspace

SCREEN_PPI = 100
PRINT_PPI = 300


def show_preview(parent: QWidget, workspace: Workspace, make: Callable[[Study, Progress], Document]) -> None:
    """Make a PDF in a job, and show its pages."""
    ppi = round(SCREEN_PPI * parent.devicePixelRatioF())

    def work(study: Study, progress: Progress) -> tuple[str, bytes, list[bytes]]:
        name, pdf = make(study, progress)
        return name, pdf, page_images(pdf, ppi)

    def show(made: tuple[str, bytes, list[bytes]]) -> None:
        PreviewDialog(parent, workspace, *made).open()

    workspace.run("Making the preview", work, show, "preview", lane="output")


class PreviewDialog(Dialog):
    def __init__(self, parent: QWidget, workspace: Workspace, name: str, pdf: bytes, pages: list[bytes]) -> None:
        super().__init__(parent, "Preview")
        self.workspace, self.name, self.pdf = workspace, name, pdf
        sheets, scroller = column(spacing=12), Scroller()
        for page in pages:
            picture = QPixmap.fromImage(QImage.fromData(page))
            sheet = QLabel()
            picture.setDevicePixelRatio(parent.devicePixelRatioF())
            sheet.setPixmap(picture)
            sheets.addWidget(sheet, alignment=Qt.AlignmentFlag.AlignHCenter)
        scroller.show_only(sheets)
        self.lay_out(
            scroller,
            confirm="Print…",
            action=self._choose_printer,
            cancel="Close",
            beside=(button("Save as PDF…", self._save, "download-outline"),),
        )
        self.resize(920, parent.window().height() - 40)

    def _save(self) -> None:
        if path := files.choose_target(self, "Save the report", self.name, files.PDF):
            pdf = self.pdf
            self.workspace.write(path, lambda _: pdf)
            self.accept()

    def _choose_printer(self) -> None:
        printer = QPrinter(QPrinter.PrinterMode.HighResolution)
        if QPrintDialog(printer, self).exec():
            self.print_on(printer)

    def print_on(self, printer: QPrinter) -> None:
        pdf, workspace = self.pdf, self.workspace

        def send(pages: list[bytes]) -> None:
            printer.setFullPage(True)
            painter = QPainter()
            if not painter.begin(printer):
                workspace.refused.emit("The printer did not answer. Check it, or save the PDF and print that.")
                return
            for number, page in enumerate(pages[max(printer.fromPage() - 1, 0) : printer.toPage() or None]):
                if number:
                    printer.newPage()
                image = QImage.fromData(page)
                size = image.size().scaled(painter.viewport().size(), Qt.AspectRatioMode.KeepAspectRatio)
                painter.drawImage(QRect(0, 0, size.width(), size.height()), image)
            painter.end()
            workspace.announced.emit("Sent to the printer.", None)

        workspace.run("Printing", lambda *_: page_images(pdf, PRINT_PPI), send, lane="output")
        self.accept()
