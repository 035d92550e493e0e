"""The marks that point an object out."""

from dataclasses import dataclass
from functools import lru_cache

from segmenter.core.regions.spans import Shape
from segmenter.editing.parameters import RADIUS
from segmenter.editing.selection import Points, Selection, as_points
from segmenter.errors import InputError

Corners = tuple[float, float, float, float]  # left, top, right and bottom


@dataclass(frozen=True)
class Stroke:
    """A line on the object or on the background. One point makes a dot.

    Parameters
    ----------
    points : pairs (x, y)
    background : bool
        Whether it removes from the selection, rather than adds.
    radius : float
        In pixels.
    view : (left, top, right, bottom), optional
        The part of the picture that was in sight. The smaller it is, the finer the stroke works.

    Examples
    --------
    >>> Stroke([(30, 300), (60, 60)], background=True, radius=3).points
    ((30.0, 300.0), (60.0, 60.0))
    """

    points: Points
    background: bool = False
    radius: float = 0
    view: Corners | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "points", tuple(map(tuple, as_points(self.points).tolist())))
        object.__setattr__(self, "background", bool(self.background))
        object.__setattr__(self, "radius", RADIUS.check(self.radius))
        object.__setattr__(self, "view", None if self.view is None else as_corners(self.view))

    def pixels(self, shape: Shape) -> Selection:
        return Selection.of_path(shape, self.points, self.radius)


@dataclass(frozen=True)
class Box:
    """A box round an object, which adds that object and nothing outside the box.

    Examples
    --------
    >>> Box(80, 15, 485, 390).pixels((400, 600)).area
    151875
    """

    left: float
    top: float
    right: float
    bottom: float

    def __post_init__(self) -> None:
        corners = as_corners((self.left, self.top, self.right, self.bottom))
        for name, value in zip(("left", "top", "right", "bottom"), corners, strict=True):
            object.__setattr__(self, name, value)

    def pixels(self, shape: Shape) -> Selection:
        return Selection.of_box(shape, (self.left, self.top), (self.right, self.bottom))


Mark = Stroke | Box


def as_corners(box: Corners) -> Corners:
    """Checked, and in order whichever two opposite corners were given."""
    try:
        x0, y0, x1, y1 = box
        (x0, y0), (x1, y1) = as_points([(x0, y0), (x1, y1)]).tolist()
    except (TypeError, ValueError, InputError) as error:
        raise InputError("A box must be (left, top, right, bottom), in pixels.") from error
    return min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1)


@lru_cache(maxsize=16)
def _remembered(shape: Shape, marks: tuple[Mark, ...]) -> list[tuple[Selection, Selection]]:
    """A place for the answer, so that one more stroke costs only itself."""
    return []


def marked_pixels(shape: Shape, marks: tuple[Mark, ...]) -> tuple[Selection, Selection]:
    """The pixels under strokes on the object and on the background. The later stroke wins."""
    before = _remembered(shape, marks[:-1])
    inside, outside = before[0] if before else (Selection.empty(shape),) * 2
    for mark in marks[-1:] if before else marks:
        if isinstance(mark, Stroke):
            under = mark.pixels(shape)
            if mark.background:
                inside, outside = inside - under, outside | under
            else:
                inside, outside = inside | under, outside - under
    _remembered(shape, marks)[:] = [(inside, outside)]
    return inside, outside
