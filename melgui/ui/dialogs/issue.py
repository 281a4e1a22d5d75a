"""The name that reports are issued under, and the reason for an amendment."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit, QWidget

from melgui.app.reporting import Signing
from melgui.results.formatting import counted
from melgui.ui.dialogs.dialog import Dialog
from melgui.ui.widgets.basics import Notice, column, framed, label

PERMANENCE = (
    "An issued report is kept exactly as it is, and cannot be withdrawn. A correction is a new report that names it."
)


class IssueDialog(Dialog):
    """Shows what is about to be signed. `submitted` gives the name and the reason."""

    submitted = Signal(str, str)

    def __init__(self, parent: QWidget, signing: Signing) -> None:
        super().__init__(parent, "Issue")
        self.name = QLineEdit()
        self.name.setAccessibleName("Issued by")
        self.reason = QLineEdit()
        self.reason.setAccessibleName("Reason for the amendment")
        self.error = Notice()
        self._heading = label(role="heading")
        self._about = label(role="strong")
        self._reason_label = label(role="muted")
        self._amendment = framed(column(self._reason_label, self.reason, spacing=4))
        self.lay_out(
            self._heading,
            self._about,
            label(PERMANENCE),
            column(label("Issued by", "muted"), self.name, spacing=4),
            self._amendment,
            self.error,
            confirm="Issue",
            action=self._submit,
        )
        self.setMinimumWidth(520)
        self.show_signing(signing)

    def show_signing(self, signing: Signing) -> None:
        """Say whose reports they are and what they will say, and let them be issued. What was typed stays."""
        self.signing = signing
        count, amending = len(signing.requests), signing.amending
        verb = "Amend" if amending == count else "Issue"
        self._heading.setText(f"{verb} {counted(count, 'report')}")
        self._about.setText(signing.about)
        title = "Reason for the amendment"
        if amending < count:
            title += f" ({amending:,} already issued; with no reason they are left as they are)"
        self._reason_label.setText(title)
        self._amendment.setVisible(amending > 0)
        self.confirm.setText(verb)
        self.confirm.setAccessibleName(verb)
        self.confirm.setEnabled(True)

    def _submit(self) -> None:
        self.confirm.setEnabled(False)
        self.submitted.emit(self.name.text(), self.reason.text())
