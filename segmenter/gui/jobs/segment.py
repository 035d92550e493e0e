"""The main job: open, two sliders, export."""

from PySide6.QtWidgets import QWidget

from segmenter.colouring.coloring import RGB
from segmenter.gui.commands import Command
from segmenter.gui.jobs import selecting
from segmenter.gui.jobs.job import Job, Shell
from segmenter.gui.jobs.outlining import OutlineOptions
from segmenter.gui.jobs.palette import PalettePanel, ask_for_colour, show_colours
from segmenter.gui.panes.bandwidths import BandwidthOverlay
from segmenter.gui.panes.climbs import ClimbOverlay
from segmenter.gui.panes.tools import Pane, Tool
from segmenter.workspace.exports import Export
from segmenter.workspace.jobs import segment
from segmenter.workspace.jobs.colours import Recolouring, painting_selection
from segmenter.workspace.jobs.selection import Marks


class Segment(Job):
    name, title, sliders = "segment", "Segment", "open"
    views = segment.VIEWS
    exports = segment.EXPORTS

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self.bandwidth = BandwidthOverlay(shell.workspace, shell.canvas, shell.dragging)
        self.climb = ClimbOverlay(shell.workspace, shell.canvas)
        self._last_colour: RGB = (255, 255, 255)

    def tools(self) -> list[Tool]:
        return [*selecting.tools(self.workspace), self.climb.tool]

    def commands(self) -> list[Command]:
        workspace = self.workspace

        def has_selection() -> bool:
            return bool(workspace.part(Marks).selection)

        return [
            *selecting.commands(workspace),
            Command(
                "recolour",
                "&Recolour Selection…",
                ("Ctrl+K",),
                run=self._recolour,
                enabled=has_selection,
            ),
            Command(
                "join",
                "&Join Selected Segments",
                ("Ctrl+J",),
                run=lambda: workspace.edit(painting_selection(None)),
                enabled=has_selection,
            ),
            Command(
                "reset colours",
                "Reset C&olours and Joins",
                run=lambda: workspace.change("Reset Colours", Recolouring()),
                enabled=lambda: workspace.part(Recolouring) != Recolouring(),
            ),
        ]

    def panel(self) -> QWidget:
        return PalettePanel(self.shell)

    def export_options(self, export: Export) -> QWidget | None:
        if isinstance(export, segment.PaintingExport) and export.options:
            return OutlineOptions(self.workspace, export.options)
        return None

    def draw(self, pane: Pane) -> None:
        selecting.draw(self.workspace, pane)
        self.climb.draw(pane)

    def _recolour(self) -> None:
        if colour := ask_for_colour(self.shell, self._last_colour):
            self._last_colour = colour
            self.workspace.edit(painting_selection(colour))
            show_colours(self.workspace)
