"""Summarises pixels as weighted points: one for each square cell and bin of features.

A bin that holds little of its cell follows the nearest well-filled bin. If none is close it is
pooled with its like in a wider bin, so rare colours, such as a thin line's, keep a point. A cell's
points depend on its own pixels alone.
"""

from typing import NamedTuple

import numpy as np

from segmenter.arrays import Bytes, Floats, Ints
from segmenter.core.blocks import Box
from segmenter.core.distances import squared_distances
from segmenter.core.features import Pixels, Window, holds_bytes, move_row, row_size, set_row
from segmenter.core.meanshift.bins import Bins, bin_of, bin_pixels, clear_bins, new_bins, new_stamp
from segmenter.core.meanshift.keys import (
    POOL_BITS,
    POOLED,
    WIDE_POOL_BITS,
    directions,
)
from segmenter.core.meanshift.points import (
    PLACE_SIZE,
    WEIGHT,
    Points,
    finish_cell,
    new_points,
)
from segmenter.core.runtime.bitmasks import chosen, lowest
from segmenter.core.runtime.jit import flat, inline, kernel, routine
from segmenter.core.runtime.lanes import (
    WIDTH,
    Lanes,
    bits,
    first,
    splat,
    store,
    store_whole,
    where,
)
from segmenter.core.runtime.quads import columns_at, load_quad, quad, quad_item, store_quad
from segmenter.core.runtime.scratch import Scratch, empty, new_scratch

_FOLLOW = 0.6  # range bandwidths: how far a light bin may be from the one that it follows
_POOL_REACH, _WIDE_POOL_REACH = 2.0, 4.0  # and from the others of its pool, with many bands
_LIGHT = 24  # a bin is light with less than this part of its cell,
_RARE = 10  # and rare with less than this part of that
_FEW_BINS = 6


class Summary(NamedTuple):
    points: Points  # cell by cell in row order, placed from the corner of the whole block
    cell_starts: Ints  # (cells + 1,): each cell's first point
    owners: Ints  # (H, W): each pixel's point; -1 if transparent
    sources: int  # no more points than this have a mass


class _Following(NamedTuple):
    """Scratch space."""

    points: Ints  # the one that each bin goes to
    leaders: Ints  # a cell's heavy bins
    lanes: Floats  # the features of some bins, side by side


@inline
def _follow_leaders(
    window: Window, bins: Bins, following: _Following, start: int, leaders: int, first_point: int
) -> Lanes:
    """Give WIDTH bins their nearest leader's point. Returns their squared distances from it."""
    size = row_size(window)
    for i in range(0, size, 4):
        columns = columns_at(bins.features, start, i)
        for j in range(4):
            store(following.lanes, (i + j) * WIDTH, columns[j])
    least, nearest = splat(np.inf), splat(0)
    used = 3 if holds_bytes(window.values) else size
    for point in range(leaders):
        row = flat(following.leaders)[point] * size
        distance = squared_distances(following.lanes, 0, WIDTH, bins.features, row, used)
        nearest = where(distance < least, first_point + point, nearest)
        least = where(distance < least, distance, least)
    store_whole(following.points, start, nearest)
    return least


@inline
def _assign_points(
    window: Window,
    bins: Bins,
    following: _Following,
    cell: int,
    area: int,
    spare: int,
    keys: Ints,
    total: int,
) -> int:
    """Give each bin of a cell its point, from `total` on, and return the new total.

    The bins from `spare` on serve as pools.
    """
    place, point_of, bin_keys = flat(bins.places), flat(following.points), flat(bins.keys)
    start, stop = flat(bins.starts)[cell] + 0, flat(bins.starts)[cell + 1] + 0
    # In a smooth cell a light bin is the corner of a band, which following would nick.
    heavy = np.float32((area + _LIGHT // 3) // _LIGHT + 1 if stop - start > _FEW_BINS else 1)
    leaders, used, is_colour = 0, spare, holds_bytes(window.values)
    for i in range(start, stop):
        flat(following.leaders)[leaders], flat(keys)[total + leaders] = i, bin_keys[i]
        point_of[i] = total + leaders
        leaders += place[i * PLACE_SIZE + WEIGHT] >= heavy
    if leaders == stop - start:
        return total + leaders
    stamp, first_pool = new_stamp(bins), total + leaders - spare
    for some in range(start, stop, WIDTH):
        distances = _follow_leaders(window, bins, following, some, leaders, total)
        is_light = first(stop - some) & (columns_at(bins.places, some, 0)[WEIGHT] < heavy)
        strays = bits(is_light & ~(distances < _FOLLOW * _FOLLOW))
        while strays:
            i, strays = some + lowest(strays), strays & (strays - 1)
            is_rare = place[i * PLACE_SIZE + WEIGHT] * _RARE < heavy
            key = POOLED | chosen(is_rare, bin_keys[i] | WIDE_POOL_BITS, bin_keys[i] & ~POOL_BITS)
            reach = np.inf if is_colour else _WIDE_POOL_REACH if is_rare else _POOL_REACH
            if not is_colour:
                set_row(bins.features, used, bins.features, i, 1)
            pool = bin_of(bins, key, stamp, used, reach)
            point_of[i], flat(keys)[first_pool + pool] = first_pool + pool, key
            used = max(used, pool + 1)
    for point in range(leaders):
        point_of[flat(following.leaders)[point]] = total + point
    return first_pool + used


@inline
def _merge_bins(bins: Bins, points: Ints, count: int, out: Points, start: int, stop: int) -> None:
    """Make the points from `start` to `stop` the weighted means of their bins."""
    weight, total = flat(bins.places), flat(out.places)
    for at in range(start * PLACE_SIZE, stop * PLACE_SIZE):
        total[at] = 0
    for at in range(start * out.features.shape[1], stop * out.features.shape[1]):
        flat(out.features)[at] = 0
    for i in range(count):
        point = flat(points)[i]
        at = point * PLACE_SIZE
        summed = load_quad(out.places, at) + load_quad(bins.places, i * PLACE_SIZE)
        store_quad(out.places, at, summed)
        share = weight[i * PLACE_SIZE + WEIGHT] / quad_item(summed, WEIGHT)
        move_row(out.features, point, bins.features, i, share)
    for at in range(start * PLACE_SIZE, stop * PLACE_SIZE, PLACE_SIZE):
        share = np.float32(1) / total[at + WEIGHT]
        store_quad(out.places, at, load_quad(out.places, at) * quad(share, share, 1, 0))


@kernel
def _summarise(
    window: Window,
    alpha: Bytes,
    corner: Box,
    side: int,
    axes: Floats,
    bins: Bins,
    following: _Following,
    out: Summary,
) -> tuple[int, int]:
    """Returns the numbers of points and of sources."""
    height, width = out.owners.shape
    owner, sources = flat(out.owners), 0
    point_of, columns, total = flat(following.points), (width + side - 1) // side, 0
    clear_bins(bins)
    out.cell_starts[0] = 0
    for row, top in enumerate(range(0, height, side)):
        rows, firsts = min(side, height - top), flat(out.cell_starts[row * columns :])
        count = bin_pixels(window, alpha, axes, top, rows, side, corner, bins)
        for cell in range(columns):
            area = rows * min(side, width - cell * side)
            total = _assign_points(
                window, bins, following, cell, area, count, out.points.keys, total
            )
            firsts[cell + 1] = total
        of_first = flat(bins.of_first)  # from here on it holds points
        for i in range(count):
            of_first[flat(bins.firsts)[i]] = point_of[i]
        of_first[bins.first_alike.size] = -1
        for at in range(rows * width):
            owner[top * width + at] = of_first[flat(bins.first_alike)[at]]
        _merge_bins(bins, following.points, count, out.points, firsts[0], total)
        for cell in range(columns):
            area = rows * min(side, width - cell * side)
            sources += finish_cell(
                out.points, firsts[cell], firsts[cell + 1], total, area, side > 2
            )
    return total, sources


@routine
def _summary_of(
    window: Window, alpha: Bytes, corner: Box, cell: int, axes: Floats, owners: Ints, room: Scratch
) -> Summary:
    (height, width), size = owners.shape, window.row_size
    bins = new_bins(min(cell, height), width, cell, size, room)
    points, leaders = empty(room, bins.keys.shape, np.int32), empty(room, bins.keys.shape, np.int32)
    following = _Following(points, leaders, empty(room, (size, WIDTH), np.float32))
    cell_starts = np.empty(-(-height // cell) * -(-width // cell) + 1, np.int32)
    places, features, keys = found = new_points(height * width + 1, size, room)
    summary = Summary(found, cell_starts, owners, 0)
    count, sources = _summarise(window, alpha, corner, cell, axes, bins, following, summary)
    found = Points(places[:count].copy(), features[:count].copy(), keys[:count].copy())
    return Summary(found, cell_starts, owners, sources)


def summarise(pixels: Pixels, part: Box, block: Box, cell: int, owners: Ints) -> Summary:
    """Whole cells of a block, whose `owners` are filled. Cells of 1 make each pixel a point."""
    room, axes = new_scratch(), directions(len(pixels.scale.chosen))
    window, alpha = pixels.window(part, room), pixels.opacity(part)
    return _summary_of(window, alpha, part.within(block), cell, axes, owners, room)
