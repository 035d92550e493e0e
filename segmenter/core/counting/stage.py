"""A dish, a sheet of paper or a microscope's round field: it stands out, but isn't what counts."""

import numpy as np

from segmenter.arrays import Bools, Ints
from segmenter.core.counting.shapes import (
    Patches,
    ellipse_likeness,
    parts_of,
    patches_of,
    without_holes,
)
from segmenter.core.regions import spans

_LEAST_AREA = 0.2  # of the picture
_ALONE = 0.9  # of all that stands out
_RAGGED = 1.15  # times the outline of a convex shape; that of a heap of objects is longer
_FEW, _PLUMP = 3, 0.93  # objects; their likeness to an ellipse, which a square has too
_RIM = 1 / 150  # of the picture's longer side


def has_stage(objects: Patches) -> bool:
    """Whether nearly all that stands out is one large shape with a smooth outline."""
    solid = objects._replace(labels=np.sign(objects.labels))
    if solid.areas(2)[1] < _LEAST_AREA * objects.height * objects.width:
        return False
    parts, is_solid = parts_of(solid)
    areas = parts.areas(len(is_solid)) * is_solid
    if areas.max() <= _ALONE * areas.sum():
        return False
    stage = _largest_filled(objects.image())
    outline = sum(np.count_nonzero(np.diff(np.pad(stage, 1), axis=axis)) for axis in (0, 1))
    around_box = 2 * (stage.any(axis=0).sum() + stage.any(axis=1).sum())
    return bool(outline < _RAGGED * around_box)


def inside_stage(labels: Ints) -> Bools:
    """The pixels of that shape, without its rim."""
    shape = len(labels), labels.shape[1]
    outside = spans.of_mask(~_largest_filled(labels))
    with_rim = spans.grown(outside, 2 + int(_RIM * max(shape)), shape)
    return np.logical_not(spans.painted(with_rim, 1, shape))


def are_things(objects: Patches) -> bool:
    """Whether what was found on a stage is more than a marking or two, or the gaps in a heap."""
    likeness = ellipse_likeness(objects, int(objects.labels.max()) + 1)[1:]
    return bool(len(likeness) >= _FEW and np.median(likeness) > _PLUMP)


def _largest_filled(labels: Ints) -> Bools:
    parts, is_solid = without_holes(*parts_of(patches_of(labels > 0)))
    return np.asarray(parts.image() == (parts.areas(len(is_solid)) * is_solid).argmax())
