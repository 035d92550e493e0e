"""Each pixel of flat artwork as a mix of two of its inks.

The closest ink won't do: where black meets white, the pixels are grey. So the inks are first
narrowed to those that a neighbourhood needs, and a pixel takes the pair that suits its neighbours.
"""

import math
from typing import NamedTuple

import numpy as np

from segmenter.arrays import Bytes, Floats, Longs
from segmenter.core.runtime import lanes
from segmenter.core.runtime.jit import flat, inline, kernel
from segmenter.core.runtime.threads import ThreadPool
from segmenter.core.tracing.closest import Closest
from segmenter.core.tracing.local_inks import (
    CELL,
    MOST_LOCAL,
    WINDOW_ROOM,
    Inks,
    Local,
    choose_inks,
    gather_window,
    mix_costs,
)
from segmenter.core.tracing.mixing import Sheet, colour_at, index_in, mix_of, row_of

_BAND_PIXELS = 1 << 15
_SIDE = CELL + 2  # of a patch: a cell with a rim
_PATCH = -(-(_SIDE**2) // lanes.WIDTH) * lanes.WIDTH  # the room for each of its fields
_PATCH_ROOM = (4 + math.comb(MOST_LOCAL, 2)) * _PATCH
THINNEST = 0.45  # px: fainter lines are dropped


class Mixes(NamedTuple):
    major: Bytes  # (H, W): the ink that covers most of each pixel
    minor: Bytes
    share: Bytes  # of the minor ink, in 255ths


def unmix(sheet: Sheet, inks: Inks, closest: Closest, pool: ThreadPool) -> Mixes:
    height, width = sheet.ranges.shape
    out = Mixes(closest.inks.copy(), closest.inks.copy(), np.zeros_like(closest.inks))
    if closest.is_pure.all():  # nothing is anti-aliased
        return out

    def unmix_rows(top: int, bottom: int) -> None:
        window = lanes.aligned(max(WINDOW_ROOM, _PATCH_ROOM))
        votes, busy = np.empty(len(inks.pure), np.int64), np.zeros(width + CELL, np.uint8)
        local = Local(np.empty(MOST_LOCAL, np.int64), np.empty((MOST_LOCAL, 4), np.float32))
        _unmix(sheet, inks, closest, top, bottom, window, votes, local, busy, out)

    pool.spans(unmix_rows, height, CELL * max(1, _BAND_PIXELS // CELL // width))
    return out


@inline
def set_mix(mixes: Mixes, at: int, one: int, other: int, share: float) -> None:
    """`share` is that of `other`."""
    if share > 0.5:
        one, other, share = other, one, 1 - share
    flat(mixes.major)[at], flat(mixes.minor)[at] = one, other
    flat(mixes.share)[at] = 255 * share + 0.5


@inline
def _rate_pairs(
    sheet: Sheet, inks: Floats, local: Longs, count: int, left: int, top: int, patch: Floats
) -> None:
    """Fill `patch` with a cell's pixels and rim, then with how far each pair's mixes miss them."""
    (height, width), field = sheet.ranges.shape, flat(patch)
    for i in range(_SIDE * _SIDE):
        x, y = left - 1 + i % _SIDE, top - 1 + i // _SIDE
        pixel = colour_at(
            sheet.rgb, sheet.alpha, min(max(x, 0), width - 1), min(max(y, 0), height - 1)
        )
        for channel in range(4):
            field[channel * _PATCH + i] = pixel[channel]
    misses = 4 * _PATCH
    for first in range(count):
        for second in range(first + 1, count):
            one, other = row_of(inks, local[first]), row_of(inks, local[second])
            for i in range(0, _SIDE * _SIDE, lanes.WIDTH):
                lanes.store(
                    patch, misses + i, mix_costs(patch, i, _PATCH, one, other, sheet.chroma)[0]
                )
            for i in range(misses, misses + _SIDE * _SIDE):
                field[i] = np.sqrt(field[i])
            misses += _PATCH


@inline
def _best_pair(patch: Floats, local: Longs, count: int, column: int, row: int) -> tuple[int, int]:
    """For a pixel of the cell: the pair that misses it and its neighbours least."""
    best, least, miss = (local[0], local[count - 1]), np.inf, flat(patch)
    at = 4 * _PATCH + (row + 1) * _SIDE + column + 1
    for first in range(count if count > 2 else 0):
        for second in range(first + 1, count):
            total = 4 * miss[at]
            for near in range(at - _SIDE, at + 2 * _SIDE, _SIDE):
                total += miss[near - 1] + miss[near] + miss[near + 1]
            if total < least:
                best, least = (local[first], local[second]), total
            at += _PATCH
    return best


@inline
def _mark_busy_columns(sheet: Sheet, closest: Bytes, top: int, bottom: int, busy: Bytes) -> None:
    """Those with an edge in these rows, or a change of ink from the row above or the left."""
    width, noise = closest.shape[1], np.uint8(sheet.noise)
    spread, ink, mark = flat(sheet.ranges), flat(closest), flat(busy)
    for x in range(width):
        mark[x] = 0
    for row in range(top * width, bottom * width, width):
        for x in range(width):
            mark[x] |= (spread[row + x] > noise) | (ink[row + x] != ink[top * width + x])
    for x in range(1, width):
        mark[x] |= ink[top * width + x] != ink[top * width + x - 1]


@kernel
def _unmix(
    sheet: Sheet,
    looks: Inks,
    closest: Closest,
    first_row: int,
    last_row: int,
    window: Floats,
    votes: Longs,
    local: Local,
    busy: Bytes,
    out: Mixes,
) -> None:
    (height, width), spread, inks = sheet.ranges.shape, flat(sheet.ranges), looks.pure
    for top in range(first_row, last_row, CELL):
        bottom = min(top + CELL, height)
        _mark_busy_columns(sheet, closest.inks, top, bottom, busy)
        for left in range(0, width, CELL):
            right, is_busy = min(left + CELL, width), 0
            for x in range(left, left + CELL):
                is_busy |= flat(busy)[x]
            if not is_busy:
                continue
            size = gather_window(sheet, closest, left, top, window, votes)
            count = choose_inks(sheet, looks, window, size, votes, local)
            if count > 2:
                _rate_pairs(sheet, inks, local.inks, count, left, top, window)
            for y in range(top, bottom):
                for x in range(left, right):
                    if spread[y * width + x] == 0:
                        continue
                    one, other = _best_pair(window, local.inks, count, x - left, y - top)
                    pixel = colour_at(sheet.rgb, sheet.alpha, x, y)
                    share = mix_of(pixel, row_of(inks, one), row_of(inks, other), sheet.chroma)[0]
                    set_mix(out, y * width + x, one, other, share)


@inline
def _cover(mixes: Mixes, x: int, y: int, ink: int) -> float:
    """A pixel's share of an ink; 1 if it is the major one."""
    at = index_in(mixes.major, x, y)
    if flat(mixes.major)[at] == ink:
        return 1.0
    share: float = flat(mixes.share)[at] / 255 if flat(mixes.minor)[at] == ink else 0.0
    return share


@kernel
def _keep_thin_lines(mixes: Mixes, places: Longs, out: Bytes) -> None:
    for at in places:
        y, x = divmod(at, out.shape[1])
        ink, share = flat(mixes.minor)[at], flat(mixes.share)[at] / 255
        for dx, dy in ((1, 0), (0, 1)):
            before, after = _cover(mixes, x - dx, y - dy, ink), _cover(mixes, x + dx, y + dy, ink)
            if not before <= share > after or share + max(before, after) < THINNEST:
                continue
            # Unless the cover falls off on both sides, it is the fringe of a line along this way.
            reach = -2 if before > after else 2
            beyond = min(max(before, after), _cover(mixes, x + reach * dx, y + reach * dy, ink))
            if max(min(before, after), beyond) < 0.4 * share:
                flat(out)[at] = ink


def ink_map(mixes: Mixes) -> Bytes:
    """Each pixel's major ink, but for the crests of lines too thin to cover half of any pixel."""
    out = mixes.major.copy()
    _keep_thin_lines(mixes, np.flatnonzero(mixes.share > int(255 * THINNEST / 2)), out)
    # Ringing makes lone crests beside an edge, which would hang on it by a corner.
    width, inks, crests = out.shape[1], out.ravel(), np.flatnonzero(out != mixes.major)
    sides, corners = (
        (inks.take(crests + np.c_[[one, -one, other, -other]], mode="clip") == inks[crests]).sum(0)
        for one, other in ((1, width), (width - 1, width + 1))
    )
    spurs = crests[(sides == 0) & (corners == 1)]
    inks[spurs] = mixes.major.ravel()[spurs]
    return out
