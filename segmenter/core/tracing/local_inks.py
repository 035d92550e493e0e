"""The few inks that a small cell of flat artwork needs, judged from a window round it."""

from typing import NamedTuple

import numpy as np

from segmenter.arrays import Floats, Longs
from segmenter.core.runtime import lanes
from segmenter.core.runtime.jit import flat, inline, kernel
from segmenter.core.runtime.lanes import Lanes
from segmenter.core.tracing.closest import Closest
from segmenter.core.tracing.mixing import Colour, Sheet, colour_at, row_of, squared_distance

CELL = 4  # px a side, of the squares that share their inks
_MARGIN = 3
_WINDOW = (CELL + 2 * _MARGIN) ** 2
# A window's pixels are kept field by field: their colours, and how the best mix so far misses each.
_FIELD = -(-_WINDOW // lanes.WIDTH) * lanes.WIDTH
_Y, _U, _V, _ALPHA, _COST, _MISS_U, _MISS_V, WINDOW_ROOM = range(0, 8 * _FIELD, _FIELD)
MOST_LOCAL = 5
_SETTLED = (
    _WINDOW + 1
)  # the votes of a pure pixel in a calm place, which outweigh all other pure ones
_PURITY = 0.004  # between pairs that fit alike, favours the one that needs less mixing


class Inks(NamedTuple):
    """Colours as `mixing` has them."""

    pure: Floats  # (n, 4)
    as_strokes: Floats  # (n, n, 4): on each ground, how a thin stroke of each ink looks


class Local(NamedTuple):
    """Room for a cell's inks."""

    inks: Longs  # (MOST_LOCAL,)
    colours: Floats  # (MOST_LOCAL, 4): how they look there


@inline
def mix_costs(
    pixels: Floats, i: int, field: int, one: Colour, other: Colour, chroma: float
) -> tuple[Lanes, Lanes, Lanes]:
    """How badly mixes of two inks explain a vector of pixels, and by what they miss U and V.

    `pixels` has their Y, U, V and alpha from `i` on, `field` apart.
    """
    y, u = lanes.load(pixels, i) - other[0], lanes.load(pixels, field + i) - other[1]
    v, a = (
        lanes.load(pixels, 2 * field + i) - other[2],
        lanes.load(pixels, 3 * field + i) - other[3],
    )
    dy, du, dv, da = one[0] - other[0], one[1] - other[1], one[2] - other[2], one[3] - other[3]
    scale = 1 / (dy * dy + chroma * (du * du + dv * dv) + da * da + 1e-6)
    share = (y * dy + (u * du + v * dv) * chroma + a * da) * scale
    share = lanes.where(share < 0, 0, lanes.where(share < 1, share, 1))
    y, u, v, a = y - share * dy, u - share * du, v - share * dv, a - share * da
    minor = lanes.where(share < 0.5, share, 1 - share)
    impurity = minor * minor * (_PURITY * squared_distance(one, other))
    return y * y + (u * u + v * v) * chroma + a * a + impurity, u, v


@kernel
def _misfit(
    window: Floats, size: int, local: Floats, new: int, chroma: float, keeps: bool
) -> float:
    """How badly mixes explain a window, given the local ink at `new` as well as those before it.

    With `keeps`, the window remembers the mixes.
    """
    other = row_of(local, new)
    costs = sum_u = sum_v = zero = lanes.splat(0)
    for i in range(0, size, lanes.WIDTH):
        least = lanes.load(window, _COST + i) if new > 1 else lanes.splat(np.inf)
        best_u, best_v = lanes.load(window, _MISS_U + i), lanes.load(window, _MISS_V + i)
        for earlier in range(max(new, 1)):
            one = row_of(local, earlier)
            cost, miss_u, miss_v = mix_costs(window, i, _FIELD, one, other, chroma)
            best_u = lanes.where(cost < least, miss_u, best_u)
            best_v = lanes.where(cost < least, miss_v, best_v)
            least = lanes.where(cost < least, cost, least)
        if keeps:
            lanes.store(window, _COST + i, least)
            lanes.store(window, _MISS_U + i, best_u)
            lanes.store(window, _MISS_V + i, best_v)
        is_pixel = lanes.first(size - i)
        costs += lanes.where(is_pixel, least, zero)
        sum_u += lanes.where(is_pixel, best_u, zero)
        sum_v += lanes.where(is_pixel, best_v, zero)
    # JPEG smears a hue, but keeps its sum.
    return float(
        lanes.total(costs) + 2 * (lanes.total(sum_u) ** 2 + lanes.total(sum_v) ** 2) / _WINDOW
    )


@inline
def _winner(votes: Longs) -> int:
    best = 0
    for ink in range(len(votes)):
        best = ink if votes[ink] > votes[best] else best
    return best


@inline
def _place(local: Local, place: int, ink: int, colours: Floats) -> None:
    local.inks[place] = ink
    for channel in range(4):
        flat(local.colours)[4 * place + channel] = flat(colours)[4 * ink + channel]


@inline
def choose_inks(
    sheet: Sheet, inks: Inks, window: Floats, size: int, votes: Longs, local: Local
) -> int:
    """List the inks that are plainly present, then add those that explain much of the rest."""
    count, misfit = np.int64(0).item(), 0.0
    keep, discard = np.bool_(True).item(), np.bool_(False).item()
    while count < MOST_LOCAL and (count == 0 or votes[_winner(votes)] >= _SETTLED):
        _place(local, count, _winner(votes), inks.pure)
        votes[local.inks[count]] = -1
        if count or votes[_winner(votes)] < _SETTLED:  # the first pair covers its first ink
            misfit = _misfit(window, size, local.colours, count, sheet.chroma, keep)
        count += 1
    worthwhile, strokes = 4 * sheet.noise**2, inks.as_strokes[local.inks[0]]
    while count < MOST_LOCAL and misfit > worthwhile:
        best, least = -1, min(misfit - worthwhile, 0.6 * misfit)
        for ink in range(len(strokes)):
            if votes[ink] >= 0:
                _place(local, count, ink, strokes)
                tried = _misfit(window, size, local.colours, count, sheet.chroma, discard)
                if tried < least:
                    best, least = ink, tried
        if best < 0:
            break
        _place(local, count, best, strokes)
        votes[best] = -1
        misfit = _misfit(window, size, local.colours, count, sheet.chroma, keep)
        count += 1
    return count


@inline
def gather_window(
    sheet: Sheet, closest: Closest, left: int, top: int, window: Floats, votes: Longs
) -> int:
    """List the pixels round a cell that need explaining. Those of a pure ink vote for it."""
    (height, width), field, vote = sheet.ranges.shape, flat(window), flat(votes)
    votes[:], size, noise = 0, np.int64(0).item(), int(sheet.noise)
    for y in range(max(top - _MARGIN, 0), min(top + CELL + _MARGIN, height)):
        for x in range(max(left - _MARGIN, 0), min(left + CELL + _MARGIN, width)):
            ink, is_pure = flat(closest.inks)[y * width + x], flat(closest.is_pure)[y * width + x]
            if is_pure & (flat(sheet.ranges)[y * width + x] <= noise):
                vote[ink] += _SETTLED
                continue
            vote[ink] += is_pure
            pixel = colour_at(sheet.rgb, sheet.alpha, x, y)
            field[_Y + size], field[_U + size], field[_V + size], field[_ALPHA + size] = pixel
            size += 1
    return size
