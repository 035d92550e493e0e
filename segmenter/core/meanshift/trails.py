"""Lets a climbing point that reaches another's trail stop, and share that point's mode."""

from typing import NamedTuple

import numpy as np

from segmenter.arrays import Ints, Longs
from segmenter.core.meanshift.points import PLACE_SIZE, Points
from segmenter.core.runtime.bitmasks import chosen
from segmenter.core.runtime.jit import flat, inline
from segmenter.core.runtime.quads import load_quad, quad, quad_words
from segmenter.core.runtime.scratch import Scratch, empty
from segmenter.core.union_find import find
from segmenter.core.weights import ROUNDER

_POINT_BITS = 20  # enough for a block's
_MOST_POINTS = 1 << _POINT_BITS
_SLOT_SHIFT = 22  # a hash's upper bits are the best mixed
_BATCH = 256
_SCRAMBLE = 0x2545F4914F6CDD1D


class Trails(NamedTuple):
    marks: Longs  # hash table of the small boxes visited: a box's hash, then its first visitor
    found: Longs  # scratch: for a batch of points, their boxes and then those visitors
    per_pixel: np.float32  # boxes
    per_feature: np.float32


def new_trails(points: int, spatial: float, range_: float, width: float, room: Scratch) -> Trails:
    """`width` is a box's, in bandwidths; 0 if the trails won't be used."""
    marks = empty(room, (2 << points.bit_length() if width else 0,), np.int64)
    scales = (np.float32(1 / (bandwidth * (width or 1))) for bandwidth in (spatial, range_))
    return Trails(marks, np.empty(_BATCH, np.int64), *scales)


@inline
def _box_of(trails: Trails, points: Points, point: int) -> int:
    place, size = load_quad(points.places, point * PLACE_SIZE), points.features.shape[1]
    # Pixel i covers i ± 0.5.
    boxes = (place + 0.5) * (quad(1, 1, 0, 0) * trails.per_pixel) - quad(0.5, 0.5, 0, 0)
    box, at = quad_words(boxes + ROUNDER)[0], point * size
    while True:
        low, high = quad_words(load_quad(points.features, at) * trails.per_feature + ROUNDER)
        box, at = (box * _SCRAMBLE + low) * _SCRAMBLE + high, at + 4
        if at == (point + 1) * size:
            hashed: int = box * _SCRAMBLE >> _POINT_BITS
            return hashed


@inline
def follow_trails(
    trails: Trails, points: Points, leaders: Ints, moving: Ints, count: int, may_follow: bool
) -> int:
    """Mark where the first `count` of `moving` stand. Keeps and counts those that follow nobody."""
    queue, mark, leader_of = flat(moving), flat(trails.marks), flat(leaders)
    found, last_slot, still_moving = flat(trails.found), len(trails.marks) - 1, 0
    for slot in range(0 if may_follow else len(trails.marks)):
        mark[slot] = 0
    for start in range(0, count, _BATCH):
        batch = min(_BATCH, count - start)
        for i in range(batch):
            found[i] = _box_of(trails, points, queue[start + i])
        for i in range(batch):
            box, slot = found[i], (found[i] >> _SLOT_SHIFT) & last_slot
            is_visited = may_follow & ((mark[slot] >> _POINT_BITS) == box)
            found[i] = visitor = chosen(
                is_visited, mark[slot] & (_MOST_POINTS - 1), queue[start + i]
            )
            mark[slot] = (box << _POINT_BITS) | visitor
        for i in range(batch if may_follow else 0):
            point = queue[start + i]
            leader_of[point] = leader = find(leaders, leader_of[found[i]])
            queue[still_moving] = point
            still_moving += leader == point
    return still_moving if may_follow else count
