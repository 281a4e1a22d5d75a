"""The self-check's verdict."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from melgui.results.result import Result
from melgui.ui.dialogs.dialog import Dialog
from melgui.ui.widgets.basics import label
from melgui.ui.widgets.tables import TableView


def show_self_check(parent: QWidget, result: Result, save: Callable[[Result], None]) -> None:
    dialog, table = Dialog(parent, result.title), TableView()
    table.set_table(result.table("checks"))
    dialog.lay_out(label(result.verdict, "heading"), table, confirm="Save the record…", cancel="Close")
    dialog.accepted.connect(lambda: save(result))
    dialog.resize(860, 600)
    dialog.open()
