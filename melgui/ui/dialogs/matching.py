"""Confirming that identifiers which look alike are one case."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QWidget

from melgui.study.decisions import SameCase
from melgui.ui.dialogs.dialog import Dialog
from melgui.ui.widgets.basics import button, label
from melgui.ui.workspace import Workspace


class MatchingDialog(Dialog):
    def __init__(self, parent: QWidget, workspace: Workspace) -> None:
        super().__init__(parent, "Match identifiers")
        self.workspace, records = workspace, workspace.study.records
        self.pairs = {**records.near_misses, **records.aliases}
        self.matched = set(records.aliases)
        self.list = QListWidget()
        for name, case_id in self.pairs.items():
            item = QListWidgetItem(f"“{name}” is the case “{case_id}”", self.list)
            item.setCheckState(Qt.CheckState.Checked if name in self.matched else Qt.CheckState.Unchecked)
        text = "These identifiers look alike. Tick those that are the same case. The others stay apart."
        self.lay_out(
            label("Are these the same cases?", "heading"),
            label(text),
            self.list,
            confirm="Apply",
            beside=(button("Tick all", self._tick_all),),
        )
        self.resize(560, 420)
        self.accepted.connect(self._apply)

    def _tick_all(self) -> None:
        for index in range(self.list.count()):
            self.list.item(index).setCheckState(Qt.CheckState.Checked)

    def _apply(self) -> None:
        ticked = {
            name for index, name in enumerate(self.pairs) if self.list.item(index).checkState() == Qt.CheckState.Checked
        }
        changes = [
            SameCase(name, case_id if name in ticked else None)
            for name, case_id in self.pairs.items()
            if name in ticked ^ self.matched
        ]
        self.workspace.change("Matching", lambda *_: changes)
