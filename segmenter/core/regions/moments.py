"""Sums over each region's pixels, from which its place, shape and values are measured.

The sums of a region's parts can be combined, so a picture may be summed tile by tile. They are
whole numbers wherever the values are, and then don't depend on the order in which they are added.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from segmenter.arrays import Bytes, Doubles, Ints
from segmenter.core.runtime.jit import flat, frozen, inline, kernel
from segmenter.core.runtime.threads import ThreadPool

MARGIN = 2  # px of labels round a tile that its share of the perimeters depends on

# The fields of `Sums.shape`. A perimeter is (STRAIGHT + √2 DIAGONAL) / 2.
PIXELS, X, Y, XX, XY, YY, STRAIGHT, DIAGONAL, GROUND = range(9)
# Those of `Sums.box`; the last two lie just outside the region.
LEFT, TOP, RIGHT, BOTTOM = range(4)
# Those of `Sums.bands`. Values are summed as their excess over the least, so that a large offset
# doesn't swamp a small spread.
LEAST, GREATEST, EXCESS, EXCESS_SQUARED = range(4)

_STRIP_PIXELS = 1 << 16
_BANDS_AT_ONCE = 4


class Sums(NamedTuple):
    """One row for each region, or for each part of one."""

    shape: Doubles  # (count, 9)
    box: Doubles  # (count, 4)
    bands: Doubles  # (count, B, 4)


def sums_of(
    labels: Ints,
    values: NDArray[Any],
    count: int,
    row_areas: Doubles,
    pool: ThreadPool,
    *,
    origin: tuple[int, int] = (0, 0),
) -> Sums:
    """The sums of the regions labelled from 1 to `count`; other labels are left out.

    Parameters
    ----------
    labels : (H, W), or (H + 2 MARGIN, W + 2 MARGIN) for a tile
        In a tile's margin, pixels have the label of the part whose region they are in, if any.
    values : (H, W, B) of any real type
    row_areas : (H,)
        The ground that a pixel of each row covers.
    origin : (x, y)
        Where the tile begins.
    """
    height, width, depth = values.shape
    has_margin = labels.shape != (height, width)
    if has_margin and labels.shape != (height + 2 * MARGIN, width + 2 * MARGIN):
        raise ValueError(f"Labels of shape {labels.shape} don't fit values of {values.shape}.")
    sums, rows = _nothing(count, depth), max(4 * MARGIN, _STRIP_PIXELS // width)

    def framed(top: int, bottom: int) -> Ints:
        if has_margin:
            return frozen(labels[top : bottom + 2 * MARGIN].astype(np.int32, copy=False))
        strip = np.zeros((bottom - top + 2 * MARGIN, width + 2 * MARGIN), np.int32)
        known = labels[max(0, top - MARGIN) : bottom + MARGIN]
        strip[max(0, MARGIN - top) :, MARGIN:-MARGIN][: len(known)] = known
        return frozen(strip)

    def add(task: int) -> None:
        """Regions reach across strips, so threads share out the fields instead of the rows."""
        pixels = np.zeros(count)
        for top in range(0, height, rows):
            pool.progress.check()
            bottom = min(height, top + rows)
            strip = framed(top, bottom)
            if task == 0:
                rims, steps = np.zeros_like(strip), np.empty(strip.shape, np.uint8)
                _find_steps(strip, rims, steps)
                areas = frozen(row_areas[top:bottom])
                _add_shapes(strip, steps, origin[0], origin[1] + top, areas, sums)
            else:
                first = (task - 1) * _BANDS_AT_ONCE
                some = values[top:bottom, :, first : first + _BANDS_AT_ONCE]
                _add_values(strip, frozen(some.astype(np.float64, order="C")), first, pixels, sums)

    pool.map(add, 1 + -(-depth // _BANDS_AT_ONCE))
    return sums


def combined(parts: list[Sums], regions: NDArray[np.integer[Any]], count: int) -> Sums:
    """The sums of whole regions. `regions` has the index, from 0, for each row of all the parts."""
    shape, box, bands = map(np.concatenate, zip(*parts, strict=True))
    present = shape[:, PIXELS] > 0
    shape, box, bands, regions = shape[present], box[present], bands[present], regions[present]
    whole = _nothing(count, bands.shape[1])
    np.add.at(whole.shape, regions, shape)
    np.minimum.at(whole.box[:, :RIGHT], regions, box[:, :RIGHT])
    np.maximum.at(whole.box[:, RIGHT:], regions, box[:, RIGHT:])
    np.minimum.at(whole.bands[..., LEAST], regions, bands[..., LEAST])
    np.maximum.at(whole.bands[..., GREATEST], regions, bands[..., GREATEST])
    drop, pixels = bands[..., LEAST] - whole.bands[regions, :, LEAST], shape[:, PIXELS, None]
    excess = bands[..., EXCESS] + pixels * drop
    squared = bands[..., EXCESS_SQUARED] + drop * (bands[..., EXCESS] + excess)
    np.add.at(whole.bands[..., EXCESS], regions, excess)
    np.add.at(whole.bands[..., EXCESS_SQUARED], regions, squared)
    return whole


def _nothing(count: int, depth: int) -> Sums:
    box = np.tile([np.inf, np.inf, -np.inf, -np.inf], (count, 1))
    return Sums(np.zeros((count, 9)), box, np.tile([np.inf, -np.inf, 0, 0], (count, depth, 1)))


@kernel
def _find_steps(framed: Ints, rims: Ints, steps: Bytes) -> None:
    """Each pixel's share of its region's perimeter, as straight + 16 × diagonal half steps.

    The line runs through the centres of the rim's pixels, as in scikit-image (Benkrid and Crookes).
    """
    label, rim, step, row = flat(framed), flat(rims), flat(steps), framed.shape[1]
    for at in range(row, framed.size - row):
        own = label[at]
        across = (label[at - 1] == own) & (label[at + 1] == own)
        rim[at] = 0 if across & (label[at - row] == own) & (label[at + row] == own) else own
    for at in range(MARGIN * row, framed.size - MARGIN * row):
        own = rim[at]
        sides = _matches(rim, own, at, 1, row)
        corners = _matches(rim, own, at, row - 1, row + 1)
        straight = (sides >= 2) & (sides <= 3) & (corners <= 2)
        diagonal = (sides == 0) & (corners == 2) | (sides == 1) & (corners == 3)
        bent = (sides == 1) & (corners >= 1) & (corners <= 2)
        step[at] = (2 * straight + bent + 16 * (2 * diagonal + bent)) * (own != 0)


@inline
def _matches(rim: Any, own: int, at: int, near: int, far: int) -> int:
    """How many of the four pixels at these distances, before and after, are on the same rim."""
    before = int(rim[at - near] == own) + int(rim[at - far] == own)
    return before + int(rim[at + near] == own) + int(rim[at + far] == own)


@kernel
def _add_shapes(
    framed: Ints, steps: Bytes, left: int, top: int, row_areas: Doubles, sums: Sums
) -> None:
    label, step, width = flat(framed), flat(steps), framed.shape[1] - 2 * MARGIN
    for row in range(len(framed) - 2 * MARGIN):
        line, y, stop = (row + MARGIN) * framed.shape[1] + MARGIN, float(top + row), np.int64(0)
        while stop < width:
            start, own = stop, label[line + stop]
            straight = diagonal = np.int64(0)
            while stop < width and label[line + stop] == own:
                straight += step[line + stop] & 15
                diagonal += step[line + stop] >> 4
                stop += 1
            if not 0 < own <= len(sums.shape):
                continue
            shape, box = flat(sums.shape[own - 1]), flat(sums.box[own - 1])
            x, pixels = left + start, stop - start
            offsets = pixels * (pixels - 1) // 2  # 0 + 1 + … along the run, then their squares
            squares = offsets * (2 * pixels - 1) // 3
            x_sum = pixels * x + offsets
            shape[PIXELS] += pixels
            shape[X] += x_sum
            shape[Y] += y * pixels
            shape[XX] += float(x) * (x_sum + offsets) + squares
            shape[XY] += y * x_sum
            shape[YY] += y * y * pixels
            shape[STRAIGHT] += straight
            shape[DIAGONAL] += diagonal
            shape[GROUND] += row_areas[row] * pixels
            box[LEFT], box[TOP] = min(box[LEFT], x), min(box[TOP], y)
            box[RIGHT], box[BOTTOM] = max(box[RIGHT], x + pixels), y + 1


@kernel
def _add_values(
    framed: Ints, values: Doubles, first_band: int, pixels: Doubles, sums: Sums
) -> None:
    """`pixels` counts those of each region that these bands have been summed over so far."""
    label, value = flat(framed), flat(values)
    height, width, depth = values.shape
    for row in range(height):
        line, stop = (row + MARGIN) * framed.shape[1] + MARGIN, np.int64(0)
        while stop < width:
            start, own = stop, label[line + stop]
            while stop < width and label[line + stop] == own:
                stop += 1
            if not 0 < own <= len(pixels):
                continue
            earlier = pixels[own - 1]
            pixels[own - 1] += stop - start
            for band in range(depth):
                field = flat(sums.bands[own - 1, first_band + band])
                begin = (row * width + start) * depth + band
                pivot = least = field[LEAST] if earlier else value[begin]
                greatest, excess, squared = field[GREATEST], field[EXCESS], field[EXCESS_SQUARED]
                for x in range(stop - start):
                    here = value[begin + x * depth]
                    least, greatest = min(least, here), max(greatest, here)
                    excess += here - pivot
                    squared += (here - pivot) ** 2
                drop = pivot - least
                field[LEAST], field[GREATEST] = least, greatest
                field[EXCESS] = excess + pixels[own - 1] * drop
                field[EXCESS_SQUARED] = squared + drop * (excess + field[EXCESS])
