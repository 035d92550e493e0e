"""The tools and commands that find an object and mend its outline. Any job can offer them."""

from collections.abc import Callable
from functools import partial

from segmenter.gui.commands import Command
from segmenter.gui.jobs.job import Shell
from segmenter.gui.panes.tools import Pane, Tool
from segmenter.gui.widgets.file_dialogs import PICTURE_FILTER, ask_for_file
from segmenter.workspace.display.viewport import Viewport
from segmenter.workspace.jobs import refining
from segmenter.workspace.jobs.selection import Marks
from segmenter.workspace.state.edits import Edit, Gesture

_STROKE_COLOURS = {False: "#19d27c", True: "#ff4d4d"}  # by whether it marks the background
_TRACE_COLOUR = "#ffb020"
_BRUSHED = 0x00000000, 0xCCFFB020, 0x55FFB020


def tools(shell: Shell) -> list[Tool]:
    edit = shell.workspace.edit

    def stroke(gesture: Gesture, *, background: bool) -> None:
        edit(refining.stroke(gesture, _in_sight(shell.canvas.viewport), background=background))

    return [
        Tool(
            "object",
            "Mark &Object",
            "Object",
            "pencil-plus-outline",
            "O",
            "Click or draw on what is missing, and that area is added. Right-drag pans.",
            "line",
            partial(stroke, background=False),
            lambda: _STROKE_COLOURS[False],
        ),
        Tool(
            "background",
            "Mark Back&ground",
            "Background",
            "pencil-minus-outline",
            "G",
            "Click or draw on what is wrongly selected, and that area is removed. Right-drag pans.",
            "line",
            partial(stroke, background=True),
            lambda: _STROKE_COLOURS[True],
        ),
        Tool(
            "box",
            "Bo&x Round Object",
            "",
            "selection-drag",
            "X",
            "Drag a box round an object to add it. Right-drag pans.",
            "box",
            lambda gesture: edit(refining.box(gesture)),
        ),
        Tool(
            "trace",
            "&Trace Edge",
            "Trace",
            "vector-curve",
            "T",
            "Draw roughly along the true edge, and the outline moves there. Right-drag pans.",
            "line",
            lambda gesture: edit(refining.trace(gesture)),
            lambda: _TRACE_COLOUR,
        ),
        Tool(
            "hair",
            "&Hair Brush",
            "Hair",
            "feather",
            "H",
            "Brush over loose hair, fur or whiskers to have them found; hold Ctrl or Alt to stop.",
            "brush",
            lambda gesture: edit(refining.widen(gesture)),
        ),
        Tool(
            "heal",
            "Heal (Paint O&ver)",
            "",
            "bandage",
            "J",
            "Brush over grass or dust on the object to paint it out; hold Ctrl or Alt to restore.",
            "brush",
            lambda gesture: edit(refining.heal(gesture)),
        ),
        Tool(
            "lasso",
            "&Lasso",
            "",
            "lasso",
            "L",
            "Draw a loop to add what is in it, or with Ctrl or Alt to remove. Shift: no snapping.",
            "lasso",
            lambda gesture: edit(refining.lasso(gesture)),
        ),
        Tool(
            "paint",
            "&Paint Pixels",
            "",
            "brush-variant",
            "P",
            "Drag to add just the pixels under the brush. [ and ] change its size.",
            "brush",
            lambda gesture: edit(refining.paint(gesture, erase=False)),
        ),
        Tool(
            "erase",
            "&Erase Pixels",
            "",
            "eraser",
            "E",
            "Drag to remove just the pixels under the brush. [ and ] change its size.",
            "brush",
            lambda gesture: edit(refining.paint(gesture, erase=True)),
        ),
    ]


def _in_sight(viewport: Viewport) -> tuple[float, float, float, float] | None:
    if viewport.zoom <= viewport.fitted_zoom:
        return None
    return *viewport.to_picture(0, 0), *viewport.to_picture(*viewport.pane)


def commands(shell: Shell, reach: Callable[[], float]) -> list[Command]:
    """`reach` gives the pixels by which to smooth, grow and shrink."""
    workspace = shell.workspace

    def reshaping(name: str, text: str, keys: str, edit: Callable[[float], Edit]) -> Command:
        return Command(
            name,
            text,
            (keys,),
            run=lambda: workspace.edit(edit(reach())),
            enabled=lambda: bool(workspace.part(Marks).selection),
        )

    def load_mask() -> None:
        folder = shell.preferences.folder("open")
        if path := ask_for_file(shell.window, "Load Mask", folder, PICTURE_FILTER):
            workspace.edit(refining.load_mask(path))

    def select_subject() -> None:
        shell.with_models.emit(lambda: workspace.edit(refining.subject()))

    return [
        Command("subject", "Select S&ubject", ("Ctrl+U",), run=select_subject),
        reshaping("smooth", "S&mooth Selection", "Ctrl+M", refining.smooth),
        reshaping("grow", "G&row Selection", "Ctrl+]", refining.grow),
        reshaping("shrink", "Shrin&k Selection", "Ctrl+[", refining.shrink),
        Command("load mask", "Loa&d Mask…", ("Ctrl+Shift+M",), run=load_mask),
    ]


def draw(shell: Shell, pane: Pane) -> None:
    """The marks of the tool in hand, on the original only."""
    tool, marks = shell.canvas.tool, shell.workspace.part(Marks)
    if tool is None or pane.is_result:
        return
    if brushed := {"hair": marks.wide, "heal": marks.heal}.get(tool.name):
        pane.outline(brushed, _BRUSHED)
    if tool.name in ("object", "background") and marks.strokes:
        from segmenter.editing.marks import Stroke

        for stroke in marks.strokes:
            if isinstance(stroke, Stroke):
                pane.line(list(stroke.points), stroke.radius, _STROKE_COLOURS[stroke.background])
