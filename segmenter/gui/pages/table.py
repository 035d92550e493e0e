"""The sortable table of segments, whose selected rows are the selection."""

from typing import Any

import numpy as np
from PySide6.QtCore import (
    QAbstractTableModel,
    QEvent,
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

from segmenter.arrays import Bools
from segmenter.workspace.inspection import Sorting, Table, number_text
from segmenter.workspace.jobs import selection

_WORDS = {"label": "segment", "std": "spread", "um2": "µm²", "m2": "m²", "um": "µm"}
_MOST_RANGES = 500  # Qt's selections crawl beyond this, so the model tints such rows instead
_PAGE_KEYS = (Qt.Key.Key_PageUp, Qt.Key.Key_PageDown)
_Index = QModelIndex | QPersistentModelIndex
_Role = Qt.ItemDataRole


def _title(column: str) -> str:
    """A band's own name, after the first underscore, is left as it is."""
    first, _, rest = column.partition("_")
    rest = rest.upper() if rest in ("r", "g", "b") else rest
    if first in ("area", "perimeter"):
        rest = _WORDS.get(rest, rest)
    return f"{_WORDS.get(first, first).capitalize()} {rest}".strip()


class _Model(QAbstractTableModel):
    """Reads the measured columns in place, however many rows they have."""

    def __init__(self) -> None:
        super().__init__()
        self.table: Table | None = None
        self.names: list[str] = []  # those of the last table, while there is none

    def has_rows_of(self, table: Table | None) -> bool:
        return bool(table and self.table and table.labels is self.table.labels)

    def set_table(self, table: Table | None) -> None:
        if self.has_rows_of(table):
            self.table = table
        else:
            self.beginResetModel()
            self.table, self.names = table, list(table.columns) if table else self.names
            self.endResetModel()

    def rowCount(self, parent: _Index | None = None) -> int:
        return len(self.table.labels) if self.table else 0

    def columnCount(self, parent: _Index | None = None) -> int:
        return len(self.names)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        across = orientation == Qt.Orientation.Horizontal
        if not across or role != _Role.DisplayRole:
            return None
        name = self.names[section]
        if self.table and self.table.sorting.column == name:  # Qt's arrow would cover the title
            return f"{'▾' if self.table.sorting.descending else '▴'} {_title(name)}"
        return _title(name)

    def data(self, index: _Index, role: int = 0) -> Any:
        if self.table is None:
            return None
        label = self.table.labels[index.row()]
        if role == _Role.DisplayRole:
            value = self.table.columns[self.names[index.column()]].item(label - 1)
            return value if isinstance(value, str) else number_text(value)
        if role == _Role.TextAlignmentRole:
            return Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
        if role == _Role.DecorationRole and index.column() == 0:
            swatch = QPixmap(14, 14)
            swatch.fill(QColor(*self.table.result.colors[label].tolist()))
            icon = QIcon(swatch)
            icon.addPixmap(swatch, QIcon.Mode.Selected)  # or it would be tinted
            return icon
        if role == _Role.BackgroundRole and self.table.selected[index.row()]:
            return QApplication.palette().highlight()
        if role == _Role.ForegroundRole and self.table.selected[index.row()]:
            return QApplication.palette().highlightedText()
        return None


class SegmentTable(QTableView):
    edited = Signal(object)  # an Edit
    sorted = Signal()  # `sorting` has changed
    visited = Signal(float, float)  # the centroid of the row that the user went to

    def __init__(self) -> None:
        super().__init__()
        self._model = _Model()
        self._gesture: object = None
        self._following = False
        self.sorting = Sorting("area", descending=True)
        self.setModel(self._model)
        self.setAccessibleName("Table of segments")
        self.setAccessibleDescription("Enter sorts by the current column.")
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setAlternatingRowColors(True)
        self.setTabKeyNavigation(False)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)
        header = self.horizontalHeader()
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        # With the rows' selection, the header would ask about every row each time that it paints.
        header.setSelectionModel(QItemSelectionModel(self._model, header))
        header.sectionClicked.connect(self._sort_by)
        self.selectionModel().selectionChanged.connect(self._rows_chosen)

    def show_table(self, table: Table | None, *, settled: bool) -> None:
        """Rows follow the selection only once it is `settled`, or they would fight the user."""
        if table is not self._model.table and (settled or not self._model.has_rows_of(table)):
            column = self.currentIndex().column()
            names = self._model.names
            self._model.set_table(table)
            if self._model.names != names:
                self._size_columns()
            if column >= 0 and not self.currentIndex().isValid():  # new rows; keep the keys' column
                self.selectionModel().setCurrentIndex(
                    self._model.index(0, column), QItemSelectionModel.SelectionFlag.NoUpdate
                )
            self._follow_selection()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._gesture = object()
        super().mousePressEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        self._gesture = None
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._sort_by(max(0, self.currentIndex().column()))
        else:
            super().keyPressEvent(event)

    def keyboardSearch(self, search: str) -> None:
        """Qt would read every row for one that starts with the key."""

    def event(self, event: QEvent) -> bool:
        pages = isinstance(event, QKeyEvent) and event.key() in _PAGE_KEYS
        if pages and event.type() == QEvent.Type.ShortcutOverride:
            event.accept()  # here they turn the table's pages, not the folder's
            return True
        return super().event(event)

    def selectionCommand(
        self, index: _Index, event: QEvent | None = None
    ) -> QItemSelectionModel.SelectionFlag:
        """Going to another column, to sort by it, must not replace the selection."""
        if isinstance(event, QKeyEvent) and event.key() in (Qt.Key.Key_Left, Qt.Key.Key_Right):
            return QItemSelectionModel.SelectionFlag.NoUpdate
        return super().selectionCommand(index, event)

    def _sort_by(self, column: int) -> None:
        if column < len(self._model.names):
            ascending = Sorting(self._model.names[column], descending=False)
            self.sorting = ascending._replace(descending=self.sorting == ascending)
            self.sorted.emit()

    def _size_columns(self) -> None:
        for column, name in enumerate(self._model.names):
            widest = "000,000,000.0" if name.startswith("area") else "00,000.0"
            width = max(map(self.fontMetrics().horizontalAdvance, (f"▾ {_title(name)}", widest)))
            self.horizontalHeader().resizeSection(column, width + 10)

    def _chosen_rows(self) -> Bools:
        chosen = np.zeros(self._model.rowCount(), np.bool_)
        for part in self.selectionModel().selection().toList():
            chosen[part.top() : part.bottom() + 1] = True
        return chosen

    def _follow_selection(self) -> None:
        model = self._model
        self.viewport().update()
        if model.table is None or np.array_equal(model.table.selected, self._chosen_rows()):
            return
        selected = model.table.selected
        ranges = np.flatnonzero(np.diff(selected, prepend=False, append=False)).reshape(-1, 2)
        rows = QItemSelection()
        for start, stop in ranges.tolist() if len(ranges) <= _MOST_RANGES else ():
            last = model.index(stop - 1, len(model.names) - 1)
            rows.append(QItemSelectionRange(model.index(start, 0), last))
        self._following = True
        self.selectionModel().select(rows, QItemSelectionModel.SelectionFlag.ClearAndSelect)
        self._following = False
        if len(ranges) and not self.hasFocus():
            self.scrollTo(model.index(int(ranges[0, 0]), 0))

    def _rows_chosen(self) -> None:
        table, row = self._model.table, self.currentIndex().row()
        if table and not self._following:
            labels = table.labels[self._chosen_rows()]
            self.edited.emit(selection.rows(table.result, labels, self._gesture))
            if row >= 0:
                label = table.labels[row]
                self.visited.emit(*(float(table.columns[f"centroid_{a}"][label - 1]) for a in "xy"))
