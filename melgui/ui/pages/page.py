"""What the pages share."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from melgui.ui.services import Services
from melgui.ui.widgets.basics import Item, column, label, row


class Page(QWidget):
    """A page redraws when the study changes, or if hidden, when it is next shown."""

    title = ""
    icon = ""
    go = Signal(str)

    def __init__(self, services: Services) -> None:
        super().__init__()
        self.workspace, self.importer, self.exporter = services.workspace, services.importer, services.exporter
        self.reporter = services.reporter
        self.setObjectName("page")
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        self._stale = True
        self.workspace.changed.connect(self.invalidate)

    def lay_out(self, *items: Item, actions: tuple[Item, ...] = ()) -> None:
        """The last item takes the spare height."""
        layout = column(row(label(self.title, "title", wrap=False), None, *actions), *items, spacing=12)
        layout.setContentsMargins(24, 16, 24, 16)
        layout.setStretch(len(items), 1)
        self.setLayout(layout)

    def refresh(self) -> None:
        raise NotImplementedError

    def invalidate(self) -> None:
        self._stale = not self.isVisible()
        if not self._stale:
            self.refresh()

    def showEvent(self, event: QShowEvent) -> None:
        if self._stale:
            self._stale = False
            self.refresh()
