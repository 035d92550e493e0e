"""The options of Export As for flat pictures and drawings."""

from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QCheckBox

from segmenter.colouring.style import (
    ANTIALIAS_HELP,
    BACKGROUND_HELP,
    LAYERS_HELP,
    TOLERANCE,
    WIDTH_MM,
)
from segmenter.gui.jobs.palette import ColourCount
from segmenter.gui.widgets.column import Column
from segmenter.gui.widgets.labels import Label, tooltip
from segmenter.gui.widgets.sliders import NumberBox
from segmenter.settings import Number
from segmenter.workspace.jobs.colours import Outlining
from segmenter.workspace.workspace import Workspace


class OutlineOptions(Column):
    def __init__(self, workspace: Workspace, kind: type[Outlining]) -> None:
        super().__init__()
        self._workspace, self._kind = workspace, kind
        self._ticks: dict[str, tuple[QCheckBox, bool]] = {}
        self._boxes: dict[Number, NumberBox] = {}
        self.rows.setSpacing(10)
        self.add(ColourCount(workspace))
        background = self._tick("background", "No &background", BACKGROUND_HELP, means=False)
        if kind is Outlining:
            layers = self._tick("layers", "&Layers by colour, for cutting", LAYERS_HELP, means=True)
            self.add(layers, background, None)
            tolerance, width = self._box(TOLERANCE, "Automatic"), self._box(WIDTH_MM, "In pixels")
            self.add(Label(TOLERANCE.label), tolerance, Label(WIDTH_MM.label), width, None)
        else:
            smooth = self._tick("antialias", "&Anti-aliased edges", ANTIALIAS_HELP, means=True)
            self.add(smooth, background, None)
        workspace.watch(kind, self._show)

    def _tick(self, name: str, text: str, help: str, *, means: bool) -> QCheckBox:
        tick = QCheckBox(text)
        tick.setAccessibleName(text.replace("&", ""))
        tick.setToolTip(tooltip(help))
        tick.toggled.connect(
            lambda is_on: self._change(tick.accessibleName(), name, is_on == means)
        )
        self._ticks[name] = tick, means
        return tick

    def _box(self, number: Number, at_zero: str) -> NumberBox:
        box = self._boxes[number] = NumberBox(number)
        box.setMinimum(0)
        box.setSpecialValueText(at_zero)
        box.setSingleStep(max(0.1, number.low))
        box.setFixedWidth(box.width() + 12)
        box.valueChanged.connect(partial(self._typed, number))
        return box

    def _typed(self, number: Number, value: float) -> None:
        self._change(number.label, number.name, max(value, number.low) if value else None)

    def _change(self, title: str, name: str, value: Any) -> None:
        style = self._workspace.part(self._kind).style
        self._workspace.change(title, self._kind(replace(style, **{name: value})))

    def _show(self, outlining: Outlining) -> None:
        for name, (tick, means) in self._ticks.items():
            with QSignalBlocker(tick):
                tick.setChecked(getattr(outlining.style, name) == means)
        for number, box in self._boxes.items():
            box.show_value(getattr(outlining.style, number.name) or 0, number.high)
