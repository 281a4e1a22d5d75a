"""Asking where to save, then saving on the worker."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtGui import QGuiApplication, QImage
from PySide6.QtWidgets import QMenu, QPushButton, QWidget

from melgui.export.cohort_report import cohort_report, figure_pdf, figure_png
from melgui.export.excel import write_coded_excel, write_excel
from melgui.export.templates import write_templates
from melgui.models.base import Model
from melgui.models.library import model_file
from melgui.progress import Progress
from melgui.results.figures import Figure
from melgui.results.result import Result
from melgui.study.study import Study
from melgui.ui.dialogs import files
from melgui.ui.drawing import Drawer
from melgui.ui.widgets.basics import button
from melgui.ui.workspace import Workspace


class Exporter(QObject):
    def __init__(self, window: QWidget, workspace: Workspace) -> None:
        super().__init__(window)
        self.window, self.workspace = window, workspace
        self.drawer = Drawer()

    def excel(self, name: str, result: Callable[[], Result], coded: bool = False) -> None:
        def work(path: Path, study: Study, progress: Progress) -> None:
            if coded:
                write_coded_excel(result(), study.records, study.secret, path, progress)
            else:
                write_excel(result(), path, progress)

        if path := files.choose_target(
            self.window, "Export to Excel", name + (" coded" if coded else ""), {"xlsx": "Excel workbook"}
        ):
            self.workspace.run(f"Writing {path.name}", partial(work, path), lambda _: self.workspace.say_saved(path))

    def excel_button(self, name: Callable[[], str], result: Callable[[], Callable[[], Result]]) -> QPushButton:
        """`result` is called on a click, and what it gives on the worker."""
        widget = button("Excel", icon="microsoft-excel")
        widget.setProperty("menu", True)
        menu = QMenu(widget)
        menu.addAction("With identifiers…", lambda: self.excel(name(), result()))
        menu.addAction("With codes, and a separate key…", lambda: self.excel(name(), result(), coded=True))
        widget.setMenu(menu)
        return widget

    def templates(self) -> None:
        if folder := files.choose_folder(self.window, "Choose a folder for the blank templates"):
            self.workspace.run(
                "Writing the templates", lambda *_: write_templates(folder), lambda _: self.workspace.say_saved(folder)
            )

    def cohort_pdf(self, result: Result) -> None:
        def make(progress: Progress) -> bytes:
            return cohort_report(result, self.drawer.svgs(result.figures, progress), self.workspace.study.profile)

        if path := files.choose_target(self.window, "Save the report", result.title, files.PDF):
            self.workspace.write(path, make)

    def figure(self, figure: Figure) -> None:
        kinds = {"png": "PNG image", "svg": "SVG drawing", **files.PDF}
        if path := files.choose_target(self.window, "Save the figure", figure.title, kinds):
            self.workspace.write(path, partial(self._picture, figure, path.suffix.lower()))

    def copy_figure(self, figure: Figure) -> None:
        def copy(png: bytes) -> None:
            QGuiApplication.clipboard().setImage(QImage.fromData(png))
            self.workspace.announced.emit("The figure is on the clipboard.", None)

        self.workspace.run("Copying the figure", lambda _, progress: self._picture(figure, ".png", progress), copy)

    def _picture(self, figure: Figure, ending: str, progress: Progress) -> bytes:
        (svg,) = self.drawer.svgs([figure], progress)
        if ending == ".svg":
            return svg.encode()
        return (figure_pdf if ending == ".pdf" else figure_png)(figure.title, svg)

    def model(self, model: Model) -> None:
        if path := files.choose_target(self.window, "Export the model", model.name, {"json": "MelGUI model"}):
            self.workspace.write(path, lambda _: model_file(model))
