"""Sums over each region's pixels, from which its place, shape and values are measured.

The sums of a region's parts can be combined, so a picture may be summed tile by tile. They are
whole numbers wherever the values are, and then don't depend on the order in which they are added.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from segmenter.arrays import Doubles, Ints
from segmenter.core.regions.colour_sums import excess_sums, strip_sums
from segmenter.core.regions.perimeters import add_half_steps
from segmenter.core.regions.runs import Runs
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

_STRIP_PIXELS = 1 << 16  # whose values stay in the cache as doubles
_COLOUR_PIXELS = 1 << 21
_SHAPE_ROWS = 1024
_BANDS_AT_ONCE = 4


class Sums(NamedTuple):
    """One row for each region, or for each part of one."""

    shape: Doubles  # (count, 9)
    box: Doubles  # (count, 4)
    bands: Doubles  # (count, B, 4)


def sums_of(
    labels: Runs | Ints,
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
    labels : the runs of (H, W), or (H + 2 MARGIN, W + 2 MARGIN) labels for a tile
        In a tile's margin, pixels have the label of the part whose region they are in, if any.
    values : (H, W, B) of any real type
    row_areas : (H,)
        The ground that a pixel of each row covers.
    origin : (x, y)
        Where the tile begins.
    """
    height, width, depth = values.shape
    runs, margin = (labels, 0) if isinstance(labels, Runs) else (_runs_of(labels, count), MARGIN)
    shape = len(runs.row_starts) - 1, int(runs.ends[-1])
    if shape != (height + 2 * margin, width + 2 * margin):
        raise ValueError(f"Labels of shape {shape} don't fit values of {values.shape}.")
    sums = _nothing(count, depth)

    def add_shapes() -> None:
        for top in range(0, height, _SHAPE_ROWS):
            pool.progress.check()
            areas = frozen(row_areas[top : top + _SHAPE_ROWS])
            _add_shapes(runs, margin, top, *origin, areas, sums)

    def add_perimeters() -> None:
        straight, diagonal = np.zeros((2, count))
        for top in range(margin, margin + height, _SHAPE_ROWS):
            pool.progress.check()
            bottom = min(top + _SHAPE_ROWS, margin + height)
            add_half_steps(runs, margin, top, bottom, straight, diagonal)
        sums.shape[:, STRAIGHT], sums.shape[:, DIAGONAL] = straight, diagonal

    def add_values(first: int) -> None:
        is_8_bit = values.dtype == np.uint8  # which is summed as it is, without a copy
        pixels, rows = np.zeros(count), max(1, _STRIP_PIXELS * (8 if is_8_bit else 1) // width)
        for top in range(0, height, rows):
            pool.progress.check()
            some = values[top : top + rows, :, first : first + _BANDS_AT_ONCE]
            some = some if is_8_bit else some.astype(np.float64, order="C")
            _add_values(runs, margin, top, frozen(some), first, pixels, sums)

    if values.dtype == np.uint8 and depth == 3:
        # Each strip has a table of its own, so many regions get few strips.
        rows, strips = max(_COLOUR_PIXELS, 512 * count) // width + 1, []

        def add_colours(top: int) -> None:
            strips.append(strip_sums(runs, margin, top, values[top : top + rows], count))

        colours = [partial(add_colours, top) for top in range(0, height, rows)]
        _run([add_perimeters, add_shapes, *colours], pool)
        return sums._replace(bands=excess_sums(strips, sums.shape[:, PIXELS]))
    # Regions reach across strips, so threads share out the fields instead of the rows.
    firsts = range(0, depth, _BANDS_AT_ONCE)
    _run([*(partial(add_values, first) for first in firsts), add_perimeters, add_shapes], pool)
    return sums


def _run(tasks: list[Callable[[], None]], pool: ThreadPool) -> None:
    pool.map(lambda task: tasks[task](), len(tasks))


def _runs_of(labels: Ints, count: int) -> Runs:
    is_last = np.ones(labels.shape, np.bool_)
    np.not_equal(labels[:, 1:], labels[:, :-1], out=is_last[:, :-1])
    lasts, (height, width) = np.flatnonzero(is_last), labels.shape
    found = labels.ravel()[lasts]
    indices = np.where((found > 0) & (found <= count), found - 1, -1)
    row_starts = np.searchsorted(lasts, width * np.arange(height + 1))
    return Runs(*(each.astype(np.int32) for each in (lasts % width + 1, indices, row_starts)))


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


@inline
def _inside(runs: Runs, run: int, row: int, margin: int) -> tuple[int, int]:
    """Where a run starts and stops within the margin, from which columns and rows count."""
    end, row_start = flat(runs.ends), flat(runs.row_starts)
    start = end[run - 1] if run > row_start[row + margin] else 0
    width = end[row_start[1] - 1] - 2 * margin
    return max(start - margin, 0), min(end[run] - margin, width)


@kernel
def _add_shapes(
    runs: Runs, margin: int, first_row: int, left: int, top: int, row_areas: Doubles, sums: Sums
) -> None:
    for row in range(first_row, first_row + len(row_areas)):
        y = float(top + row)
        for run in range(runs.row_starts[row + margin], runs.row_starts[row + margin + 1]):
            own, (start, stop) = flat(runs.indices)[run], _inside(runs, run, row, margin)
            if own < 0 or stop <= start:
                continue
            shape, box = flat(sums.shape[own]), flat(sums.box[own])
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
            shape[GROUND] += row_areas[row - first_row] * pixels
            box[LEFT], box[TOP] = min(box[LEFT], x), min(box[TOP], y)
            box[RIGHT], box[BOTTOM] = max(box[RIGHT], x + pixels), y + 1


@kernel
def _add_values(
    runs: Runs,
    margin: int,
    first_row: int,
    values: NDArray[Any],
    first_band: int,
    pixels: Doubles,
    sums: Sums,
) -> None:
    """`pixels` counts those of each region that these bands have been summed over so far."""
    value, (height, width, depth) = flat(values), values.shape
    for row in range(first_row, first_row + height):
        for run in range(runs.row_starts[row + margin], runs.row_starts[row + margin + 1]):
            own, (start, stop) = flat(runs.indices)[run], _inside(runs, run, row, margin)
            if own < 0 or stop <= start:
                continue
            earlier, length = pixels[own], stop - start
            pixels[own] += length
            for band in range(depth):
                field = flat(sums.bands[own, first_band + band])
                begin = ((row - first_row) * width + start) * depth + band
                _add_run(value, begin, length, depth, earlier, field)


@inline
def _add_run(value: Any, begin: int, length: int, stride: int, earlier: float, field: Any) -> None:
    least = greatest = value[begin]
    pivot = least + 0  # which widens an integer, and leaves a double as it is
    excess = squared = pivot - pivot
    for x in range(length):
        here = value[begin + x * stride]
        least, greatest = min(least, here), max(greatest, here)
        excess += here - pivot
        squared += (here - pivot) * (here - pivot)
    lowest = min(field[LEAST], least)
    drop = field[LEAST] - lowest if earlier else 0
    old = _lowered(field[EXCESS], field[EXCESS_SQUARED], earlier, drop)
    new = _lowered(excess, squared, length, pivot - lowest)
    field[LEAST], field[GREATEST] = lowest, max(field[GREATEST], greatest)
    field[EXCESS], field[EXCESS_SQUARED] = old[0] + new[0], old[1] + new[1]


@inline
def _lowered(excess: float, squared: float, pixels: float, drop: float) -> tuple[float, float]:
    """The sums of the excess and its square, over a level that is `drop` lower."""
    more = excess + pixels * drop
    return more, squared + drop * (excess + more)
