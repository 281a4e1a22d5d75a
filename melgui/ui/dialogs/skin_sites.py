"""Confirming that sites which MelGUI does not recognise are skin."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QWidget

from melgui.app.data_view import DataView
from melgui.records.problems import some_of
from melgui.study.decisions import ConfirmSkinSite
from melgui.ui.dialogs.change import ChangeDialog
from melgui.ui.widgets.basics import label
from melgui.ui.workspace import Workspace

EXPLANATION = (
    "MelGUI does not recognise these sites. Tick each one that is skin: that holds for every case with the same "
    "wording, now and later. For a site that is not skin, correct the wording in the table instead."
)


class SkinSitesDialog(ChangeDialog):
    """List the unrecognised sites, ticked where they have been confirmed."""

    def __init__(self, parent: QWidget, workspace: Workspace, view: DataView, since: int) -> None:
        super().__init__(parent, workspace, "Confirm sites", since)
        self.confirmed = list(view.records.skin_sites.values())
        self.sites = [*view.unconfirmed_sites, *self.confirmed]
        self.list = QListWidget()
        self.list.setAccessibleName("Sites")
        for site, cases in view.unconfirmed_sites.items():
            QListWidgetItem(f"“{site}” ({some_of(cases, 3)})", self.list).setCheckState(Qt.CheckState.Unchecked)
        for site in self.confirmed:
            QListWidgetItem(f"“{site}”", self.list).setCheckState(Qt.CheckState.Checked)
        self.lay_out(
            label("Which of these sites are skin?", "heading"),
            label(EXPLANATION),
            self.list,
            self.error,
            confirm="Apply",
            action=self._apply,
        )
        self.resize(560, 420)

    def _apply(self) -> None:
        changes = []
        for position, site in enumerate(self.sites):
            is_skin = self.list.item(position).checkState() == Qt.CheckState.Checked
            if is_skin != (site in self.confirmed):
                changes.append(ConfirmSkinSite(site, is_skin))
        self.save("Confirming sites", changes)
