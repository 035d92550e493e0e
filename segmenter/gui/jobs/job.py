"""What a job brings to the window, and what the window lends it."""

from collections.abc import Callable, Sequence
from typing import ClassVar, Literal, NamedTuple

from PySide6.QtWidgets import QWidget

from segmenter.gui.commands import Command, Commands
from segmenter.gui.panes.canvas import Canvas
from segmenter.gui.panes.tools import Pane, Tool
from segmenter.gui.preferences import Preferences
from segmenter.settings import Number
from segmenter.workspace.events import Event
from segmenter.workspace.exports import Export
from segmenter.workspace.views import View
from segmenter.workspace.workspace import Workspace


class Shell(NamedTuple):
    window: QWidget  # the parent for dialogs
    workspace: Workspace
    commands: Commands
    canvas: Canvas
    preferences: Preferences
    tell: Callable[[str], None]  # in the status bar
    export: Callable[[Export], None]  # asks for a name, and writes the file
    dragging: Event[[Number | None]]  # the setting whose slider is held
    with_models: Event[[Callable[[], None]]]  # turns the pretrained models on, and then calls


class Job:
    """Something that a user comes to do. Only the one in hand is in sight.

    Every job is made before the first paint, so it imports Numba only inside its functions.
    """

    name: ClassVar[str]
    title: ClassVar[str]
    sliders: ClassVar[Literal["open", "folded", "none"]] = "folded"  # those of mean shift
    is_for_scenes: ClassVar[bool] = False  # it alone works on an excerpt, and has no tab
    views: Sequence[View]  # the first is shown at first
    exports: Sequence[Export]

    def __init__(self, shell: Shell) -> None:
        self.shell, self.workspace = shell, shell.workspace

    def tools(self) -> Sequence[Tool]:
        """The first is in hand at first."""
        raise NotImplementedError

    def commands(self) -> Sequence[Command]:
        """Entries for the Tools menu, with their keys. Jobs share those of the same name."""
        return ()

    def panel(self) -> QWidget:
        """Called once, when the job is first taken up."""
        raise NotImplementedError

    def export_options(self, export: Export) -> QWidget | None:
        """Controls for Export As, which change parts of the state. Called once for each export."""
        return None

    def draw(self, pane: Pane) -> None:
        """Draw over a pane. The panes are repainted whenever a part of the state changes."""
