"""The nearest point of a tree to each query."""

import numpy as np

from segmenter.arrays import Doubles, Floats, Ints
from segmenter.core.points.places import Places, spans_of
from segmenter.core.points.tree import (
    TILE,
    Tree,
    batch_size,
    box_distances,
    enter_leaf,
    lesser,
    search_in_spans,
    tile_distances,
)
from segmenter.core.runtime.jit import flat, inline, kernel
from segmenter.core.runtime.lanes import WIDTH, aligned, least, store
from segmenter.core.runtime.threads import ThreadPool


@inline
def _closest_leaf(tree: Tree, queries: Doubles, query: int) -> int:
    node = 0
    while tree.skips[node] != node + 1:
        left, right = node + 1, tree.skips[node + 1]
        to_left = box_distances(tree, left, queries, query)[0]
        node = left if to_left <= box_distances(tree, right, queries, query)[0] else right
    return node


@inline
def _measure_tile(tree: Tree, leaf: int, done: int, local: Floats, tile: Floats) -> float:
    """Put the squared distances to a leaf's next points into `tile`, and return the least."""
    left = tree.stops[leaf] - tree.starts[leaf] - done
    a, b, c, d = tile_distances(tree, tree.places[leaf] + done, tree.strides[leaf], left, local)
    store(tile, 0, a)
    store(tile, WIDTH, b)
    store(tile, 2 * WIDTH, c)
    store(tile, 3 * WIDTH, d)
    shortest: float = least(lesser(lesser(a, b), lesser(c, d)))
    return shortest


@inline
def _search_leaf(
    tree: Tree, leaf: int, local: Floats, limit: int, found: int, best: float, tile: Floats
) -> tuple[int, float]:
    start, count = tree.starts[leaf], tree.stops[leaf] - tree.starts[leaf]
    for done in range(0, count, TILE):
        if _measure_tile(tree, leaf, done, local, tile) < best:
            for i in range(min(TILE, count - done)):
                point = flat(tree.order)[start + done + i]
                if (flat(tile)[i] < best) & (point < limit):
                    found, best = point, flat(tile)[i]
    return found, best


@kernel
def _search(
    tree: Tree,
    queries: Doubles,
    limits: Ints,
    found: Ints,
    best: Doubles,
    resume: Ints,
    local: Floats,
    tile: Floats,
) -> None:
    nodes = len(tree.starts)
    for batch in range(0, len(queries), len(resume)):
        members = min(len(resume), len(queries) - batch)
        node = -1  # stands for each query's closest leaf, which gives a tight bound to begin with
        while node < nodes:
            upcoming = nodes
            for member in range(members):
                query, leaf = batch + member, -1
                if node < 0:
                    leaf, resume[member] = _closest_leaf(tree, queries, query), 0
                elif resume[member] == node:
                    is_near = box_distances(tree, node, queries, query)[0] < best[query]
                    resume[member] = node + 1 if is_near else tree.skips[node]
                    leaf = node if is_near and tree.skips[node] == node + 1 else -1
                if leaf >= 0:
                    enter_leaf(tree, leaf, queries, query, local)
                    found[query], best[query] = _search_leaf(
                        tree, leaf, local, limits[query], found[query], best[query], tile
                    )
                upcoming = min(upcoming, resume[member])
            node = upcoming


def _find(
    tree: Tree, queries: Doubles, limits: Ints, found: Ints, reach: float, pool: ThreadPool
) -> tuple[Ints, Doubles]:
    best = np.full(len(queries), reach)

    def work(start: int, stop: int) -> None:
        part = slice(start, stop)
        scratch = np.zeros(batch_size(tree), np.int32), aligned(queries.shape[1]), aligned(TILE)
        _search(tree, queries[part], limits[part], found[part], best[part], *scratch)

    search_in_spans(tree, len(queries), work, pool)
    return found, best


def nearest(tree: Tree, queries: Doubles, pool: ThreadPool) -> tuple[Ints, Doubles]:
    """The index of each query's nearest point, and the squared distance to it."""
    limits = np.full(len(queries), len(tree.order), np.int32)
    return _find(tree, queries, limits, np.zeros_like(limits), np.inf, pool)


def nearest_to_each(tree: Tree, points: Places, reach: float, pool: ThreadPool) -> Ints:
    """As `nearest`, a block at a time. The index is -1 beyond `reach`, a squared distance."""
    found = np.empty(len(points), np.int32)
    for span, block in points.blocks():
        part = pool.part(span.start / len(points), span.stop / len(points))
        closest, distances = nearest(tree, block, part)
        found[span] = np.where(distances < reach, closest, -1)
    return found


def nearest_earlier(tree: Tree, points: Doubles, reach: float, pool: ThreadPool) -> Ints:
    """For each of the tree's own points, the nearest of lower index within reach, or itself.

    `reach` is a squared distance.
    """
    parents = np.empty_like(tree.order)
    for span in spans_of(points):
        some, part = tree.order[span], pool.part(span.start / len(points), span.stop / len(points))
        parents[some], _ = _find(tree, points[some], some, some.copy(), reach, part)
    return parents


@kernel
def _claim(
    tree: Tree,
    points: Doubles,
    reach: float,
    start: int,
    stop: int,
    parents: Ints,
    local: Floats,
    tile: Floats,
) -> None:
    for claimant in range(start, stop):
        node = 0 if parents[claimant] == claimant else len(tree.starts)
        while node < len(tree.starts):
            is_near = box_distances(tree, node, points, claimant)[0] < reach
            if is_near and tree.skips[node] == node + 1:
                enter_leaf(tree, node, points, claimant, local)
                first, count = tree.starts[node], tree.stops[node] - tree.starts[node]
                for i in range(count):
                    if i % TILE == 0:
                        _measure_tile(tree, node, i, local, tile)
                    point = tree.order[first + i]
                    if tile[i % TILE] < reach and parents[point] == point > claimant:
                        parents[point] = claimant
            node = node + 1 if is_near else tree.skips[node]


def first_claimant(tree: Tree, points: Doubles, reach: float, pool: ThreadPool) -> Ints:
    """In order of index, each point that is still unclaimed claims the others within reach."""
    parents = np.arange(len(points), dtype=np.int32)
    scratch = aligned(points.shape[1]), aligned(TILE)

    def work(start: int, stop: int) -> None:
        _claim(tree, points, reach, start, stop, parents, *scratch)

    search_in_spans(tree, len(points), work, ThreadPool(1, pool.progress))
    return parents
