"""Going through a folder: its list of pictures, and the page for one that can't be shown."""

import os
from pathlib import Path
from typing import Any

from PySide6.QtCore import QAbstractListModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtWidgets import (
    QComboBox,
    QHBoxLayout,
    QListView,
    QPushButton,
    QVBoxLayout,
    QWidget,
)

from segmenter.errors import InputError
from segmenter.gui.jobs.job import Shell
from segmenter.gui.widgets.file_dialogs import PICTURE_FILTER, ask_for_file
from segmenter.gui.widgets.labels import Label, readable
from segmenter.workspace.project.album import Sheet
from segmenter.workspace.project.navigator import Navigator
from segmenter.workspace.project.opening import Changed, Resized
from segmenter.workspace.tasks.worker import Failure

_Index = QModelIndex | QPersistentModelIndex


class _Names(QAbstractListModel):
    """Reads the album in place, however long it is."""

    def __init__(self) -> None:
        super().__init__()
        self.sheets: list[Sheet] = []

    def rowCount(self, parent: _Index | None = None) -> int:
        return len(self.sheets)

    def data(self, index: _Index, role: int = 0) -> Any:
        if role != Qt.ItemDataRole.DisplayRole:
            return None
        sheet = self.sheets[index.row()]
        return readable(sheet.name) + ("  •" if sheet.work else "")


class FolderBar(QWidget):
    """Previous, the list of pictures, and next. It shows only for a folder."""

    def __init__(self, shell: Shell, navigator: Navigator) -> None:
        super().__init__()
        self._navigator, self._names = navigator, _Names()
        self._list, self._place = QComboBox(), Label(role="muted")
        self._list.setAccessibleName("Picture")
        self._list.setToolTip("The folder's pictures. A dot marks those that have work.")
        self._list.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self._list.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self._list.setMinimumContentsLength(16)
        self._list.setStyleSheet("combobox-popup: 0")  # the other kind measures every row
        self._list.setMaxVisibleItems(20)
        self._list.setView(QListView(uniformItemSizes=True))
        self._list.setModel(self._names)
        self._list.activated.connect(navigator.go_to)
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 0, 0)
        row.setSpacing(2)
        button = shell.commands.icon_button
        for widget in (button("previous"), self._list, button("next"), self._place):
            row.addWidget(widget)
        self.hide()
        navigator.moved.connect(self._show)
        navigator.changed.connect(self._list.update)

    def _show(self) -> None:
        album = self._navigator.album
        self.setVisible(bool(album and album.folder))
        if album:
            if album.sheets is not self._names.sheets:
                self._names.beginResetModel()
                self._names.sheets = album.sheets
                self._names.endResetModel()
            self._list.setCurrentIndex(album.index)
            self._place.setText(f"{album.index + 1:,} of {len(album.sheets):,}")


class Absent(QWidget):
    """Says why the picture in hand is not shown, and offers the ways on."""

    def __init__(self, shell: Shell, navigator: Navigator) -> None:
        super().__init__()
        self._shell, self._navigator = shell, navigator
        self._reason = Label(wrap=True)
        self._reason.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._locate = QPushButton("Relink…", autoDefault=True)
        self._locate.setProperty("role", "primary")
        self._locate.setToolTip("Choose the picture's file. Its work is kept.")
        self._locate.clicked.connect(self._ask)
        self._accept = QPushButton("Use It with Its Work", autoDefault=True)
        self._accept.clicked.connect(lambda: self._relink(self._path))
        self._afresh = QPushButton("Discard Its Work", autoDefault=True)
        self._afresh.clicked.connect(navigator.drop_work)
        buttons = QHBoxLayout()
        buttons.addStretch()
        for button in (self._locate, self._accept, self._afresh):
            buttons.addWidget(button)
        buttons.addStretch()
        layout = QVBoxLayout(self)
        layout.setContentsMargins(10, 5, 10, 5)
        layout.setSpacing(16)
        layout.addWidget(FolderBar(shell, navigator), alignment=Qt.AlignmentFlag.AlignLeft)
        layout.addStretch()
        layout.addWidget(self._reason)
        layout.addLayout(buttons)
        layout.addStretch()
        navigator.moved.connect(self._show)

    @property
    def _path(self) -> Path | None:
        source = self._navigator.album.sheet.source if self._navigator.album else None
        return source if isinstance(source, Path) else None

    def _show(self) -> None:
        album, problem = self._navigator.album, self._navigator.problem
        self._reason.setText(str(problem or ""))
        self._locate.setVisible(bool(album and album.sheet.work))
        self._accept.setVisible(isinstance(problem, Changed))
        self._afresh.setVisible(
            isinstance(problem, Changed | Resized)
            or bool(album and album.folder and album.sheet.work)
        )

    def _ask(self) -> None:
        if path := self._path:
            folder = next(filter(os.path.isdir, path.parents), Path.home())
            self._relink(ask_for_file(self, f"Where is {path.name}?", folder, PICTURE_FILTER))

    def _relink(self, path: Path | None) -> None:
        try:
            if path:
                self._navigator.relink(path)
        except InputError as error:
            self._shell.workspace.events.failed.emit(Failure(str(error)))
