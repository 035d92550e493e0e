"""Selecting a picture's subject with no click: DINOv2 says where it is, and SAM outlines it."""

import numpy as np
from PIL import Image
from scipy import ndimage

from segmenter.arrays import Bools, Floats
from segmenter.editing.corrections import selection_of_logits
from segmenter.editing.prompts import chances_of, solid
from segmenter.editing.selection import Selection
from segmenter.errors import InputError
from segmenter.progress import Progress
from segmenter.segmentation.meaning import subject_odds
from segmenter.segmentation.presence import has_subject, peak_of
from segmenter.segmentation.pretrained import (
    BOTTOM_RIGHT,
    MASK_SIDE,
    ON_OBJECT,
    TOP_LEFT,
    Cue,
    Pretrained,
)
from segmenter.segmentation.result import Result

_MOST_PARTS = 4
_LESSER = 0.4  # of the main part's attention, which another must draw to belong to the subject
_PEAK = 1.5  # odds to which a subject is raised: a close-up has little to stand out from
_CLEAR = 0.7  # the chance that the middle of each part must reach
_EXTENT = 0.38  # the chance up to which it extends: clothes score lower than a face
_AGREEMENT = 0.4  # the overlap at which the two models mean the same thing


def find_subject(result: Result, *, progress: Progress | None = None) -> Selection:
    """The main thing in a photograph, or the few that stand out alike.

    Parameters
    ----------
    result : Result
        From `segment` with `models=True`.
    progress : Progress, optional

    Returns
    -------
    Selection
        Empty, and so false, where there is no clear subject, as in a landscape or a texture.

    Examples
    --------
    >>> result = segment("rocket.jpg", models=True)
    >>> cutout = remove_background(result, find_subject(result))
    """
    if not isinstance(result, Result):
        raise InputError("find_subject takes what segment(picture, models=True) returns.")
    models, (looking, outlining, fitting) = (
        result.pretrained,
        (progress or Progress()).stages(2, 10, 1),
    )
    patches = models.patches(looking)
    odds = subject_odds(patches)
    nothing = Selection.empty((result.picture.height, result.picture.width))
    if not has_subject(patches, odds):
        return nothing
    chances = chances_of(odds + max(_PEAK - peak_of(odds), 0))
    found: list[Floats] = []
    for part in _prominent_parts(chances, patches.attention.mean(axis=2)):
        found += _outlined(models, part, chances, outlining.part(bool(found), 1))
    if not found:
        return nothing
    return selection_of_logits(result, solid(np.max(found, axis=0)), progress=fitting)


def _prominent_parts(chances: Floats, attention: Floats) -> list[Bools]:
    areas, count = ndimage.label(chances > _EXTENT)
    parts = [areas == number for number in range(1, count + 1)]
    parts = [part for part in parts if np.count_nonzero(chances[part] > _CLEAR) > 1]
    parts.sort(key=lambda part: -(attention * chances)[part].sum())
    drawn = [(attention * chances)[part].sum() for part in parts]
    return [p for p, own in zip(parts, drawn, strict=True) if own >= _LESSER * drawn[0]][
        :_MOST_PARTS
    ]


def _outlined(models: Pretrained, part: Bools, chances: Floats, progress: Progress) -> list[Floats]:
    """The logits of SAM's answer that agrees best with this part, if any does."""
    (rows, columns), (ys, xs) = part.shape, np.nonzero(part)
    box = [
        Cue(int(xs.min()) / columns, int(ys.min()) / rows, TOP_LEFT),
        Cue(int(xs.max() + 1) / columns, int(ys.max() + 1) / rows, BOTTOM_RIGHT),
    ]
    depths = ndimage.distance_transform_edt(np.pad(part, 1))[1:-1, 1:-1] * chances
    y, x = divmod(int(depths.argmax()), columns)
    middle = Cue((x + 0.5) / columns, (y + 0.5) / rows, ON_OBJECT)
    answers = [models.masks(cues, None, progress, several=True) for cues in (box, [middle])]
    logits, scores = map(np.concatenate, zip(*answers, strict=True))
    coarse = Image.fromarray(chances * ndimage.binary_dilation(part))
    coarse = coarse.resize((MASK_SIDE, MASK_SIDE), Image.Resampling.BILINEAR)
    expected = np.asarray(coarse) > _EXTENT
    masks = logits > 0
    overlaps = (masks & expected).sum(axis=(1, 2)) / ((masks | expected).sum(axis=(1, 2)) + 1)
    best = np.argmax(overlaps + scores / 2)
    return [logits[best]] if overlaps[best] >= _AGREEMENT else []
