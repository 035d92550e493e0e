"""The selection's tools, commands and outline, which any job can offer."""

from segmenter.gui.commands import Command
from segmenter.gui.panes.tools import Pane, Tool
from segmenter.workspace.jobs import selection
from segmenter.workspace.jobs.selection import Marks
from segmenter.workspace.workspace import Workspace


def tools(workspace: Workspace) -> list[Tool]:
    return [
        Tool(
            "click",
            "&Click Segments",
            "Click",
            "cursor-default-outline",
            "V",
            "Click selects a segment; Shift-click adds or removes. Drag pans, the wheel zooms.",
            "click",
            lambda gesture: workspace.edit(selection.click(gesture)),
        ),
        Tool(
            "brush",
            "&Brush Segments",
            "Brush",
            "brush",
            "B",
            "Drag over segments to add them; hold Ctrl or Alt to remove. Right-drag pans.",
            "brush",
            lambda gesture: workspace.edit(selection.brush(gesture)),
        ),
    ]


def commands(workspace: Workspace) -> list[Command]:
    return [
        Command(
            "all", "Select &All", ("Ctrl+A",), run=lambda: workspace.edit(selection.EVERYTHING)
        ),
        Command(
            "none",
            "Select &None",
            ("Ctrl+Shift+A", "Ctrl+D"),
            run=lambda: workspace.edit(selection.NOTHING),
        ),
        Command(
            "invert", "&Invert Selection", ("Ctrl+I",), run=lambda: workspace.edit(selection.INVERT)
        ),
        Command(
            "similar",
            "Select &Similar Colours",
            ("Ctrl+L",),
            run=lambda: workspace.edit(
                selection.similar(workspace.part(selection.Likeness).levels)
            ),
            enabled=lambda: bool(workspace.part(Marks).selection),
        ),
    ]


def draw(workspace: Workspace, pane: Pane) -> None:
    chosen = workspace.part(Marks).selection
    if chosen and not (pane.is_result and workspace.view.bare):
        pane.outline(chosen)
