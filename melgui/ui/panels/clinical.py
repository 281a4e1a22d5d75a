"""Clinical records, whose values can be corrected in the table."""

from dataclasses import replace
from functools import partial

import pandas as pd

from melgui.app.study import Study
from melgui.errors import InputError
from melgui.importers.text import identifier
from melgui.importers.typed import typed_correction
from melgui.listings.records import clinical_table
from melgui.records.corrections import Target
from melgui.records.fields import FIELDS, SPECIMEN_FIELDS, title_of
from melgui.results.formatting import counted, show
from melgui.results.result import Table
from melgui.study.changes import Change
from melgui.study.decisions import Correct, SameCase
from melgui.ui.dialogs.reason import ReasonDialog
from melgui.ui.dialogs.skin_sites import SkinSitesDialog
from melgui.ui.panels.panel import Cell, DataPanel
from melgui.ui.services import Services
from melgui.ui.widgets.basics import Choice, Item, Notice, button, label


class ClinicalPanel(DataPanel):
    kind = "clinical"
    icon = "clipboard-text-outline"
    heading = "Drop clinical records here"
    hint = "A row a case: identifier, Breslow thickness, ulceration, nodes, follow-up. Other columns are kept too."

    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self.added: list[str] = []
        self.correct = button("Correct…", self._correct, "pencil-outline")
        self.restore = button("Use the file's value", self._restore, "undo")
        self.add_column = Choice()
        self.add_column.setMinimumContentsLength(20)
        self.add_column.activated.connect(self._add_column)
        self.table_actions.insertWidget(
            0, label("Double-click a value to correct it. The file itself is never changed.", "muted", wrap=False)
        )
        for widget in (self.add_column, self.restore, self.correct):
            self.table_actions.addWidget(widget)
        self.table.activated.connect(self._correct)
        self.table.selectionModel().currentChanged.connect(self._enable)
        self.table.frame.modelReset.connect(self._enable)

    def listing(self) -> Table:
        table = clinical_table(
            self.records,
            also=[
                *self.added,
                *(problem.field for problem in self.listed),
                *(target[1] for target in self.records.corrections),
            ],
        )
        absent = {name: field.title for name, field in FIELDS.items() if name not in table.frame}
        self.add_column.offer({None: "Add a column…", **absent})
        return replace(
            table,
            columns=[
                replace(column, style="number")
                if FIELDS.get(column.name, FIELDS["name"]).kind == "duration"
                else column
                for column in table.columns
            ],
        )

    def warnings(self) -> list[Notice]:
        """Add a notice of any sites that have to be confirmed as skin."""
        sites = self.records.unconfirmed_sites
        if not sites:
            return super().warnings()
        cases = {case_id for case_ids in sites.values() for case_id in case_ids}
        text = f"No firm result for {counted(len(cases), 'case')} whose site is not recognised as skin."
        return [*super().warnings(), Notice(text, "warning", button("Confirm sites…", self._confirm_sites))]

    def study_actions(self) -> list[Item]:
        """Add a way to withdraw a site's confirmation."""
        if not self.records.skin_sites:
            return super().study_actions()
        return [*super().study_actions(), button("Confirmed sites…", self._confirm_sites)]

    def _confirm_sites(self) -> None:
        SkinSitesDialog(self, self.workspace).open()

    def _rows(self, table: Table, cases: set[str]) -> dict[str, list[int]]:
        names = table.frame["case_id"].reset_index(drop=True)
        return {
            name: list(rows)
            for name, rows in names[names.isin(cases)].pipe(lambda near: near.groupby(near)).groups.items()
        }

    def cells_of_problems(self, table: Table) -> dict[int, Cell]:
        rows = self._rows(table, {problem.case_id for problem in self.listed})
        return {
            index: (rows[each.case_id][0], each.field if each.field in table.frame else "case_id")
            for index, each in enumerate(self.listed)
            if each.case_id in rows
        }

    def marks(self, table: Table) -> dict[Cell, str]:
        corrections = self.records.clinical.corrections
        rows = self._rows(table, {target[0] for target in corrections})
        corrected = {
            (rows[case_id][ordinal], field): f"Corrected: {each.reason}"
            for (case_id, field, ordinal), each in corrections.items()
            if ordinal < len(rows.get(case_id, ()))
        }
        return super().marks(table) | corrected

    def _target(self) -> Target | None:
        index, model = self.table.currentIndex(), self.table.frame
        if not index.isValid():
            return None
        names: pd.Series = model.table.frame["case_id"]
        position = model.rows[index.row()]
        field = model.table.columns[index.column()].name
        ordinal = int((names.iloc[:position] == names.iat[position]).sum()) if field in SPECIMEN_FIELDS else 0
        return names.iat[position], field, ordinal

    def _enable(self) -> None:
        self.correct.setEnabled(self._target() is not None)
        self.restore.setEnabled(self._target() in self.records.corrections)

    def _add_column(self) -> None:
        if name := self.add_column.value:
            self.added.append(name)
            self._fill_table()
            self.table.go_to(0, name)

    def _correct(self) -> None:
        if (target := self._target()) is not None:
            index = self.table.currentIndex()
            value = show(self.table.frame.value(index.row(), index.column()), missing="").replace("−", "-")
            ReasonDialog(
                self,
                self.workspace,
                f"{title_of(target[1])} of {target[0]}",
                "Correct",
                partial(_correction, target),
                value,
            ).open()

    def _restore(self) -> None:
        if (target := self._target()) is not None:
            self.workspace.change("Restoring", Correct(target, None))


def _correction(target: Target, study: Study, reason: str, value: str) -> list[Change]:
    if target[1] != "case_id":
        return [Correct(target, typed_correction(study.records, target[1], value, reason))]
    if (name := identifier(value)) is None:
        raise InputError("A case needs an identifier.")
    return [SameCase(target[0], name, reason)]
