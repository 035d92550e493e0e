"""The points round a block, in the block's own coordinates: the density that its points climb."""

from typing import NamedTuple

from segmenter.core.blocks import Box
from segmenter.core.features import set_row
from segmenter.core.meanshift.points import MASS, PLACE_SIZE, Points, new_points
from segmenter.core.meanshift.summary import Summary
from segmenter.core.meanshift.swaths import Swaths, swaths_of
from segmenter.core.runtime.jit import flat, kernel
from segmenter.core.runtime.quads import load_quad, quad, store_quad
from segmenter.core.runtime.scratch import Scratch


def _cells_of(box: Box, cell: int) -> Box:
    return Box(box.top // cell, -(-box.bottom // cell), box.left // cell, -(-box.right // cell))


class Part(NamedTuple):
    """The summary of a block, or of as much of it as is needed."""

    summary: Summary
    box: Box
    block: Box


@kernel
def _list_sources(
    summary: Summary, own: Box, wanted: Box, block: Box, out: Points, count: int
) -> int:
    """Add to `count` sources. `own` and `wanted` are in cells: the summary's, and those to take."""
    points, first = summary.points, flat(summary.cell_starts)
    corner, columns = quad(block.left, block.top, 0, 0), own.right - own.left
    for row in range(wanted.top - own.top, wanted.bottom - own.top):
        at = row * columns - own.left
        for point in range(first[at + wanted.left], first[at + wanted.right]):
            place = load_quad(points.places, point * PLACE_SIZE) + corner
            store_quad(out.places, count * PLACE_SIZE, place)
            set_row(out.features, count, points.features, point, 1)
            count += flat(points.places)[point * PLACE_SIZE + MASS] > 0
    return count


def density_of(
    parts: list[Part],
    block: Box,
    around: Box,
    cell: int,
    features: int,
    reach: float,
    room: Scratch,
) -> Swaths:
    """From the parts that cover `around`, a box of whole cells."""
    count = 0
    most = sum(part.summary.sources for part in parts)
    sources = new_points(most + 1, parts[0].summary.points.features.shape[1], room)
    for summary, box, own_block in parts:
        own, wanted = _cells_of(box, cell), _cells_of(box.clipped(around), cell)
        count = _list_sources(summary, own, wanted, own_block.within(block), sources, count)
    return swaths_of(sources, count, features, around.within(block), reach, room)
