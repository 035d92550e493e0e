"""Lets a climbing point that reaches another's trail stop, and share that point's mode."""

from typing import NamedTuple

import numpy as np

from segmenter.arrays import Ints, Longs
from segmenter.core.features import floor
from segmenter.core.meanshift.points import PLACE_SIZE, Points, X, Y
from segmenter.core.runtime.jit import flat, inline
from segmenter.core.union_find import find

_POINT_BITS = 20
MOST_POINTS = 1 << _POINT_BITS
_SCRAMBLE = 0x2545F4914F6CDD1D


class Trails(NamedTuple):
    marks: Longs  # hash table of the small boxes visited: a box's hash, then its first visitor
    leaders: Ints  # the point that each one follows, or itself
    per_pixel: np.float32  # boxes
    per_feature: np.float32


def new_trails(points: int, spatial: float, range_: float, width: float) -> Trails:
    """`width` is a box's, in bandwidths; 0 if the trails won't be used."""
    marks = np.zeros(2 << points.bit_length() if width else 0, np.int64)
    scales = (np.float32(1 / (bandwidth * (width or 1))) for bandwidth in (spatial, range_))
    return Trails(marks, np.arange(points, dtype=np.int32), *scales)


@inline
def _box_of(trails: Trails, points: Points, point: int, features: int) -> int:
    place, feature, half = flat(points.places), flat(points.features), np.float32(0.5)
    box = floor((place[point * PLACE_SIZE + X] + half) * trails.per_pixel)
    box = box * _SCRAMBLE + floor((place[point * PLACE_SIZE + Y] + half) * trails.per_pixel)
    for i in range(features):
        along = feature[point * points.features.shape[1] + i] * trails.per_feature
        box = box * _SCRAMBLE + floor(along + half)
    hashed: int = (box + 1) * _SCRAMBLE >> _POINT_BITS
    return hashed


@inline
def follow_trails(
    trails: Trails, points: Points, features: int, moving: Ints, count: int, may_follow: bool
) -> int:
    """Mark where the first `count` of `moving` stand. Keeps and counts those that follow nobody."""
    queue, mark, leader_of = flat(moving), flat(trails.marks), flat(trails.leaders)
    still_moving = 0
    for i in range(count):
        point = queue[i]
        box = _box_of(trails, points, point, features)
        slot = (box >> 20) & (len(trails.marks) - 1)
        is_visited = may_follow & ((mark[slot] >> _POINT_BITS) == box)
        visitor = mark[slot] & (MOST_POINTS - 1) if is_visited else point
        mark[slot] = (box << _POINT_BITS) | visitor
        leader_of[point] = leader = find(trails.leaders, visitor)
        queue[still_moving] = point
        still_moving += leader == point
    return still_moving
