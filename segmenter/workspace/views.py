"""The choices above the result pane."""

from collections.abc import Callable
from typing import NamedTuple

from segmenter.workspace.display.rendering import Rendering
from segmenter.workspace.document import Snapshot
from segmenter.workspace.exports import Export


class View(NamedTuple):
    name: str
    title: str
    rendering: Callable[[Snapshot], Rendering]  # called at every change, so it must be quick
    export: Export  # what Ctrl+E saves and Ctrl+C copies
    bare: bool = False  # no outline is drawn over it
