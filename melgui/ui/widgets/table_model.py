"""Tables as Qt's models: a result's, which is all in memory, and a page of one of the study's long lists."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QObject, QPersistentModelIndex, Qt
from PySide6.QtGui import QColor

from melgui.results.formatting import show
from melgui.results.result import Table
from melgui.stats.estimate import Estimate
from melgui.store.listings import Page
from melgui.ui import theme
from melgui.ui.widgets.basics import tip

Index = QModelIndex | QPersistentModelIndex
# Explanations of cells, by position in the frame and column name.
Marks = Mapping[tuple[int, str], str]
Role = Qt.ItemDataRole
ALIGNMENTS = [
    side | Qt.AlignmentFlag.AlignVCenter for side in (Qt.AlignmentFlag.AlignLeft, Qt.AlignmentFlag.AlignRight)
]
DISPLAY, ALIGNMENT, TOOL_TIP, FOREGROUND = (
    role.value for role in (Role.DisplayRole, Role.TextAlignmentRole, Role.ToolTipRole, Role.ForegroundRole)
)


class TableModel(QAbstractTableModel):
    """Shows the cells of a `table`, and its `marks`."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._hold(Table("", "", [], pd.DataFrame()), None)

    def _hold(self, table: Table, marks: Marks | None) -> None:
        self.table, self.marks = table, marks or {}
        self._arrays = [table.frame[column.name].array for column in table.columns]
        self._alignments = [ALIGNMENTS[table.is_numeric(column)] for column in table.columns]

    def position(self, row: int) -> int | None:
        """Return a row's position in the frame, if the frame has it."""
        raise NotImplementedError

    def columnCount(self, parent: Index | None = None) -> int:
        return len(self._arrays)

    def value(self, row: int, column: int) -> Any:
        """Return a cell's value."""
        position = self.position(row)
        return None if position is None else self._arrays[column][position]

    def text(self, row: int, column: int) -> str:
        """Return a cell as it is shown."""
        about = self.table.columns[column]
        return "" if self.position(row) is None else show(self.value(row, column), about.style, about.missing)

    def data(self, index: Index, role: int = DISPLAY) -> Any:
        if role == ALIGNMENT:
            return self._alignments[index.column()]
        if role not in (DISPLAY, TOOL_TIP, FOREGROUND):
            return None
        position = self.position(index.row())
        if position is None:
            return None
        mark = self.marks.get((position, self.table.columns[index.column()].name))
        if role == FOREGROUND:
            return QColor(theme.current().caution) if mark else None
        text = self.text(index.row(), index.column())
        if role == TOOL_TIP:
            return tip(mark or (text if len(text) > 20 else ""))
        return f"▲ {text}" if mark else text

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = DISPLAY) -> Any:
        if orientation == Qt.Orientation.Vertical or section >= len(self._arrays):
            return None
        return {DISPLAY: self.table.columns[section].label, ALIGNMENT: self._alignments[section]}.get(role)


class PagedModel(TableModel):
    """Has a row for every match of a query, but holds only those of one `page`. The others are blank."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.page = Page(self.table, 0, 0, 0)
        self._row_count = 0

    def rowCount(self, parent: Index | None = None) -> int:
        return self._row_count

    def position(self, row: int) -> int | None:
        position = row - self.page.start
        return position if 0 <= position < len(self.page.keys) else None

    def key(self, row: int) -> int | None:
        """Return a row's lasting key, if the row is held."""
        position = self.position(row)
        return None if position is None else self.page.keys[position]

    def set_page(self, page: Page, marks: Marks | None = None) -> None:
        """Hold another page. While the columns are the same, the view keeps its place and its selection."""
        if list(page.table.columns) != list(self.table.columns):
            self.beginResetModel()
            self.page, self._row_count = page, page.matching
            self._hold(page.table, marks)
            self.endResetModel()
            return
        self.page = page
        self._hold(page.table, marks)
        if page.matching > self._row_count:
            self.beginInsertRows(QModelIndex(), self._row_count, page.matching - 1)
            self._row_count = page.matching
            self.endInsertRows()
        elif page.matching < self._row_count:
            self.beginRemoveRows(QModelIndex(), page.matching, self._row_count - 1)
            self._row_count = page.matching
            self.endRemoveRows()
        if page.keys:
            last = self.index(page.start + len(page.keys) - 1, self.columnCount() - 1)
            self.dataChanged.emit(self.index(page.start, 0), last)


class FrameModel(TableModel):
    """Sorts and searches a whole table. `rows` are the frame's positions, in the order shown."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.set_table(self.table)

    def set_table(self, table: Table, marks: Marks | None = None) -> None:
        self.beginResetModel()
        self._hold(table, marks)
        self._order = self.rows = np.arange(len(table.frame))
        self._wanted: np.ndarray | None = None
        self.endResetModel()

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.rows)

    def position(self, row: int) -> int:
        return self.rows[row]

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
