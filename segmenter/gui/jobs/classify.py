"""Naming regions: a few marks for each class, and the rest is predicted."""

from dataclasses import replace
from functools import partial
from typing import Literal

from PySide6.QtGui import QColor
from PySide6.QtWidgets import QCheckBox, QPushButton, QWidget

from segmenter.gui.commands import Command
from segmenter.gui.jobs import selecting
from segmenter.gui.jobs.class_list import ClassList
from segmenter.gui.jobs.job import Job, Shell
from segmenter.gui.jobs.whole_folder import FolderButton
from segmenter.gui.panes.tools import Pane, Tool
from segmenter.gui.widgets.column import Column
from segmenter.gui.widgets.labels import Label, tooltip
from segmenter.workspace.jobs import classify, classify_exports, segment
from segmenter.workspace.jobs.classify import Classes, ClassMarks, Shares
from segmenter.workspace.jobs.selection import Marks
from segmenter.workspace.state.edits import Gesture

_UNMARK = "Hold Ctrl or Alt to unmark."
# Each tool's name, icon, key, shape and hint.
_TOOLS: tuple[tuple[str, str, str, Literal["click", "brush", "line", "box", "lasso"], str], ...] = (
    ("Pen", "draw", "P", "line", f"Draw on what belongs to the chosen class. {_UNMARK}"),
    ("Click", "cursor-default-outline", "V", "click", f"Click marks a segment. {_UNMARK}"),
    ("Brush", "brush", "B", "brush", f"Drag over segments to mark them. {_UNMARK}"),
    ("Box", "selection-drag", "X", "box", f"Drag a box to mark all that is in it. {_UNMARK}"),
    ("Lasso", "lasso", "L", "lasso", f"Draw round what you want to mark. {_UNMARK}"),
    ("Eraser", "eraser", "E", "brush", "Drag over marks to take them away. Right-drag pans."),
)


class Classify(Job):
    name, title = "classify", "Classify"
    views = (*classify_exports.VIEWS, segment.VIEWS[1])
    exports = classify_exports.EXPORTS

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self._list: ClassList

    def tools(self) -> list[Tool]:
        return [
            Tool(
                f"class {name}",
                name,
                name,
                icon,
                key,
                hint,
                shape,
                partial(self._use, name),
                self._colour,
            )
            for name, icon, key, shape, hint in _TOOLS
        ]

    def commands(self) -> list[Command]:
        return [
            *selecting.commands(self.workspace),
            Command(
                "assign",
                "Give the Selection &This Class",
                ("Ctrl+K",),
                run=self._assign,
                enabled=lambda: bool(self.workspace.part(Marks).selection),
            ),
        ]

    def panel(self) -> QWidget:
        self._list = ClassList(self.shell)
        self.workspace.worker(lambda: None).add("", lambda _: classify.warm_up(), lambda _: None)
        return _Panel(self.shell, self._list)

    def draw(self, pane: Pane) -> None:
        """Marks are outlined, which sets them apart from what is predicted."""
        colours = {each.number: each.colour for each in self.workspace.part(Classes).legend}
        for number, pixels in self.workspace.part(ClassMarks).marked:
            if number in colours:
                solid = QColor(colours[number]).rgba()
                pane.outline(pixels, (0xFF000000, solid, solid & 0xA0FFFFFF))
        selecting.draw(self.workspace, pane)

    def _colour(self) -> str:
        return self._list.chosen.colour

    def _use(self, tool: str, gesture: Gesture) -> None:
        self.workspace.edit(classify.marking(tool.lower(), gesture, self._list.chosen.number))

    def _assign(self) -> None:
        self.workspace.edit(classify.marking_selection(self._list.chosen.number))


class _Panel(Column):
    def __init__(self, shell: Shell, classes: ClassList) -> None:
        super().__init__()
        self._workspace, self._list = shell.workspace, classes
        workspace = shell.workspace
        self.add(classes)
        self._assign = shell.commands.button("assign", "Give the Selection This Class")
        self.add(self._assign)
        self._predicts = QCheckBox("Predict the rest")
        self._predicts.setAccessibleName(self._predicts.text())
        self._predicts.setToolTip(tooltip("Without this, only what you marked has a class."))
        self._predicts.clicked.connect(
            lambda on: workspace.change("Predict", replace(workspace.part(Classes), predicts=on))
        )
        self.add(self._predicts)
        self._problem = Label(role="badge", wrap=True)
        self.add(self._problem)
        areas, export = QPushButton("Areas…"), shell.commands.button("export", "Export…")
        areas.clicked.connect(lambda: shell.export(classify_exports.AREAS))
        export.setProperty("role", "primary")
        self.add(areas, export)
        text = "A class picture for each picture, with areas.csv and coco.json for them all."
        self.add(folder := FolderButton(shell, classify_exports.export_folder, text))
        folder.show_if_of_use()

        workspace.watch(Classes, lambda part: self._predicts.setChecked(part.predicts))
        workspace.watch(Marks, lambda marks: self._assign.setVisible(bool(marks.selection)))
        workspace.events.frame.connect(self._show_frame)
        self._show_frame()

    def _show_frame(self) -> None:
        workspace = self._workspace
        facts = workspace.frame.drawing.facts if workspace.frame else None
        shares = facts if isinstance(facts, Shares) else None
        self._list.show_areas(shares.areas if shares else None)
        self._problem.setText(shares.problem if shares else "")
        self._problem.setVisible(bool(shares and shares.problem))
        if shares and shares.marks.marked and workspace.up_to_date:  # merely looking is no work
            workspace.amend(shares.marks)
