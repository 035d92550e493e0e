"""Sorts the pixels of a row of cells into bins by their keys, and finds their weights and means."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from segmenter.arrays import Bytes, Floats, Ints, Longs
from segmenter.core.blocks import Box
from segmenter.core.features import (
    Window,
    as_features,
    holds_bytes,
    pixel_at,
    row_size,
    squared_distance,
    values_at,
)
from segmenter.core.meanshift.keys import NO_SLOT, fill_keys, fill_slots
from segmenter.core.meanshift.points import PLACE_SIZE, WEIGHT
from segmenter.core.runtime.bitmasks import opaque
from segmenter.core.runtime.jit import flat, inline, routine
from segmenter.core.runtime.lanes import WIDTH
from segmenter.core.runtime.quads import load_quad, quad, store_quad
from segmenter.core.runtime.scratch import Scratch, empty

# With many bands a key leaves directions out, so what shares a bin must also be this close.
_BIN_REACH = 1.25
_TRIES = 4  # bins of one key that are looked at
_SAMPLES_A_SIDE = 5  # a cell's pixels that make the bins' means, for each pixel of its side
_KEY_BITS, _BIN_BITS, _STAMPS = 31, 19, 1 << 13  # in an entry of the table
_BIN_MASK = (1 << _BIN_BITS) - 1
_SCRAMBLE = 0x9E3779B1


class Bins(NamedTuple):
    """Scratch space for a row of cells. Their bins are numbered on from each other's."""

    pixel_keys: Ints  # (rows, width)
    pixel_slots: NDArray[np.uint16]  # the same: a shorter key, or NO_SLOT if transparent
    first_alike: Ints  # the same: the first pixel of its bin; one past the last if transparent
    of_first: Ints  # for those first pixels, the bin; for the one past the last, the very last bin
    starts: Ints  # each cell's first bin
    seen: Ints  # for each slot, its first pixel in the latest cell that has it
    table: Longs  # hash table of entries: a stamp, a key and a number. Last, the latest stamp
    keys: Ints
    firsts: Ints  # each bin's first pixel
    places: Floats  # sums of x, y and weight
    features: Floats  # the values of its first pixel; later its mean
    offsets: Floats  # sums of differences from the first pixel, which float32 keeps exact enough


@routine
def new_bins(rows: int, width: int, side: int, size: int, room: Scratch) -> Bins:
    """For cells of a `side`, with rows of `size` features. One cell's pools follow the bins."""
    area = rows * min(side, width)
    most = rows * width + area + WIDTH
    slots = 1024
    while slots < 4 * area:
        slots *= 2
    return Bins(
        pixel_keys=empty(room, (rows, width), np.int32),
        pixel_slots=empty(room, (rows, width), np.uint16),
        first_alike=empty(room, (rows, width), np.int32),
        of_first=empty(room, (rows * width + 1,), np.int32),
        starts=empty(room, (width + 1,), np.int32),
        seen=empty(room, (NO_SLOT + 1,), np.int32),
        table=empty(room, (slots + 1,), np.int64),
        keys=empty(room, (most,), np.int32),
        firsts=empty(room, (most,), np.int32),
        places=empty(room, (most, PLACE_SIZE), np.float32),
        features=empty(room, (most, size), np.float32),
        offsets=empty(room, (most, size), np.float32),
    )


@inline
def clear_bins(bins: Bins) -> None:
    """Before their first use."""
    last, size = len(bins.keys) - 1, bins.features.shape[1]
    flat(bins.firsts)[last], flat(bins.starts)[0] = bins.first_alike.size, 0
    flat(bins.table)[len(bins.table) - 1] = _STAMPS - 1
    store_quad(bins.places, last * PLACE_SIZE, 0)
    for at in range(last * size, (last + 1) * size):
        flat(bins.features)[at] = flat(bins.offsets)[at] = 0


@inline
def new_stamp(bins: Bins) -> int:
    """Entries with another stamp count as free, so the table seldom needs clearing."""
    table, slots = flat(bins.table), len(bins.table) - 1
    table[slots] += 1
    if table[slots] == _STAMPS:
        for slot in range(slots):
            table[slot] = 0
        table[slots] = 1
    stamp: int = table[slots]
    return stamp


@inline
def bin_of(bins: Bins, key: int, stamp: int, count: int, reach: float) -> int:
    """The bin with this key and stamp; `count`, now claimed, if there is none.

    Unless `reach` is infinite, row `count` of the bins' features must hold the newcomer's.
    """
    table, last_slot, tries = flat(bins.table), len(bins.table) - 2, 0
    slot, tag = (key * _SCRAMBLE >> 24) & last_slot, (stamp << _KEY_BITS) + key
    while table[slot] >> (_KEY_BITS + _BIN_BITS) == stamp:
        if table[slot] >> _BIN_BITS == tag:
            found: int = table[slot] & _BIN_MASK
            if reach == np.inf:
                return found
            if squared_distance(bins.features, found, bins.features, count) < reach * reach:
                return found
            tries += 1
            if tries == _TRIES:
                break
        slot = (slot + 1) & last_slot
    table[slot] = (tag << _BIN_BITS) | count
    return count


@inline
def _bin_by_slots(bins: Bins, cell: Box, count: int) -> int:
    """The quick way: no branch on whether a bin is new, and no load that waits for a store."""
    slot, seen, width = flat(bins.pixel_slots), flat(bins.seen), bins.first_alike.shape[1]
    last_row = (cell.bottom - cell.top - 1) * width
    for row in range(last_row, -1, -width):
        at = row + cell.right
        while at > row + cell.left:
            at = opaque(at - 1)
            seen[slot[at]] = at
    seen[NO_SLOT] = bins.first_alike.size
    for row in range(0, last_row + 1, width):
        at = row + cell.left
        while at < row + cell.right:
            flat(bins.first_alike)[at] = first = seen[slot[at]]
            flat(bins.firsts)[count] = at
            count, at = count + (first == at), opaque(at + 1)
    return count


@inline
def _read_pixel(window: Window, x: int, y: int, bins: Bins, row: int) -> None:
    size = row_size(window)
    for i in range(0, size, 4):
        store_quad(bins.features, row * size + i, values_at(window, pixel_at(window, x, y), i))


@inline
def _bin_by_keys(window: Window, bins: Bins, cell: Box, count: int) -> int:
    width, stamp, is_colour = bins.first_alike.shape[1], new_stamp(bins), holds_bytes(window.values)
    for dy in range(cell.bottom - cell.top):
        for at in range(dy * width + cell.left, dy * width + cell.right):
            key, found = flat(bins.pixel_keys)[at], len(bins.keys) - 1
            if flat(bins.pixel_slots)[at] != NO_SLOT:
                if not is_colour:
                    _read_pixel(window, at - dy * width, cell.top + dy, bins, count)
                flat(bins.firsts)[count] = at
                found = bin_of(bins, key, stamp, count, np.inf if is_colour else _BIN_REACH)
            flat(bins.first_alike)[at], count = flat(bins.firsts)[found], count + (found == count)
    return count


@inline
def _add_samples(window: Window, cells: Box, corner: Box, bins: Bins, step: int) -> None:
    """Every `step`th pixel of some cells, for as many."""
    size, offset, width = row_size(window), 0, bins.pixel_keys.shape[1]
    for y in range(cells.top, cells.bottom):
        place = quad(corner.left + cells.left + offset, corner.top + y, 1, 0) * step
        for x in range(cells.left + offset, cells.right, step):
            own = flat(bins.of_first)[flat(bins.first_alike)[(y - cells.top) * width + x]]
            pixel = pixel_at(window, x, y)
            at = own * PLACE_SIZE
            store_quad(bins.places, at, load_quad(bins.places, at) + place)
            for i in range(0, size, 4):
                at = own * size + i
                apart = values_at(window, pixel, i) - load_quad(bins.features, at)
                store_quad(bins.offsets, at, load_quad(bins.offsets, at) + apart)
            place += quad(step * step, 0, 0, 0)
        offset += 1 + (step > 4) * 2  # staggered, so that an upright line is sampled fairly
        offset -= step * (offset >= step)


@inline
def bin_pixels(
    window: Window,
    alpha: Bytes,
    axes: Floats,
    top: int,
    rows: int,
    side: int,
    corner: Box,
    bins: Bins,
) -> int:
    """Of some rows of a window, which lies at `corner`. Returns the number of bins."""
    width, count, slot = bins.first_alike.shape[1], 0, flat(bins.pixel_slots)
    for dy in range(rows):
        fill_keys(window, top + dy, axes, bins.pixel_keys, dy)
    has_slots = fill_slots(bins.pixel_keys[:rows], bins.pixel_slots) & holds_bytes(window.values)
    for at in range(rows * width if len(alpha) else 0):
        slot[at] = slot[at] if flat(alpha)[top * width + at] else NO_SLOT
    for number, left in enumerate(range(0, width, side)):
        cell = Box(top, top + rows, left, min(left + side, width))
        if has_slots:
            count = _bin_by_slots(bins, cell, count)
        else:
            count = _bin_by_keys(window, bins, cell, count)
        flat(bins.starts)[number + 1] = count
    _average(window, top, rows, side, corner, bins, count)
    return count


@inline
def _average(
    window: Window, top: int, rows: int, side: int, corner: Box, bins: Bins, count: int
) -> None:
    """Work out the bins' keys, weights and means."""
    width, size = bins.first_alike.shape[1], row_size(window)
    step = max(1, int(math.sqrt(rows * side) / _SAMPLES_A_SIDE))
    prior = np.float32(step > 1)  # a bin that no sample falls in is known by its first pixel
    for i in range(count):
        at = flat(bins.firsts)[i]
        dy = int((np.float32(at) + np.float32(0.5)) * (1 / np.float32(width)))
        x, y = at - dy * width, top + dy
        flat(bins.keys)[i], flat(bins.of_first)[at] = flat(bins.pixel_keys)[at], i
        _read_pixel(window, x, y, bins, i)
        store_quad(bins.places, i * PLACE_SIZE, quad(corner.left + x, corner.top + y, 1, 0) * prior)
        for j in range(0, size, 4):
            store_quad(bins.offsets, i * size + j, 0)
    flat(bins.of_first)[bins.first_alike.size] = len(bins.keys) - 1
    across = side if step > 1 else width
    for left in range(0, width, across):
        cells = Box(top, top + rows, left, min(left + across, width))
        _add_samples(window, cells, corner, bins, step)
    for i in range(count):
        share = np.float32(step) / flat(bins.places)[i * PLACE_SIZE + WEIGHT]
        for j in range(0, size, 4):
            at = i * size + j
            mean = load_quad(bins.features, at) + load_quad(bins.offsets, at) * share
            store_quad(bins.features, at, as_features(window, mean))
