"""qPCR wells, their plates, and the QC of their replicates."""

from dataclasses import replace

import pandas as pd

from melgui.listings.maps import plate_map, plates
from melgui.listings.records import replicates_table, wells_table
from melgui.records.qpcr import level_keys, well_keys
from melgui.results.formatting import counted
from melgui.results.result import Table
from melgui.study.decisions import ChooseRun, ExcludeWell, ReviewLevel
from melgui.ui.dialogs.reason import ReasonDialog
from melgui.ui.panels.panel import DataPanel
from melgui.ui.services import Services
from melgui.ui.widgets.basics import Choice, Scroller, button, column, framed, label, row
from melgui.ui.widgets.figure_card import FigureCard
from melgui.ui.widgets.tables import TableView


def _selected(view: TableView) -> pd.DataFrame:
    return view.frame.table.frame.iloc[view.selected_positions()]


class QpcrPanel(DataPanel):
    kind = "qpcr"
    icon = "chart-bell-curve-cumulative"
    heading = "Drop qPCR exports here"
    hint = (
        "Applied Biosystems, Bio-Rad, Roche, Rotor-Gene or RDML, as exported; "
        "or a plain table of samples and Ct values."
    )

    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self.exclude = button("Exclude well…", self._exclude, "close-circle-outline")
        self.restore = button("Use it again", self._restore, "undo")
        self.table_actions.addWidget(self.restore)
        self.table_actions.addWidget(self.exclude)
        self.run = Choice()
        self.plate = Scroller()
        self.replicates = TableView(whole_rows=True)
        self.run.setMinimumContentsLength(32)
        self.run.currentIndexChanged.connect(self._draw_plate)
        self.accept = button("Accept after review…", self._accept, "check")
        self.withdraw = button("Withdraw the review", self._withdraw, "undo")
        self.use_run = button("Use this run", self._use_run, help="For a sample that was run more than once")
        about = label("A target that fails QC is not used until you exclude a well or accept it.", "muted", wrap=False)
        self.add_tab(
            "Plate", framed(column(row(label("Run", "muted", False), self.run, None), self.plate)), self._fill_plates, 2
        )
        self.add_tab(
            "Replicates",
            framed(column(row(about, None, self.use_run, self.withdraw, self.accept), self.replicates)),
            self._fill_replicates,
            3,
        )
        for view in (self.table, self.replicates):
            view.selectionModel().selectionChanged.connect(self._enable)
            view.frame.modelReset.connect(self._enable)

    def listing(self) -> Table:
        return wells_table(self.records, with_omitted=True)

    def _fill_plates(self) -> None:
        runs = plates(self.records)
        self.run.offer(
            {plate: plate[1] for plate in runs}, self.run.value if self.run.count() == len(runs) else runs[-1]
        )
        self._draw_plate()

    def _draw_plate(self) -> None:
        card = FigureCard(plate_map(self.records, *self.run.value), self.exporter)
        card.view.cases_clicked.connect(self.cases_clicked)
        self.plate.show_only(column(card, None))

    def _fill_replicates(self) -> None:
        table = replicates_table(self.records)
        # The files just imported come first, and in them what needs attention.
        frame = table.frame.assign(
            passed=table.frame["state"] == "Passed", older=~table.frame["batch"].isin(self.importer.latest)
        )
        table = replace(table, frame=frame.sort_values(["older", "passed"], kind="stable", ignore_index=True))
        states = table.frame["state"]
        self.replicates.set_table(table, {(row, "state"): state for row, state in states[states != "Passed"].items()})

    def _enable(self) -> None:
        wells = _selected(self.table)
        levels = _selected(self.replicates)
        self.exclude.setEnabled(bool(len(wells) and wells["omitted"].isna().any()))
        self.restore.setEnabled(
            bool(len(wells)) and any(well in self.records.excluded_wells for well in well_keys(wells))
        )
        self.accept.setEnabled(bool(len(levels) and levels["failure"].notna().any()))
        self.withdraw.setEnabled(bool(len(levels) and levels["accepted"].any()))
        self.use_run.setEnabled(bool(len(levels) and not levels["used"].all()))

    def _exclude(self) -> None:
        wells = well_keys(_selected(self.table).query("omitted.isna()"))
        title = (
            f"Exclude well {wells[0][4]} ({wells[0][2]}, {wells[0][3]})"
            if len(wells) == 1
            else f"Exclude {len(wells):,} wells"
        )
        ReasonDialog(
            self, self.workspace, title, "Exclude", lambda _, reason, __: [ExcludeWell(well, reason) for well in wells]
        ).open()

    def _restore(self) -> None:
        wells = [well for well in well_keys(_selected(self.table)) if well in self.records.excluded_wells]
        self.workspace.change("Restoring", lambda *_: [ExcludeWell(well, None) for well in wells])

    def _accept(self) -> None:
        levels = level_keys(_selected(self.replicates).query("failure.notna()"))
        about = "The mean of the detected wells will be used, and the report will give the failure and your reason."
        ReasonDialog(
            self,
            self.workspace,
            f"Accept {counted(len(levels), 'target')} that failed QC",
            "Accept",
            lambda _, reason, __: [ReviewLevel(level, reason) for level in levels],
            about=about,
        ).open()

    def _withdraw(self) -> None:
        levels = level_keys(_selected(self.replicates).query("accepted"))
        self.workspace.change("Withdrawing", lambda *_: [ReviewLevel(level, None) for level in levels])

    def _use_run(self) -> None:
        levels = level_keys(_selected(self.replicates).query("~used").drop_duplicates("sample"))
        self.workspace.change("Choosing the run", lambda *_: [ChooseRun(level) for level in levels])
