"""Selecting a whole object from a few strokes, points or a box."""

from collections.abc import Iterable
from weakref import WeakKeyDictionary

import numpy as np

from segmenter.api.segmenting import segment
from segmenter.core.regions import spans
from segmenter.core.selection.spread import gap_between
from segmenter.editing.corrections import corrected
from segmenter.editing.marks import Box, Corners, Mark, Stroke, as_corners
from segmenter.editing.selection import Points, Selection, as_points
from segmenter.errors import InputError
from segmenter.picture import Picture
from segmenter.progress import Progress
from segmenter.reading.sources import Source, as_picture
from segmenter.segmentation.result import Result, checked_result

_REMEMBERED = 64  # selections for each result
_filled: WeakKeyDictionary[Result, dict[tuple[Mark, ...], Selection]] = WeakKeyDictionary()


def fill_strokes(
    result: Result, strokes: Iterable[Mark], *, progress: Progress | None = None
) -> Selection:
    """The object that strokes and boxes point out, each correcting what those before it found.

    A box or a stroke on the object only adds, a stroke on the background only removes, and each
    changes only the area that it touches. Pixels under a stroke always follow it, and the later
    stroke wins where two cross. A call with one more stroke than an earlier one costs only that
    stroke.

    Parameters
    ----------
    result : Result
        How far it is merged makes no difference.
    strokes : iterable of Stroke or Box
    progress : Progress, optional

    Examples
    --------
    >>> result = segment("coffee.png")
    >>> cup = fill_strokes(result, [Box(80, 15, 485, 390), Stroke([(60, 60)], background=True)])
    """
    marks = tuple(strokes)
    if not all(isinstance(mark, Mark) for mark in marks):
        raise InputError("Each stroke must be a Stroke or a Box, such as Stroke([(120, 80)]).")
    known = _filled.get(checked_result(result).base, {})
    done = next((count for count in range(len(marks), 0, -1) if marks[:count] in known), 0)
    selection = known[marks[:done]] if done else Selection.empty(_shape_of(result.picture))
    for count in range(done + 1, len(marks) + 1):
        part = progress and progress.part((count - 1) / len(marks), count / len(marks))
        selection = corrected(result, selection, marks[:count], progress=part)
        known = dict([*known.items(), (marks[:count], selection)][-_REMEMBERED:])
        _filled[result.base] = known
    return selection


def select_object(
    picture: Source | Result,
    points: Points = (),
    background: Points = (),
    *,
    box: Corners | None = None,
    progress: Progress | None = None,
) -> Selection:
    """The object under `points` or in `box`, leaving out what is under `background`.

    Each point is a stroke of `fill_strokes`. Those of one kind apply in order, and of the two kinds
    the one that mends the larger mistake goes first.

    Parameters
    ----------
    picture : Result, Picture, path, PIL image or array
        A picture is segmented with automatic settings; pass a result to choose them.
    points, background : pairs (x, y)
    box : (left, top, right, bottom), optional
    progress : Progress, optional

    Examples
    --------
    >>> select_object("rocket.jpg", [(322, 250)]).mask().shape
    (427, 640)
    """
    source = picture_of(picture)
    marks: list[Mark] = [] if box is None else [Box(*as_corners(box))]
    _check(source, as_points(points), as_points(background), marks)
    result = picture if isinstance(picture, Result) else segment(source, progress=progress)
    queues = [
        [Stroke(point, background=removes) for point in as_points(places)]
        for places, removes in ((points, False), (background, True))
    ]
    while True:
        selection = fill_strokes(result, marks, progress=progress and progress.part(1, 1))
        if not any(queues):
            return selection
        marks.append(
            max(filter(None, queues), key=lambda queue: _mistake(selection, queue[0])).pop(0)
        )


def without(result: Result, selection: Selection, background: Points) -> Selection:
    """The selection, less the areas that these points on the background show."""
    marks = [Stroke(point, background=True) for point in as_points(background)]
    for count in range(len(marks)):
        selection = corrected(result, selection, marks[: count + 1])
    return selection


def _mistake(selection: Selection, dot: Stroke) -> float:
    """How deep the dot lies on the wrong side."""
    everything, width = spans.everything(selection.shape), selection.shape[1]
    own = spans.difference(everything, selection.spans) if dot.background else selection.spans
    return gap_between(dot.pixels(selection.shape).spans, own, width) if len(own) else np.inf


def _check(source: Picture, on_object: Points, behind: Points, boxes: list[Mark]) -> None:
    name = source.path or "the picture"
    if not len(on_object) and not boxes:
        raise InputError("Give at least one point on the object, or a box round it.")
    limits = f"where x goes from 0 to {source.width - 1} and y from 0 to {source.height - 1}"
    if not all(box.pixels(_shape_of(source)) for box in boxes):
        raise InputError(f"The box holds no pixel of {name}, {limits}.")
    for x, y in [*on_object, *behind]:
        if not (0 <= x < source.width and 0 <= y < source.height):
            raise InputError(f"The point {x:g},{y:g} is outside {name}, {limits}.")
    left_out = {(int(x), int(y)) for x, y in behind}
    for x, y in ((int(x), int(y)) for x, y in on_object):
        if source.alpha is not None and not source.alpha[y, x]:
            raise InputError(f"The point {x},{y} is on a transparent part of {name}.")
        if (x, y) in left_out:
            raise InputError(f"The point {x},{y} is given as both object and background.")


def picture_of(source: Source | Result) -> Picture:
    return source.picture if isinstance(source, Result) else as_picture(source)


def _shape_of(picture: Picture) -> spans.Shape:
    return picture.height, picture.width
