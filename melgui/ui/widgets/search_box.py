"""A field for searching a long list."""

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QLineEdit

from melgui.ui import theme

TYPING_PAUSE_MS = 150


class SearchBox(QLineEdit):
    """Emits `settled` once the user has paused in typing."""

    settled = Signal()

    def __init__(self, hint: str) -> None:
        super().__init__(placeholderText=hint, clearButtonEnabled=True)
        self.setAccessibleName(hint)
        self.addAction(theme.icon("magnify"), QLineEdit.ActionPosition.LeadingPosition)
        self._pause = QTimer(self, singleShot=True, interval=TYPING_PAUSE_MS)
        self._pause.timeout.connect(self.settled)
        self.textChanged.connect(lambda: self._pause.start())

    @property
    def is_settling(self) -> bool:
        """Whether something has been typed that has yet to be searched for."""
        return self._pause.isActive()

    def settle(self) -> None:
        """Search at once for anything that has been typed."""
        if self.is_settling:
            self._pause.stop()
            self.settled.emit()
