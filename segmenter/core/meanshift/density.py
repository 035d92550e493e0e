"""The points round a block, in the block's own coordinates: the density that its points climb."""

import numpy as np

from segmenter.core.blocks import Box
from segmenter.core.features import set_row
from segmenter.core.meanshift.points import MASS, PLACE_SIZE, Points, new_points
from segmenter.core.meanshift.summary import Summary
from segmenter.core.meanshift.swaths import Swaths, swaths_of
from segmenter.core.runtime.scratch import new_scratch
from segmenter.core.runtime.jit import flat, kernel, routine
from segmenter.core.runtime.quads import load_quad, quad, store_quad


def cells_of(box: Box, cell: int) -> Box:
    return Box(box.top // cell, -(-box.bottom // cell), box.left // cell, -(-box.right // cell))


@kernel
def _list_sources(
    summary: Summary, own: Box, wanted: Box, block: Box, cell: int, out: Points, count: int
) -> int:
    """Add to `count` sources. `own` and `wanted` are in cells: the summary's, and those to take."""
    points, first = summary.points, flat(summary.cell_starts)
    for row in range(max(own.top, wanted.top), min(own.bottom, wanted.bottom)):
        for column in range(max(own.left, wanted.left), min(own.right, wanted.right)):
            at = (row - own.top) * (own.right - own.left) + column - own.left
            corner = quad(column * cell - block.left, row * cell - block.top, 0, 0)
            for point in range(first[at], first[at + 1]):
                place = load_quad(points.places, point * PLACE_SIZE) + corner
                store_quad(out.places, count * PLACE_SIZE, place)
                set_row(out.features, count, points.features, point, 1)
                count += flat(points.places)[point * PLACE_SIZE + MASS] > 0
    return count


def density_of(
    summaries: list[tuple[Box, Summary]], block: Box, around: Box, cell: int, features: int, reach: float
) -> Swaths:
    """From the summaries of the blocks that cover `around`. It lies in the thread's scratch."""
    room, wanted, count = new_scratch(), cells_of(around, cell), 0
    most = sum(len(summary.points.keys) for _, summary in summaries)
    sources = new_points(most + 1, summaries[0][1].points.features.shape[1], room)
    for box, summary in summaries:
        count = _list_sources(summary, cells_of(box, cell), wanted, block, cell, sources, count)
    return swaths_of(sources, count, features, around.within(block), reach, room)


@routine
def starting_points(summary: Summary, cell: int) -> Points:
    """A copy of a block's points, in the block's coordinates."""
    first, columns = summary.cell_starts, -(-summary.owners.shape[1] // cell)
    places = np.empty(summary.points.places.shape, np.float32)
    for row in range((len(first) - 1) // columns):
        for column in range(columns):
            corner = quad(column * cell, row * cell, 0, 0)
            for point in range(first[row * columns + column], first[row * columns + column + 1]):
                at = point * PLACE_SIZE
                store_quad(places, at, load_quad(summary.points.places, at) + corner)
    return Points(places, summary.points.features.copy(), summary.points.keys)
