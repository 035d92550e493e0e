"""The selection, which all jobs share, and what each tool does to it."""

from dataclasses import asdict, dataclass, field, replace
from typing import TYPE_CHECKING, Self

import numpy as np

from segmenter.arrays import Longs
from segmenter.editing.parameters import DEFAULT_TOLERANCE, TOLERANCE
from segmenter.progress import Progress
from segmenter.workspace.state.edits import Edit, Gesture
from segmenter.workspace.state.state import Part, Record, State

if TYPE_CHECKING:
    from segmenter.editing.marks import Mark
    from segmenter.editing.selection import Selection
    from segmenter.segmentation.result import Result


@dataclass(frozen=True)
class Marks(Part):
    """The selection, and what the user has said of it. Each is None rather than empty."""

    key = "selection"

    selection: "Selection | None" = None
    strokes: "tuple[Mark, ...]" = ()
    wide: "Selection | None" = None  # where hair reaches far from the outline
    exact: "Selection | None" = None  # set by hand, so the matte leaves it alone
    heal: "Selection | None" = None  # what lies in front of the object, to be painted over
    close_up: bool = field(default=False, compare=False)  # last changed while zoomed in

    def to_record(self) -> Record:
        areas = {name: selection_record(getattr(self, name)) for name in _AREAS}
        return {"strokes": [asdict(stroke) for stroke in self.strokes], **areas}

    @classmethod
    def from_record(cls, record: Record) -> Self:
        from segmenter.editing.marks import Box, Stroke

        strokes = tuple((Stroke if "points" in each else Box)(**each) for each in record["strokes"])
        selection, wide, exact, heal = (selection_from(record.get(name)) for name in _AREAS)
        return cls(selection, strokes, wide, exact, heal)

    def selecting(self, selection: "Selection") -> "Marks":
        """With another selection. What changed, and what is beside it, is no longer exact."""
        before, exact = self.selection or selection.empty(selection.shape), self.exact
        if exact:
            exact -= ((selection - before) | (before - selection)).grown(2)
        return replace(self, selection=selection or None, exact=exact or None, close_up=False)

    def insisting(self, area: "Selection") -> "Marks":
        return replace(self, exact=(area | self.exact if self.exact else area) or None)


_AREAS = ("selection", "wide", "exact", "heal")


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
            return marks.selecting(present - segment)
        if extend:
            return marks.selecting(present | segment)
        return Marks(segment or None)

    return Edit("Click", apply)


def brush(gesture: Gesture) -> Edit:
    def apply(state: State, result: "Result", _: Progress) -> Marks:
        present = selected(state, result)
        touched = present.along(result, gesture.points, gesture.radius)
        changed = present - touched if gesture.control or gesture.alt else present | touched
        return state[Marks].selecting(changed)

    return Edit("Brush", apply, gesture.drag)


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
        lambda state, result, _: state[Marks].selecting(
            selected(state, result).with_similar(result, tolerance)
        ),
    )


def _invert(state: State, result: "Result", _: Progress) -> Marks:
    return replace(
        state[Marks], selection=selected(state, result).inverted(result) or None, strokes=()
    )


INVERT = Edit("Invert Selection", _invert)
EVERYTHING = Edit("Select All", lambda state, *rest: _invert(state.with_parts(Marks()), *rest))
NOTHING = Edit("Deselect", lambda *_: Marks())


def selected(state: State, result: "Result") -> "Selection":
    """The selection, even if it is empty."""
    from segmenter.editing.selection import Selection

    return state[Marks].selection or Selection.empty((result.picture.height, result.picture.width))
