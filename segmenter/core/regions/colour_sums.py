"""The range, sum and sum of squares of each region's 8-bit colours, a vector at a time."""

from typing import Any

import numpy as np

from segmenter.arrays import Bytes, Doubles
from segmenter.core.regions.runs import Runs
from segmenter.core.runtime import lanes
from segmenter.core.runtime.jit import flat, frozen, inline, kernel
from segmenter.core.runtime.lanes import Lanes
from segmenter.core.runtime.quads import quad_item

_LEAST, _GREATEST, _SUM, _SQUARED = range(4)
_EXACT_PIXELS = 256  # whose squared levels float32 adds exactly


def strip_sums(runs: Runs, margin: int, top: int, rgb: Bytes, count: int) -> Doubles:
    """(count, 3, 4), for the strip `rgb` from row `top`. The runs have a `margin` all round."""
    sums = np.tile([255.0, 0, 0, 0], (count, 3, 1))
    _add_rows(runs, margin, top, frozen(rgb), sums)
    return sums


def excess_sums(strips: list[Doubles], pixels: Doubles) -> Doubles:
    """Those of all the strips, with the levels summed as their excess over the least."""
    fields = np.moveaxis(np.array(strips), -1, 0)
    least, greatest = fields[_LEAST].min(axis=0), fields[_GREATEST].max(axis=0)
    total, squared = fields[_SUM].sum(axis=0), fields[_SQUARED].sum(axis=0)
    excess = total - pixels[:, None] * least
    return np.stack([least, greatest, excess, squared - least * (total + excess)], axis=-1)


@kernel
def _add_rows(runs: Runs, margin: int, top: int, rgb: Bytes, sums: Doubles) -> None:
    height, width = rgb.shape[:2]
    last = height * width - lanes.WIDTH  # from here on, a whole vector would leave the strip
    for y in range(height):
        stop, row = y * width, margin + top + y
        for run in range(runs.row_starts[row], runs.row_starts[row + 1]):
            pixel, stop = stop, y * width + min(max(flat(runs.ends)[run] - margin, 0), width)
            own = flat(runs.indices)[run]
            if own < 0:
                continue
            while pixel < min(stop, last):
                part_stop = min(stop, last, pixel + _EXACT_PIXELS)
                _add_vectors(rgb, pixel, part_stop, flat(sums), 12 * own)
                pixel = part_stop
            for i in range(3 * pixel, 3 * stop):
                level, field = np.float64(flat(rgb)[i]), flat(sums[own, i % 3])
                field[_LEAST] = min(field[_LEAST], level)
                field[_GREATEST] = max(field[_GREATEST], level)
                field[_SUM] += level
                field[_SQUARED] += level * level


@inline
def _add_vectors(rgb: Bytes, start: int, stop: int, sums: Any, at: int) -> None:
    red = green = blue = lanes.splat(255), lanes.splat(0), lanes.splat(0), lanes.splat(0)
    last = start + (stop - start - 1) // lanes.WIDTH * lanes.WIDTH
    for pixel in range(start, last, lanes.WIDTH):
        reds, greens, blues = lanes.load_triples(rgb, 3 * pixel)
        red, green = _with(red, reds, reds), _with(green, greens, greens)
        blue = _with(blue, blues, blues)
    (reds, greens, blues), within = lanes.load_triples(rgb, 3 * last), lanes.first(stop - last)
    red, green = _ended(red, reds, within, sums, at), _ended(green, greens, within, sums, at + 4)
    blue = _ended(blue, blues, within, sums, at + 8)
    totals = lanes.totals(red[_SUM], green[_SUM], blue[_SUM], 0)
    squares = lanes.totals(red[_SQUARED], green[_SQUARED], blue[_SQUARED], 0)
    for band in range(3):
        sums[at + 4 * band + _SUM] += quad_item(totals, band)
        sums[at + 4 * band + _SQUARED] += quad_item(squares, band)


@inline
def _with(tally: Any, levels: Lanes, lows: Lanes) -> Any:
    """Each lane's four fields after these levels. `lows` stands for them in the least."""
    least, greatest, total, squared = tally
    least = lanes.where(lows < least, lows, least)
    greatest = lanes.where(greatest < levels, levels, greatest)
    return least, greatest, total + levels, squared + levels * levels


@inline
def _ended(tally: Any, levels: Lanes, within: Lanes, sums: Any, at: int) -> Any:
    """The tally with some last levels. Its range goes into the band's fields."""
    least, greatest, total, squared = _with(
        tally, lanes.where(within, levels, 0), lanes.where(within, levels, 255)
    )
    if lanes.bits((least < sums[at + _LEAST]) | (sums[at + _GREATEST] < greatest)):  # seldom
        sums[at + _LEAST] = min(sums[at + _LEAST], lanes.least(least))
        sums[at + _GREATEST] = max(sums[at + _GREATEST], -lanes.least(0 - greatest))
    return least, greatest, total, squared
