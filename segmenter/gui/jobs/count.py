"""Counting objects, and putting the count right with a click."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from PySide6.QtCore import QObject, QPointF, QRectF, QSignalBlocker, Signal
from PySide6.QtGui import QColor, QFont
from PySide6.QtWidgets import QCheckBox, QComboBox, QPushButton, QWidget

from segmenter.classes.criteria import CHANNEL_HELP, MAX_AREA, MIN_AREA, SHADE_HELP, Criteria
from segmenter.gui.jobs.job import Job, Shell
from segmenter.gui.jobs.whole_folder import FolderButton
from segmenter.gui.panes.tools import Pane, Tool
from segmenter.gui.widgets.column import Column
from segmenter.gui.widgets.labels import Label, readable, tooltip
from segmenter.gui.widgets.sliders import NumberControl
from segmenter.phrases import counted
from segmenter.workspace.jobs import count_exports
from segmenter.workspace.jobs.count import Filters, Fixes, Found, Tally, correction
from segmenter.workspace.state.edits import Gesture
from segmenter.workspace.workspace import Workspace

if TYPE_CHECKING:
    from segmenter.classes.corrections import Corrections, Count

_SHADES = {"auto": "Automatic", "bright": "Bright on dark", "dark": "Dark on light"}
_MOST_NUMBERS = 600  # in sight at once; more could be neither read nor drawn in time
_LETTERS = 11  # pixels high
_CLICK = 4  # pixels of the screen that a hand moves without meaning to draw


class _Remarks(QObject):
    """Carries a worker's words to the status bar."""

    made = Signal(str)


class Counter(Job):
    name, title = "count", "Count"
    sliders = "none"
    views = count_exports.VIEWS
    exports = count_exports.EXPORTS

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self._remarks = _Remarks(shell.window)
        self._remarks.made.connect(lambda text: shell.tell(text))

    def tools(self) -> list[Tool]:
        return [
            Tool(
                "add object",
                "&Add Object",
                "Add",
                "plus-circle-outline",
                "A",
                "Click on an object that was missed. Drag pans, the wheel zooms.",
                "click",
                self._correcting("Add Object", lambda count, path: count.added(path[0])),
            ),
            Tool(
                "remove object",
                "&Remove Object",
                "Remove",
                "close-circle-outline",
                "R",
                "Click on what is no object, or draw through several. Right-drag pans.",
                "line",
                self._correcting("Remove Object", lambda count, path: count.removed(path)),
            ),
            Tool(
                "split object",
                "&Split Object",
                "Split",
                "content-cut",
                "S",
                "Click where two objects meet, or draw a line between them. Right-drag pans.",
                "line",
                self._correcting("Split Object", lambda count, path: count.split(path)),
            ),
            Tool(
                "join objects",
                "&Join Objects",
                "Join",
                "set-merge",
                "J",
                "Click on the border between two parts, or draw from one to the other.",
                "line",
                self._correcting("Join Objects", lambda count, path: count.joined(path)),
            ),
        ]

    def _correcting(
        self, name: str, correct: "Callable[[Count, Any], Corrections]"
    ) -> Callable[[Gesture], None]:
        def use(gesture: Gesture) -> None:
            is_click = np.ptp(gesture.points, axis=0).max() < _CLICK * gesture.scale
            path = gesture.points[:1] if is_click else gesture.points
            if document := self.workspace.document:
                refuse = self._remarks.made.emit
                self.workspace.edit(correction(name, document, lambda c: correct(c, path), refuse))

        return use

    def panel(self) -> QWidget:
        return _Panel(self.shell)

    def draw(self, pane: Pane) -> None:
        """Numbers are drawn for the screen, so they stay sharp at any zoom."""
        wants_numbers = self.workspace.view.export is not count_exports.PLAIN
        if not (pane.is_result and wants_numbers and (tally := _tally(self.workspace))):
            return
        painter, size = pane.painter, _LETTERS * pane.ratio
        x, y = np.array(pane.viewport.to_pane(0, 0))[:, None] + tally.middles.T * pane.viewport.zoom
        in_sight = (x > 0) & (x < pane.viewport.pane[0]) & (y > 0) & (y < pane.viewport.pane[1])
        shown = np.flatnonzero(in_sight & (np.sqrt(tally.areas) * pane.viewport.zoom > size))
        font = QFont(painter.font())
        font.setPixelSize(round(size))
        painter.setFont(font)
        digit = painter.fontMetrics().horizontalAdvance("0")
        for index in shown.tolist() if len(shown) <= _MOST_NUMBERS else ():
            text = str(index + 1)
            corner = QPointF(x[index] - digit * len(text) / 2, y[index] + 0.36 * size)
            box = QRectF(corner.x() - 1, corner.y() - 0.86 * size, digit * len(text) + 2, size)
            painter.fillRect(box, QColor(0, 0, 0, 150))
            painter.setPen(QColor("white"))
            painter.drawText(corner, text)


def _tally(workspace: Workspace) -> Tally | None:
    facts = workspace.frame.drawing.facts if workspace.frame else None
    return facts if isinstance(facts, Tally) else None


class _Panel(Column):
    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self._workspace = workspace = shell.workspace
        self._count, self._detail = Label(role="title"), Label(role="muted", wrap=True)
        self._count.setAccessibleName("Count")
        self.add(self._count)
        self.add(self._detail)
        reset = QPushButton("Reset")
        reset.setAccessibleName("Reset what is counted")
        reset.clicked.connect(lambda: workspace.change("Reset", Filters()))
        self.section("What to count", reset)
        self._channel = self._choice("Channel", "channel", CHANNEL_HELP)
        self._shade = self._choice("Objects", "shade", SHADE_HELP)
        for shade, text in _SHADES.items():
            self._shade.addItem(text, shade)
        self._least, self._most = NumberControl(MIN_AREA), NumberControl(MAX_AREA)
        for control in self._least, self._most:
            control.changed.connect(partial(self._limit, control is self._least))
            self.add(control)
        self._at_frame = QCheckBox("Count objects at the frame")
        self._at_frame.setAccessibleName(self._at_frame.text())
        self._at_frame.toggled.connect(lambda on: self._set("Objects at the Frame", at_frame=on))
        self.add(self._at_frame)
        self.rule()
        self._clear = QPushButton("Clear Corrections")
        self._clear.clicked.connect(lambda: workspace.change("Clear Corrections", Fixes()))
        self.add(self._clear)
        table, export = QPushButton("Table…"), shell.commands.button("export", "Export…")
        table.clicked.connect(lambda: shell.export(count_exports.TABLE))
        export.setProperty("role", "primary")
        self.add(table, export)
        text = "Outlines and labels for each picture, with counts.csv and objects.csv for them all."
        self.add(folder := FolderButton(shell, count_exports.export_folder, text))
        folder.show_if_of_use()

        workspace.watch(Filters, lambda _: self._show_criteria())
        workspace.watch(Fixes, lambda fixes: self._clear.setEnabled(fixes != Fixes()))
        workspace.events.frame.connect(self._show_count)
        self._show_count()

    def _choice(self, label: str, name: str, text: str) -> QComboBox:
        box = QComboBox()
        box.setAccessibleName(label)
        box.setToolTip(tooltip(text))
        box.setFixedWidth(22 * self.fontMetrics().averageCharWidth())
        box.currentIndexChanged.connect(lambda: self._set(label, **{name: box.currentData()}))
        self.add(Label(label), None, box)
        return box

    @property
    def _criteria(self) -> Criteria:
        return self._workspace.part(Filters).criteria

    def _set(self, label: str, drag: object = None, **changes: Any) -> None:
        self._workspace.change(label, Filters(replace(self._criteria, **changes)), gesture=drag)

    def _limit(self, is_least: bool, value: float, drag: object) -> None:
        """One limit pushes the other along. At its end, the largest area is no limit."""
        area, least, most = round(value), self._criteria.min_area, self._criteria.max_area
        if is_least:
            self._set(MIN_AREA.label, drag, min_area=area, max_area=most and max(most, area))
        else:
            most = None if area >= self._most.slider.maximum() else area
            self._set(MAX_AREA.label, drag, min_area=least and min(least, area), max_area=most)

    def _show_criteria(self) -> None:
        if not (document := self._workspace.document):
            return
        criteria, picture = self._criteria, document.picture
        with QSignalBlocker(self._channel), QSignalBlocker(self._shade):
            self._channel.clear()
            self._channel.addItem("All together", None)
            for name in dict.fromkeys(filter(None, (*picture.band_names, criteria.channel))):
                self._channel.addItem(readable(str(name)), name)
            self._channel.setCurrentIndex(max(0, self._channel.findData(criteria.channel)))
            self._shade.setCurrentIndex(self._shade.findData(criteria.shade))
        self._channel.setEnabled(len(picture.band_names) > 1 or bool(criteria.channel))
        with QSignalBlocker(self._at_frame):
            self._at_frame.setChecked(criteria.at_frame)
        self._show_limits()

    def _show_limits(self) -> None:
        picture, criteria = self._workspace.snapshot().picture, self._criteria
        size, tally = (picture.width, picture.height), _tally(self._workspace)
        self._least.show_value(criteria.min_area or (tally.least_area if tally else 1), *size)
        self._most.show_value(criteria.max_area or MAX_AREA.slider_end(*size), *size)

    def _show_count(self) -> None:
        workspace = self._workspace
        if not (tally := _tally(workspace)):
            self._count.setText("Counting…")
            self._detail.setText("")
            return
        self._count.setText(counted(len(tally.areas), "object"))
        facts = [f"Median area {np.median(tally.areas):,.0f} px"] if len(tally.areas) else []
        facts += [f"{tally.left_out:,} left out"] if tally.left_out else []
        bands = workspace.snapshot().picture.measured
        is_mixed = bands and len(bands.chosen) > 1 and not self._criteria.channel
        facts += ["Choose a channel to count one stain"] if is_mixed else []
        self._detail.setText(" · ".join(facts))
        self._show_limits()
        if workspace.up_to_date and workspace.part(Found) != tally.found:
            workspace.amend(tally.found)
