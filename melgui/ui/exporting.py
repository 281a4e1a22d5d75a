"""Asking where to save, then saving on the worker."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtGui import QGuiApplication, QImage
from PySide6.QtWidgets import QMenu, QWidget

from melgui.app.drawing import Drawer
from melgui.app.study import Study
from melgui.errors import InputError
from melgui.export.cohort_report import cohort_report, figure_pdf, figure_png
from melgui.export.excel import write_coded_excel, write_excel
from melgui.export.templates import write_templates
from melgui.models.base import Model
from melgui.models.sharing import shareable_file
from melgui.progress import Progress
from melgui.results.figures import Figure
from melgui.results.result import Result
from melgui.study.snapshot import PastResult
from melgui.ui.dialogs import files
from melgui.ui.widgets.basics import button
from melgui.ui.workspace import Workspace


class ExcelMenu(QMenu):
    """The two kinds of workbook, under an Excel button. `export` is told whether the coded one was chosen."""

    def __init__(self, export: Callable[[bool], None]) -> None:
        self.button = button("Excel", icon="microsoft-excel")
        super().__init__(self.button)
        self.button.setProperty("menu", True)
        self.button.setMenu(self)
        self._identified = self.addAction("With identifiers…", lambda: export(False))
        self._coded = self.addAction("With codes, and a separate key…", lambda: export(True))

    def say_contents(self, contents: str) -> None:
        """Say what will be exported, such as “3 cases”."""
        self._identified.setText(f"{contents} with identifiers…")
        self._coded.setText(f"{contents} with codes, and a separate key…")
        self.button.setToolTip(f"Export {contents}")


class Exporter(QObject):
    def __init__(self, window: QWidget, workspace: Workspace) -> None:
        super().__init__(window)
        self.window, self.workspace = window, workspace
        self.drawer = Drawer()

    def excel(
        self, name: str, result: Callable[[], Result], coded: bool = False, past: PastResult | None = None
    ) -> None:
        """Export a result. `past` is its place among the past results, if it was not made from the present records."""

        def work(path: Path, study: Study, progress: Progress) -> None:
            if not coded:
                write_excel(result(), path, progress)
                return
            records = study.records if past is None else study.records_of(past)
            if records is None:
                raise InputError("The data behind this result have changed. Run it again, then export it with codes.")
            chosen = [setting for setting in past.settings.values() if isinstance(setting, Model)] if past else []
            write_coded_excel(result(), records, [*study.own_models, *chosen], study.secret, path, progress)

        if path := files.choose_target(
            self.window, "Export to Excel", name + (" coded" if coded else ""), {"xlsx": "Excel workbook"}
        ):
            self.workspace.run(f"Writing {path.name}", partial(work, path), lambda _: self.workspace.say_saved(path))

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
            self.workspace.write(path, lambda _: shareable_file(model, self.workspace.study.records))
