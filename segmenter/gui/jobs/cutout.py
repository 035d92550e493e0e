"""Cutting out an object, or blurring what is behind it."""

from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QPushButton, QWidget

from segmenter.editing.parameters import BLUR, FEATHER, TOLERANCE
from segmenter.gui.commands import Command
from segmenter.gui.jobs import selecting
from segmenter.gui.jobs.job import Job, Shell
from segmenter.gui.panes.tools import Pane, Tool
from segmenter.gui.widgets.column import Column
from segmenter.gui.widgets.labels import Label, share_text
from segmenter.gui.widgets.sliders import NumberBox, NumberControl
from segmenter.workspace.jobs import cutout, segment, selection
from segmenter.workspace.jobs.cutout import Finish
from segmenter.workspace.jobs.selection import Likeness, Marks

_STROKE_COLOURS = {False: "#19d27c", True: "#ff4d4d"}  # by whether it marks the background


class CutOut(Job):
    name, title = "cutout", "Cut out"
    views = (*cutout.VIEWS, *segment.VIEWS[:2])
    exports = cutout.EXPORTS

    def tools(self) -> list[Tool]:
        edit = self.workspace.edit
        return [
            Tool(
                "object",
                "Mark &Object",
                "Object",
                "pencil-plus-outline",
                "O",
                "Draw a line on the object, and the rest is filled in. Right-drag pans.",
                "line",
                lambda gesture: edit(selection.stroke(gesture, background=False)),
                lambda: _STROKE_COLOURS[False],
            ),
            Tool(
                "background",
                "Mark Back&ground",
                "Background",
                "pencil-minus-outline",
                "G",
                "Draw a line on what should not be selected. Right-drag pans.",
                "line",
                lambda gesture: edit(selection.stroke(gesture, background=True)),
                lambda: _STROKE_COLOURS[True],
            ),
            *selecting.tools(self.workspace),
        ]

    def commands(self) -> list[Command]:
        return selecting.commands(self.workspace)

    def panel(self) -> QWidget:
        return _Panel(self.shell)

    def draw(self, pane: Pane) -> None:
        selecting.draw(self.workspace, pane)
        tool = self.shell.canvas.tool
        if tool and tool.shape == "line" and not pane.is_result:
            for stroke in self.workspace.part(Marks).strokes:
                pane.line(list(stroke.points), stroke.radius, _STROKE_COLOURS[stroke.background])


class _Panel(Column):
    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self._workspace = workspace = shell.workspace
        self._selected = Label(role="muted")
        self.section("Selection", self._selected)
        buttons = (("similar", "Similar"), ("invert", "Invert"), ("none", "Clear"))
        self.add(*(shell.commands.button(name, text) for name, text in buttons))
        tolerance = NumberBox(TOLERANCE)
        tolerance.valueChanged.connect(
            lambda levels: workspace.change(TOLERANCE.label, Likeness(levels))
        )
        self.add(Label(TOLERANCE.label), None, tolerance)
        self._effects = {"cutout": QPushButton("Remove"), "blurred": QPushButton("Blur")}
        for view, button in zip(cutout.VIEWS, self._effects.values(), strict=True):
            button.setCheckable(True)
            button.setAccessibleName(f"{button.text()} background")
            button.clicked.connect(partial(workspace.show, view))
        self.add(Label("Background"), *self._effects.values())
        self._feather, self._blur = NumberControl(FEATHER), NumberControl(BLUR)
        self._feather.changed.connect(self._set_feather)
        self._blur.changed.connect(self._set_blur)
        self._export = shell.commands.button("export", "Export…")
        self._export.setProperty("role", "primary")
        for widget in (self._feather, self._blur, self._export):
            self.add(widget)

        end = TOLERANCE.slider_end(0, 0)
        workspace.watch(Likeness, lambda likeness: tolerance.show_value(likeness.levels, end))
        workspace.watch(Marks, self._show_marks)
        workspace.watch(Finish, self._show_finish)
        workspace.events.view.connect(self._show_view)
        self._show_view()

    def _set_feather(self, feather: float, drag: object) -> None:
        finish = replace(self._workspace.part(Finish), feather=feather)
        self._workspace.change(FEATHER.label, finish, gesture=drag)

    def _set_blur(self, blur: float, drag: object) -> None:
        finish = replace(self._workspace.part(Finish), blur=blur)
        self._workspace.change(BLUR.label, finish, gesture=drag)

    def _show_marks(self, marks: Marks) -> None:
        if chosen := marks.selection:
            share = share_text(chosen.area, chosen.shape[0] * chosen.shape[1])
            self._selected.setText(f"{chosen.area:,} px · {share}")
        else:
            self._selected.setText("none yet")

    def _show_finish(self, finish: Finish) -> None:
        if document := self._workspace.document:
            size = document.picture.width, document.picture.height
            self._feather.show_value(finish.feather_for(document.picture), *size)
            self._blur.show_value(finish.blur, *size)

    def _show_view(self) -> None:
        view = self._workspace.view.name
        for name, button in self._effects.items():
            button.setChecked(view == name)
        self._feather.setVisible(view == "cutout")
        self._blur.setVisible(view == "blurred")
