"""Confirming that a file is to be taken out of the study."""

from PySide6.QtWidgets import QWidget

from melgui.records.batch import Batch
from melgui.study.changes import RemoveBatch
from melgui.ui.dialogs.change import ChangeDialog
from melgui.ui.widgets.basics import label
from melgui.ui.workspace import Workspace


class RemoveFileDialog(ChangeDialog):
    """Confirm the removal of a file, and say what stays in the study."""

    def __init__(self, parent: QWidget, workspace: Workspace, batch: Batch, since: int) -> None:
        super().__init__(parent, workspace, "Remove this file?", since)
        change = RemoveBatch(batch.key)
        self.lay_out(
            label(self.windowTitle(), "heading"),
            label(f"{batch.name} will no longer be used in this study. The file itself is not touched."),
            label(
                "The study keeps its data, so that you can undo this. To erase them for good, "
                "then choose File > Purge a removed file…"
            ),
            self.error,
            confirm="Remove",
            action=lambda: self.save("Removing", [change]),
        )
        self.setMinimumWidth(480)
