"""A count put right by hand: objects removed, added, split and joined.

Corrections are kept as pixels, so they hold when the channel, the filters or the engine change.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from segmenter.arrays import Bools, Ints
from segmenter.classes.counting import (
    NO_SETTINGS,
    Candidates,
    only,
    subject_of,
    touching_frame,
)
from segmenter.classes.criteria import Criteria
from segmenter.core.counting.filters import blurred
from segmenter.core.counting.shapes import is_largest, parts_of, patches_of
from segmenter.core.regions import spans
from segmenter.editing.selection import Selection
from segmenter.errors import InputError
from segmenter.segmentation.result import Result

Point = tuple[float, float]
Window = tuple[slice, slice]

_USUAL_RADIUS = 10  # pixels, where no object shows what is typical
_DIRECTIONS = 36  # in which a cut is tried


@dataclass(frozen=True)
class Corrections:
    """`drawn` objects count whatever their size. None that was found counts in `cleared`."""

    cleared: Selection | None = None
    drawn: tuple[Selection, ...] = ()

    def replacing(self, old: Selection, *new: Selection) -> "Corrections":
        """With `new` objects, which don't overlap those that stay, in place of the pixels `old`."""
        cleared = old | self.cleared if self.cleared else old
        return Corrections(cleared, (*(each for each in self.drawn if not each & old), *new))


@dataclass(frozen=True, eq=False)
class Count:
    """The objects that count, and the corrections that a click or a line would lead to."""

    candidates: Candidates
    criteria: Criteria
    corrections: Corrections
    result: Result

    @classmethod
    def of(cls, candidates: Candidates, criteria: Criteria, corrections: Corrections) -> "Count":
        result, kept = candidates.result, candidates.fitting(criteria)
        if corrections.cleared:
            kept &= corrections.cleared.coverage(result) < 0.5
        result = only(result, kept)
        if corrections.drawn:
            result = _with_drawn(result, corrections.drawn)
            result = result if criteria.at_frame else only(result, ~touching_frame(result))
        return cls(candidates, criteria, corrections, result)

    def removed(self, path: Sequence[Point]) -> Corrections:
        """Without the objects on this path."""
        if not (objects := Selection.along(self.result, path)):
            raise InputError("There is no object here to remove.")
        return self.corrections.replacing(objects)

    def added(self, point: Point) -> Corrections:
        """With the object at this point: one that was left out, one that shows there, or a disc."""
        counted = Selection.empty(self._shape).inverted(self.result)
        if point in counted or not Selection.of_path(self._shape, [point]):
            raise InputError("To add an object, click where none is counted yet.")
        new = Selection.at(self.candidates.result, *point) - counted or self._grown(point)
        new = _part_at(new - counted, point)
        if not self.criteria.at_frame and _along_frame(new.mask()):
            raise InputError("This object touches the frame, and those are left out.")
        return self.corrections.replacing(new, new)

    def split(self, path: Sequence[Point]) -> Corrections:
        """With an object cut along a line, or, at a click, the shortest way across."""
        line = Selection.of_path(self._shape, path)
        lengths = line.coverage(self.result) * self.result.sizes[1:]
        if not lengths.any():
            raise InputError("To split an object, click on its neck or draw a line across it.")
        whole = Selection.of_segments(self.result, [lengths.argmax() + 1])
        mask, window = _cropped(whole)
        rows, columns = np.ogrid[window]
        (x, y), (end_x, end_y) = path[0], path[-1]
        if math.dist(path[0], path[-1]) < 2:
            angle = _shortest_way_across(mask, x - window[1].start, y - window[0].start)
        else:
            angle = math.atan2(end_y - y, end_x - x)
        is_left = (rows + 0.5 - y) * math.cos(angle) > (columns + 0.5 - x) * math.sin(angle)
        # Of a bent object, the line's extension cuts off more. Only the largest piece is parted.
        parts, sides = _parts(mask * (1 + is_left).astype(np.int32))
        sizes = np.bincount(parts.ravel()) * (sides > 0)
        if np.count_nonzero(sizes) < 2:
            raise InputError("This line doesn't cross the object.")
        others, is_rest = _parts(mask & (parts != np.argsort(sizes)[-2]))
        rest = others == (np.bincount(others.ravel()) * is_rest).argmax()
        halves = (_placed(half, window, self._shape) for half in (rest, mask & ~rest))
        return self.corrections.replacing(whole, *halves)

    def joined(self, path: Sequence[Point]) -> Corrections:
        """With the objects on a line made one, or the two that are nearest to a click."""
        result = self.result
        for reach in np.linspace(0, self._radius, 12):
            touched = Selection.of_path(self._shape, path, reach).coverage(result) > 0
            if touched.sum() > 1:
                break
        else:
            raise InputError("To join objects, click between them or draw from one to the other.")
        old = new = Selection.of_segments(result, touched)
        if _parts(_cropped(old)[0])[1].sum() > 1:
            bridge = Selection.of_path(self._shape, path, reach + 1)
            new = old | (bridge - Selection.of_segments(result, ~touched))
        return self.corrections.replacing(old, new)

    @property
    def _shape(self) -> tuple[int, int]:
        return self.result.picture.height, self.result.picture.width

    @property
    def _radius(self) -> float:
        return math.sqrt(self.candidates.typical_area / math.pi) or _USUAL_RADIUS

    def _grown(self, point: Point) -> Selection:
        """What looks more like the point than like the ground round it, if that has an end."""
        x, y, reach = int(point[0]), int(point[1]), math.ceil(3 * self._radius)
        window = slice(max(0, y - reach), y + reach + 1), slice(max(0, x - reach), x + reach + 1)
        at = y - window[0].start, x - window[1].start
        values = subject_of(self.result.picture, self.criteria).values[window].astype(np.float64)
        is_free = self.result.labels[window] == 0
        values = np.nan_to_num(values - np.nanmedian(values[is_free], axis=0)) * is_free[..., None]
        sigma = max(1, self._radius / 6)
        smooth = np.dstack(
            [blurred(each.astype(np.float32, "C"), sigma) for each in values.transpose(2, 0, 1)]
        )
        parts, _ = _parts(smooth @ smooth[at] >= smooth[at] @ smooth[at] / 2)
        mask = parts == parts[at]
        if mask.sum() < self._radius**2 / 4 or _along_frame(mask) > reach:
            return Selection.of_path(self._shape, [point], self._radius)
        return _placed(mask, window, self._shape)


def _with_drawn(result: Result, drawn: tuple[Selection, ...]) -> Result:
    """Each object in one piece, and all numbered in reading order."""
    labels = result.labels.copy()
    for label, selection in enumerate(drawn, result.count + 1):
        selection.check_fits((len(labels), labels.shape[1]))
        mask, window = _cropped(selection)
        labels[window][mask] = label
    parts, owners = parts_of(patches_of(labels))
    labels = parts.only(is_largest(parts.areas(len(owners)), owners)).image()
    corrected = Result.from_labels(result.picture, labels, NO_SETTINGS)
    return replace(corrected, notes=result.notes)


def _parts(image: Ints | Bools) -> tuple[Ints, Ints]:
    """Each pixel's connected area of equal values, from 0, and the value of each area."""
    parts, values = parts_of(patches_of(image))
    return parts.image(), values


def _along_frame(mask: Bools) -> int:
    return int(patches_of(mask).along_frame(2)[1])


def _cropped(selection: Selection) -> tuple[Bools, Window]:
    """Its mask within its bounding box, and that box."""
    rows, lefts, rights = spans.rows_of(selection.spans, selection.shape[1])
    top, left = int(rows[0]), int(lefts.min())
    shape = int(rows[-1]) + 1 - top, int(rights.max()) - left
    mask = Selection(shape, spans.in_rows(rows - top, lefts - left, rights - left, shape)).mask()
    return mask, (slice(top, top + shape[0]), slice(left, left + shape[1]))


def _placed(mask: Bools, window: Window, shape: tuple[int, int]) -> Selection:
    rows, lefts, rights = spans.rows_of(spans.of_mask(mask), mask.shape[1])
    top, left = window[0].start, window[1].start
    return Selection(shape, spans.in_rows(rows + top, lefts + left, rights + left, shape))


def _part_at(selection: Selection, point: Point) -> Selection:
    mask, window = _cropped(selection)
    parts, _ = _parts(mask)
    at = int(point[1]) - window[0].start, int(point[0]) - window[1].start
    return _placed(parts == parts[at], window, selection.shape)


def _shortest_way_across(mask: Bools, x: float, y: float) -> float:
    """The direction, in radians, of the shortest chord through a point."""
    angles = np.linspace(0, np.pi, _DIRECTIONS, endpoint=False)
    reach = math.hypot(*mask.shape)
    along = np.arange(-reach, reach, 0.25)[:, None]
    rows = np.floor(y + along * np.sin(angles)).astype(int).clip(-1, len(mask))
    columns = np.floor(x + along * np.cos(angles)).astype(int).clip(-1, mask.shape[1])
    return float(angles[np.pad(mask, (0, 1))[rows, columns].sum(axis=0).argmin()])
