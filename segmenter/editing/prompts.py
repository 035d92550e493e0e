"""Asking SAM which object the marks mean."""

from dataclasses import astuple

import numpy as np
from scipy import ndimage

from segmenter.arrays import Bools, Floats
from segmenter.core.regions.spans import Shape
from segmenter.core.regions.windows import Window, shares_in
from segmenter.editing.marks import Box, Mark, Stroke
from segmenter.editing.selection import Selection
from segmenter.progress import Progress
from segmenter.segmentation.pretrained import (
    BOTTOM_RIGHT,
    MASK_SIDE,
    ON_BACKGROUND,
    ON_OBJECT,
    TOP_LEFT,
    Cue,
    Masks,
    Pretrained,
)

_MOST_CUES = 24  # the latest; the selection itself stands for the earlier ones
_SPACING, _MOST_A_STROKE = 0.04, 6  # of a stroke's points, in sides of the picture
_SETTLED, _OPEN = 6, 1  # logits with which SAM is given the mark's side so far, and the other
_IGNORED = 4  # SAM's logit against a mark, beyond which it sees nothing there
_STABLE = 0.65  # of an answer's area, that must stay when its threshold goes from -1 to 1
_EVERYTHING = 0.95  # of the picture. SAM offers it all where it sees no thing, as from the air.
_SURE_HOLE = 4  # SAM's logit against the object
_LARGEST_FOLD = 0.05  # of the object's area
_RIM = 4  # cells
_APART = 32  # cells from the selection, beyond which a mark may mean another object
_FINE_VIEW = 0.25  # of the picture's side. In a smaller view, SAM's cells are too coarse.


def object_logits(
    models: Pretrained, selection: Selection, marks: tuple[Mark, ...], progress: Progress
) -> Floats | None:
    """The object after the last of the marks, or None if that mark is too fine for SAM."""
    mark, whole = marks[-1], Window.whole(selection.shape)
    view = mark.view if isinstance(mark, Stroke) and selection else None
    if view and Window(*map(round, view)).side < _FINE_VIEW * whole.side:
        return None
    logits = answer_to(models, selection, marks, progress)
    return None if logits is None else _heeding(logits, cues_of(mark, selection.shape))


def answer_to(
    models: Pretrained, selection: Selection, marks: tuple[Mark, ...], progress: Progress
) -> Floats | None:
    """SAM's logits, or None where it has no answer that the last of the marks can have meant."""
    mark, shape = marks[-1], selection.shape
    if not (cues := cues_of(mark, shape)):
        return None
    if isinstance(mark, Box):  # always an object of its own
        return solid(models.masks(cues, None, progress).logits[0])
    if not selection:
        thing = _whole_thing(models.masks(cues, None, progress, several=True))
        return None if thing is None else solid(thing)
    earlier = [cue for each in marks[-_MOST_CUES:-1] for cue in _upheld(each, selection)]
    shares = shares_in(selection.spans, shape[1], Window.whole(shape), (MASK_SIDE, MASK_SIDE))
    inside, outside = (_OPEN, _SETTLED) if mark.background else (_SETTLED, _OPEN)
    before = (2 * shares - 1) * np.where(shares > 0.5, inside, outside).astype(np.float32)
    masks = models.masks((earlier + cues)[-_MOST_CUES:], before, progress)
    logits, selected = masks.logits[0], shares > 0.5
    if mark.background:
        misses = _overreaches(logits, selected, cues, earlier)
    else:
        misses = _hesitates(logits, selected, cues)
    return None if misses else _to_the_frame(logits)


def solid(logits: Floats) -> Floats:
    """A new object keeps only the holes of which SAM is sure. The others are folds and shadows."""
    logits = _to_the_frame(logits)
    gaps, count = ndimage.label(logits <= 0)
    is_real = np.zeros(count + 1, np.bool_)
    is_real[gaps[logits < -_SURE_HOLE]] = is_real[0] = True
    is_real[np.bincount(gaps.ravel()) > _LARGEST_FOLD * np.count_nonzero(gaps == 0)] = True
    logits[ndimage.maximum_filter(~is_real[gaps], 3)] = _SETTLED
    logits[_inner(logits > 0) & (logits < _SETTLED)] = _SETTLED
    return logits


def _to_the_frame(logits: Floats) -> Floats:
    """SAM stops short of it."""
    return np.pad(logits[1:-1, 1:-1], 1, "edge")


def chances_of(logits: Floats) -> Floats:
    chances: Floats = (1 + np.tanh(logits / 2)) / 2
    return chances


def cues_of(mark: Mark, shape: Shape) -> list[Cue]:
    size = shape[::-1]
    if isinstance(mark, Box):
        left, top, right, bottom = np.divide(astuple(mark), size * 2).clip(0, 1).tolist()
        return [Cue(left, top, TOP_LEFT), Cue(right, bottom, BOTTOM_RIGHT)]
    points = (np.floor(mark.points) + 0.5) / size
    along = np.cumsum(np.hypot(*np.diff(points, axis=0, prepend=points[:1]).T))
    count = min(1 + int(along[-1] / _SPACING), _MOST_A_STROKE)
    places = (np.arange(count) + 0.5) * along[-1] / count
    xs, ys = (np.interp(places, along, each).tolist() for each in points.T)
    kind = ON_BACKGROUND if mark.background else ON_OBJECT
    cues = [Cue(x, y, kind) for x, y in zip(xs, ys, strict=True)]
    return [cue for cue in cues if 0 <= cue.x < 1 and 0 <= cue.y < 1]


def _upheld(mark: Mark, selection: Selection) -> list[Cue]:
    """An earlier stroke's cues, but for those that later work has overruled."""
    if isinstance(mark, Box) or not mark.points:
        return []
    height, width = selection.shape
    cues = cues_of(mark, selection.shape)
    return [c for c in cues if ((c.x * width, c.y * height) in selection) != mark.background]


def _whole_thing(masks: Masks) -> Floats | None:
    """The largest answer with a clear outline. SAM's own scores favour a shirt over its wearer."""
    sure, areas, possible = (np.count_nonzero(masks.logits > at, axis=(1, 2)) for at in (1, 0, -1))
    merits = np.where(sure > _STABLE * possible, areas, masks.scores)
    things = np.flatnonzero(areas < _EVERYTHING * masks.logits[0].size)
    return masks.logits[things[merits[things].argmax()]] if len(things) else None


def _overreaches(logits: Floats, selected: Bools, cues: list[Cue], earlier: list[Cue]) -> bool:
    """Whether SAM would drop most of the selection without cause.

    It has cause if the mark lies deep inside, and a stroke on the object vouches for what is left.
    """
    if 2 * np.count_nonzero(selected & (logits > 0)) > np.count_nonzero(selected):
        return False
    vouching = [cue for cue in earlier if cue.kind == ON_OBJECT]
    is_vouched_for = bool(vouching) and _under(vouching, logits > 0).any()
    return not (is_vouched_for and _under(cues, _inner(selected)).any())


def _hesitates(logits: Floats, selected: Bools, cues: list[Cue]) -> bool:
    """Whether SAM is unsure of a mark far from the selection, as it is of a second object."""
    if _under(cues, logits > _OPEN).any():
        return False
    return not _under(cues, ndimage.maximum_filter(selected, 2 * _APART + 1)).any()


def _inner(cells: Bools) -> Bools:
    inner: Bools = ndimage.minimum_filter(cells, 2 * _RIM + 1)
    return inner


def _heeding(logits: Floats, cues: list[Cue]) -> Floats | None:
    """The answer, unless it rules the mark out, as it may a speck between its cells."""
    if cues[0].kind == TOP_LEFT:
        return logits if logits.max() > 0 else None
    against = -logits if cues[0].kind == ON_OBJECT else logits
    return logits if _under(cues, against < _IGNORED).any() else None


def _under(cues: list[Cue], cells: Bools) -> Bools:
    return np.array([cells[int(cue.y * MASK_SIDE), int(cue.x * MASK_SIDE)] for cue in cues])
