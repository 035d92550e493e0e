"""The sortable table of segments, whose selected rows are the selection."""

from typing import Any

import numpy as np
from PySide6.QtCore import (
    QAbstractTableModel,
    QItemSelection,
    QItemSelectionModel,
    QItemSelectionRange,
    QModelIndex,
    QPersistentModelIndex,
    Qt,
    Signal,
)
from PySide6.QtGui import QColor, QIcon, QKeyEvent, QMouseEvent, QPixmap
from PySide6.QtWidgets import QApplication, QTableView

from segmenter.arrays import Longs
from segmenter.workspace import edits
from segmenter.workspace.inspection import Table

_TITLES = {
    "label": "Segment",
    "area": "Area",
    "centroid_x": "Centroid x",
    "centroid_y": "Centroid y",
    "left": "Left",
    "top": "Top",
    "width": "Width",
    "height": "Height",
    "mean_r": "Mean R",
    "mean_g": "Mean G",
    "mean_b": "Mean B",
    "std_r": "Spread R",
    "std_g": "Spread G",
    "std_b": "Spread B",
}
_NAMES = list(_TITLES)
_MOST_RANGES = 500  # Qt's selections crawl beyond this, so the model tints such rows instead
_Index = QModelIndex | QPersistentModelIndex
_Role = Qt.ItemDataRole


class _Model(QAbstractTableModel):
    """Reads the measured columns in place, however many rows they have."""

    def __init__(self) -> None:
        super().__init__()
        self.table: Table | None = None
        self.labels: Longs = np.arange(0)  # each row's segment
        self._sorting = 1, Qt.SortOrder.DescendingOrder

    def set_table(self, table: Table | None) -> None:
        same_rows = table and self.table and table.result is self.table.result
        self.table = table
        if not same_rows:
            self.sort(*self._sorting)

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        self.beginResetModel()
        self._sorting = column, order
        values = self.table.columns[_NAMES[column]] if self.table else np.arange(0)
        self.labels = np.argsort(values if order == order.AscendingOrder else -values, stable=True)
        self.endResetModel()

    def rowCount(self, parent: _Index | None = None) -> int:
        return len(self.labels)

    def columnCount(self, parent: _Index | None = None) -> int:
        return len(_NAMES)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        across = orientation == Qt.Orientation.Horizontal
        if not across or role != _Role.DisplayRole:
            return None
        column, order = self._sorting
        arrow = "▴ " if order == order.AscendingOrder else "▾ "  # Qt's own would cover the title
        return arrow * (section == column) + _TITLES[_NAMES[section]]

    def data(self, index: _Index, role: int = 0) -> Any:
        if self.table is None:
            return None
        label = self.labels[index.row()]
        if role == _Role.DisplayRole:
            value = self.table.columns[_NAMES[index.column()]][label].item()
            return f"{value:,.1f}" if isinstance(value, float) else f"{value:,}"
        if role == _Role.TextAlignmentRole:
            return Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
        if role == _Role.DecorationRole and index.column() == 0:
            swatch = QPixmap(14, 14)
            swatch.fill(QColor(*self.table.result.colors[label].tolist()))
            icon = QIcon(swatch)
            icon.addPixmap(swatch, QIcon.Mode.Selected)  # or it would be tinted
            return icon
        if role == _Role.BackgroundRole and self.table.selected[label]:
            return QApplication.palette().highlight()
        if role == _Role.ForegroundRole and self.table.selected[label]:
            return QApplication.palette().highlightedText()
        return None


class SegmentTable(QTableView):
    edited = Signal(object)  # an edits.Edit
    visited = Signal(float, float)  # the centroid of the row that the user went to

    def __init__(self) -> None:
        super().__init__()
        self._model = _Model()
        self._gesture: object = None
        self._following = False
        self.setModel(self._model)
        self.setAccessibleName("Table of segments")
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setAlternatingRowColors(True)
        self.setTabKeyNavigation(False)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)
        header = self.horizontalHeader()
        for column, (name, title) in enumerate(_TITLES.items()):
            widest = {"label": "Segment", "area": "000,000,000"}.get(name, "00,000")
            width = max(map(self.fontMetrics().horizontalAdvance, (f"▾ {title}", widest)))
            header.resizeSection(column, width + 10)
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        # With the rows' selection, the header would ask about every row each time that it paints.
        header.setSelectionModel(QItemSelectionModel(self._model, header))
        self.sortByColumn(1, Qt.SortOrder.DescendingOrder)
        self.setSortingEnabled(True)
        header.setSortIndicatorShown(False)
        header.sortIndicatorChanged.connect(self._follow_selection)
        self.selectionModel().selectionChanged.connect(self._rows_chosen)

    def show_table(self, table: Table | None, *, settled: bool) -> None:
        """Rows follow the selection only once it is `settled`, or they would fight the user."""
        same_rows = table and self._model.table and table.result is self._model.table.result
        if table is not self._model.table and (settled or not same_rows):
            self._model.set_table(table)
            self._follow_selection()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._gesture = object()
        super().mousePressEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        self._gesture = None
        super().keyPressEvent(event)

    def _chosen_labels(self) -> Longs:
        chosen = np.zeros(len(self._model.labels), np.bool_)
        for part in self.selectionModel().selection().toList():
            chosen[part.top() : part.bottom() + 1] = True
        return self._model.labels[chosen]

    def _follow_selection(self) -> None:
        model = self._model
        self.viewport().update()
        if model.table is None:
            return
        selected = model.table.selected[model.labels]
        if np.array_equal(model.labels[selected], self._chosen_labels()):
            return
        ranges = np.flatnonzero(np.diff(selected, prepend=False, append=False)).reshape(-1, 2)
        rows = QItemSelection()
        for start, stop in ranges.tolist() if len(ranges) <= _MOST_RANGES else ():
            last = model.index(stop - 1, len(_NAMES) - 1)
            rows.append(QItemSelectionRange(model.index(start, 0), last))
        self._following = True
        self.selectionModel().select(rows, QItemSelectionModel.SelectionFlag.ClearAndSelect)
        self._following = False
        if len(ranges) and not self.hasFocus():
            self.scrollTo(model.index(int(ranges[0, 0]), 0))

    def _rows_chosen(self) -> None:
        table, row = self._model.table, self.currentIndex().row()
        if table and not self._following:
            self.edited.emit(edits.rows(table.result, self._chosen_labels(), self._gesture))
            if row >= 0:
                label = self._model.labels[row]
                self.visited.emit(*(float(table.columns[f"centroid_{a}"][label]) for a in "xy"))
