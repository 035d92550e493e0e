"""The graph that strokes spread over: the segments, cut by a coarse grid.

Cutting makes distance on the graph follow distance in the picture, and lets strokes divide a
segment that runs from the object into the background.
"""

import math
from typing import NamedTuple

import numpy as np

from segmenter.arrays import Bytes, Doubles, Ints
from segmenter.core.colour import mean_features
from segmenter.core.merging.tree import Tree
from segmenter.core.regions import spans
from segmenter.core.regions.graph import Graph, region_graph, slot_of
from segmenter.core.regions.runs import Runs, contacts_of, relabelled
from segmenter.core.regions.segments import Segments
from segmenter.core.runtime.jit import flat, kernel
from segmenter.core.runtime.threads import ThreadPool
from segmenter.core.union_find import join, join_pairs, number_sets

_MOST_SEGMENTS = 1000
_CELLS_PER_SIDE = 20
_PROBES_PER_SIDE = 250  # a border's colours are read one probe away on each side


class Pieces(NamedTuple):
    """Lengths are in units of the picture's side: the square root of its area."""

    run_spans: Ints  # (runs, 2), of the opaque runs
    run_pieces: Ints
    segments: Ints  # (n,): each piece's segment
    areas: Doubles  # (n,)
    places: Doubles  # (n, 2): mean x and y
    colours: Doubles  # (n, 3): mean YUV
    roughness: Doubles  # (n,): the mean difference between nearby pixels
    on_frame: Doubles  # (n,): how much of the piece lies on the picture's edge
    pairs: Ints  # (m, 2): touching pieces, sorted
    lengths: Doubles  # (m,): of their border
    contrasts: Doubles  # (m,): the mean RGB distance across it
    heights: Doubles  # (m,): how late merging removes it, from 0 (within a segment) to 1


@kernel
def _cut_runs(runs: Runs, cell: int, out: Runs, cells: Ints) -> int:
    count, columns = 0, runs.ends[-1] // cell + 1
    for y in range(len(runs.row_starts) - 1):
        out.row_starts[y], column, run = count, 0, np.int64(runs.row_starts[y])
        while run < runs.row_starts[y + 1]:
            end = min(runs.ends[run], (column + 1) * cell)
            out.ends[count], out.indices[count] = end, runs.indices[run]
            cells[count] = y // cell * columns + column
            count += 1
            run += end == runs.ends[run]
            column += end == (column + 1) * cell
    out.row_starts[-1] = count
    return count


@kernel
def _join_runs(contacts: Ints, labels: Ints, cells: Ints, parents: Ints) -> None:
    for i in range(len(contacts)):
        one, other = contacts[i, 0], contacts[i, 1]
        if labels[one] == labels[other] and cells[one] == cells[other]:
            join(parents, one, other)


@kernel
def _total_pieces(rgb: Bytes, runs: Runs, probe: int, totals: Doubles) -> None:
    """Total each piece's pixels, R, G, B, x, y, roughness and pixels on the picture's edge."""
    height, width = rgb.shape[:2]
    colour = flat(rgb)
    for y in range(height):
        left, below = 0, 3 * width * (min(y + probe, height - 1) - y)
        for run in range(runs.row_starts[y], runs.row_starts[y + 1]):
            right, piece = runs.ends[run], runs.indices[run]
            if piece >= 0:
                red = green = blue = rough = np.int64(0)
                for x in range(left, right):
                    at, beside = 3 * (y * width + x), 3 * min(probe, width - 1 - x)
                    level = np.int64(colour[at + 1])
                    red, green, blue = red + colour[at], green + level, blue + colour[at + 2]
                    rough += abs(colour[at + beside + 1] - level)
                    rough += abs(colour[at + below + 1] - level)
                size, total = right - left, totals[piece]
                total[0] += size
                total[1] += red
                total[2] += green
                total[3] += blue
                total[4] += size * (left + right) / 2
                total[5] += size * (y + 0.5)
                total[6] += rough
                total[7] += size if y == 0 or y == height - 1 else (left == 0) + (right == width)
            left = right


@kernel
def _probe_borders(
    rgb: Bytes, runs: Runs, contacts: Ints, probe: int, graph: Graph, sums: Doubles
) -> None:
    """Total the RGB distance across each border of the graph."""
    height, width = rgb.shape[:2]
    y = 0
    for i in range(len(contacts)):
        one, other, length = contacts[i, 0], contacts[i, 1], contacts[i, 2]
        while other >= runs.row_starts[y + 1]:
            y += 1
        first, second = runs.indices[one], runs.indices[other]
        if first != second:
            if one >= runs.row_starts[y]:
                x = runs.ends[one]
                before, after = rgb[y, max(x - probe, 0)], rgb[y, min(x - 1 + probe, width - 1)]
            else:
                x = min(runs.ends[one], runs.ends[other]) - 1 - length // 2
                before, after = rgb[max(y - probe, 0), x], rgb[min(y - 1 + probe, height - 1), x]
            square = 0.0
            for channel in range(3):
                square += (float(before[channel]) - float(after[channel])) ** 2
            sums[graph.table[slot_of(graph, first, second)]] += length * math.sqrt(square)


@kernel
def _find_merges(merges: Ints, pairs: Ints, parents: Ints, times: Ints, found: Ints) -> None:
    """The merge that joins each pair, from a union-find that keeps the time of each link.

    `parents` starts as -1: a root holds minus its size, so that linking by size keeps paths short.
    """
    for time in range(len(merges)):
        one, other = merges[time, 0], merges[time, 1]
        while parents[one] >= 0:
            one = parents[one]
        while parents[other] >= 0:
            other = parents[other]
        if parents[one] < parents[other]:
            one, other = other, one
        parents[other] += parents[one]
        parents[one], times[one] = other, time
    for i in range(len(pairs)):
        one, other = pairs[i, 0], pairs[i, 1]
        while one != other:
            if times[one] > times[other]:
                one, other = other, one
            found[i], one = times[one], parents[one]


def _heights(tree: Tree, count: int, pairs: Ints) -> Doubles:
    parents, found = np.full(count, -1, np.int32), np.full(len(pairs), -1, np.int32)
    _find_merges(tree.pairs, pairs, parents, np.full(count, count, np.int32), found)
    return np.append(1 - tree.details, 0).take(found)


def _cut_by_grid(segments: Runs, cell: int) -> tuple[Runs, Ints, Ints]:
    """The pieces' runs, the contacts between those, and each piece's segment."""
    height, width = len(segments.row_starts) - 1, int(segments.ends[-1])
    ends, labels, cells = np.empty((3, len(segments.ends) + height * (width // cell)), np.int32)
    row_starts = np.empty_like(segments.row_starts)
    count = _cut_runs(segments, cell, Runs(ends, labels, row_starts), cells)
    runs = Runs(ends[:count], labels[:count], row_starts)
    contacts, numbers = contacts_of(runs, 0, height), np.arange(count, dtype=np.int32)
    _join_runs(contacts, labels, cells, numbers)
    owners = np.empty(number_sets(numbers), np.int32)
    owners[numbers] = runs.indices
    opaque = owners >= 0
    renumbered = np.where(opaque, np.cumsum(opaque, dtype=np.int32) - 1, -1)
    return runs._replace(indices=renumbered[numbers]), contacts, owners[opaque]


def cut_into_pieces(rgb: Bytes, segments: Segments, tree: Tree) -> Pieces:
    """Very fine segments are first merged, which bounds the work for each stroke."""
    side, unmerged = math.sqrt(rgb.shape[0] * rgb.shape[1]), len(segments.totals)
    cell, probe = math.ceil(side / _CELLS_PER_SIDE), math.ceil(side / _PROBES_PER_SIDE)
    numbers = np.arange(unmerged, dtype=np.int32)
    join_pairs(numbers, tree.pairs[: max(0, unmerged - _MOST_SEGMENTS)])
    members = np.empty(number_sets(numbers), np.int32)  # an unmerged segment of each merged one
    members[numbers] = np.arange(unmerged)
    runs, contacts, owners = _cut_by_grid(relabelled(segments.runs, numbers), cell)

    graph = region_graph(runs, len(owners), ThreadPool())
    totals, contrasts = np.zeros((len(owners), 8)), np.zeros(len(graph.pairs))
    _total_pieces(rgb, runs, probe, totals)
    _probe_borders(rgb, runs, contacts, probe, graph, contrasts)
    order, opaque = np.lexsort(graph.pairs.T[::-1]), runs.indices >= 0
    return Pieces(
        run_spans=spans.of_runs(runs).T.compress(opaque, axis=1).T,
        run_pieces=runs.indices[opaque],
        segments=owners,
        areas=totals[:, 0] / side**2,
        places=totals[:, 4:6] / totals[:, :1] / side,
        colours=mean_features(np.ascontiguousarray(totals[:, :4])),
        roughness=totals[:, 6] / totals[:, 0],
        on_frame=totals[:, 7] / side,
        pairs=graph.pairs[order],
        lengths=graph.lengths[order] / side,
        contrasts=(contrasts / graph.lengths)[order],
        heights=_heights(tree, unmerged, members[owners[graph.pairs[order]]]),
    )
