"""Points sorted so that those near any position lie in a few contiguous runs.

The order is by row of the grid, then by slab of Y, U and V, then by column. Colour is split into
slabs only where windows are crowded; usually there is one slab, and so one run for each row.
Very light points are sampled, which bounds the work in a window whatever the picture.
"""

from typing import NamedTuple

import numpy as np

from segmenter.arrays import Floats, Ints
from segmenter.core.colour import U_LIMIT, V_LIMIT
from segmenter.core.meanshift.summary import Summary
from segmenter.core.runtime.jit import flat, inline, kernel
from segmenter.core.runtime.lanes import WIDTH
from segmenter.core.runtime.threads import ThreadPool

_SOURCES_A_CELL = 80  # at most
_CROWDED_FOR_LUMA, _CROWDED_FOR_CHROMA = 64, 256  # points in a square one grid row high


class Axis(NamedTuple):
    origin: np.float32
    scale: np.float32  # slots per unit
    slots: int


class Grid(NamedTuple):
    features: Floats  # (6, n + padding): x, y, Y, U, V and weight
    starts: Ints  # the first point of each slot, and one past the last
    x: Axis
    y: Axis
    luma: Axis
    u: Axis
    v: Axis


@inline
def slot(axis: Axis, value: float) -> int:
    return max(0, min(axis.slots - 1, int((value - axis.origin) * axis.scale)))


@inline
def line_start(grid: Grid, row: int, luma: int, u: int, v: int) -> int:
    """The first slot of a row and colour slab. An extra last one holds points not sampled."""
    return (((row * grid.luma.slots + luma) * grid.u.slots + u) * grid.v.slots + v) * (
        grid.x.slots + 1
    )


@kernel
def _sort_rows(
    points: Floats, row_starts: Ints, top: int, bottom: int, least: float, slots: Ints, grid: Grid
) -> None:
    point, features, starts = flat(points), flat(grid.features), flat(grid.starts)
    stride = grid.features.shape[1]
    for row in range(top, bottom):
        begin, end = row_starts[row], row_starts[row + 1]
        owed = least / 2
        for i in range(begin, end):
            luma, u, v = point[6 * i + 2], point[6 * i + 3], point[6 * i + 4]
            line = line_start(grid, row, slot(grid.luma, luma), slot(grid.u, u), slot(grid.v, v))
            owed += min(least, point[6 * i + 5])
            is_kept = owed >= least
            owed -= least * is_kept
            slots[i] = line + (slot(grid.x, point[6 * i]) if is_kept else grid.x.slots)
            starts[slots[i]] += 1
        running = begin
        for at in range(line_start(grid, row, 0, 0, 0), line_start(grid, row + 1, 0, 0, 0)):
            running += starts[at]
            starts[at] = running
        for i in range(end - 1, begin - 1, -1):
            starts[slots[i]] -= 1
            place = starts[slots[i]]
            for feature in range(5):
                features[feature * stride + place] = point[6 * i + feature]
            features[5 * stride + place] = max(least, point[6 * i + 5])


def _axis(origin: float, extent: float, step: float) -> Axis:
    return Axis(np.float32(origin), np.float32(1 / step), max(1, int(np.ceil(extent / step))))


def source_count(summary: Summary) -> int:
    """At most how many points are left to climb on, once light ones are sampled."""
    return min(len(summary.points), _SOURCES_A_CELL * len(summary.cell_starts))


def build_grid(
    summary: Summary, spatial_reach: float, colour_reach: float, pool: ThreadPool
) -> Grid:
    height, width = summary.owners.shape
    count, cell = len(summary.points), summary.cell
    cells_a_row = max(1, round(min(spatial_reach / 2, height) / cell))
    row_height = cells_a_row * cell
    crowd = (
        source_count(summary) * min(row_height, height) * min(row_height, width) / (height * width)
    )
    slab = max(2 * colour_reach, 256 / (16 * crowd + 1) ** (1 / 3))
    luma_slab = slab if crowd > _CROWDED_FOR_LUMA else 512
    chroma_slab = slab if crowd > _CROWDED_FOR_CHROMA else 512
    axes = (
        _axis(-0.5, width, cell if cell > 1 else max(1, row_height // 4)),
        _axis(-0.5, height, row_height),
        _axis(0, 256, luma_slab),
        _axis(-U_LIMIT, 2 * U_LIMIT, chroma_slab),
        _axis(-V_LIMIT, 2 * V_LIMIT, chroma_slab),
    )
    grid = Grid(
        np.zeros((6, count + WIDTH), np.float32),
        np.zeros((axes[0].slots + 1) * np.prod([axis.slots for axis in axes[1:]]) + 1, np.int32),
        *axes,
    )
    grid.starts[-1] = count
    row_starts = np.append(
        summary.cell_starts[: -1 : cells_a_row * -(-width // cell)], grid.starts[-1:]
    )
    slots = np.empty(count, np.int32)
    least = min(cell, height) * min(cell, width) / _SOURCES_A_CELL  # weight of a source
    pool.spans(
        lambda top, bottom: _sort_rows(
            summary.points,
            row_starts,
            top,
            bottom,
            least,
            slots,
            grid,
        ),
        grid.y.slots,
        max(1, (grid.y.slots << 16) // (count + 1)),
    )
    return grid
