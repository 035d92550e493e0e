"""Regions' perimeters, from the pixels of their rims alone.

The line runs through the centres of the rim's pixels, as in scikit-image (Benkrid and Crookes).
"""

from typing import Any

import numpy as np

from segmenter.arrays import Doubles, Ints
from segmenter.core.regions.runs import Runs
from segmenter.core.runtime.jit import flat, inline, kernel


def add_half_steps(
    runs: Runs, margin: int, top: int, bottom: int, straight: Doubles, diagonal: Doubles
) -> None:
    """Add each region's half steps in these rows, but for `margin` columns at either side."""
    width = int(runs.ends[-1])
    rims, columns = np.full((3, width + 2), -1, np.int32), np.zeros((3, width + 1), np.int32)
    _add_half_steps(runs, margin, top, bottom, rims, columns, straight, diagonal)


@kernel
def _add_half_steps(
    runs: Runs,
    margin: int,
    top: int,
    bottom: int,
    rims: Ints,
    columns: Ints,
    straight: Doubles,
    diagonal: Doubles,
) -> None:
    """Three rows are kept in turn: the regions at their rims' pixels, and a list of those."""
    width = rims.shape[1] - 2
    for y in range(top - 1, bottom + 1):
        _find_rim(runs, y, flat(rims[y % 3]), flat(columns[y % 3]))
        if y <= top:
            continue
        above, here, below = flat(rims[(y - 2) % 3]), flat(rims[(y - 1) % 3]), flat(rims[y % 3])
        listed = flat(columns[(y - 1) % 3])
        for place in range(1, listed[0] + 1):
            x = listed[place]
            if not margin < x <= width - margin:
                continue
            own = here[x]
            sides = _beside(here, x, own) + int(above[x] == own) + int(below[x] == own)
            corners = _beside(above, x, own) + _beside(below, x, own)
            is_straight = (sides >= 2) & (sides <= 3) & (corners <= 2)
            is_diagonal = (sides == 0) & (corners == 2) | (sides == 1) & (corners == 3)
            is_bent = (sides == 1) & (corners >= 1) & (corners <= 2)
            straight[own] += 2 * is_straight + is_bent
            diagonal[own] += 2 * is_diagonal + is_bent


@inline
def _beside(rim: Any, x: int, own: int) -> int:
    return int(rim[x - 1] == own) + int(rim[x + 1] == own)


@inline
def _find_rim(runs: Runs, y: int, rim: Any, listed: Any) -> None:
    """Put row `y` in place of an earlier one. Columns count from 1; `listed[0]` is their number."""
    for place in range(1, listed[0] + 1):
        rim[listed[place]] = -1
    count, height = 0, len(runs.row_starts) - 1
    end, index, row_start = flat(runs.ends), flat(runs.indices), flat(runs.row_starts)
    if 0 <= y < height:
        is_outermost = y == 0 or y == height - 1
        above, below = (
            np.int64(row_start[max(y - 1, 0)]),
            np.int64(row_start[min(y + 1, height - 1)]),
        )
        run, start, x = np.int64(row_start[y]), np.int64(0), np.int64(0)
        while run < row_start[y + 1]:  # over the stretches in which no row of the three changes
            own, stop = index[run], np.int64(end[run])
            reached = min(stop, end[above], end[below])
            if own >= 0:
                is_bare = is_outermost | (index[above] != own) | (index[below] != own)
                begins = x == start and (start == 0 or index[run - 1] != own)
                finishes = reached == stop and (
                    run + 1 == row_start[y + 1] or index[run + 1] != own
                )
                until = reached if is_bare else x + begins
                for column in range(x + 1, until + 1):
                    count += 1
                    rim[column], listed[count] = own, column
                if finishes and until < stop:
                    count += 1
                    rim[stop], listed[count] = own, stop
            above += end[above] == reached
            below += end[below] == reached
            run += stop == reached
            start, x = stop if stop == reached else start, reached
    listed[0] = count
