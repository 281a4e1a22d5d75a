"""Asking where to save, then saving on the worker."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtGui import QGuiApplication, QImage
from PySide6.QtWidgets import QWidget

from melgui.analyses.overview import Overview
from melgui.export.cohort_report import cohort_report, figure_pdf, figure_png
from melgui.export.excel import write_excel
from melgui.export.files import write_whole
from melgui.export.patient_report import Written, patient_report, write_reports
from melgui.export.templates import write_templates
from melgui.plots.view import figure_svg
from melgui.progress import Progress
from melgui.results.calls import CaseCard
from melgui.results.figures import Figure
from melgui.results.formatting import counted
from melgui.results.result import Result
from melgui.study.study import Study
from melgui.ui.dialogs import files
from melgui.ui.workspace import Workspace

PDF = {"pdf": "PDF document"}


class Exporter(QObject):
    def __init__(self, window: QWidget, workspace: Workspace) -> None:
        super().__init__(window)
        self.window, self.workspace = window, workspace

    def _save(self, path: Path, make: Callable[[], bytes]) -> None:
        def work(_: Study, progress: Progress) -> None:
            data = make()
            progress.check()
            write_whole(path, data)

        self.workspace.run(f"Writing {path.name}", work, lambda _: self._saved(path))

    def _saved(self, path: Path) -> None:
        self.workspace.announced.emit(f"Saved {path}", path)

    def excel(self, name: str, result: Callable[[], Result]) -> None:
        if path := files.choose_target(self.window, "Export to Excel", name, {"xlsx": "Excel workbook"}):
            self.workspace.run(
                f"Writing {path.name}",
                lambda _, progress: write_excel(result(), path, progress),
                lambda _: self._saved(path),
            )

    def templates(self) -> None:
        if folder := files.choose_folder(self.window, "Choose a folder for the blank templates"):
            self.workspace.run(
                "Writing the templates", lambda *_: write_templates(folder), lambda _: self._saved(folder)
            )

    def cohort_pdf(self, result: Result) -> None:
        if path := files.choose_target(self.window, "Save the report", result.title, PDF):
            svgs = [figure_svg(figure) for figure in result.figures]
            self._save(path, lambda: cohort_report(result, svgs))

    def figure(self, figure: Figure) -> None:
        path = files.choose_target(
            self.window, "Save the figure", figure.title, {"png": "PNG image", "svg": "SVG drawing", **PDF}
        )
        if path is not None:
            svg = figure_svg(figure)
            convert = {".svg": lambda _, svg: svg.encode(), ".pdf": figure_pdf}.get(path.suffix.lower(), figure_png)
            self._save(path, lambda: convert(figure.title, svg))

    def copy_figure(self, figure: Figure) -> None:
        def copy(png: bytes) -> None:
            QGuiApplication.clipboard().setImage(QImage.fromData(png))
            self.workspace.announced.emit("The figure is on the clipboard.", None)

        svg = figure_svg(figure)
        self.workspace.run("Copying the figure", lambda *_: figure_png(figure.title, svg), copy)

    def patient_pdfs(self, overview: Overview, specimens: list[str], chosen: dict[str, dict[str, bool]]) -> None:
        """`chosen` says, by specimen, which models the user has put on or taken off its report."""

        def card(specimen: str) -> CaseCard:
            return overview.card(specimen, overview.report_models(specimen, chosen.get(specimen, {})))

        if len(specimens) == 1:
            if path := files.choose_target(self.window, "Save the report", specimens[0], PDF):
                self._save(path, lambda: patient_report(card(specimens[0])))
        elif folder := files.choose_folder(self.window, f"Choose a folder for {counted(len(specimens), 'report')}"):
            self.workspace.run(
                "Making reports",
                lambda _, progress: write_reports(specimens, card, folder, progress),
                lambda written: self._written(written, folder),
            )

    def _written(self, written: Written, folder: Path) -> None:
        self.workspace.announced.emit(f"Saved {counted(len(written.paths), 'report')} in {folder}", folder)
        if written.failures:
            self.workspace.refused.emit("\n".join(written.failures[:10]))
