"""Asking for one piece of text."""

from collections.abc import Callable

from PySide6.QtWidgets import QLineEdit, QWidget

from melgui.ui.dialogs.dialog import Dialog
from melgui.ui.widgets.basics import label


class TextDialog(Dialog):
    def __init__(
        self, parent: QWidget, title: str, about: str, text: str, verb: str, action: Callable[[str], None]
    ) -> None:
        super().__init__(parent, verb)
        self.text = QLineEdit(text)
        self.text.setAccessibleName(title)
        self.lay_out(label(title, "heading"), label(about), self.text, confirm=verb)
        self.setMinimumWidth(560)
        self.accepted.connect(lambda: action(self.text.text().strip()))
