"""Orders climbing points so that those which share a vector stand close together."""

import math
from typing import NamedTuple

import numpy as np

from segmenter.arrays import Floats, Ints
from segmenter.core.meanshift.points import PLACE_SIZE, X, Y
from segmenter.core.runtime.jit import flat, inline
from segmenter.core.runtime.lanes import WIDTH

_BUCKETS_ACROSS = 4  # a square that holds one vector's points


class Batches(NamedTuple):
    order: Ints  # the points
    buckets: Ints  # scratch: each point's,
    starts: Ints  # and each bucket's first place in the order


def new_batches(points: int) -> Batches:
    return Batches(*(np.empty(size, np.int32) for size in (points, points, 2 * points + 16)))


@inline
def sort_by_place(places: Floats, moving: Ints, count: int, batches: Batches) -> None:
    """A counting sort along a path that winds through the points, in rows one batch high."""
    place, queue = flat(places), flat(moving)
    bucket, start = flat(batches.buckets), flat(batches.starts)
    left = top = np.float32(np.inf)
    right = bottom = np.float32(-np.inf)
    for i in range(count):
        x, y = place[queue[i] * PLACE_SIZE + X], place[queue[i] * PLACE_SIZE + Y]
        left, right, top, bottom = min(left, x), max(right, x), min(top, y), max(bottom, y)
    width, height = right - left + 1, bottom - top + 1
    side = math.sqrt(WIDTH * width * height / count)
    rows = max(1, min(count, int(height / side + 0.5)))
    columns = _BUCKETS_ACROSS * count // (WIDTH * rows) + 1
    per_x, per_y = np.float32(columns / width), np.float32(rows / height)
    for i in range(rows * columns + 1):
        start[i] = 0
    for i in range(count):
        row = min(rows - 1, int((place[queue[i] * PLACE_SIZE + Y] - top) * per_y))
        column = min(columns - 1, int((place[queue[i] * PLACE_SIZE + X] - left) * per_x))
        bucket[i] = row * columns + (columns - 1 - column if row & 1 else column)
        start[bucket[i] + 1] += 1
    for i in range(rows * columns):
        start[i + 1] += start[i]
    for i in range(count):
        flat(batches.order)[start[bucket[i]]] = queue[i]
        start[bucket[i]] += 1
