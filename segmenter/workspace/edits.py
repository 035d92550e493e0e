"""What each selection tool does to the marks. The operations themselves are in `editing`."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from segmenter.arrays import Longs
from segmenter.workspace.state import Marks

if TYPE_CHECKING:
    from segmenter.editing.selection import Selection
    from segmenter.segmentation.result import Result

Point = tuple[float, float]


class Edit(NamedTuple):
    name: str
    apply: "Callable[[Marks, Result], Marks]"  # runs on a worker
    gesture: object = None  # edits in a row that share one are undone together


def click(point: Point, *, extend: bool = False, remove: bool = False) -> Edit:
    """Select just this segment; or, to `extend`, add it unless it is selected already."""

    def apply(marks: Marks, result: "Result") -> Marks:
        present = _selection(marks, result)
        segment = present.at(result, *point)
        if remove or (extend and point in present):
            return replace(marks, selection=(present - segment) or None)
        if extend:
            return replace(marks, selection=(present | segment) or None)
        return Marks(segment or None)

    return Edit("Click", apply)


def brush(path: Sequence[Point], radius: float, remove: bool, gesture: object) -> Edit:
    def apply(marks: Marks, result: "Result") -> Marks:
        present = _selection(marks, result)
        touched = present.along(result, path, radius)
        return replace(
            marks, selection=(present - touched if remove else present | touched) or None
        )

    return Edit("Brush", apply, gesture)


def stroke(path: Sequence[Point], radius: float, background: bool) -> Edit:
    """Fill in the object again, keeping the corrections made by hand away from the new stroke."""

    def apply(marks: Marks, result: "Result") -> Marks:
        from segmenter.editing.strokes import Stroke, fill_strokes

        present = _selection(marks, result)
        before = marks.filled or present.empty(present.shape)
        touched = present.along(result, path, radius)
        added, removed = present - before, before - present
        added, removed = (added - touched, removed) if background else (added, removed - touched)
        strokes = (*marks.strokes, Stroke(path, background, radius))
        filled = fill_strokes(result, strokes)
        return Marks(((filled | added) - removed) or None, strokes, filled)

    return Edit("Stroke", apply)


def rows(result: "Result", labels: Longs, gesture: object) -> Edit:
    """Select the segments that a table of this result lists."""
    return Edit(
        "Select Rows",
        lambda marks, _: Marks(_selection(marks, result).of_segments(result, labels) or None),
        gesture,
    )


def similar(tolerance: float) -> Edit:
    return Edit(
        "Select Similar",
        lambda marks, result: replace(
            marks, selection=_selection(marks, result).with_similar(result, tolerance) or None
        ),
    )


def _invert(marks: Marks, result: "Result") -> Marks:
    return Marks(_selection(marks, result).inverted(result) or None)


INVERT = Edit("Invert Selection", _invert)
EVERYTHING = Edit("Select All", lambda _, result: _invert(Marks(), result))
NOTHING = Edit("Deselect", lambda _, __: Marks())


def _selection(marks: Marks, result: "Result") -> "Selection":
    from segmenter.editing.selection import Selection

    return marks.selection or Selection.empty((result.picture.height, result.picture.width))
