"""Summarises pixels as weighted points: one for each square cell and bin of features.

A bin that holds little of its cell follows the nearest well-filled bin. If none is close it is
pooled with its like in a wider bin, so rare colours, such as a thin line's, keep a point. A cell's
points depend on its own pixels alone.
"""

import math
from typing import NamedTuple

import numpy as np

from segmenter.arrays import Bytes, Floats, Ints, Longs, Real
from segmenter.core.blocks import Box
from segmenter.core.features import (
    Pixels,
    Window,
    features_at,
    holds_bytes,
    mix_row,
    move_row,
    pixel_at,
    row_size,
    set_row,
    squared_distance,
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
from segmenter.core.runtime.jit import flat, inline, kernel
from segmenter.core.runtime.lanes import WIDTH, bits, first, load, splat, store_whole, where
from segmenter.core.runtime.bitmasks import chosen, lowest
from segmenter.core.runtime.prefetch import prefetch
from segmenter.core.runtime.quads import load_quad, quad, store_quad
from segmenter.core.runtime.scratch import empty, new_scratch

_FOLLOW = 0.6  # range bandwidths: how far a light bin may be from the one that it follows
# With many bands a key leaves directions out, so what shares a bin must also be this close.
_BIN_REACH, _POOL_REACH, _WIDE_POOL_REACH = 1.25, 2.0, 4.0
_TRIES = 4  # bins of one key that are looked at
_LIGHT = 24  # a bin is light with less than this part of its cell,
_RARE = 10  # and rare with less than this part of that
_FEW_BINS = 6
_WIDE_CELL = 16  # pixels: its owners take a cache line a row
_SAMPLES_A_SIDE = 5  # a cell's pixels that make the bins' means, for each pixel of its side
_KEY_BITS, _BIN_BITS, _CELL_NUMBERS = 31, 18, 1 << 13  # in an entry of the table
_BIN_MASK = (1 << _BIN_BITS) - 1


class Summary(NamedTuple):
    points: Points  # cell by cell in row order, each placed from its cell's corner
    cell_starts: Ints  # (cells + 1,): each cell's first point
    owners: Ints  # (H, W): each pixel's point; -1 if transparent


class _Bins(NamedTuple):
    """Scratch space for one cell. Entries in the table bear its number, so it needs no reset."""

    table: Longs  # hash table of entries: the cell's number, then a key, then a bin
    keys: Ints
    points: Ints  # the point that each goes to, after a first item of -1 for no bin
    places: Floats  # sums of x, y and weight
    features: Floats  # those of its first pixel; later its mean
    offsets: Floats  # sums of differences from the first pixel, which float32 keeps exact enough
    firsts: Ints  # each one's first pixel, by its place among the keys of a row of cells
    leaders: Ints  # the heavy ones
    lanes: Floats  # some bins side by side: their weights, then their features


@inline
def _slot_of(bins: _Bins, key: int) -> int:
    return (key * 0x9E3779B1 >> 24) & (len(bins.table) - 1)


@inline
def _bin_of(bins: _Bins, key: int, cell: int, count: int, reach: float) -> int:
    """The bin with this key among the cell's `count`; `count` itself, now claimed, if it is new.

    Unless `reach` is infinite, row `count` of the bins' features must hold the newcomer's.
    """
    table, slot, tries = flat(bins.table), _slot_of(bins, key), 0
    tag = (cell << _KEY_BITS) + key
    while table[slot] >> (_KEY_BITS + _BIN_BITS) == cell:
        if table[slot] >> _BIN_BITS == tag:
            found: int = table[slot] & _BIN_MASK
            if reach == np.inf:
                return found
            if squared_distance(bins.features, found, bins.features, count) < reach * reach:
                return found
            tries += 1
            if tries == _TRIES:
                break
        slot = (slot + 1) & (len(bins.table) - 1)
    table[slot] = (tag << _BIN_BITS) | count
    flat(bins.keys)[count] = key
    return count


@inline
def _find_bins(bins: _Bins, keys: Ints, start: int, stop: int, cell: int) -> int:
    """Replace keys by their bins, as far as the first slot has them. Returns where that ends."""
    key, table, tags = flat(keys), flat(bins.table), cell << _KEY_BITS
    while start < stop:
        entry = table[_slot_of(bins, key[start])]
        if entry >> _BIN_BITS != tags + key[start]:
            break
        key[start] = entry & _BIN_MASK
        start += 1
    return start


@inline
def _bin_colours(bins: _Bins, keys: Ints, start: int, stop: int, cell: int, count: int) -> int:
    """As `_bin_of` for each key, but with no branch on whether it is new, which is hard to guess."""
    key, table = flat(keys), flat(bins.table)
    for at in range(start, stop):
        own = key[at]
        if own == NO_KEY:
            continue
        slot, tag = _slot_of(bins, own), (cell << _KEY_BITS) + own
        while 0 < (table[slot] >> _BIN_BITS) ^ tag < 1 << _KEY_BITS:
            slot = (slot + 1) & (len(bins.table) - 1)
        is_new = table[slot] >> _BIN_BITS != tag
        found = chosen(is_new, count, table[slot] & _BIN_MASK)
        table[slot], key[at] = (tag << _BIN_BITS) | found, found
        flat(bins.keys)[count], flat(bins.firsts)[count] = own, at
        count += is_new
    return count


@inline
def _open_bin(window: Window, cell: Box, x: int, dy: int, bins: _Bins, row: int, prior: Real) -> None:
    size = row_size(window)
    for i in range(0, size, 4):
        own = features_at(window, pixel_at(window, x, cell.top + dy), i)
        store_quad(bins.features, row * size + i, own)
        store_quad(bins.offsets, row * size + i, quad(0, 0, 0, 0))
    store_quad(bins.places, row * PLACE_SIZE, quad(x - cell.left, dy, 1, 0) * prior)


@inline
def _bin_pixels(
    window: Window, cell: Box, number: int, keys: Ints, bins: _Bins, prior: Real
) -> int:
    """Replace the keys of a cell, whose rows are the first of `keys`, by its pixels' bins."""
    key, width, count = flat(keys), keys.shape[1], 0
    for dy in range(cell.bottom - cell.top):
        at, stop = dy * width + cell.left, dy * width + cell.right
        if not holds_bytes(window.values):
            for x in range(cell.left, cell.right):
                if key[dy * width + x] != NO_KEY:
                    _open_bin(window, cell, x, dy, bins, count, prior)
                    found = _bin_of(bins, key[dy * width + x], number, count, _BIN_REACH)
                    key[dy * width + x], count = found, count + (found == count)
        elif stop - at < _WIDE_CELL:
            count = _bin_colours(bins, keys, at, stop, number, count)
        else:  # where few keys are new
            at = _find_bins(bins, keys, at, stop, number)
            while at < stop:
                count = _bin_colours(bins, keys, at, at + 1, number, count)
                at = _find_bins(bins, keys, at + 1, stop, number)
    for i in range(count if holds_bytes(window.values) else 0):
        dy = int((np.float32(flat(bins.firsts)[i]) + np.float32(0.5)) / np.float32(width))
        _open_bin(window, cell, flat(bins.firsts)[i] - dy * width, dy, bins, i, prior)
    return count


@inline
def _average_bins(
    window: Window, cell: Box, found: Ints, bins: _Bins, count: int, step: int
) -> None:
    """Work out the bins' weights and means from every `step`th pixel."""
    size, offset = row_size(window), 0
    for dy in range(cell.bottom - cell.top):
        place = quad(offset, dy, 1, 0) * step
        for x in range(cell.left + offset, cell.right, step):
            own, pixel = flat(found)[dy * found.shape[1] + x], pixel_at(window, x, cell.top + dy)
            if own >= 0:
                at = own * PLACE_SIZE
                store_quad(bins.places, at, load_quad(bins.places, at) + place)
                for i in range(0, size, 4):
                    at = own * size + i
                    apart = features_at(window, pixel, i) - load_quad(bins.features, at)
                    store_quad(bins.offsets, at, load_quad(bins.offsets, at) + apart)
            place += quad(step * step, 0, 0, 0)
        offset += 1 + (step > 4) * 2  # staggered, so that an upright line is sampled fairly
        offset -= step * (offset >= step)
    for i in range(count):
        share = np.float32(step) / flat(bins.places)[i * PLACE_SIZE + WEIGHT]
        mix_row(bins.features, i, 1, bins.offsets, i, share)


@inline
def _follow_leaders(
    bins: _Bins, start: int, stop: int, leaders: int, heavy: float, features: int
) -> int:
    """Give a vector's worth of bins their nearest leader's point. Returns a bit for each too far."""
    lane, feature, size = flat(bins.lanes), flat(bins.features), bins.features.shape[1]
    for j in range(stop - start):
        lane[j] = flat(bins.places)[(start + j) * PLACE_SIZE + WEIGHT]
        for i in range(features):
            lane[(1 + i) * WIDTH + j] = feature[(start + j) * size + i]
    least, nearest = splat(np.inf), splat(0)
    for point in range(leaders):
        distance = splat(0)
        for i in range(features):
            apart = load(bins.lanes, (1 + i) * WIDTH) - feature[flat(bins.leaders)[point] * size + i]
            distance += apart * apart
        nearest, least = where(distance < least, point, nearest), where(distance < least, distance, least)
    is_light = first(stop - start) & (load(bins.lanes, 0) < heavy)
    store_whole(bins.points, 1 + start, nearest)
    strays: int = bits(is_light & ~(least < _FOLLOW * _FOLLOW))
    return strays


@inline
def _assign_points(
    bins: _Bins, cell: int, count: int, heavy: float, keys: Ints, is_colour: bool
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
            pool = _bin_of(bins, key, cell, used, reach)
            point_of[i + 1], flat(keys)[leaders + pool - count] = leaders + pool - count, key
            used = max(used, pool + 1)
    for point in range(leaders):
        point_of[flat(bins.leaders)[point] + 1] = point
    return leaders + used - count


@inline
def _merge_bins(bins: _Bins, count: int, out: Points, start: int, stop: int) -> None:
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
    window: Window, alpha: Bytes, side: int, axes: Floats, found: Ints, bins: _Bins, out: Summary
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
                cells % _CELL_NUMBERS + 1,
            )
            for slot in range(len(bins.table) if number == 1 else 0):
                flat(bins.table)[slot] = 0
            for y in range(top, top + rows if side >= _WIDE_CELL else top):
                prefetch(out.owners, y * width + left, side)
            area = rows * (cell.right - left)
            step = max(1, int(math.sqrt(area) / _SAMPLES_A_SIDE))
            # A bin that no sample falls in is known by its first pixel.
            count = _bin_pixels(window, cell, number, found, bins, np.float32(step > 1))
            _average_bins(window, cell, found, bins, count, step)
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
    bins = _Bins(
        empty(room, (max(1024, 4 << area.bit_length()),), np.int64),
        empty(room, (2 * area + 1,), np.int32),
        empty(room, (area + 1 + WIDTH,), np.int32),
        empty(room, (area + 1, PLACE_SIZE), np.float32),
        empty(room, (2 * area + 1, size), np.float32),
        empty(room, (area + 1, size), np.float32),
        *empty(room, (2, area + 1), np.int32),
        np.zeros((1 + size, WIDTH), np.float32),
    )
    found, axes = (
        empty(room, (min(cell, height), width), np.int32),
        directions(len(pixels.scale.chosen)),
    )
    cell_starts = np.empty(-(-height // cell) * -(-width // cell) + 1, np.int32)
    summary = Summary(new_points(height * width + 1, size, room), cell_starts, owners)
    window, alpha = pixels.window(block, room), pixels.opacity(block)
    count = _summarise(window, alpha, cell, axes, found, bins, summary)
    return Summary(trimmed(summary.points, count), cell_starts, owners)
