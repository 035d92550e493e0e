"""Each pixel of flat artwork as a mix of two of its inks.

The closest ink won't do: where black meets white, the pixels are grey. So the inks are first
narrowed to those that a neighbourhood needs, and a pixel takes the pair that suits its neighbours.
"""

from typing import NamedTuple

import numpy as np

from segmenter.arrays import Bytes, Doubles, Floats, Longs
from segmenter.core.runtime.jit import flat, inline, kernel
from segmenter.core.runtime.threads import ThreadPool
from segmenter.core.tracing.mixing import Colour, colour_at, mix_of, row_of

CELL = 4  # px a side, of the squares that share their inks
_BAND_PIXELS = 1 << 15
_MARGIN = 3
_WINDOW = (CELL + 2 * _MARGIN) ** 2
_MOST_LOCAL = 5
_PURITY = 0.004  # between pairs that fit alike, favours the one that needs less mixing
_THINNEST = 0.45  # px: fainter lines are dropped


class Sheet(NamedTuple):
    """A picture of flat artwork."""

    rgb: Bytes
    alpha: Bytes  # with no rows if all is opaque
    ranges: Bytes  # (H, W): the largest difference in a channel among each 3 × 3 pixels
    chroma: float  # the weight of colour beside lightness
    noise: float  # levels by which pixels of one ink may differ, near an edge


class Mixes(NamedTuple):
    major: Bytes  # (H, W): the ink that covers most of each pixel
    minor: Bytes
    share: Bytes  # of the minor ink, in 255ths


def closest_inks(sheet: Sheet, inks: Floats, pool: ThreadPool) -> Bytes:
    """The index of the ink closest to each pixel."""
    out = np.empty_like(sheet.ranges)
    rows = max(1, 8 * _BAND_PIXELS // out.shape[1])
    pool.spans(lambda top, bottom: _find_closest(sheet, inks, top, bottom, out), len(out), rows)
    return out


def unmix(sheet: Sheet, inks: Floats, closest: Bytes, pool: ThreadPool) -> Mixes:
    out = Mixes(closest.copy(), closest.copy(), np.zeros_like(closest))

    def unmix_rows(top: int, bottom: int) -> None:
        window, local = np.empty((_WINDOW, 4), np.float32), np.empty(_MOST_LOCAL, np.int64)
        _unmix(sheet, inks, closest, top, bottom, window, np.empty(len(inks)), local, out)

    pool.spans(unmix_rows, len(closest), CELL * max(1, _BAND_PIXELS // CELL // closest.shape[1]))
    return out


@inline
def _distance(one: Colour, other: Colour) -> float:
    """Squared."""
    y, u, v, a = one[0] - other[0], one[1] - other[1], one[2] - other[2], one[3] - other[3]
    return y * y + u * u + v * v + a * a


@kernel
def _find_closest(sheet: Sheet, inks: Floats, top: int, bottom: int, closest: Bytes) -> None:
    for y in range(top, bottom):
        best = 0
        for x in range(closest.shape[1]):
            if x == 0 or sheet.ranges[y, x]:
                pixel, least = colour_at(sheet.rgb, sheet.alpha, x, y), np.inf
                for ink in range(len(inks)):
                    distance = _distance(pixel, row_of(inks, ink))
                    if distance < least:
                        best, least = ink, distance
            closest[y, x] = best


@inline
def _cost(pixel: Colour, one: Colour, other: Colour, chroma: float) -> tuple[float, float]:
    share, misfit = mix_of(pixel, one, other, chroma)
    return share, misfit + _PURITY * min(share, 1 - share) ** 2 * _distance(one, other)


@kernel
def _misfit(
    window: Floats, size: int, inks: Floats, local: Longs, count: int, chroma: float, most: float
) -> float:
    """How badly mixes of the first `count` local inks explain a window's pixels, up to `most`."""
    total = u = v = 0.0
    for i in range(size):
        pixel, least, best_u, best_v = row_of(window, i), np.inf, 0.0, 0.0
        for first in range(max(count - 1, 1)):
            for second in range(min(first + 1, count - 1), count):
                one, other = row_of(inks, local[first]), row_of(inks, local[second])
                share, cost = _cost(pixel, one, other, chroma)
                if cost < least:
                    least = cost
                    best_u = pixel[1] - one[1] - share * (other[1] - one[1])
                    best_v = pixel[2] - one[2] - share * (other[2] - one[2])
        total, u, v = total + least, u + best_u, v + best_v
        if total >= most:
            break
    return total + 2 * (u * u + v * v) / _WINDOW  # JPEG smears a hue, but keeps its sum


@inline
def _winner(votes: Doubles) -> int:
    best = 0
    for ink in range(len(votes)):
        best = ink if votes[ink] > votes[best] else best
    return best


@inline
def _local_inks(
    sheet: Sheet, inks: Floats, window: Floats, size: int, votes: Doubles, local: Longs
) -> int:
    """List the inks that are plainly present, then add those that explain much of the rest."""
    count = np.int64(0).item()
    while count < _MOST_LOCAL and (count == 0 or votes[_winner(votes)] >= 1):
        local[count] = _winner(votes)
        votes[local[count]] = -1
        count += 1
    misfit = _misfit(window, size, inks, local, count, sheet.chroma, np.inf)
    worthwhile = 4 * sheet.noise**2
    while count < _MOST_LOCAL and misfit > worthwhile:
        best, least = -1, min(misfit - worthwhile, 0.6 * misfit)
        for ink in range(len(inks)):
            if votes[ink] >= 0:
                local[count] = ink
                tried = _misfit(window, size, inks, local, count + 1, sheet.chroma, least)
                if tried < least:
                    best, least = ink, tried
        if best < 0:
            break
        local[count], votes[best], misfit = best, -1, least
        count += 1
    return count


@inline
def _best_pair(
    sheet: Sheet, inks: Floats, local: Longs, count: int, x: int, y: int
) -> tuple[int, int]:
    height, width = sheet.ranges.shape
    best, least = (local[0], local[count - 1]), np.inf
    for first in range(count if count > 2 else 0):
        for second in range(first + 1, count):
            one, other, total = row_of(inks, local[first]), row_of(inks, local[second]), 0.0
            for row in range(max(y - 1, 0), min(y + 2, height)):
                for column in range(max(x - 1, 0), min(x + 2, width)):
                    pixel = colour_at(sheet.rgb, sheet.alpha, column, row)
                    miss = np.sqrt(max(_cost(pixel, one, other, sheet.chroma)[1], 0.0))
                    total += 5 * miss if row == y and column == x else miss
                if total >= least:
                    break
            if total < least:
                best, least = (local[first], local[second]), total
    return best


@kernel
def _unmix(
    sheet: Sheet,
    inks: Floats,
    closest: Bytes,
    first_row: int,
    last_row: int,
    window: Floats,
    votes: Doubles,
    local: Longs,
    out: Mixes,
) -> None:
    height, width = closest.shape
    for top in range(first_row, last_row, CELL):
        for left in range(0, width, CELL):
            bottom, right = min(top + CELL, height), min(left + CELL, width)
            is_plain = True
            for y in range(top, bottom):
                for x in range(left, right):
                    is_plain &= sheet.ranges[y, x] <= sheet.noise
                    is_plain &= closest[y, x] == closest[top, left]
            if is_plain:
                continue
            votes[:], size = 0, np.int64(0).item()
            for y in range(max(top - _MARGIN, 0), min(bottom + _MARGIN, height)):
                for x in range(max(left - _MARGIN, 0), min(right + _MARGIN, width)):
                    pixel, ink = colour_at(sheet.rgb, sheet.alpha, x, y), closest[y, x]
                    is_pure = _distance(pixel, row_of(inks, ink)) < sheet.noise**2 / 4
                    if is_pure and sheet.ranges[y, x] <= sheet.noise:
                        votes[ink] += 1  # which makes the ink present, so the pixel is explained
                        continue
                    votes[ink] += is_pure / (_WINDOW + 1)
                    window[size, 0], window[size, 1], window[size, 2], window[size, 3] = pixel
                    size += 1
            count = _local_inks(sheet, inks, window, size, votes, local)
            for y in range(top, bottom):
                for x in range(left, right):
                    if sheet.ranges[y, x] == 0:
                        continue
                    one, other = _best_pair(sheet, inks, local, count, x, y)
                    pixel = colour_at(sheet.rgb, sheet.alpha, x, y)
                    share = mix_of(pixel, row_of(inks, one), row_of(inks, other), sheet.chroma)[0]
                    if share > 0.5:
                        one, other, share = other, one, 1 - share
                    out.major[y, x], out.minor[y, x] = one, other
                    out.share[y, x] = 255 * share + 0.5


@inline
def _cover(mixes: Mixes, at: int, ink: int) -> float:
    """A pixel's share of an ink; 1 if it is the major one."""
    if flat(mixes.major)[at] == ink:
        return 1.0
    share: float = flat(mixes.share)[at] / 255 if flat(mixes.minor)[at] == ink else 0.0
    return share


@kernel
def _keep_thin_lines(mixes: Mixes, out: Bytes) -> None:
    height, width = out.shape
    for y in range(1, height - 1):
        for at in range(y * width + 1, (y + 1) * width - 1):
            if flat(mixes.share)[at] < 255 * _THINNEST / 2:
                continue
            ink, share = flat(mixes.minor)[at], flat(mixes.share)[at] / 255
            for step in (1, width):
                before, after = _cover(mixes, at - step, ink), _cover(mixes, at + step, ink)
                is_crest = before <= share > after and min(before, after) < 0.4 * share
                if is_crest and share + max(before, after) >= _THINNEST:
                    flat(out)[at] = ink


def ink_map(mixes: Mixes) -> Bytes:
    """Each pixel's major ink, but for the crests of lines too thin to cover half of any pixel."""
    out = mixes.major.copy()
    _keep_thin_lines(mixes, out)
    return out
