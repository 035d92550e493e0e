"""The main job: open, two sliders, export."""

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QCheckBox, QWidget

from segmenter.gui.commands import Command
from segmenter.gui.jobs import selecting
from segmenter.gui.jobs.job import Job
from segmenter.gui.panes.tools import Pane, Tool
from segmenter.gui.widgets.column import Column
from segmenter.gui.widgets.sliders import NumberBox
from segmenter.settings import COLORS
from segmenter.workspace.exports import Export
from segmenter.workspace.jobs import measuring, segment
from segmenter.workspace.jobs.segment import Colours
from segmenter.workspace.workspace import Workspace

_DEFAULT_COLORS = 32


class Segment(Job):
    name, title, sliders = "segment", "Segment", "open"
    views = segment.VIEWS
    exports = (*segment.EXPORTS, *measuring.EXPORTS)

    def tools(self) -> list[Tool]:
        return selecting.tools(self.workspace)

    def commands(self) -> list[Command]:
        return selecting.commands(self.workspace)

    def panel(self) -> QWidget:
        return Column()

    def export_options(self, export: Export) -> QWidget | None:
        return _ColourCount(self.workspace) if export in segment.EXPORTS else None

    def draw(self, pane: Pane) -> None:
        selecting.draw(self.workspace, pane)


class _ColourCount(Column):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._reduce, self._count = QCheckBox("&Reduce colours to"), NumberBox(COLORS)
        self._count.show_value(_DEFAULT_COLORS, COLORS.high)
        self.add(self._reduce, self._count, None)
        self._reduce.toggled.connect(self._change)
        self._count.valueChanged.connect(self._change)
        workspace.watch(Colours, self._show)

    def _change(self) -> None:
        count = round(self._count.value()) if self._reduce.isChecked() else None
        self._workspace.change(COLORS.label, Colours(count))

    def _show(self, colours: Colours) -> None:
        with QSignalBlocker(self._reduce):
            self._reduce.setChecked(colours.count is not None)
        self._count.setEnabled(colours.count is not None)
        self._count.show_value(colours.count or self._count.value(), COLORS.high)
