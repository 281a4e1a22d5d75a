"""The name that reports are issued under, and the reason for an amendment."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit, QWidget

from melgui.results.formatting import counted
from melgui.ui.dialogs.dialog import Dialog
from melgui.ui.widgets.basics import Item, Notice, column, label


class IssueDialog(Dialog):
    submitted = Signal(str, str)

    def __init__(self, parent: QWidget, count: int, amending: int, about: str) -> None:
        """`about` says whose reports they are, and what they will say."""
        super().__init__(parent, "Issue")
        self.name = QLineEdit()
        self.reason = QLineEdit()
        self.error = Notice()
        verb = "Amend" if amending == count else "Issue"
        items: list[Item] = [
            label(f"{verb} {counted(count, 'report')}", "heading"),
            label(about, "strong"),
            label(
                "An issued report is kept exactly as it is, and cannot be withdrawn. "
                "A correction is a new report that names it."
            ),
            column(label("Issued by", "muted"), self.name, spacing=4),
        ]
        if amending:
            title = "Reason for the amendment" + (
                f" ({amending:,} already issued; with no reason they are left as they are)" if amending < count else ""
            )
            items.append(column(label(title, "muted"), self.reason, spacing=4))
        self.lay_out(
            *items, self.error, confirm=verb, action=lambda: self.submitted.emit(self.name.text(), self.reason.text())
        )
        self.setMinimumWidth(520)
