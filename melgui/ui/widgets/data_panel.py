"""One kind of data: its files, its table and its problems."""

from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtCore import QModelIndex, Qt
from PySide6.QtWidgets import QSplitter, QStackedWidget, QTabWidget, QWidget

from melgui.analyses.listing import clinical_table, cores_table, problems_table, wells_table
from melgui.analyses.overview import Overview
from melgui.models.rules import RulesModel
from melgui.models.scales import undeclared_batches
from melgui.records.batch import KIND_TITLES, Batch
from melgui.records.problems import Kind, Problem
from melgui.records.snapshot import Records
from melgui.results.formatting import counted
from melgui.results.result import Table
from melgui.study.changes import DeclareScale, RemoveBatch
from melgui.ui.dialogs.declare_scale import DeclareScaleDialog
from melgui.ui.dialogs.messages import confirm
from melgui.ui.widgets.basics import Item, Notice, Scroller, button, clear, column, empty_state, framed, label, row
from melgui.ui.widgets.tables import TableView
from melgui.ui.workspace import Workspace

TABLES: dict[Kind, Callable[[Records], Table]] = {
    "clinical": clinical_table,
    "tma": partial(cores_table, with_dropped=True),
    "qpcr": partial(wells_table, with_omitted=True),
}
ICONS = {"clinical": "clipboard-text-outline", "tma": "dots-grid", "qpcr": "chart-bell-curve-cumulative"}
HINTS = {
    "clinical": (
        "A row a case: identifier, Breslow thickness, ulceration, nodes, follow-up. Other columns are kept too."
    ),
    "tma": "A row a core, with a column for each marker and compartment, such as “ATF2 nuclear”.",
    "qpcr": "A row a well, with sample, target and Ct; or a table of samples by targets.",
}


class DataPanel(QStackedWidget):
    def __init__(self, kind: Kind, workspace: Workspace, choose: Callable[[], None]) -> None:
        super().__init__()
        self.kind, self.workspace = kind, workspace
        self._shown: Overview | None = None
        self.listed: list[Problem] = []
        self.table, self.problems, self.files = TableView(), TableView(whole_rows=True), Scroller()
        self.notices, self.below = column(), QTabWidget()
        self.below.addTab(self.problems, "Problems")
        self.below.addTab(self.files, "Files")
        self.problems.clicked.connect(self._go_to_problem)
        self.problems.activated.connect(self._go_to_problem)
        split = QSplitter(Qt.Orientation.Vertical)
        split.addWidget(self.table)
        split.addWidget(self.below)
        split.setSizes([300, 190])
        split.setChildrenCollapsible(False)
        body = column(self.notices, split)
        body.setStretch(1, 1)
        self.addWidget(
            empty_state(
                ICONS[kind],
                "Drop "
                f"{KIND_TITLES[kind].replace('Clinical', 'clinical')}{'' if kind == 'clinical' else ' files'} here",
                HINTS[kind],
                button("Choose files…", choose, role="primary"),
            )
        )
        self.addWidget(framed(body))

    def refresh(self) -> None:
        overview = self.workspace.overview
        batches = overview.records.of_kind(self.kind) if overview else []
        self.setCurrentIndex(bool(batches))
        if overview is None or not batches or overview is self._shown:
            return
        self._shown = overview
        self.listed = [problem for problem in overview.problems if problem.kind == self.kind]
        table = TABLES[self.kind](overview.records)
        cells = _cells_of(table, self.listed)
        self._cells = cells
        self.table.set_table(
            table,
            {cell: self.listed[index].message for index, cell in cells.items() if self.listed[index].level != "note"},
        )
        self.problems.set_table(problems_table(self.listed))
        self.below.setTabText(0, f"Problems and notes ({len(self.listed):,})")
        self.below.setTabText(1, f"Files ({len(batches)})")
        self.files.show_only(column(*(self._file(batch) for batch in batches), None, spacing=4))
        clear(self.notices)
        if self.kind == "tma":
            for notice in self._scale_notices(overview.records)[:2]:
                self.notices.addWidget(notice)

    def _file(self, batch: Batch) -> QWidget:
        records = self.workspace.study.records
        about = [
            counted(len(batch.table), {"clinical": "row", "tma": "score", "qpcr": "well"}[self.kind]),
            batch.platform * (self.kind == "tma"),
            "simulated" * batch.simulated,
        ]
        actions: list[Item] = []
        if scale := records.declared_scales.get(batch.key):
            about.append(f"declared to be on the scale “{scale}”")
            actions.append(
                button(
                    "Withdraw the scale",
                    lambda: self.workspace.change("Scoring", DeclareScale(batch.key, None)),
                    role="flat",
                )
            )
        text = f"{batch.name} will no longer be part of this study. The file itself is not touched."
        remove = partial(
            confirm,
            self,
            "Remove this file?",
            text,
            "Remove",
            lambda: self.workspace.change("Removing", RemoveBatch(batch.key)),
        )
        line = row(
            label(batch.name, "strong", wrap=False),
            label(" · ".join(filter(None, about)), "muted", wrap=False),
            None,
            *actions,
            button("Remove", remove, role="flat"),
        )
        line.setContentsMargins(12, 2, 4, 2)
        return framed(line, "card")

    def _scale_notices(self, records: Records) -> list[Notice]:
        notices = []
        for model in self.workspace.study.models:
            if isinstance(model, RulesModel) and model.marker_scale:
                for batch in undeclared_batches(records, [each.input for each in model.conditions], model.marker_scale):
                    check = button("Check the scale…", partial(self._check_scale, batch.key, model))
                    notices.append(
                        Notice(
                            f"{batch.name} gets no call from {model.title} until it is known to be on that "
                            "model's scale.",
                            "warning",
                            check,
                        )
                    )
        return notices

    def _check_scale(self, key: str, model: RulesModel) -> None:
        DeclareScaleDialog(self, self.workspace, key, model).open()

    def _go_to_problem(self, index: QModelIndex) -> None:
        if cell := self._cells.get(int(self.problems.frame.rows[index.row()])):
            self.table.go_to(*cell)


def _cells_of(table: Table, problems: list[Problem]) -> dict[int, tuple[int, str]]:
    """For each problem that has one, by its number: its row in the table, and its column's name."""
    frame = table.frame.reset_index(drop=True)
    if "file" not in frame:
        near = frame["case_id"][frame["case_id"].isin({problem.case_id for problem in problems})].drop_duplicates()
        rows = dict(zip(near, near.index, strict=True))
        names = {column.name for column in table.columns}
        return {
            index: (rows[each.case_id], each.field if each.field in names else "case_id")
            for index, each in enumerate(problems)
            if each.case_id in rows
        }
    near = frame[
        np.isin(frame["row"], [problem.place.row or 0 for problem in problems])
        | frame["sample"].isin({problem.case_id for problem in problems})
    ][::-1]
    found: dict[object, int] = {}
    for keys in (["file", "sheet", "row", "column"], ["file", "sheet", "row"], ["sample"]):
        found |= dict(zip(near[keys].itertuples(index=False, name=None), near.index, strict=True))
    cells = {}
    for index, each in enumerate(problems):
        place = (each.place.file, each.place.sheet, each.place.row)
        if (position := found.get((*place, each.place.column))) is not None:
            cells[index] = (position, "score" if "score" in frame else "ct")
        elif (position := found.get(place, found.get((each.case_id,)))) is not None:
            cells[index] = (position, table.columns[0].name)
    return cells
