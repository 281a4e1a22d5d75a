"""Choosing one of a study's imported files."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QAbstractItemView, QLineEdit, QWidget

from melgui.records.problems import Kind
from melgui.results.formatting import counted
from melgui.results.result import Column, Table
from melgui.store.listings import FileSummary
from melgui.ui.dialogs.dialog import Dialog
from melgui.ui.widgets.basics import Notice, label
from melgui.ui.widgets.tables import TableView
from melgui.ui.workspace import Workspace

MAX_FILES_LISTED = 500
JOB = "choose a file"
COLUMNS = [Column("name", "File"), Column("identifiers", "Identifiers", "count"), Column("imported", "Imported")]


class ChooseFileDialog(Dialog):
    """List the files of a kind, the latest first. `chosen` gives the key of one."""

    chosen = Signal(str)

    def __init__(self, parent: QWidget, workspace: Workspace, kind: Kind) -> None:
        super().__init__(parent, "Choose a file")
        self.workspace, self.kind = workspace, kind
        self._files: list[FileSummary] = []
        self.search = QLineEdit(placeholderText="Search the files' names", clearButtonEnabled=True)
        self.search.setAccessibleName("Search the files' names")
        self.table = TableView(whole_rows=True)
        self.table.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.count = label(role="muted", wrap=False)
        self.error = Notice()
        heading = label("Choose a file to show", "heading")
        self.lay_out(
            heading, self.search, self.table, self.error, confirm="Show", action=self._choose, beside=(self.count,)
        )
        self.resize(640, 520)
        self.search.textChanged.connect(self._load)
        self.table.doubleClicked.connect(self._choose)
        self.finished.connect(lambda: workspace.jobs.cancel(JOB))
        self._load()

    def _load(self) -> None:
        kinds, search = [self.kind], self.search.text()
        self.confirm.setEnabled(False)
        self.workspace.run(
            "Listing the files",
            lambda study, _: study.file_list(kinds, search, MAX_FILES_LISTED + 1),
            self._show,
            JOB,
            self.error.say,
        )

    def _show(self, files: list[FileSummary]) -> None:
        self._files = files[:MAX_FILES_LISTED]
        rows = [(file.name, file.identifiers, file.imported[:16]) for file in self._files]
        self.table.set_table(Table.of_rows("files", "Files", COLUMNS, rows))
        self.table.go_to(0)
        self.error.say("")
        self.confirm.setEnabled(bool(files))
        if len(files) > MAX_FILES_LISTED:
            self.count.setText(f"The latest {MAX_FILES_LISTED} files. Search for an earlier one.")
        else:
            self.count.setText(counted(len(files), "file"))

    def _choose(self) -> None:
        for position in self.table.selected_positions()[:1]:
            self.chosen.emit(self._files[position].key)
            self.accept()
