"""A panel's files, each with what it holds and what can be done with it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from PySide6.QtWidgets import QPushButton, QWidget

from melgui.ui.widgets.basics import Scroller, button, column, framed, label, row


@dataclass(frozen=True)
class Action:
    """A button as plain data, which a worker can make."""

    text: str
    run: Callable[[], None]
    help: str = ""

    def button(self, role: str = "") -> QPushButton:
        """Make the button."""
        return button(self.text, self.run, role=role, help=self.help)


@dataclass
class FileEntry:
    """One file's line."""

    name: str
    details: list[str]
    actions: list[Action]


class FileList(Scroller):
    """Keeps its scroll position when it is filled again."""

    def show_files(self, entries: Sequence[FileEntry], actions: Sequence[Action], total: int) -> None:
        """List the latest `entries` of so many files, above the `actions` that belong to none of them."""
        position = self.verticalScrollBar().value()
        lines = [_line(entry) for entry in entries]
        if total > len(entries):
            lines.insert(0, label(f"These are the latest {len(entries):,} of {total:,} files.", "muted"))
        self.show_only(column(*lines, row(*(action.button() for action in actions), None), None, spacing=4))
        self.verticalScrollBar().setValue(position)


def _line(entry: FileEntry) -> QWidget:
    about = column(label(entry.name, "strong"), label(" · ".join(entry.details), "muted"), spacing=0)
    line = row(about, *(action.button("flat") for action in entry.actions))
    line.setContentsMargins(12, 6, 4, 6)
    line.setStretch(0, 1)
    return framed(line, "card")
