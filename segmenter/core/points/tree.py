"""A k-d tree whose leaves are laid out for vector loads.

Boxes are float64. A leaf holds its points as float32 offsets from its box's low corner and is never
wide, so distances keep their precision however far the data spread.
"""

from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from segmenter.arrays import Doubles, Floats, Ints, Longs
from segmenter.core.points.places import Places, spans_of
from segmenter.core.runtime.jit import flat, inline, kernel
from segmenter.core.runtime.lanes import WIDTH, Lanes, aligned, first, load, splat, where
from segmenter.core.runtime.threads import ThreadPool

TILE = 4 * WIDTH  # points measured at once
_LEAF_POINTS = 256
_LEAF_SIDE = 64.0  # bandwidths
_SAMPLED = 48  # points that choose a split


class Tree(NamedTuple):
    """Nodes are in depth-first order, so a node's first child is the next node."""

    order: Ints  # the points' indices, leaf by leaf
    starts: Ints  # each node's span of `order`
    stops: Ints
    skips: Ints  # the first node after the subtree
    lows: Doubles
    highs: Doubles
    means: Doubles  # weighted
    masses: Doubles  # each node's weight
    places: Longs  # where each leaf begins in `offsets`
    strides: Ints  # from one axis of a leaf to the next
    offsets: Floats
    weights: Floats  # in the order of `order`


@inline
def _choose_split(points: Doubles, order: Ints, start: int, stop: int) -> tuple[int, float, bool]:
    """The axis of most variance, the mean along it, and whether the points need splitting."""
    value, index, dimensions = flat(points), flat(order), points.shape[1]
    crowded = stop - start > _LEAF_POINTS
    every = (stop - start) // _SAMPLED if crowded else 1
    best_axis, best_mean, best_spread, wide = 0, 0.0, -1.0, False
    for axis in range(dimensions):
        origin = value[index[start] * dimensions + axis]
        count = total = squares = low = high = 0.0
        for i in range(start, stop, every):
            offset = value[index[i] * dimensions + axis] - origin
            count, total, squares = count + 1, total + offset, squares + offset * offset
            low, high = min(low, offset), max(high, offset)
        wide |= high - low > _LEAF_SIDE
        spread = squares - total * total / count
        if spread > best_spread:
            best_axis, best_mean, best_spread = axis, origin + total / count, spread
    return best_axis, best_mean, crowded or wide


@kernel
def _split(points: Doubles, order: Ints, starts: Ints, stops: Ints, pending: Ints) -> int:
    value, index, dimensions = flat(points), flat(order), points.shape[1]
    nodes = depth = start = 0
    stop = len(points)
    while True:
        starts[nodes], stops[nodes] = start, stop
        nodes += 1
        axis, threshold, splits = _choose_split(points, order, start, stop)
        if splits:
            middle = start
            for i in range(start, stop):
                point = index[i]
                index[i], index[middle] = index[middle], point
                middle += value[point * dimensions + axis] < threshold
            pending[depth] = stop
            depth += 1
            stop = middle if start < middle < stop else (start + stop) // 2
        elif depth:
            depth -= 1
            start, stop = stop, pending[depth]
        else:
            return nodes


@kernel
def _fill(points: Doubles, tree: Tree, from_node: int, to_node: int) -> None:
    """Fill a span of nodes from its leaves' points, in order. Later nodes must be filled."""
    value, dimensions = flat(points), points.shape[1]
    lows, highs, means = flat(tree.lows), flat(tree.highs), flat(tree.means)
    for node in range(to_node - 1, from_node - 1, -1):
        start, count = tree.starts[node], tree.stops[node] - tree.starts[node]
        is_leaf, mass, base = tree.skips[node] == node + 1, 0.0, start - tree.starts[from_node]
        if is_leaf:
            for i in range(count):
                mass += flat(tree.weights)[start + i]
        else:
            mass = tree.masses[node + 1] + tree.masses[tree.skips[node + 1]]
        tree.masses[node] = mass
        for axis in range(dimensions):
            if is_leaf:
                low, high, total = np.inf, -np.inf, 0.0
                for i in range(count):
                    here = value[(base + i) * dimensions + axis]
                    low, high = min(low, here), max(high, here)
                row = tree.places[node] + axis * tree.strides[node]
                for i in range(count):
                    offset = value[(base + i) * dimensions + axis] - low
                    flat(tree.offsets)[row + i] = offset
                    total += offset * flat(tree.weights)[start + i]
                mean = low + total / mass
            else:
                left = (node + 1) * dimensions + axis
                right = tree.skips[node + 1] * dimensions + axis
                low, high = min(lows[left], lows[right]), max(highs[left], highs[right])
                left_share = tree.masses[node + 1] / mass
                mean = means[right] + (means[left] - means[right]) * left_share
            at = node * dimensions + axis
            lows[at], highs[at], means[at] = low, high, mean


def build_tree(points: Doubles | Places, weights: Doubles | None = None) -> Tree:
    """Of at least one finite point. Weights are above 0, and 1 by default."""
    points = points if isinstance(points, Places) else Places(points)
    count, dimensions = len(points), points.dimensions
    order = np.arange(count, dtype=np.int32)
    starts, stops, pending = np.empty((3, 2 * count), np.int32)
    nodes = _split(points[:], order, starts, stops, pending)  # the only whole copy, and soon freed
    starts, stops = starts[:nodes].copy(), stops[:nodes].copy()
    skips = np.searchsorted(starts, stops).astype(np.int32)
    sizes = np.where(skips == np.arange(1, nodes + 1), stops - starts, 0)
    # Padding the smallest leaves too would multiply the memory of sparse data.
    strides = np.where(sizes < WIDTH, sizes, sizes + -sizes % WIDTH)
    lengths = strides.astype(np.int64) * dimensions
    lengths += -lengths % WIDTH
    places = np.cumsum(lengths) - lengths
    lows, highs, means = np.empty((3, nodes, dimensions))
    offsets = aligned(int(lengths.sum()) + TILE)
    ordered = np.zeros(count + TILE, np.float32)
    ordered[:count] = 1 if weights is None else weights[order]
    summaries = lows, highs, means, np.empty(nodes)
    tree = Tree(order, starts, stops, skips, *summaries, places, strides, offsets, ordered)
    marks = [span.start for span in spans_of(points.rows)]
    cuts = np.unique(np.searchsorted(starts, [*marks, count])).tolist()
    for stop, start in pairwise(reversed(cuts)):
        _fill(points[order[starts[start] : stops[stop - 1]]], tree, start, stop)
    return tree


@inline
def box_distances(tree: Tree, node: int, queries: Doubles, query: int) -> tuple[float, float]:
    """The squared distances from a query to the nearest and the farthest place in a node's box."""
    dimensions = queries.shape[1]
    near = far = 0.0
    for axis in range(dimensions):
        here = flat(queries)[query * dimensions + axis]
        below = flat(tree.lows)[node * dimensions + axis] - here
        above = here - flat(tree.highs)[node * dimensions + axis]
        outside, across = (below, above) if below > above else (above, below)
        outside = outside if outside > 0 else 0.0
        near += outside * outside
        far += across * across
    return near, far


@inline
def enter_leaf(tree: Tree, leaf: int, queries: Doubles, query: int, local: Floats) -> None:
    """Put a query's offset from the leaf's corner into `local`."""
    dimensions = queries.shape[1]
    for axis in range(dimensions):
        corner = flat(tree.lows)[leaf * dimensions + axis]
        flat(local)[axis] = flat(queries)[query * dimensions + axis] - corner


@inline
def tile_distances(
    tree: Tree, at: int, stride: int, left: int, local: Floats
) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """Squared distances to a tile of points; infinite beyond the `left` that the leaf still has."""
    a = b = c = d = splat(0)
    for axis in range(len(local)):
        here, row = flat(local)[axis], at + axis * stride
        to_a = load(tree.offsets, row) - here
        to_b = load(tree.offsets, row + WIDTH) - here
        to_c = load(tree.offsets, row + 2 * WIDTH) - here
        to_d = load(tree.offsets, row + 3 * WIDTH) - here
        a, b, c, d = a + to_a * to_a, b + to_b * to_b, c + to_c * to_c, d + to_d * to_d
    return (
        where(first(left), a, np.inf),
        where(first(left - WIDTH), b, np.inf),
        where(first(left - 2 * WIDTH), c, np.inf),
        where(first(left - 3 * WIDTH), d, np.inf),
    )


@inline
def lesser(one: Lanes, other: Lanes) -> Lanes:
    return where(one < other, one, other)


def batch_size(tree: Tree) -> int:
    """How many queries walk the tree together, so that a large leaf is fetched once for all.

    Each has a vector of sums for every axis, so fewer go together in thousands of dimensions.
    """
    dimensions: int = tree.lows.shape[1]
    return min(16, 2**16 // dimensions + 1) if dimensions > 24 else 1


def search_in_spans(
    tree: Tree, count: int, work: Callable[[int, int], None], pool: ThreadPool
) -> None:
    """Share out `count` queries in spans that repay a call and yet end soon after Ctrl+C."""
    most_visits = len(tree.order) * tree.lows.shape[1]
    span = min(max(count // 16, 2**21 // most_visits), 2**32 // most_visits, 2**14)
    pool.spans(work, count, max(span, batch_size(tree)))
