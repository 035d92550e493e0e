"""The selection, which all jobs share, and what each tool does to it."""

from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING, Self

import numpy as np

from segmenter.arrays import Longs
from segmenter.editing.parameters import DEFAULT_TOLERANCE, TOLERANCE
from segmenter.progress import Progress
from segmenter.workspace.state.edits import Edit, Gesture
from segmenter.workspace.state.state import Part, Record, State

if TYPE_CHECKING:
    from segmenter.editing.selection import Selection
    from segmenter.editing.strokes import Stroke
    from segmenter.segmentation.result import Result


@dataclass(frozen=True)
class Marks(Part):
    """The selection, and the strokes that led to it. `selection` is None rather than empty."""

    key = "selection"

    selection: "Selection | None" = None
    strokes: "tuple[Stroke, ...]" = ()
    filled: "Selection | None" = None  # what the strokes alone select

    def to_record(self) -> Record:
        return {
            "selection": selection_record(self.selection),
            "strokes": [asdict(stroke) for stroke in self.strokes],
            "filled": selection_record(self.filled),
        }

    @classmethod
    def from_record(cls, record: Record) -> Self:
        from segmenter.editing.strokes import Stroke

        strokes = tuple(Stroke(**stroke) for stroke in record["strokes"])
        return cls(selection_from(record["selection"]), strokes, selection_from(record["filled"]))


@dataclass(frozen=True)
class Likeness(Part):
    """How close a colour must be for Select Similar."""

    key = "likeness"
    shared = True
    precious = False

    levels: float = DEFAULT_TOLERANCE

    def to_record(self) -> Record:
        return asdict(self)

    @classmethod
    def from_record(cls, record: Record) -> Self:
        return cls(TOLERANCE.check(record["levels"]))


def selection_record(selection: "Selection | None") -> Record | None:
    if selection is None:
        return None
    return {"shape": list(selection.shape), "spans": selection.spans}


def selection_from(record: Record | None) -> "Selection | None":
    from segmenter.editing.selection import Selection

    if record is None:
        return None
    height, width = map(int, record["shape"])
    spans = np.array(record["spans"], np.int32).reshape(-1, 2)
    starts, stops = spans.T
    in_order = (np.diff(spans.ravel(), prepend=-1, append=height * (width + 1)) > 0).all()
    if not in_order or (starts // (width + 1) != stops // (width + 1)).any():
        raise ValueError("a selection's spans don't fit its picture")
    return Selection((height, width), spans)


def click(gesture: Gesture) -> Edit:
    """Select just this segment; or, with Shift, add it unless it is selected already."""
    point, extend = gesture.points[0], gesture.shift or gesture.control

    def apply(state: State, result: "Result", _: Progress) -> Marks:
        marks, present = state[Marks], selected(state, result)
        segment = present.at(result, *point)
        if gesture.alt or (extend and point in present):
            return replace(marks, selection=(present - segment) or None)
        if extend:
            return replace(marks, selection=(present | segment) or None)
        return Marks(segment or None)

    return Edit("Click", apply)


def brush(gesture: Gesture) -> Edit:
    def apply(state: State, result: "Result", _: Progress) -> Marks:
        present = selected(state, result)
        touched = present.along(result, gesture.points, gesture.radius)
        changed = present - touched if gesture.control or gesture.alt else present | touched
        return replace(state[Marks], selection=changed or None)

    return Edit("Brush", apply, gesture.drag)


def stroke(gesture: Gesture, *, background: bool) -> Edit:
    """Fill in the object again, keeping the corrections made by hand away from the new stroke."""

    def apply(state: State, result: "Result", _: Progress) -> Marks:
        from segmenter.editing.strokes import Stroke, fill_strokes

        marks, present = state[Marks], selected(state, result)
        before = marks.filled or present.empty(present.shape)
        touched = present.along(result, gesture.points, gesture.radius)
        added, removed = present - before, before - present
        added, removed = (added - touched, removed) if background else (added, removed - touched)
        strokes = (*marks.strokes, Stroke(gesture.points, background, gesture.radius))
        filled = fill_strokes(result, strokes)
        return Marks(((filled | added) - removed) or None, strokes, filled)

    return Edit("Stroke", apply)


def rows(result: "Result", labels: Longs, gesture: object) -> Edit:
    """Select the segments that a table of this result lists."""
    return Edit(
        "Select Rows",
        lambda state, *_: Marks(selected(state, result).of_segments(result, labels) or None),
        gesture,
    )


def similar(tolerance: float) -> Edit:
    return Edit(
        "Select Similar",
        lambda state, result, _: replace(
            state[Marks], selection=selected(state, result).with_similar(result, tolerance) or None
        ),
    )


def _invert(state: State, result: "Result", _: Progress) -> Marks:
    return Marks(selected(state, result).inverted(result) or None)


INVERT = Edit("Invert Selection", _invert)
EVERYTHING = Edit("Select All", lambda state, *rest: _invert(state.with_parts(Marks()), *rest))
NOTHING = Edit("Deselect", lambda *_: Marks())


def selected(state: State, result: "Result") -> "Selection":
    """The selection, even if it is empty."""
    from segmenter.editing.selection import Selection

    return state[Marks].selection or Selection.empty((result.picture.height, result.picture.width))
