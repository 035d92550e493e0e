"""Each region's outline and holes as rings of pixel corners, traced along the runs.

A ring has a vertex wherever it turns or the neighbour changes, so two regions share the vertices
of their common border, and no map projection can open a gap between them.
"""

from typing import NamedTuple

import numpy as np

from segmenter.arrays import Bools, Ints, Longs
from segmenter.core.regions.runs import Runs
from segmenter.core.runtime.jit import flat, frozen, inline, kernel

_NONE = -1
_MOST_VERTICES = 7  # for each run: three regions meet at either end of its left side; one closes


class Rings(NamedTuple):
    """Closed rings, each with its region on the right as the picture is seen."""

    points: Ints  # (N, 2): x and y, from the picture's top left corner
    starts: Longs  # (rings + 1,): each ring's first point
    regions: Ints  # each ring's, from 0. They are in order, and an outline precedes its holes.


class _Frame(NamedTuple):
    """The runs, with one of no region before and after each row, and a row above and below."""

    sides: Ints  # (runs, 2): the x of each run's left and right side
    regions: Ints
    onward: Ints  # (runs, 2): the run beyond its top left corner, and beyond its bottom right one
    row_starts: Ints


def rings_of(runs: Runs, wanted: Bools) -> Rings:
    """The rings of the 4-connected regions for whose index `wanted` is true.

    Where a region touches itself at a corner, two rings meet, so that none crosses itself.
    """
    height = len(runs.row_starts) - 1
    most = len(runs.ends) + 2 * height + 6
    pairs, singles = np.empty((2, most, 2), np.int32), np.empty((2, most), np.int32)
    frame = _Frame(pairs[0], singles[0], pairs[1], np.empty(height + 3, np.int32))
    _frame(Runs(*map(frozen, runs)), frame)
    _link(frame)
    points = np.empty((_MOST_VERTICES * most, 2), np.int32)
    found = Rings(points, np.zeros(most + 1, np.int64), singles[1])
    waiting = np.append(wanted, False)[frame.regions[: frame.row_starts[-1]]]
    count = _trace(frame, waiting, found)
    order = np.argsort(found.regions[:count], kind="stable")
    starts = np.append(0, np.diff(found.starts[: count + 1])[order].cumsum())
    ordered = Rings(np.empty((starts[-1], 2), np.int32), starts, found.regions[order])
    _gather(found, order, ordered)
    return ordered


@inline
def _append(frame: _Frame, count: int, left: int, right: int, region: int) -> int:
    frame.sides[count, 0], frame.sides[count, 1], frame.regions[count] = left, right, region
    return count + 1


@kernel
def _frame(runs: Runs, frame: _Frame) -> None:
    height, width = len(runs.row_starts) - 1, runs.ends[runs.row_starts[1] - 1]
    count = np.int64(0).item()
    for y in range(-1, height + 1):
        frame.row_starts[y + 1] = count
        count = _append(frame, count, -1, 0, _NONE)
        if 0 <= y < height:
            for run in range(runs.row_starts[y], runs.row_starts[y + 1]):
                count = _extend(frame, count, runs.ends[run], runs.indices[run])
        count = _extend(frame, count, width + 1, _NONE)
    frame.row_starts[height + 2] = count


@inline
def _extend(frame: _Frame, count: int, right: int, region: int) -> int:
    """Cover the row up to `right`, with a new run only if the region changes."""
    if frame.regions[count - 1] == region:
        frame.sides[count - 1, 1] = right
        return count
    return _append(frame, count, frame.sides[count - 1, 1], right, region)


@kernel
def _link(frame: _Frame) -> None:
    """Step through each two rows together, always past the run that ends first."""
    side, onward = flat(frame.sides), flat(frame.onward)
    for row in range(len(frame.row_starts) - 2):
        upper, lower = np.int64(frame.row_starts[row]), np.int64(frame.row_starts[row + 1])
        while lower < frame.row_starts[row + 2]:
            upper_end, lower_end = side[2 * upper + 1], side[2 * lower + 1]
            if lower_end <= upper_end:
                lower += 1
                onward[2 * lower] = upper
            if upper_end <= lower_end:
                onward[2 * upper + 1] = lower
                upper += 1


@inline
def _side(frame: _Frame, run: int, heading: int) -> int:
    """The x of a run's right side for a heading of 1, or of its left side for -1."""
    x: int = flat(frame.sides)[2 * run + (heading > 0)]
    return x


@inline
def _add(rings: Rings, used: int, x: int, y: int) -> int:
    point = flat(rings.points)
    point[2 * used], point[2 * used + 1] = x, y
    return used + 1


@kernel
def _trace(frame: _Frame, waiting: Bools, rings: Rings) -> int:
    """Follow a ring from each left side that is still waiting. Return the number of rings."""
    count = 0
    for row in range(1, len(frame.row_starts) - 2):
        for run in range(frame.row_starts[row], frame.row_starts[row + 1]):
            if waiting[run]:
                rings.regions[count] = frame.regions[run]
                used = _follow(frame, run, row - 1, waiting, rings, rings.starts[count])
                count += 1
                rings.starts[count] = used
    return count


@inline
def _follow(frame: _Frame, first: int, y: int, waiting: Bools, rings: Rings, used: int) -> int:
    """Go up left sides (heading -1) and down right sides (1), and along the rows between them."""
    region, begun = flat(frame.regions), used
    own, run, heading = region[first], first, np.int64(-1).item()
    while True:
        if heading < 0:
            waiting[run] = False
        x, line = _side(frame, run, heading), y + (heading > 0)
        beyond = flat(frame.onward)[2 * run + (heading > 0)]
        ahead = beyond - heading if _side(frame, beyond, -heading) == x else beyond
        if region[beyond] != own and region[ahead] == own:
            if region[beyond] != region[run + heading]:
                used = _add(rings, used, x, line)
            run, y = ahead, y + heading
        else:
            # Turn, and slide along one run, past those that face it, until one of them is ours.
            outward = region[beyond] == own
            along, facing = (beyond, run + heading) if outward else (run, ahead)
            turned = heading if outward else -heading
            end, used = _side(frame, along, turned), _add(rings, used, x, line)
            while region[facing] != own and turned * (_side(frame, facing, turned) - end) <= 0:
                x = _side(frame, facing, turned)
                used, facing = _add(rings, used, x, line), facing + turned
            met = region[facing] == own
            if not met and x != end:
                used = _add(rings, used, end, line)
            y += heading * (outward != met)
            run, heading = (facing, -turned) if met else (along, turned)
        if run == first and heading < 0:
            return _add(rings, used, rings.points[begun, 0], rings.points[begun, 1])


@kernel
def _gather(found: Rings, order: Longs, ordered: Rings) -> None:
    source, target = flat(found.points), flat(ordered.points)
    for ring in range(len(order)):
        shift = 2 * (found.starts[order[ring]] - ordered.starts[ring])
        for at in range(2 * ordered.starts[ring], 2 * ordered.starts[ring + 1]):
            target[at] = source[at + shift]
