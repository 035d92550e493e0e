"""One step of mean shift: the weighted mean of the points around each query."""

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
from segmenter.core.runtime.lanes import WIDTH, Lanes, aligned, least, load, store, total, where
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
) -> None:
    """Add a leaf's weighted offsets to `sums`: a vector for each axis, then one of weights."""
    count, stride = tree.stops[leaf] - tree.starts[leaf], tree.strides[leaf]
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
            here, row = flat(local)[axis], at + axis * stride
            pull = a * (load(tree.offsets, row) - here)
            pull += b * (load(tree.offsets, row + WIDTH) - here)
            pull += c * (load(tree.offsets, row + 2 * WIDTH) - here)
            pull += d * (load(tree.offsets, row + 3 * WIDTH) - here)
            store(sums, to, load(sums, to) + pull)
            to += WIDTH
        store(sums, to, load(sums, to) + ((a + b) + (c + d)))


@kernel
def _shift(
    tree: Tree,
    queries: Doubles,
    floors: Doubles,
    span: float,
    is_gaussian: bool,
    shifts: Doubles,
    masses: Doubles,
    resume: Ints,
    local: Floats,
    sums: Floats,
) -> None:
    dimensions, nodes = queries.shape[1], len(tree.starts)
    shift, mass, resumes = flat(shifts), flat(masses), flat(resume)
    slot_size = (dimensions + 1) * WIDTH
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
                        for axis in range(dimensions):
                            at = query * dimensions + axis
                            mean = flat(tree.means)[node * dimensions + axis]
                            shift[at] += weight * (mean - flat(queries)[at])
                    elif skip == node + 1:
                        enter_leaf(tree, node, queries, query, local)
                        slot = member * slot_size
                        _add_leaf(tree, node, local, reach, floor, is_gaussian, sums, slot)
                    else:
                        resumes[member] = node + 1
                upcoming = min(upcoming, resumes[member])
            node = upcoming
        for member in range(members):
            query, slot, resumes[member] = batch + member, member * slot_size, 0
            mass[query] += total(load(sums, slot + dimensions * WIDTH))
            for axis in range(dimensions):
                at = query * dimensions + axis
                pull = shift[at] + total(load(sums, slot + axis * WIDTH))
                shift[at] = pull / mass[query] if mass[query] else 0.0
            for at in range(slot, slot + slot_size):
                flat(sums)[at] = 0


def window_shifts(
    tree: Tree,
    queries: Doubles,
    pool: ThreadPool,
    *,
    is_gaussian: bool,
    floors: Doubles | None = None,
) -> tuple[Doubles, Doubles]:
    """Each query's shift and the weight in its window. Neither depends on the other queries.

    `floors` come off the squared distances first, which keeps Gaussian weights from underflowing.
    """
    count, dimensions = queries.shape
    shifts, masses = np.zeros((count, dimensions)), np.zeros(count)
    floor = np.zeros(count) if floors is None else floors
    span = GAUSSIAN_REACH if is_gaussian else FLAT_REACH
    batch = batch_size(tree)

    def work(start: int, stop: int) -> None:
        part = slice(start, stop)
        resume, local = np.zeros(batch, np.int32), aligned(dimensions)
        sums = aligned(batch * (dimensions + 1) * WIDTH)
        results = shifts[part], masses[part]
        _shift(tree, queries[part], floor[part], span, is_gaussian, *results, resume, local, sums)

    search_in_spans(tree, count, work, pool)
    return shifts, masses
