"""Summarises pixels as weighted points: one for each square cell and bin of features.

A bin that holds little of its cell follows the nearest well-filled bin. If none is close it is
pooled with its like in a wider bin, so rare colours, such as a thin line's, keep a point. A cell's
points depend on its own pixels alone.
"""

import math
from typing import NamedTuple

import numpy as np

from segmenter.arrays import Bytes, Floats, Ints
from segmenter.core.blocks import Box
from segmenter.core.features import (
    Pixels,
    Window,
    holds_bytes,
    move_row,
    set_row,
)
from segmenter.core.meanshift.bins import (
    CELL_NUMBERS,
    WIDE_CELL,
    Bins,
    average_bins,
    bin_of,
    bin_pixels,
    new_bins,
)
from segmenter.core.meanshift.keys import (
    NO_KEY,
    POOL_BITS,
    POOLED,
    WIDE_POOL_BITS,
    directions,
    fill_keys,
)
from segmenter.core.meanshift.points import (
    PLACE_SIZE,
    WEIGHT,
    Points,
    finish_cell,
    new_points,
    trimmed,
)
from segmenter.core.runtime.bitmasks import chosen, lowest
from segmenter.core.runtime.jit import flat, inline, kernel
from segmenter.core.runtime.lanes import WIDTH, bits, first, load, splat, store_whole, where
from segmenter.core.runtime.prefetch import prefetch
from segmenter.core.runtime.quads import load_quad, quad, store_quad
from segmenter.core.runtime.scratch import empty, new_scratch

_FOLLOW = 0.6  # range bandwidths: how far a light bin may be from the one that it follows
_POOL_REACH, _WIDE_POOL_REACH = 2.0, 4.0  # and from the others of its pool, with many bands
_LIGHT = 24  # a bin is light with less than this part of its cell,
_RARE = 10  # and rare with less than this part of that
_FEW_BINS = 6
_SAMPLES_A_SIDE = 5  # a cell's pixels that make the bins' means, for each pixel of its side


class Summary(NamedTuple):
    points: Points  # cell by cell in row order, each placed from its cell's corner
    cell_starts: Ints  # (cells + 1,): each cell's first point
    owners: Ints  # (H, W): each pixel's point; -1 if transparent


@inline
def _follow_leaders(
    bins: Bins, start: int, stop: int, leaders: int, heavy: float, features: int
) -> int:
    """Give some bins their nearest leader's point. Returns a bit for each light one too far."""
    lane, feature, size = flat(bins.lanes), flat(bins.features), bins.features.shape[1]
    for j in range(stop - start):
        lane[j] = flat(bins.places)[(start + j) * PLACE_SIZE + WEIGHT]
        for i in range(features):
            lane[(1 + i) * WIDTH + j] = feature[(start + j) * size + i]
    least, nearest = splat(np.inf), splat(0)
    for point in range(leaders):
        distance, leader = splat(0), flat(bins.leaders)[point]
        for i in range(features):
            apart = load(bins.lanes, (1 + i) * WIDTH) - feature[leader * size + i]
            distance += apart * apart
        nearest = where(distance < least, point, nearest)
        least = where(distance < least, distance, least)
    is_light = first(stop - start) & (load(bins.lanes, 0) < heavy)
    store_whole(bins.points, 1 + start, nearest)
    strays: int = bits(is_light & ~(least < _FOLLOW * _FOLLOW))
    return strays


@inline
def _assign_points(
    bins: Bins, cell: int, count: int, heavy: float, keys: Ints, is_colour: bool
) -> int:
    """Give each bin its point among the cell's, and count the points."""
    place, point_of, bin_keys = flat(bins.places), flat(bins.points), flat(bins.keys)
    leaders, used, features = 0, count, 3 if is_colour else bins.features.shape[1]
    for i in range(count):
        flat(bins.leaders)[leaders], flat(keys)[leaders] = i, bin_keys[i]
        leaders += place[i * PLACE_SIZE + WEIGHT] >= heavy
    for start in range(0, count if leaders < count else 0, WIDTH):
        strays = _follow_leaders(bins, start, min(count, start + WIDTH), leaders, heavy, features)
        while strays:
            i, strays = start + lowest(strays), strays & (strays - 1)
            is_rare = place[i * PLACE_SIZE + WEIGHT] * _RARE < heavy
            key = POOLED | chosen(is_rare, bin_keys[i] | WIDE_POOL_BITS, bin_keys[i] & ~POOL_BITS)
            reach = np.inf if is_colour else _WIDE_POOL_REACH if is_rare else _POOL_REACH
            if not is_colour:
                set_row(bins.features, used, bins.features, i, 1)
            pool = bin_of(bins, key, cell, used, reach)
            point_of[i + 1], flat(keys)[leaders + pool - count] = leaders + pool - count, key
            used = max(used, pool + 1)
    for point in range(leaders):
        point_of[flat(bins.leaders)[point] + 1] = point
    return leaders + used - count


@inline
def _merge_bins(bins: Bins, count: int, out: Points, start: int, stop: int) -> None:
    """Make the points from `start` to `stop` the weighted means of their bins."""
    weight, total = flat(bins.places), flat(out.places)
    for point in range(start, stop):
        store_quad(out.places, point * PLACE_SIZE, quad(0, 0, 0, 0))
        set_row(out.features, point, bins.features, 0, 0)
    for i in range(count):
        point = flat(bins.points)[i + 1]
        at = point * PLACE_SIZE
        store_quad(
            out.places, at, load_quad(out.places, at) + load_quad(bins.places, i * PLACE_SIZE)
        )
        move_row(
            out.features,
            point,
            bins.features,
            i,
            weight[i * PLACE_SIZE + WEIGHT] / total[at + WEIGHT],
        )
    for at in range(start * PLACE_SIZE, stop * PLACE_SIZE, PLACE_SIZE):
        share = np.float32(1) / total[at + WEIGHT]
        store_quad(out.places, at, load_quad(out.places, at) * quad(share, share, 1, 0))


@kernel
def _summarise(
    window: Window, alpha: Bytes, side: int, axes: Floats, found: Ints, bins: Bins, out: Summary
) -> int:
    """`found` has room for a row of cells. Returns the number of points."""
    height, width = out.owners.shape
    owner, own_bin, opacity = flat(out.owners), flat(found), flat(alpha)
    point_of, total, cells = flat(bins.points), 0, 0
    point_of[0] = -1
    for top in range(0, height, side):
        rows = min(side, height - top)
        for dy in range(rows):
            fill_keys(window, top + dy, axes, found, dy)
        for i in range(rows * width if len(alpha) else 0):
            own_bin[i] = own_bin[i] if opacity[top * width + i] else NO_KEY
        for left in range(0, width, side):
            cell, number = (
                Box(top, top + rows, left, min(left + side, width)),
                cells % CELL_NUMBERS + 1,
            )
            for slot in range(len(bins.table) if number == 1 else 0):
                flat(bins.table)[slot] = 0
            for y in range(top, top + rows if side >= WIDE_CELL else top):
                prefetch(out.owners, y * width + left, side)
            area = rows * (cell.right - left)
            step = max(1, int(math.sqrt(area) / _SAMPLES_A_SIDE))
            # A bin that no sample falls in is known by its first pixel.
            count = bin_pixels(window, cell, number, found, bins, np.float32(step > 1))
            average_bins(window, cell, found, bins, count, step)
            # In a smooth cell a light bin is the corner of a band, which following would nick.
            heavy = (area + _LIGHT // 3) // _LIGHT + 1 if count > _FEW_BINS else 1
            keys, is_colour = out.points.keys[total:], holds_bytes(window.values)
            points = _assign_points(bins, number, count, heavy, keys, is_colour)
            for i in range(1, count + 1):
                point_of[i] += total
            for dy in range(rows):
                for at in range(dy * width + left, dy * width + cell.right):
                    owner[top * width + at] = point_of[own_bin[at] + 1]
            _merge_bins(bins, count, out.points, total, total + points)
            finish_cell(out.points, total, total + points, area, side > 2)
            flat(out.cell_starts)[cells] = total
            total, cells = total + points, cells + 1
    out.cell_starts[cells] = total
    return total


def summarise(pixels: Pixels, block: Box, cell: int, owners: Ints) -> Summary:
    """A block of whole cells, whose `owners` are filled. Cells of 1 make each pixel a point."""
    height, width, size = block.height, block.width, pixels.scale.row_size
    area, room = min(cell, height) * min(cell, width), new_scratch()
    bins = new_bins(area, size, room)
    found, axes = (
        empty(room, (min(cell, height), width), np.int32),
        directions(len(pixels.scale.chosen)),
    )
    cell_starts = np.empty(-(-height // cell) * -(-width // cell) + 1, np.int32)
    summary = Summary(new_points(height * width + 1, size, room), cell_starts, owners)
    window, alpha = pixels.window(block, room), pixels.opacity(block)
    count = _summarise(window, alpha, cell, axes, found, bins, summary)
    return Summary(trimmed(summary.points, count), cell_starts, owners)
