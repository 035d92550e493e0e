"""The points round a block, in the block's own coordinates: the density that its points climb."""

from typing import NamedTuple

import numpy as np

from segmenter.arrays import Floats, Ints
from segmenter.core.blocks import Box
from segmenter.core.features import set_row
from segmenter.core.meanshift.points import MASS, PLACE_SIZE, Points
from segmenter.core.meanshift.summary import Summary
from segmenter.core.runtime.bitmasks import chosen
from segmenter.core.runtime.jit import flat, kernel, routine
from segmenter.core.runtime.quads import load_quad, quad, store_quad


class Density(NamedTuple):
    places: Floats
    features: Floats
    starts: Ints  # (rows, columns + 1): each cell's first point; a row's points follow each other
    left: int  # the corner of the first cell, from the block's
    top: int
    cell: int


def cells_of(box: Box, cell: int) -> Box:
    return Box(box.top // cell, -(-box.bottom // cell), box.left // cell, -(-box.right // cell))


@kernel
def _count_sources(summary: Summary, own: Box, wanted: Box, counts: Ints) -> None:
    """Boxes are in cells: those of the summary, and those that `counts` has a place for."""
    place, first = flat(summary.points.places), flat(summary.cell_starts)
    for row in range(max(own.top, wanted.top), min(own.bottom, wanted.bottom)):
        for column in range(max(own.left, wanted.left), min(own.right, wanted.right)):
            at, count = (row - own.top) * (own.right - own.left) + column - own.left, 0
            for point in range(first[at], first[at + 1]):
                count += place[point * PLACE_SIZE + MASS] > 0
            flat(counts)[(row - wanted.top) * counts.shape[1] + column - wanted.left + 1] = count


@kernel
def _copy_sources(summary: Summary, own: Box, wanted: Box, density: Density) -> None:
    points, first = summary.points, flat(summary.cell_starts)
    for row in range(max(own.top, wanted.top), min(own.bottom, wanted.bottom)):
        for column in range(max(own.left, wanted.left), min(own.right, wanted.right)):
            at = (row - own.top) * (own.right - own.left) + column - own.left
            down, across = row - wanted.top, column - wanted.left
            corner = quad(
                density.left + across * density.cell, density.top + down * density.cell, 0, 0
            )
            target = flat(density.starts)[down * density.starts.shape[1] + across]
            for point in range(first[at], first[at + 1]):
                is_source = flat(points.places)[point * PLACE_SIZE + MASS] > 0
                goal = chosen(is_source, target, len(density.places) - 1)  # the last row is spare
                place = load_quad(points.places, point * PLACE_SIZE) + corner
                store_quad(density.places, goal * PLACE_SIZE, place)
                set_row(density.features, goal, points.features, point, 1)
                target += is_source


def density_of(summaries: list[tuple[Box, Summary]], block: Box, around: Box, cell: int) -> Density:
    """From the summaries of the blocks that cover `around`, a box of whole cells."""
    wanted = cells_of(around, cell)
    parts = [(summary, cells_of(box, cell)) for box, summary in summaries]
    starts = np.zeros((wanted.height, wanted.width + 1), np.int32)
    for summary, own in parts:
        _count_sources(summary, own, wanted, starts)
    np.add.accumulate(starts.reshape(-1), out=starts.reshape(-1))
    count, size = starts[-1, -1] + 1, parts[0][0].points.features.shape[1]
    places, features = (
        np.empty((count, PLACE_SIZE), np.float32),
        np.empty((count, size), np.float32),
    )
    density = Density(
        places, features, starts, around.left - block.left, around.top - block.top, cell
    )
    for summary, own in parts:
        _copy_sources(summary, own, wanted, density)
    return density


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
