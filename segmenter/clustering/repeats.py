"""Counting the repeated rows of a long table of small whole numbers."""

import math
from typing import NamedTuple

import numpy as np

from segmenter.arrays import Doubles, Ints, Numbers

_FEWEST_ROWS = 1 << 18  # below this, there is little memory to save


class Repeats(NamedTuple):
    distinct: Doubles
    counts: Doubles
    owners: Ints  # which of the distinct rows each row is


def repeats_in(points: Numbers) -> Repeats | None:
    """None unless the columns' ranges are so short that most rows must be repeats."""
    if points.dtype.kind == "f" or len(points) < _FEWEST_ROWS:
        return None
    lows = [int(column.min()) for column in points.T]
    shape = [int(column.max()) - low + 1 for column, low in zip(points.T, lows, strict=True)]
    if 2 * math.prod(shape) > len(points):
        return None
    cells = np.zeros(len(points), np.int32)
    for column, low, size in zip(points.T, lows, shape, strict=True):
        cells *= size
        cells += column.astype(np.int32) - low
    taken = np.flatnonzero(counts := np.bincount(cells))
    strides = [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]
    distinct = taken[:, None] // strides % shape + lows
    owners = (np.cumsum(counts > 0, dtype=np.int32) - 1)[cells]
    return Repeats(distinct.astype(np.float64), counts[taken].astype(np.float64), owners)
