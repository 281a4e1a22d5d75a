"""The file and cell behind each input of a call."""

import pandas as pd
from PySide6.QtWidgets import QWidget

from melgui.app.study import Study
from melgui.importers.opening import read_sheets
from melgui.listings.cells import cells_table
from melgui.progress import Progress
from melgui.records.snapshot import Records
from melgui.results.result import Table
from melgui.ui.dialogs import files
from melgui.ui.dialogs.dialog import Dialog
from melgui.ui.widgets.basics import button, label
from melgui.ui.widgets.tables import TableView
from melgui.ui.workspace import Workspace

JOB = "trace"
ROWS_AROUND = 200


class TraceDialog(Dialog):
    """Lists the origins in a `table`, and shows each in its file. The table was made from the `records`."""

    def __init__(self, parent: QWidget, workspace: Workspace, records: Records, table: Table) -> None:
        super().__init__(parent, "Sources")
        self.workspace = workspace
        self.records = records
        self._sheets: dict[str, list] = {}
        self.origins = TableView(table, whole_rows=True)
        self.cells = TableView()
        self.where = label(role="muted")
        self.save = button("Save a copy of the file…", self._save, "download-outline")
        self.lay_out(
            label(table.title, "heading"),
            self.origins,
            self.where,
            self.cells,
            confirm="Close",
            cancel="",
            beside=(self.save,),
        )
        self.resize(min(1080, parent.window().width() - 40), min(660, parent.window().height() - 40))
        self.origins.selectionModel().selectionChanged.connect(self._show_cell)
        self.finished.connect(lambda: workspace.jobs.cancel(JOB))
        self.save.setEnabled(False)
        self.origins.go_to(0)

    def _origin(self) -> pd.Series | None:
        rows = self.origins.frame.table.frame.iloc[self.origins.selected_positions()[:1]]
        return rows.iloc[0] if len(rows) and rows["batch"].iat[0] else None

    def _show_cell(self) -> None:
        origin, read = self._origin(), self._sheets
        self.save.setEnabled(origin is not None)
        self.cells.setVisible(origin is not None)
        self.where.setText("This value was typed in. The audit trail says who did so, and when.")
        if origin is None:
            return
        source = self.records.batch(origin["batch"]).source
        letter = origin["column"].partition(" ")[0]
        self.where.setText(f"{source.name} as it was imported. The cell is {letter}{origin['row']}.")
        first = max(origin["row"] - 1 - ROWS_AROUND, 0)

        def work(_: Study, progress: Progress) -> Table:
            if source.sha256 not in read:
                read[source.sha256] = read_sheets(source, progress)
            sheet = next(sheet for sheet in read[source.sha256] if sheet.name == origin["sheet"])
            return cells_table(source.name, sheet.cells[first : first + 2 * ROWS_AROUND], first + 1)

        def show(table: Table) -> None:
            position = origin["row"] - 1 - first
            self.cells.set_table(table, {(position, letter): "This cell"})
            self.cells.go_to(position, letter)

        self.workspace.run(f"Reading {source.name}", work, show, JOB)

    def _save(self) -> None:
        if (origin := self._origin()) is not None:
            source = self.records.batch(origin["batch"]).source
            workspace = self.workspace
            stem, dot, ending = source.name.rpartition(".")
            if path := files.choose_target(
                self, "Save a copy", stem or ending, {ending if dot else "txt": "The file as imported"}
            ):
                workspace.write(path, lambda _: source.data)
