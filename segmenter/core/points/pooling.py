"""Pooling points that are equal, or that round to the same place on a lattice."""

import numpy as np

from segmenter.arrays import Doubles, Ints, Longs
from segmenter.core.points.places import Places, spans_of
from segmenter.core.runtime.jit import flat, kernel

_MIXER = np.uint64(0x9E3779B97F4A7C15)


@kernel
def _pool(
    points: Doubles,
    pitches: Doubles,
    count: int,
    pooled: Doubles,
    bits: Longs,
    table: Ints,
    owners: Ints,
) -> int:
    """Add to `count` pools. `bits` is `pooled` as integers; `table` holds indices plus one."""
    value, bit, slots, dimensions = flat(points), flat(bits), flat(table), points.shape[1]
    for point in range(len(points)):
        pitch, row, code = flat(pitches)[point], count * dimensions, np.uint64(0)
        for axis in range(dimensions):
            here = value[point * dimensions + axis]
            flat(pooled)[row + axis] = np.floor(here / pitch + 0.5) * pitch if pitch else here
            code = (code ^ np.uint64(bit[row + axis])) * _MIXER
            code ^= code >> np.uint64(32)
        slot = np.int64((code * _MIXER) >> np.uint64(32)) & (len(table) - 1)
        while slots[slot]:
            axis, other = 0, (slots[slot] - 1) * dimensions
            while axis < dimensions and bit[other + axis] == bit[row + axis]:
                axis += 1
            if axis == dimensions:
                break
            slot = (slot + 1) & (len(table) - 1)
        if not slots[slot]:
            count += 1
            slots[slot] = count
        flat(owners)[point] = slots[slot] - 1
    return count


def pool_points(points: Doubles, pitches: Doubles | None = None) -> tuple[Doubles, Ints]:
    """The distinct points, each first rounded to a multiple of its pitch, and each one's index."""
    pooled, owners = np.empty(points.shape), np.empty(len(points), np.int32)
    table = np.zeros(2 << len(points).bit_length(), np.int32)
    pitches = np.zeros(len(points)) if pitches is None else pitches
    count = _pool(points, pitches, 0, pooled, pooled.view(np.int64), table, owners)
    is_mostly_unused = 2 * count < len(points)  # a view would keep the whole array alive
    return pooled[:count].copy() if is_mostly_unused else pooled[:count], owners


def pool_into_few(points: Places, pitch: float, most: int) -> tuple[Doubles, Ints] | None:
    """As `pool_points`, a block at a time. None as soon as there are more than `most` pools."""
    room = most + next(spans_of(points.rows)).stop
    pooled, owners = np.empty((room, points.dimensions)), np.empty(len(points), np.int32)
    table, count = np.zeros(1 << (2 * room).bit_length(), np.int32), 0
    for span, block in points.blocks():
        pitches = np.full(len(block), pitch)
        count = _pool(block, pitches, count, pooled, pooled.view(np.int64), table, owners[span])
        if count > most:
            return None
    return pooled[:count].copy(), owners


def move_to_means(
    anchors: Doubles, points: Places, owners: Ints, weights: Doubles | None, reach: float = np.inf
) -> Doubles:
    """Move each anchor to the mean of its points, none of which pulls beyond `reach`.

    Returns the weight that each has.
    """
    masses, pulls = np.zeros(len(anchors)), np.zeros(anchors.shape)
    for span, block in points.blocks():
        counted = 1.0 if weights is None else weights[span]
        np.add.at(masses, owners[span], counted)
        offsets = (block - anchors.take(owners[span], axis=0)).clip(-reach, reach)
        for pull, along in zip(pulls.T, offsets.T, strict=True):
            np.add.at(pull, owners[span], along * counted)
    masses[masses == 0] = masses[masses > 0].min()  # its twin, to rounding, took all its points
    pulls /= masses[:, None]
    anchors += pulls
    return masses
