"""Confirming that identifiers which look alike are one case."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QWidget

from melgui.app.data_view import DataView
from melgui.study.decisions import SameCase
from melgui.ui.dialogs.change import ChangeDialog
from melgui.ui.widgets.basics import button, label
from melgui.ui.workspace import Workspace


class MatchingDialog(ChangeDialog):
    """List a view's look-alike identifiers, ticked where they have been matched."""

    def __init__(self, parent: QWidget, workspace: Workspace, view: DataView, since: int) -> None:
        super().__init__(parent, workspace, "Match identifiers", since)
        self.pairs = {**view.near_misses, **view.aliases}
        self.matched = set(view.aliases)
        self.list = QListWidget()
        self.list.setAccessibleName("Identifiers")
        for name, case_id in self.pairs.items():
            item = QListWidgetItem(f"“{name}” is the case “{case_id}”", self.list)
            item.setCheckState(Qt.CheckState.Checked if name in self.matched else Qt.CheckState.Unchecked)
        text = "These identifiers look alike. Tick those that are the same case. The others stay apart."
        self.lay_out(
            label("Are these the same cases?", "heading"),
            label(text),
            self.list,
            self.error,
            confirm="Apply",
            action=self._apply,
            beside=(button("Tick all", self._tick_all),),
        )
        self.resize(560, 420)

    def _tick_all(self) -> None:
        for index in range(self.list.count()):
            self.list.item(index).setCheckState(Qt.CheckState.Checked)

    def _apply(self) -> None:
        changes = []
        for position, (name, case_id) in enumerate(self.pairs.items()):
            is_same = self.list.item(position).checkState() == Qt.CheckState.Checked
            if is_same != (name in self.matched):
                changes.append(SameCase(name, case_id if is_same else None))
        self.save("Matching", changes)
