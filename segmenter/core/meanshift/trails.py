"""Lets a climbing point that reaches another's trail stop, and share that point's mode."""

from typing import NamedTuple

import numpy as np

from segmenter.arrays import Floats, Ints, Longs
from segmenter.core.runtime.jit import flat, inline
from segmenter.core.union_find import find

_POINT_BITS = 20


class Trails(NamedTuple):
    marks: Longs  # hash table of the small 5-D boxes visited: a box's hash, then its first visitor
    leaders: Ints  # the point that each one follows, or itself
    per_pixel: np.float32  # boxes
    per_level: np.float32


def new_trails(points: int, spatial: float, colour: float, width: float) -> Trails:
    """`width` is a box's, in bandwidths; 0 if the trails won't be used."""
    marks = np.zeros(4 << points.bit_length() if width else 0, np.int64)
    scales = (np.float32(1 / (bandwidth * (width or 1))) for bandwidth in (spatial, colour))
    return Trails(marks, np.arange(points, dtype=np.int32), *scales)


@inline
def follow_trails(trails: Trails, modes: Floats, moving: Ints, count: int, may_follow: bool) -> int:
    """Mark where the first `count` of `moving` stand. Keeps and counts those that follow nobody."""
    mode, queue, mark = flat(modes), flat(moving), flat(trails.marks)
    mask, middle, still_moving = len(trails.marks) - 1, np.float32(1000.5), 0
    for i in range(count):
        point = queue[i]
        box = np.int64((mode[5 * point] + np.float32(0.5)) * trails.per_pixel)
        box = box * 0x2545F4914F6CDD1D + np.int64(mode[5 * point + 1] * trails.per_pixel)
        for channel in range(2, 5):
            box *= 0x2545F4914F6CDD1D
            box += np.int64(mode[5 * point + channel] * trails.per_level + middle)
        box = box * 0x2545F4914F6CDD1D >> _POINT_BITS
        found = mark[box >> 20 & mask]
        is_visited = may_follow & (found >> _POINT_BITS == box)
        visitor = found & (1 << _POINT_BITS) - 1 if is_visited else point
        mark[box >> 20 & mask] = box << _POINT_BITS | visitor
        flat(trails.leaders)[point] = leader = find(trails.leaders, visitor)
        queue[still_moving] = point
        still_moving += leader == point
    return still_moving


@inline
def take_leaders_modes(trails: Trails, modes: Floats) -> None:
    mode = flat(modes)
    for point in range(len(modes)):
        leader = find(trails.leaders, point)
        for feature in range(5):
            mode[5 * point + feature] = mode[5 * leader + feature]
