"""Choosing the batch whose scale another is moved onto."""

from collections.abc import Mapping

from PySide6.QtWidgets import QAbstractSpinBox, QDoubleSpinBox, QFormLayout, QSpinBox, QWidget

from melgui.records.bridging import BridgeRule
from melgui.study.decisions import SetBridge
from melgui.ui.dialogs.change import ChangeDialog
from melgui.ui.widgets.basics import Choice, label
from melgui.ui.workspace import Workspace


class BridgeDialog(ChangeDialog):
    """`names` are those of the study's TMA files, by key, and `key` is the one that it offers to move."""

    def __init__(self, parent: QWidget, workspace: Workspace, names: Mapping[str, str], key: str, since: int) -> None:
        super().__init__(parent, workspace, "Bridge", since)
        usual = BridgeRule("")
        self.batch = Choice(names, key)
        self.reference = Choice(names)
        self.pairs = QSpinBox(minimum=3, maximum=9999, value=usual.least_pairs)
        self.r2 = QDoubleSpinBox(minimum=0, maximum=1, singleStep=0.05, value=usual.least_r2)
        form = QFormLayout()
        for title, editor in (
            ("Move", self.batch),
            ("onto the scale of", self.reference),
            ("Fewest pairs", self.pairs),
            ("Lowest R²", self.r2),
        ):
            form.addRow(title, editor)
            if isinstance(editor, QAbstractSpinBox):
                editor.setButtonSymbols(QAbstractSpinBox.ButtonSymbols.NoButtons)
        text = (
            "Samples or control cell lines that were scored in both batches give a line for each marker. "
            "The raw scores are kept."
        )
        self.lay_out(
            label("Bridge two batches", "heading"), label(text), form, self.error, confirm="Bridge", action=self._bridge
        )
        self.setMinimumWidth(520)

    def _bridge(self) -> None:
        rule = BridgeRule(self.reference.value, self.pairs.value(), self.r2.value())
        self.save("Bridging", [SetBridge(self.batch.value, rule)])
