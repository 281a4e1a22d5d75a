"""Declaring a TMA batch to be on a model's scale, having seen its quartiles beside the model's."""

from PySide6.QtWidgets import QWidget

from melgui.models.rules import RulesModel
from melgui.records.batch import Batch
from melgui.results.result import Table
from melgui.study.decisions import DeclareScale
from melgui.ui.dialogs.change import ChangeDialog
from melgui.ui.widgets.basics import label
from melgui.ui.widgets.tables import TableView
from melgui.ui.workspace import Workspace


class DeclareScaleDialog(ChangeDialog):
    """Show the `quartiles` of a batch and of a model's cohort, and ask whether they are on one scale."""

    def __init__(
        self, parent: QWidget, workspace: Workspace, batch: Batch, model: RulesModel, quartiles: Table, since: int
    ) -> None:
        super().__init__(parent, workspace, "Check the scale", since)
        assert model.marker_scale is not None
        change = DeclareScale(batch.key, model.marker_scale.name)
        table = TableView(quartiles)
        table.fit_rows()
        text = (
            f"The cut-points of {model.title} mean nothing on another scale, and AQUA scores shift between runs and "
            "instruments. Declare the scale only if you have reason to believe that it is the model's. "
            "Similar quartiles support that, but do not prove it: reports will call the scale unverified."
        )
        heading = label(f"Is {batch.name} on the model's scale?", "heading")
        self.lay_out(
            heading,
            label(text),
            table,
            self.error,
            confirm="Declare it the same scale",
            action=lambda: self.save("Declaring the scale", [change]),
            cancel="Not now",
        )
        self.setMinimumWidth(940)
