"""One step of mean shift: the weighted mean of the points around each query.

A flat window's mean is summed without regard to the query, so that climbers whose windows hold the
same points land on the very same place, and go on as one.
"""

import numpy as np

from segmenter.arrays import Doubles, Floats, Ints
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
from segmenter.core.runtime.lanes import (
    WIDTH,
    Lanes,
    aligned,
    least,
    load,
    splat,
    store,
    total,
    where,
)
from segmenter.core.runtime.threads import ThreadPool
from segmenter.core.weights import gaussian

FLAT_REACH = 1 + 1e-5  # squared; a point exactly one bandwidth away counts, despite rounding
GAUSSIAN_REACH = 36.0  # squared; a point beyond it weighs under 2e-8


@inline
def _flat_weight(tree: Tree, at: int, distance: Lanes, reach: float) -> Lanes:
    return where(distance < reach, load(tree.weights, at), 0)


@inline
def _gaussian_weight(tree: Tree, at: int, distance: Lanes, reach: float, floor: float) -> Lanes:
    return where(distance < reach, gaussian(distance - floor) * load(tree.weights, at), 0)


@inline
def _add_leaf(
    tree: Tree,
    leaf: int,
    local: Floats,
    reach: float,
    floor: float,
    is_gaussian: bool,
    sums: Floats,
    slot: int,
) -> float:
    """Add a leaf's weighted offsets to `sums`, a vector for each axis, and return their weight.

    They are from the leaf's corner in a flat window, and from the query in a Gaussian one.
    """
    count, stride, mass = tree.stops[leaf] - tree.starts[leaf], tree.strides[leaf], splat(0)
    for done in range(0, count, TILE):
        at = tree.places[leaf] + done
        a, b, c, d = tile_distances(tree, at, stride, count - done, local)
        if not least(lesser(lesser(a, b), lesser(c, d))) < reach:
            continue
        point = tree.starts[leaf] + done
        if is_gaussian:
            a = _gaussian_weight(tree, point, a, reach, floor)
            b = _gaussian_weight(tree, point + WIDTH, b, reach, floor)
            c = _gaussian_weight(tree, point + 2 * WIDTH, c, reach, floor)
            d = _gaussian_weight(tree, point + 3 * WIDTH, d, reach, floor)
        else:
            a = _flat_weight(tree, point, a, reach)
            b = _flat_weight(tree, point + WIDTH, b, reach)
            c = _flat_weight(tree, point + 2 * WIDTH, c, reach)
            d = _flat_weight(tree, point + 3 * WIDTH, d, reach)
        to = slot
        for axis in range(len(local)):
            here, row = flat(local)[axis] if is_gaussian else np.float32(0), at + axis * stride
            pull = a * (load(tree.offsets, row) - here)
            pull += b * (load(tree.offsets, row + WIDTH) - here)
            pull += c * (load(tree.offsets, row + 2 * WIDTH) - here)
            pull += d * (load(tree.offsets, row + 3 * WIDTH) - here)
            store(sums, to, load(sums, to) + pull)
            to += WIDTH
        mass += (a + b) + (c + d)
    weight: float = total(mass)
    return weight


@inline
def _blend(means: Doubles, query: int, places: Doubles, node: int, share: float) -> None:
    """Move a query's running mean by `share` of the way to a node's place."""
    dimensions = means.shape[1]
    for axis in range(dimensions):
        at = query * dimensions + axis
        flat(means)[at] += share * (flat(places)[node * dimensions + axis] - flat(means)[at])


@kernel
def _average(
    tree: Tree,
    queries: Doubles,
    floors: Doubles,
    span: float,
    is_gaussian: bool,
    means: Doubles,
    masses: Doubles,
    resume: Ints,
    local: Floats,
    sums: Floats,
) -> None:
    dimensions, nodes = queries.shape[1], len(tree.starts)
    mean, mass, resumes = flat(means), flat(masses), flat(resume)
    slot_size = dimensions * WIDTH
    for batch in range(0, len(queries), len(resume)):
        members = min(len(resume), len(queries) - batch)
        node = 0
        while node < nodes:
            skip, upcoming = flat(tree.skips)[node], nodes
            for member in range(members):
                if resumes[member] == node:
                    query, resumes[member] = batch + member, skip
                    floor = flat(floors)[query]
                    reach = floor + span
                    near, far = box_distances(tree, node, queries, query)
                    if near >= reach:
                        pass
                    elif far < reach and not is_gaussian:
                        weight = flat(tree.masses)[node]
                        mass[query] += weight
                        _blend(means, query, tree.means, node, weight / mass[query])
                    elif skip == node + 1:
                        enter_leaf(tree, node, queries, query, local)
                        slot = member * slot_size
                        weight = _add_leaf(tree, node, local, reach, floor, is_gaussian, sums, slot)
                        mass[query] += weight
                        if weight and not is_gaussian:
                            _blend(means, query, tree.lows, node, weight / mass[query])
                    else:
                        resumes[member] = node + 1
                upcoming = min(upcoming, resumes[member])
            node = upcoming
        for member in range(members):
            query, slot, resumes[member] = batch + member, member * slot_size, 0
            for axis in range(dimensions):
                at = query * dimensions + axis
                if is_gaussian or not mass[query]:
                    mean[at] = flat(queries)[at]
                if mass[query]:
                    mean[at] += total(load(sums, slot + axis * WIDTH)) / mass[query]
            for at in range(slot, slot + slot_size):
                flat(sums)[at] = 0


def window_means(
    tree: Tree,
    queries: Doubles,
    pool: ThreadPool,
    *,
    is_gaussian: bool,
    floors: Doubles | None = None,
) -> tuple[Doubles, Doubles]:
    """The mean and the weight in each query's window. Neither depends on the other queries.

    `floors` come off the squared distances first, which keeps Gaussian weights from underflowing.
    """
    count, dimensions = queries.shape
    means, masses = np.zeros((count, dimensions)), np.zeros(count)
    floor = np.zeros(count) if floors is None else floors
    span = GAUSSIAN_REACH if is_gaussian else FLAT_REACH
    batch = batch_size(tree)

    def work(start: int, stop: int) -> None:
        part = slice(start, stop)
        resume, local = np.zeros(batch, np.int32), aligned(dimensions)
        sums = aligned(batch * dimensions * WIDTH)
        results = means[part], masses[part]
        _average(tree, queries[part], floor[part], span, is_gaussian, *results, resume, local, sums)

    search_in_spans(tree, count, work, pool)
    return means, masses
