"""The list of classes: choosing, adding, naming, colouring and deleting them."""

from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QColor, QIcon, QPainter, QPixmap, QShortcut
from PySide6.QtWidgets import (
    QColorDialog,
    QHeaderView,
    QPushButton,
    QTreeWidget,
    QTreeWidgetItem,
)

from segmenter.arrays import Doubles
from segmenter.classes.legend import LONGEST_NAME, Category, Legend
from segmenter.errors import SettingError
from segmenter.gui.jobs.job import Shell
from segmenter.gui.widgets.column import Column
from segmenter.gui.widgets.labels import share_text, tooltip
from segmenter.workspace.jobs.classify import Classes

_ROWS_IN_SIGHT = 7


class ClassList(Column):
    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self._shell, self._workspace = shell, shell.workspace
        self._areas: Doubles | None = None
        add = QPushButton("Add")
        add.setAccessibleName("Add class")
        add.clicked.connect(self._add)
        self.section("Classes", add)
        self.tree = tree = QTreeWidget(columnCount=2)
        tree.setRootIsDecorated(False)
        tree.setHeaderHidden(True)
        tree.setAccessibleName("Classes")
        tree.setToolTip(tooltip("The keys 1 to 9 choose a class. Double-click one to rename it."))
        tree.header().setStretchLastSection(False)
        tree.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        tree.header().setSectionResizeMode(1, QHeaderView.ResizeMode.ResizeToContents)
        tree.setEditTriggers(QTreeWidget.EditTrigger.NoEditTriggers)
        tree.setFixedHeight(_ROWS_IN_SIGHT * (self.fontMetrics().height() + 4))
        tree.itemDoubleClicked.connect(self._edit_name)
        tree.itemChanged.connect(self._renamed, Qt.ConnectionType.QueuedConnection)
        self.add(tree)
        actions = {"Rename": self._edit_name, "Colour": self._recolour, "Delete": self._delete}
        self._buttons = {text: QPushButton(text) for text in actions}
        for text, button in self._buttons.items():
            button.setAccessibleName(f"{text} class")
            button.clicked.connect(actions[text])
        self.add(*self._buttons.values())
        for row in range(9):
            QShortcut(str(row + 1), self, partial(self._choose, row))
        self._workspace.watch(Classes, lambda _: self._show())

    @property
    def _legend(self) -> Legend:
        return self._workspace.part(Classes).legend

    @property
    def chosen(self) -> Category:
        return self._legend[self.tree.currentIndex().row()]

    def show_areas(self, areas: Doubles | None) -> None:
        self._areas = areas
        with QSignalBlocker(self.tree):
            for row, each in enumerate(self._legend[: self.tree.topLevelItemCount()]):
                area = 0 if areas is None else int(areas[each.number])
                picture = self._workspace.snapshot().picture if area else None
                text = share_text(area, picture.width * picture.height) if picture else ""
                self._item(row).setText(1, text)

    def _item(self, row: int) -> QTreeWidgetItem:
        item = self.tree.topLevelItem(row)
        assert item
        return item

    def _show(self) -> None:
        tree, legend = self.tree, self._legend
        row = min(max(tree.currentIndex().row(), 0), len(legend) - 1)
        with QSignalBlocker(tree):
            while tree.topLevelItemCount() > len(legend):
                tree.takeTopLevelItem(len(legend))
            while tree.topLevelItemCount() < len(legend):
                item = QTreeWidgetItem(tree)
                item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
                item.setTextAlignment(
                    1, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
                )
            for place, each in enumerate(legend):
                swatch = QPixmap(16, 16)
                swatch.fill(QColor("white"))  # a rim, against the chosen row's colour
                with QPainter(swatch) as painter:
                    painter.fillRect(1, 1, 14, 14, QColor(each.colour))
                icon = QIcon(swatch)
                icon.addPixmap(swatch, QIcon.Mode.Selected)  # or Qt tints it
                self._item(place).setIcon(0, icon)
                self._item(place).setText(0, each.name)
        self._choose(row)
        self._buttons["Delete"].setEnabled(len(legend) > 1)
        self.show_areas(self._areas)

    def _choose(self, row: int) -> None:
        if row < self.tree.topLevelItemCount():
            self.tree.setCurrentItem(self._item(row))

    def _set_legend(self, name: str, legend: Legend) -> None:
        self._workspace.change(name, replace(self._workspace.part(Classes), legend=legend))

    def _alter(self, name: str, old: Category, /, **changes: Any) -> None:
        new = replace(old, **changes)
        self._set_legend(name, tuple(new if each is old else each for each in self._legend))

    def _add(self) -> None:
        try:
            classes = self._workspace.part(Classes).with_another(self._workspace.snapshot())
        except SettingError as error:
            self._shell.tell(str(error))
            return
        self._workspace.change("Add Class", classes)
        self._choose(len(classes.legend) - 1)
        self._edit_name()

    def _edit_name(self, *_: object) -> None:
        self.tree.editItem(self._item(self.tree.currentIndex().row()), 0)

    def _renamed(self, item: QTreeWidgetItem) -> None:
        old, name = self._legend[self.tree.indexOfTopLevelItem(item)], item.text(0).strip()
        if any(each.name == name for each in self._legend if each is not old):
            self._shell.tell(f"There is a class called {name} already.")
        elif name:
            self._alter("Rename Class", old, name=name[:LONGEST_NAME])
        self._show()

    def _recolour(self) -> None:
        chosen = self.chosen
        colour = QColorDialog.getColor(QColor(chosen.colour), self, "Colour of the Class")
        if colour.isValid():
            self._alter("Colour Class", chosen, colour=colour.name())

    def _delete(self) -> None:
        chosen = self.chosen
        self._set_legend("Delete Class", tuple(each for each in self._legend if each is not chosen))
