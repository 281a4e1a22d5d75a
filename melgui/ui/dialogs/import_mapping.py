"""The list of a file's columns, each with what it is read as and its first values."""

from collections.abc import Mapping

from PySide6.QtCore import QAbstractItemModel, Qt, QTimer, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import (
    QAbstractItemView,
    QHeaderView,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableWidget,
    QTableWidgetItem,
    QWidget,
)

from melgui.importers import ROLES
from melgui.importers.reading import Reading
from melgui.ui import theme
from melgui.ui.widgets.basics import Choice
from melgui.ui.widgets.table_model import Index

MOST_COLUMNS = 1000


class MappingTable(QTableWidget):
    mapped = Signal(str, str)

    def __init__(self) -> None:
        super().__init__(0, 3)
        self.choices: Mapping[str, str] = {}
        self.roles: dict[str, str] = {}
        self.takes_names = False
        self.setHorizontalHeaderLabels(["Column in the file", "Read as (click to change)", "First values"])
        self.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        self.horizontalHeader().setSectionResizeMode(2, QHeaderView.ResizeMode.Stretch)
        self.horizontalHeader().setHighlightSections(False)
        self.verticalHeader().hide()
        self.setColumnWidth(0, 260)
        self.setColumnWidth(1, 230)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setAlternatingRowColors(True)
        self.setTabKeyNavigation(False)
        self.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.setItemDelegateForColumn(1, _RoleEditor(self))
        self.clicked.connect(lambda index: index.column() == 1 and self.edit(index))

    def show_reading(self, reading: Reading) -> None:
        columns = reading.table.columns[:MOST_COLUMNS] if reading.table else []
        self.choices = ROLES[reading.kind]
        self.takes_names = reading.kind == "tma"
        self.roles = {column.header: reading.roles.get(column.header, "") for column in columns}
        self.setRowCount(len(columns))
        for index, column in enumerate(columns):
            role = self.roles[column.header]
            first = " · ".join(column.texts[code][:40] or "(blank)" for code in column.codes[:8])
            items = [QTableWidgetItem(text) for text in (column.header, self.choices.get(role, role), first)]
            for position, item in enumerate(items):
                if position != 1:
                    item.setFlags(item.flags() & ~Qt.ItemFlag.ItemIsEditable)
                self.setItem(index, position, item)
            items[1].setIcon(theme.icon("menu-down"))
            items[1].setForeground(
                QColor(theme.current().plots.muted if role.startswith("(") else theme.current().link)
            )
            items[2].setForeground(QColor(theme.current().plots.muted))


class _RoleEditor(QStyledItemDelegate):
    def __init__(self, table: MappingTable) -> None:
        super().__init__(table)
        self.table = table

    def createEditor(self, parent: QWidget, _: QStyleOptionViewItem, index: Index) -> QWidget:
        role = list(self.table.roles.values())[index.row()]
        editor = Choice(
            {role: role, **self.table.choices} if role not in self.table.choices else self.table.choices, role
        )
        editor.setParent(parent)
        # A score column's role is its marker and compartment, which the user may type.
        editor.setEditable(self.table.takes_names)
        editor.setInsertPolicy(Choice.InsertPolicy.NoInsert)
        editor.activated.connect(lambda: self.commitData.emit(editor))
        editor.activated.connect(lambda: self.closeEditor.emit(editor))
        if not self.table.takes_names:
            QTimer.singleShot(0, editor, editor.showPopup)
        return editor

    def setEditorData(self, editor: QWidget, index: Index) -> None:
        """It was made with its value."""

    def setModelData(self, editor: QWidget, _: QAbstractItemModel, index: Index) -> None:
        assert isinstance(editor, Choice)
        header, before = list(self.table.roles.items())[index.row()]
        text = editor.currentText().strip()
        role = next((role for role, shown in self.table.choices.items() if shown == text), text)
        if role and role != before:
            self.table.mapped.emit(header, role)
