"""The tools that find an object and mend its outline, whatever its segments are."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from segmenter.core.runtime.threads import ThreadPool
from segmenter.errors import InputError
from segmenter.picture import Picture
from segmenter.progress import Progress
from segmenter.workspace.jobs.cutout import Edge
from segmenter.workspace.jobs.selection import Marks, selected
from segmenter.workspace.state.edits import Edit, Gesture
from segmenter.workspace.state.state import State

if TYPE_CHECKING:
    from segmenter.editing.marks import Corners, Mark
    from segmenter.editing.selection import Selection
    from segmenter.segmentation.result import Result

_SNAP = 4  # px of the screen
_PATCH = 24  # px of the screen round a stroke, in which it can overrule the matte


def stroke(gesture: Gesture, view: "Corners | None" = None, *, background: bool) -> Edit:
    """Add or remove the area that a line points at. `view` is the part in sight, if not all is."""

    def mark(_: Picture) -> "Mark":
        from segmenter.editing.marks import Stroke

        # All that is under a stroke follows it, so a broad one would spill over a thin part.
        radius = min(gesture.radius, gesture.scale / 2)  # one pixel of the screen across
        return Stroke(gesture.points, background, radius, view)

    return _marking("Stroke", mark, gesture)


def box(gesture: Gesture) -> Edit:
    """Add the object in a box. A side near the picture's goes onto it, and so leaves no strip."""

    def mark(picture: Picture) -> "Mark":
        from segmenter.editing.marks import Box, as_corners

        left, top, right, bottom = as_corners((*gesture.points[0], *gesture.points[-1]))
        near = _SNAP * gesture.scale
        return Box(
            0 if 0 < left < near else left,
            0 if 0 < top < near else top,
            picture.width if 0 < picture.width - right < near else right,
            picture.height if 0 < picture.height - bottom < near else bottom,
        )

    return _marking("Box", mark, gesture)


def _marking(name: str, mark: "Callable[[Picture], Mark]", gesture: Gesture) -> Edit:
    def apply(state: State, result: "Result", progress: Progress) -> Marks:
        from segmenter.editing.corrections import corrected
        from segmenter.editing.marks import Stroke
        from segmenter.editing.overruling import overruled

        strokes, present = (*state[Marks].strokes, mark(result.picture)), selected(state, result)
        changed = corrected(result, present, strokes, progress=progress)
        marks = state[Marks].selecting(changed)
        if present and changed == present and isinstance(last := strokes[-1], Stroke):
            # The user sees the matte, so that is what the stroke must be aimed at.
            pool = ThreadPool(progress=progress.part(1, 1))
            opacity = Edge.of(state).cutout(result.picture, 1, pool).matte.opacity
            marks = marks.insisting(overruled(opacity, present, last, _PATCH * gesture.scale))
        return replace(marks, strokes=strokes, close_up=_is_close(gesture))

    return Edit(name, apply)


def subject() -> Edit:
    """Select the picture's subject, in place of whatever is selected."""

    def apply(_: State, result: "Result", progress: Progress) -> Marks:
        from segmenter.editing.subject import find_subject

        if found := find_subject(result, progress=progress):
            return Marks(found)
        raise InputError("This picture has no clear subject. Click on the object that you want.")

    return Edit("Select Subject", apply)


def paint(gesture: Gesture, *, erase: bool) -> Edit:
    """Add or remove just the pixels under the brush. Ctrl or Alt does the other."""
    erase ^= gesture.control or gesture.alt

    def apply(state: State, result: "Result", _: Progress) -> Marks:
        present = selected(state, result)
        under = present.of_path(present.shape, gesture.points, gesture.radius)
        marks = _by_hand(state, result, under, gesture, remove=erase)
        return marks.insisting(under)

    return Edit("Erase" if erase else "Paint", apply, gesture.drag)


def lasso(gesture: Gesture) -> Edit:
    """Add the pixels inside a loop; with Ctrl or Alt, remove them. Shift takes it as drawn."""

    def apply(state: State, result: "Result", _: Progress) -> Marks:
        from segmenter.editing.freehand import lassoed, vouched_by_loop

        present = selected(state, result)
        if gesture.shift:
            loop = present.of_polygon(present.shape, gesture.points)
        else:
            loop = lassoed(result, gesture.points, gesture.scale)
        marks = _by_hand(state, result, loop, gesture, remove=gesture.control or gesture.alt)
        if gesture.shift or not marks.selection:
            return marks.insisting(loop)
        return marks.insisting(vouched_by_loop(loop, marks.selection))

    return Edit("Lasso", apply)


def trace(gesture: Gesture) -> Edit:
    """Lead the selection's outline along a line, adding on one side and removing on the other."""

    def apply(state: State, result: "Result", _: Progress) -> Marks:
        from segmenter.editing.freehand import retraced

        if not (present := selected(state, result)):
            raise InputError("Select the object first, then trace its edge where that is off.")
        changed, vouched = retraced(result, present, gesture.points, gesture.scale)
        marks = state[Marks].selecting(changed).insisting(vouched)
        return replace(marks, close_up=_is_close(gesture))

    return Edit("Trace Edge", apply)


def heal(gesture: Gesture) -> Edit:
    """Have the object under the brush painted over with its own texture; with Ctrl or Alt, not."""

    def apply(state: State, result: "Result", _: Progress) -> Marks:
        marks, present = state[Marks], selected(state, result)
        under = present.of_path(present.shape, gesture.points, gesture.radius)
        before = marks.heal or present.empty(present.shape)
        healing = before - under if gesture.control or gesture.alt else before | under
        return replace(marks, heal=healing or None, close_up=_is_close(gesture))

    return Edit("Heal", apply, gesture.drag)


def _by_hand(
    state: State, result: "Result", area: "Selection", gesture: Gesture, *, remove: bool
) -> Marks:
    present = selected(state, result)
    if not remove and result.picture.alpha is not None:
        area &= present.empty(present.shape).inverted(result)
    changed = present - area if remove else present | area
    return replace(state[Marks], selection=changed or None, close_up=_is_close(gesture))


def widen(gesture: Gesture) -> Edit:
    """Have the matte look for hair under the brush; with Ctrl or Alt, no longer."""

    def apply(state: State, result: "Result", _: Progress) -> Marks:
        from segmenter.editing.freehand import hair_under

        marks, present = state[Marks], selected(state, result)
        under = present.of_path(present.shape, gesture.points, gesture.radius)
        wide, exact = (area or present.empty(present.shape) for area in (marks.wide, marks.exact))
        if gesture.control or gesture.alt:
            wide -= under
        else:
            wide |= hair_under(present, gesture.points, gesture.radius)
            exact -= under
        return replace(marks, wide=wide or None, exact=exact or None, close_up=_is_close(gesture))

    return Edit("Hair Brush", apply, gesture.drag)


def _is_close(gesture: Gesture) -> bool:
    """Whether a reduced preview would look worse than the picture that it replaces."""
    return gesture.scale < 2


def smooth(radius: float) -> Edit:
    return Edit(
        "Smooth Selection",
        lambda state, result, _: state[Marks].selecting(selected(state, result).smoothed(radius)),
    )


def grow(radius: float) -> Edit:
    """All that is then selected is exact, or the matte would go back to the picture's edge."""

    def apply(state: State, result: "Result", _: Progress) -> Marks:
        grown = selected(state, result).grown(radius)
        grown &= grown.empty(grown.shape).inverted(result)
        return replace(state[Marks], selection=grown or None, exact=grown or None)

    return Edit("Grow Selection", apply)


def shrink(radius: float) -> Edit:
    """All that is then left out is exact, for the same reason."""

    def apply(state: State, result: "Result", _: Progress) -> Marks:
        shrunk = selected(state, result).shrunk(radius)
        return replace(
            state[Marks], selection=shrunk or None, exact=shrunk.inverted(result) or None
        )

    return Edit("Shrink Selection", apply)


def load_mask(path: Path) -> Edit:
    def apply(_: State, result: "Result", __: Progress) -> Marks:
        from segmenter.editing.masks import as_selection

        return Marks(as_selection(path, result.picture))

    return Edit("Load Mask", apply)
