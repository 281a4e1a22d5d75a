"""A result's table as Qt's model, sorted and searched at any size."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QObject, QPersistentModelIndex, Qt
from PySide6.QtGui import QColor

from melgui.results.formatting import show
from melgui.results.result import Table
from melgui.stats.estimate import Estimate
from melgui.ui import theme
from melgui.ui.widgets.basics import tip

Index = QModelIndex | QPersistentModelIndex
Role = Qt.ItemDataRole
ALIGNMENTS = [
    side | Qt.AlignmentFlag.AlignVCenter for side in (Qt.AlignmentFlag.AlignLeft, Qt.AlignmentFlag.AlignRight)
]
DISPLAY, ALIGNMENT, TOOL_TIP, FOREGROUND = (
    role.value for role in (Role.DisplayRole, Role.TextAlignmentRole, Role.ToolTipRole, Role.ForegroundRole)
)


class FrameModel(QAbstractTableModel):
    """`rows` are the frame's positions, in the order shown. `marks` explain cells, by position and column name."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.set_table(Table("", "", [], pd.DataFrame()))

    def set_table(self, table: Table, marks: Mapping[tuple[int, str], str] | None = None) -> None:
        self.beginResetModel()
        self.table, self.marks = table, marks or {}
        self._arrays = [table.frame[column.name].array for column in table.columns]
        self._alignments = [ALIGNMENTS[table.is_numeric(column)] for column in table.columns]
        self._order = self.rows = np.arange(len(table.frame))
        self._wanted: np.ndarray | None = None
        self.endResetModel()

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.rows)

    def columnCount(self, parent: Index | None = None) -> int:
        return len(self._arrays)

    def value(self, row: int, column: int) -> Any:
        return self._arrays[column][self.rows[row]]

    def text(self, row: int, column: int) -> str:
        about = self.table.columns[column]
        return show(self.value(row, column), about.style, about.missing)

    def data(self, index: Index, role: int = DISPLAY) -> Any:
        if role == ALIGNMENT:
            return self._alignments[index.column()]
        if role not in (DISPLAY, TOOL_TIP, FOREGROUND):
            return None
        mark = self.marks.get((self.rows[index.row()], self.table.columns[index.column()].name)) if self.marks else None
        if role == FOREGROUND:
            return QColor(theme.current().caution) if mark else None
        text = self.text(index.row(), index.column())
        if role == TOOL_TIP:
            return tip(mark or (text if len(text) > 30 else ""))
        return f"▲ {text}" if mark else text

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = DISPLAY) -> Any:
        if orientation == Qt.Orientation.Vertical or section >= len(self._arrays):
            return None
        return {DISPLAY: self.table.columns[section].label, ALIGNMENT: self._alignments[section]}.get(role)

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        self._order = np.arange(len(self.table.frame))
        if 0 <= column < len(self._arrays):
            values = pd.Series(self._arrays[column])
            if values.dtype == object:
                numbers = pd.to_numeric(
                    values.map(lambda cell: cell.value if isinstance(cell, Estimate) else str(cell).lstrip("<>≤≥ ")),
                    errors="coerce",
                )
                values = numbers if numbers.notna().any() else values.astype("str")
            self._order = values.sort_values(
                ascending=order == Qt.SortOrder.AscendingOrder, kind="stable"
            ).index.to_numpy()
        self.keep(self._wanted)

    def keep(self, wanted: np.ndarray | None) -> None:
        self.beginResetModel()
        self._wanted = wanted
        self.rows = self._order if wanted is None else self._order[wanted[self._order]]
        self.endResetModel()

    def matching(self, search: str) -> np.ndarray:
        found = np.zeros(len(self.table.frame), dtype=bool)
        search = search.strip().casefold()
        for array in self._arrays:
            if array.dtype == "str":
                codes, texts = pd.factorize(array)
                folded = [text.casefold() for text in texts.tolist()]
                # A search for IIA means that stage, and not IIIA as well.
                whole = array is not self._arrays[0] and search in folded
                found |= np.array([*(search == text if whole else search in text for text in folded), False])[codes]
        return found
