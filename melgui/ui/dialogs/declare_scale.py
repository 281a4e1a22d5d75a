"""Declaring a TMA batch to be on a model's scale, having seen its quartiles beside the model's."""

from PySide6.QtWidgets import QWidget

from melgui.listings.scores import quartiles_table
from melgui.models.rules import RulesModel
from melgui.study.decisions import DeclareScale
from melgui.ui.dialogs.dialog import Dialog
from melgui.ui.widgets.basics import label
from melgui.ui.widgets.tables import TableView
from melgui.ui.workspace import Workspace


class DeclareScaleDialog(Dialog):
    def __init__(self, parent: QWidget, workspace: Workspace, key: str, model: RulesModel) -> None:
        super().__init__(parent, "Check the scale")
        assert model.marker_scale is not None
        records = workspace.study.records
        change = DeclareScale(key, model.marker_scale.name)
        table = TableView(quartiles_table(records, model, [key]))
        table.fit_rows()
        text = (
            f"The cut-points of {model.title} mean nothing on another scale, and AQUA scores shift between runs and "
            "instruments. Declare the scale only if you have reason to believe that it is the model's. "
            "Similar quartiles support that, but do not prove it: reports will call the scale unverified."
        )
        heading = label(f"Is {records.batch(key).name} on the model's scale?", "heading")
        self.lay_out(heading, label(text), table, confirm="Declare it the same scale", cancel="Not now")
        self.setMinimumWidth(940)
        self.accepted.connect(lambda: workspace.change("Scoring", change))
