"""From dropped or chosen files to batches in the study, one preview at a time."""

from collections import deque
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QDialog, QWidget

from melgui.importers import read, read_any, summary_of
from melgui.importers.files import load_source
from melgui.importers.questions import Answers
from melgui.importers.reading import Reading
from melgui.progress import Progress
from melgui.records.batch import KIND_TITLES
from melgui.records.problems import Kind
from melgui.study.changes import AddBatch, already_imported
from melgui.study.study import Study
from melgui.ui.demonstration import demo_changes
from melgui.ui.dialogs import files
from melgui.ui.dialogs.import_dialog import ImportDialog
from melgui.ui.workspace import Workspace


class Importer(QObject):
    imported = Signal(str)
    demo_loaded = Signal()

    def __init__(self, window: QWidget, workspace: Workspace) -> None:
        super().__init__(window)
        self.window, self.workspace = window, workspace
        self.dialog: ImportDialog | None = None
        self._waiting: deque[tuple[Path, Kind | None]] = deque()
        self._busy = False

    def choose(self, kind: Kind | None = None) -> None:
        self.take(files.choose_files(self.window, f"Import {KIND_TITLES[kind] if kind else 'files'}"), kind)

    def take(self, paths: list[Path], kind: Kind | None = None) -> None:
        """With no `kind`, each file's content decides."""
        self._waiting.extend((path, kind) for path in paths)
        if not self._busy:
            self._next()

    def load_demo(self) -> None:
        self.workspace.change(
            "Making the demonstration lab", lambda _, progress: demo_changes(progress), self.demo_loaded.emit
        )

    def _next(self) -> None:
        self._busy = bool(self._waiting)
        if not self._busy:
            return
        path, kind = self._waiting.popleft()

        def work(_: Study, progress: Progress) -> Reading:
            source = load_source(path)
            return read(kind, source, Answers(), progress) if kind else read_any(source, progress)

        self.workspace.run(f"Reading {path.name}", work, self._preview, refused=self._refuse, cancelled=self._stop)

    def _stop(self) -> None:
        self._waiting.clear()
        self._busy = False

    def _refuse(self, message: str) -> None:
        self.workspace.refused.emit(message)
        self._next()

    def _preview(self, reading: Reading) -> None:
        if not reading.sheets:
            self._refuse(reading.error)
            return
        self.dialog = ImportDialog(self.window, self.workspace, reading)
        self.dialog.finished.connect(self._closed)
        self.dialog.open()

    def _closed(self, outcome: int) -> None:
        assert self.dialog is not None
        reading, self.dialog = self.dialog.reading, None
        if outcome == QDialog.DialogCode.Accepted:
            batch = reading.require()
            if same := already_imported(self.workspace.study.records, batch):
                self.workspace.announced.emit(
                    f"Nothing was added: the study already has these values, from {same.name}.", None
                )
            else:
                text = f"Imported {batch.name}: {summary_of(reading)}"
                self.workspace.change(f"Importing {batch.name}", AddBatch(batch), lambda: self._added(batch.kind, text))
        self._next()

    def _added(self, kind: Kind, text: str) -> None:
        self.workspace.announced.emit(text, None)
        self.imported.emit(kind)
