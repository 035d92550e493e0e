"""Sorts the pixels of one cell into bins by their keys, and finds each bin's weight and mean."""

from typing import NamedTuple

import numpy as np

from segmenter.arrays import Floats, Ints, Longs, Real
from segmenter.core.blocks import Box
from segmenter.core.features import (
    Window,
    features_at,
    holds_bytes,
    mix_row,
    pixel_at,
    row_size,
    squared_distance,
)
from segmenter.core.meanshift.keys import (
    NO_KEY,
)
from segmenter.core.meanshift.points import (
    PLACE_SIZE,
    WEIGHT,
)
from segmenter.core.runtime.bitmasks import chosen
from segmenter.core.runtime.jit import flat, inline
from segmenter.core.runtime.lanes import WIDTH
from segmenter.core.runtime.quads import load_quad, quad, store_quad
from segmenter.core.runtime.scratch import Scratch, empty

# With many bands a key leaves directions out, so what shares a bin must also be this close.
_BIN_REACH = 1.25
_TRIES = 4  # bins of one key that are looked at
WIDE_CELL = 16  # pixels: its owners take a cache line a row
_KEY_BITS, _BIN_BITS, CELL_NUMBERS = 31, 18, 1 << 13  # in an entry of the table
_BIN_MASK = (1 << _BIN_BITS) - 1


class Bins(NamedTuple):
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


def new_bins(area: int, size: int, room: Scratch) -> Bins:
    """For cells of up to `area` pixels, with rows of `size` features."""
    return Bins(
        empty(room, (max(1024, 4 << area.bit_length()),), np.int64),
        empty(room, (2 * area + 1,), np.int32),
        empty(room, (area + 1 + WIDTH,), np.int32),
        empty(room, (area + 1, PLACE_SIZE), np.float32),
        empty(room, (2 * area + 1, size), np.float32),
        empty(room, (area + 1, size), np.float32),
        empty(room, (area + 1,), np.int32),
        empty(room, (area + 1,), np.int32),
        np.zeros((1 + size, WIDTH), np.float32),
    )


@inline
def _slot_of(bins: Bins, key: int) -> int:
    return (key * 0x9E3779B1 >> 24) & (len(bins.table) - 1)


@inline
def bin_of(bins: Bins, key: int, cell: int, count: int, reach: float) -> int:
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
def _find_bins(bins: Bins, keys: Ints, start: int, stop: int, cell: int) -> int:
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
def _bin_colours(bins: Bins, keys: Ints, start: int, stop: int, cell: int, count: int) -> int:
    """As `bin_of` for each key, but with no branch on whether it is new."""
    key, table = flat(keys), flat(bins.table)
    for at in range(start, stop):
        own = key[at]
        if own == NO_KEY:
            continue
        slot, tag = _slot_of(bins, own), (cell << _KEY_BITS) + own
        # While the slot has another key of this cell.
        while 0 < (table[slot] >> _BIN_BITS) ^ tag < 1 << _KEY_BITS:
            slot = (slot + 1) & (len(bins.table) - 1)
        is_new = table[slot] >> _BIN_BITS != tag
        found = chosen(is_new, count, table[slot] & _BIN_MASK)
        table[slot], key[at] = (tag << _BIN_BITS) | found, found
        flat(bins.keys)[count], flat(bins.firsts)[count] = own, at
        count += is_new
    return count


@inline
def _open_bin(
    window: Window, cell: Box, x: int, dy: int, bins: Bins, row: int, prior: Real
) -> None:
    size = row_size(window)
    for i in range(0, size, 4):
        own = features_at(window, pixel_at(window, x, cell.top + dy), i)
        store_quad(bins.features, row * size + i, own)
        store_quad(bins.offsets, row * size + i, quad(0, 0, 0, 0))
    store_quad(bins.places, row * PLACE_SIZE, quad(x - cell.left, dy, 1, 0) * prior)


@inline
def bin_pixels(window: Window, cell: Box, number: int, keys: Ints, bins: Bins, prior: Real) -> int:
    """Replace the keys of a cell, whose rows are the first of `keys`, by its pixels' bins."""
    key, width, count = flat(keys), keys.shape[1], 0
    for dy in range(cell.bottom - cell.top):
        at, stop = dy * width + cell.left, dy * width + cell.right
        if not holds_bytes(window.values):
            for x in range(cell.left, cell.right):
                if key[dy * width + x] != NO_KEY:
                    _open_bin(window, cell, x, dy, bins, count, prior)
                    found = bin_of(bins, key[dy * width + x], number, count, _BIN_REACH)
                    key[dy * width + x], count = found, count + (found == count)
        elif stop - at < WIDE_CELL:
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
def average_bins(window: Window, cell: Box, found: Ints, bins: Bins, count: int, step: int) -> None:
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
