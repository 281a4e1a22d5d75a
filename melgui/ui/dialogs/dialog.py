"""Small dialogs. None of them blocks, so jobs and the window go on."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, Qt
from PySide6.QtWidgets import QDialog, QPushButton, QWidget

from melgui.ui.widgets.basics import Item, button, column, label, row, selectable


class Dialog(QDialog):
    def __init__(self, parent: QWidget, title: str) -> None:
        super().__init__(parent.window())
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)

    def event(self, event: QEvent) -> bool:
        handled = super().event(event)
        # Qt does not make room for wrapped text that appears later, such as an error.
        if event.type() == QEvent.Type.LayoutRequest and (layout := self.layout()) and layout.hasHeightForWidth():
            self.resize(self.width(), max(self.height(), layout.minimumHeightForWidth(self.width())))
        return handled

    def lay_out(
        self,
        *items: Item,
        confirm: str,
        action: Callable[[], None] | None = None,
        cancel: str = "Cancel",
        beside: tuple[Item, ...] = (),
    ) -> QPushButton:
        """Gives the confirming button."""
        self.confirm = button(confirm, action or self.accept, role="primary")
        self.confirm.setDefault(True)
        buttons = row(*beside, None, *([button(cancel, self.reject)] if cancel else []), self.confirm)
        self.setLayout(column(*items, buttons, spacing=12, margin=20))
        return self.confirm


def tell(parent: QWidget, title: str, text: str) -> None:
    dialog, body = Dialog(parent, title), selectable(label(text))
    body.setMinimumWidth(460)
    dialog.lay_out(label(title, "heading"), body, confirm="OK", cancel="")
    dialog.open()


def confirm(parent: QWidget, title: str, text: str, verb: str, action: Callable[[], None]) -> None:
    dialog, body = Dialog(parent, title), label(text)
    body.setMinimumWidth(420)
    dialog.lay_out(label(title, "heading"), body, confirm=verb)
    dialog.accepted.connect(action)
    dialog.open()
