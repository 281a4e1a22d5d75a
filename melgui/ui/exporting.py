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
from melgui.plots.view import figure_svg
from melgui.progress import Progress
from melgui.results.figures import Figure
from melgui.results.result import Result
from melgui.study.study import Study
from melgui.ui.dialogs import files
from melgui.ui.widgets.basics import button
from melgui.ui.workspace import Workspace


class Exporter(QObject):
    def __init__(self, window: QWidget, workspace: Workspace) -> None:
        super().__init__(window)
        self.window, self.workspace = window, workspace

    def excel(self, name: str, result: Callable[[], Result], coded: bool = False) -> None:
        def work(path: Path, study: Study, progress: Progress) -> None:
            if coded:
                write_coded_excel(result(), study.records, study.secret, path, progress)
            else:
                write_excel(result(), path, progress)

        if path := files.choose_target(
            self.window, "Export to Excel", name + " coded" * coded, {"xlsx": "Excel workbook"}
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
        if path := files.choose_target(self.window, "Save the report", result.title, files.PDF):
            svgs = [figure_svg(figure) for figure in result.figures]
            self.workspace.write(path, lambda: cohort_report(result, svgs, self.workspace.study.profile))

    def figure(self, figure: Figure) -> None:
        path = files.choose_target(
            self.window, "Save the figure", figure.title, {"png": "PNG image", "svg": "SVG drawing", **files.PDF}
        )
        if path is not None:
            svg = figure_svg(figure)
            convert = {".svg": lambda _, svg: svg.encode(), ".pdf": figure_pdf}.get(path.suffix.lower(), figure_png)
            self.workspace.write(path, lambda: convert(figure.title, svg))

    def copy_figure(self, figure: Figure) -> None:
        def copy(png: bytes) -> None:
            QGuiApplication.clipboard().setImage(QImage.fromData(png))
            self.workspace.announced.emit("The figure is on the clipboard.", None)

        svg = figure_svg(figure)
        self.workspace.run("Copying the figure", lambda *_: figure_png(figure.title, svg), copy)

    def model(self, model: Model) -> None:
        if path := files.choose_target(self.window, "Export the model", model.name, {"json": "MelGUI model"}):
            self.workspace.write(path, lambda: model_file(model))
