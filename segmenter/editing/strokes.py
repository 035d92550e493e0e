"""Selecting a whole object from a few strokes or points."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce
from itertools import groupby
from operator import or_
from weakref import WeakKeyDictionary

import numpy as np

from segmenter.api.segmenting import segment
from segmenter.core.regions.spans import Shape
from segmenter.core.runtime.jit import frozen
from segmenter.core.selection.pieces import cut_into_pieces
from segmenter.core.selection.spread import Terrain, spread_marks, survey
from segmenter.editing.parameters import RADIUS
from segmenter.editing.selection import Points, Selection, as_points
from segmenter.errors import InputError
from segmenter.picture import Picture
from segmenter.reading.sources import Source, as_picture
from segmenter.segmentation.result import Result

_terrains: WeakKeyDictionary[Result, Terrain] = WeakKeyDictionary()


@dataclass(frozen=True)
class Stroke:
    """A line through points (x, y), on the object or the background. One point makes a dot."""

    points: Points
    background: bool = False
    radius: float = 0  # in pixels

    def __post_init__(self) -> None:
        object.__setattr__(self, "points", tuple(map(tuple, as_points(self.points).tolist())))
        object.__setattr__(self, "radius", RADIUS.check(self.radius))


def fill_strokes(result: Result, strokes: Iterable[Stroke]) -> Selection:
    """The object that the strokes point out, filled in over the graph of `result`'s segments.

    Pixels under a stroke always follow it, and the later stroke wins where two cross. Background
    strokes are optional. With no stroke on the object, the selection is empty. The first call for
    a result builds its graph, which later calls reuse. How far it is merged makes no difference.
    """
    inside, outside = marks_of((result.picture.height, result.picture.width), strokes)
    if not inside or not result.count:
        return Selection.empty(inside.shape)
    return Selection(inside.shape, spread_marks(terrain_of(result), inside.spans, outside.spans))


def marks_of(shape: Shape, strokes: Iterable[Stroke]) -> tuple[Selection, Selection]:
    """The pixels marked as object, and those marked as background."""
    inside = outside = Selection.empty(shape)
    for background, group in groupby(strokes, lambda stroke: stroke.background):
        drawn = (Selection.of_path(shape, stroke.points, stroke.radius) for stroke in group)
        mark = reduce(or_, drawn)
        if background:
            inside, outside = inside - mark, outside | mark
        else:
            inside, outside = inside | mark, outside - mark
    return inside, outside


def terrain_of(result: Result) -> Terrain:
    """The graph that strokes spread over. Call it early to spare the first stroke the wait."""
    base = result.base
    if base not in _terrains:
        pieces = cut_into_pieces(frozen(base.picture.rgb), base.segments, base.tree)
        _terrains[base] = survey(pieces)
    return _terrains[base]


def select_object(picture: Source | Result, points: Points, background: Points = ()) -> Selection:
    """The object under `points`, leaving out what is under `background`. Points are (x, y).

    A picture is segmented with automatic settings; pass a result to choose them.
    """
    source = picture_of(picture)
    on_object, behind = as_points(points), as_points(background)
    if not len(on_object):
        raise InputError("Give at least one point on the object.")
    name = source.path or "the picture"
    for x, y in np.vstack([on_object, behind]):
        if not (0 <= x < source.width and 0 <= y < source.height):
            raise InputError(
                f"The point {x:g},{y:g} is outside {name}, where x goes from 0 to "
                f"{source.width - 1} and y from 0 to {source.height - 1}."
            )
    for x, y in on_object.astype(int):
        if source.alpha is not None and not source.alpha[y, x]:
            raise InputError(f"The point {x},{y} is on a transparent part of {name}.")
        if (behind.astype(int) == (x, y)).all(axis=1).any():
            raise InputError(f"The point {x},{y} is given as both object and background.")
    strokes = [Stroke(point) for point in on_object]
    strokes += [Stroke(point, background=True) for point in behind]
    return fill_strokes(picture if isinstance(picture, Result) else segment(source), strokes)


def picture_of(source: Source | Result) -> Picture:
    return source.picture if isinstance(source, Result) else as_picture(source)
