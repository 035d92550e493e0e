"""Asking SAM which object the marks mean."""

from dataclasses import astuple

import numpy as np

from segmenter.arrays import Floats
from segmenter.core.regions.spans import Shape
from segmenter.core.regions.windows import Window, shares_in
from segmenter.core.selection.spread import Guess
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
_SURE = 10  # the logit with which the selection so far is given
_WHOLE = 0.1  # of score, that an answer gains by being the largest: one click means a whole thing


def guess_of(
    models: Pretrained, selection: Selection, marks: tuple[Mark, ...], progress: Progress
) -> Guess:
    """The object's chances after the last of the marks."""
    shape, whole = selection.shape, Window.whole(selection.shape)
    cues, before = cues_of(marks[-1], shape), None
    if selection and isinstance(marks[-1], Stroke):  # a box always means an object of its own
        earlier = [cue for mark in marks[-_MOST_CUES:-1] for cue in _upheld(mark, selection)]
        cues = (earlier + cues)[-_MOST_CUES:]
        shares = shares_in(selection.spans, shape[1], whole, (MASK_SIDE, MASK_SIDE))
        before = _SURE * (2 * shares - 1)
    masks = models.masks(cues, before, progress, several=before is None and len(cues) == 1)
    return Guess(chances_of(_best(masks)), whole)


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


def _best(masks: Masks) -> Floats:
    areas = np.count_nonzero(masks.logits > 0, axis=(1, 2))
    best: Floats = masks.logits[np.argmax(masks.scores + _WHOLE * areas / (areas.max() + 1))]
    return best
