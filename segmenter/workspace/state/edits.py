"""Changes that need the segments, and the movements of a tool that ask for them."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from segmenter.progress import Progress
from segmenter.workspace.state.state import Part, State

if TYPE_CHECKING:
    from segmenter.segmentation.result import Result

Point = tuple[float, float]


class Edit(NamedTuple):
    """`apply` runs on a worker, with the result on screen, and returns the parts that change."""

    name: str  # as in "Undo Brush"
    apply: "Callable[[State, Result, Progress], Part | tuple[Part, ...]]"
    gesture: object = None  # edits in a row that share one are undone together


class Gesture(NamedTuple):
    """One use of a tool. Places and lengths are in the picture's pixels."""

    points: tuple[Point, ...]  # a click's one, a box's two corners, or a path
    radius: float = 0  # of the brush or the line
    scale: float = 1  # the picture's pixels to one of the screen's
    shift: bool = False
    control: bool = False
    alt: bool = False
    drag: object = None  # the same for all the pieces of one stroke of a brush
