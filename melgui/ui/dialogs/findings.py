"""Lists of what a check, a recovery or a purge found."""

from collections.abc import Mapping, Sequence

from PySide6.QtWidgets import QPlainTextEdit, QWidget

from melgui.ui.dialogs.dialog import Dialog
from melgui.ui.widgets.basics import label, selectable

Sections = Mapping[str, Sequence[str]]


class Findings(QPlainTextEdit):
    """Lines under headings, which can be scrolled and copied."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setReadOnly(True)
        self.setTabChangesFocus(True)
        self.setAccessibleName(name)
        self.setMinimumSize(620, 300)

    def show_sections(self, sections: Sections) -> None:
        """Show each heading that has any lines, with its lines."""
        parts = [
            "\n".join([heading, *(f"•  {line}" for line in lines)]) for heading, lines in sections.items() if lines
        ]
        self.setPlainText("\n\n".join(parts))


def show_findings(parent: QWidget, title: str, text: str, sections: Sections) -> None:
    """Open a dialog with some text, and any lists below it."""
    dialog = Dialog(parent, title)
    findings = Findings(title)
    findings.show_sections(sections)
    dialog.lay_out(label(title, "heading"), selectable(label(text)), findings, confirm="OK", cancel="")
    findings.setVisible(any(sections.values()))
    dialog.setMinimumWidth(findings.minimumWidth() + 40)
    dialog.open()
