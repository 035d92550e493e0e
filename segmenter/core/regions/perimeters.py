"""Regions' perimeters, from the pixels of their rims alone.

The line runs through the centres of the rim's pixels, as in scikit-image (Benkrid and Crookes).
"""

from typing import Any

import numpy as np

from segmenter.arrays import Doubles, Ints, Longs
from segmenter.core.regions.runs import Runs
from segmenter.core.runtime.bitmasks import matching
from segmenter.core.runtime.jit import flat, inline, kernel
from segmenter.core.runtime.lanes import WIDTH, fill_counting, fill_where, first

_DIAGONALS = 32  # they are counted from this bit on, so that one addition does for both kinds
_PADDING = 4
_matching = matching(_PADDING)


def _half_steps() -> Longs:
    """A rim pixel's straight and diagonal ones, by a bit for each of 3 × 3 pixels on that rim."""
    is_rim = np.arange(512)[:, None] >> np.arange(9) & 1
    sides, corners = is_rim[:, [1, 3, 5, 7]].sum(axis=1), is_rim[:, [0, 2, 6, 8]].sum(axis=1)
    is_straight = (sides >= 2) & (sides <= 3) & (corners <= 2)
    is_diagonal = (sides == 0) & (corners == 2) | (sides == 1) & (corners == 3)
    is_bent = (sides == 1) & (corners >= 1) & (corners <= 2)
    return np.asarray(
        2 * is_straight + is_bent | (2 * is_diagonal + is_bent) << _DIAGONALS, np.int64
    )


_HALF_STEPS = _half_steps()


def add_half_steps(
    runs: Runs, margin: int, top: int, bottom: int, straight: Doubles, diagonal: Doubles
) -> None:
    """Add each region's half steps in these rows, but for `margin` columns at either side."""
    width = int(runs.ends[-1])
    rims = np.full((3, width + _PADDING), -1, np.int32)
    columns = np.zeros((4, width + 2 + WIDTH), np.int32)  # the last is scratch space
    steps = np.zeros(len(straight), np.int64)
    _add_half_steps(runs, margin, top, bottom, rims, columns, steps)
    straight += steps & (1 << _DIAGONALS) - 1
    diagonal += steps >> _DIAGONALS


@kernel
def _add_half_steps(
    runs: Runs,
    margin: int,
    top: int,
    bottom: int,
    rims: Ints,
    columns: Ints,
    steps: Longs,
) -> None:
    """Three rows are kept in turn: the regions at their rims' pixels, and a list of those."""
    width = rims.shape[1] - _PADDING
    for y in range(top - 1, bottom + 1):
        _find_rim(runs, y, flat(rims[y % 3]), columns[y % 3], columns[3])
        if y <= top:
            continue
        above, here, below = rims[(y - 2) % 3], rims[(y - 1) % 3], rims[y % 3]
        listed = flat(columns[(y - 1) % 3])
        for place in range(1, listed[0] + 1):
            x = listed[place]
            own = flat(here)[x]
            if own < 0 or not margin < x <= width - margin:
                continue
            pattern = _three(above, x, own) + 8 * _three(here, x, own) + 64 * _three(below, x, own)
            flat(steps)[own] += flat(_HALF_STEPS)[pattern]


@inline
def _three(rim: Ints, x: int, own: int) -> int:
    """A bit for each of the three pixels round `x` that is on this region's rim."""
    found: int = _matching(rim, x - 1, own) & 7
    return found


@inline
def _find_rim(runs: Runs, y: int, rim: Any, listed: Ints, owners: Ints) -> None:
    """Put row `y` in place of an earlier one. Columns count from 1; `listed[0]` is their number."""
    column = flat(listed)
    for place in range(1, column[0] + 1):
        rim[column[place]] = -1
    count, height = 0, len(runs.row_starts) - 1
    end, index, row_start = flat(runs.ends), flat(runs.indices), flat(runs.row_starts)
    if 0 <= y < height:
        is_outermost = y == 0 or y == height - 1
        above, below = (
            np.int64(row_start[max(y - 1, 0)]),
            np.int64(row_start[min(y + 1, height - 1)]),
        )
        run, start, x = np.int64(row_start[y]), np.int64(0), np.int64(0)
        last = row_start[y + 1] - 1
        while run <= last:  # over the stretches in which no row of the three changes
            own, stop = index[run], np.int64(end[run])
            reached = min(stop, end[above], end[below])
            is_bare = is_outermost | (index[above] != own) | (index[below] != own)
            begins = (x == start) & ((start == 0) | (index[max(run - 1, 0)] != own))
            finishes = (reached == stop) & ((run == last) | (index[min(run + 1, last)] != own))
            until = reached if is_bare else x + begins
            # More is written than counted, since no branch could guess how much is needed.
            while True:
                fill_counting(listed, count + 1, x + 1)
                fill_where(owners, count + 1, first(WIDTH), own)
                count, x = count + int(min(until - x, WIDTH)), x + WIDTH
                if x >= until:
                    break
            column[count + 1], flat(owners)[count + 1] = reached, own
            count += int(finishes & (until < stop))
            above += end[above] == reached
            below += end[below] == reached
            run += stop == reached
            start, x = stop if stop == reached else start, reached
    column[0] = count
    for place in range(1, count + 1):
        rim[column[place]] = flat(owners)[place]
