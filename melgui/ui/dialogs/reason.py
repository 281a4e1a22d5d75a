"""Asking why, and perhaps for a new value, before a change that the audit trail will record."""

from collections.abc import Callable, Sequence

from PySide6.QtWidgets import QLineEdit, QWidget

from melgui.app.study import Study
from melgui.study.changes import Change
from melgui.ui.dialogs.change import ChangeDialog
from melgui.ui.widgets.basics import Item, column, label
from melgui.ui.workspace import Workspace


class ReasonDialog(ChangeDialog):
    """Ask for a reason and, if it is given a `value`, for a new one."""

    def __init__(
        self,
        parent: QWidget,
        workspace: Workspace,
        title: str,
        verb: str,
        changes: Callable[[Study, str, str], Sequence[Change]],
        value: str | None = None,
        about: str = "",
        since: int | None = None,
    ) -> None:
        """`changes` is given the study, the reason and the value."""
        super().__init__(parent, workspace, verb, since)
        self.changes = changes
        self.value = QLineEdit(value or "", self)
        self.reason = QLineEdit()
        self.value.setVisible(value is not None)
        self.value.selectAll()
        items: list[Item] = [label(title, "heading"), *([label(about, "muted")] if about else [])]
        items += (
            [column(label("New value (blank if unknown)", "muted"), self.value, spacing=4)] if value is not None else []
        )
        self.lay_out(
            *items,
            column(label("Reason", "muted"), self.reason, spacing=4),
            self.error,
            confirm=verb,
            action=self._submit,
        )
        self.setMinimumWidth(480)

    def _submit(self) -> None:
        reason = self.reason.text().strip()
        value = self.value.text()
        changes = self.changes
        if not reason:
            self.error.say("Give a reason. It is kept with the change.")
            self.reason.setFocus()
            return
        self.save(self.windowTitle(), lambda study, _: changes(study, reason, value))
