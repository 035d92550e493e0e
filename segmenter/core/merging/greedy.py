"""Merges across the cheapest border, again and again, until none is left."""

from typing import NamedTuple

import numpy as np

from segmenter.arrays import Floats, Ints
from segmenter.core.merging.cost import FEATURES, merge_cost
from segmenter.core.merging.evidence import (
    AREA,
    BORDER_COLUMNS,
    PERIMETER,
    REGION_COLUMNS,
    SIDES,
    Evidence,
)
from segmenter.core.merging.likeness import join_borders, join_regions
from segmenter.core.runtime.jit import flat, inline, kernel
from segmenter.core.runtime.lanes import WIDTH, counting, least, load, splat, where

_GONE = np.float32(np.inf)
_REPRICE_GROWTH = 1.15  # a region that swallows specks one by one is not repriced each time


class _State(NamedTuple):
    """Border b has the ends 2b and 2b + 1, and each region has a linked list of its ends."""

    first_end: Ints
    next_end: Ints
    border_to: Ints  # for each region, its last known border with the region that is growing
    priced_areas: Floats
    costs: Floats
    stale: Ints  # borders to price
    features: Floats


class Merges(NamedTuple):
    pairs: Ints  # (k, 2): the region that grew, and the one that it took in
    costs: Floats


@inline
def _cheapest(costs: Floats) -> int:
    best, best_border = splat(_GONE), splat(0)
    for start in range(0, len(costs), WIDTH):
        cost = load(costs, start)
        best_border = where(cost < best, counting(start), best_border)
        best = where(cost < best, cost, best)
    return int(least(where(least(best) < best, _GONE, best_border)))


@inline
def _take_in(evidence: Evidence, state: _State, kept: int, gone: int) -> int:
    """Move one region's sums and borders to another. Returns the number of stale borders."""
    region, edge, side = flat(evidence.regions), flat(evidence.borders), flat(evidence.pairs)
    following, border_to, cost = flat(state.next_end), flat(state.border_to), flat(state.costs)
    for i in range(REGION_COLUMNS):
        region[kept * REGION_COLUMNS + i] += region[gone * REGION_COLUMNS + i]
    join_regions(evidence.likeness, kept, gone)
    area = region[kept * REGION_COLUMNS + AREA]
    grown = area > _REPRICE_GROWTH * state.priced_areas[kept]
    if grown:
        state.priced_areas[kept] = area
    head, stale = -1, 0
    for owner in (gone, kept):
        end = state.first_end[owner]
        while end >= 0:
            border, neighbour, after = end >> 1, side[end ^ 1], following[end]
            if cost[border] < _GONE:
                twin = border_to[neighbour] if owner == kept else -1
                if twin >= 0 and cost[twin >> 1] < _GONE and side[twin] == kept and twin != end:
                    for i in range(BORDER_COLUMNS):
                        edge[(twin >> 1) * BORDER_COLUMNS + i] += edge[border * BORDER_COLUMNS + i]
                    join_borders(evidence.likeness, twin >> 1, border)
                    cost[border] = _GONE
                else:
                    side[end], following[end], head, border_to[neighbour] = kept, head, end, end
                    flat(state.stale)[stale] = border
                    stale += grown | (owner == gone)
            end = after
    state.first_end[kept] = head
    return stale


@kernel
def _merge_all(evidence: Evidence, weights: Floats, state: _State, merges: Merges) -> int:
    side = flat(evidence.pairs)
    for end in range(evidence.pairs.size):
        state.next_end[end], state.first_end[side[end]] = state.first_end[side[end]], end
    count, stale = 0, len(evidence.pairs)
    while True:
        for i in range(stale):
            border = flat(state.stale)[i]
            flat(state.costs)[border] = merge_cost(evidence, border, weights, state.features)
        border = _cheapest(state.costs)
        if not state.costs[border] < _GONE:
            return count
        kept, gone = side[2 * border], side[2 * border + 1]
        if evidence.regions[kept, AREA] < evidence.regions[gone, AREA]:
            kept, gone = gone, kept
        merges.pairs[count, 0], merges.pairs[count, 1] = kept, gone
        merges.costs[count], state.costs[border] = state.costs[border], _GONE
        evidence.regions[kept, PERIMETER] -= 2 * evidence.borders[border, SIDES]
        count, stale = count + 1, _take_in(evidence, state, kept, gone)


def merge_greedily(evidence: Evidence, weights: Floats) -> Merges:
    """Uses up `evidence`, whose sums are merged in place."""
    regions, borders = len(evidence.regions), len(evidence.pairs)
    state = _State(
        np.full(regions, -1, np.int32),
        np.empty(2 * borders, np.int32),
        np.full(regions, -1, np.int32),
        evidence.regions[:, AREA].copy(),
        np.full((borders // WIDTH + 1) * WIDTH, _GONE),
        np.arange(borders + 1, dtype=np.int32),
        np.empty(FEATURES + evidence.likeness.feature_count, np.float32),
    )
    merges = Merges(np.empty((regions, 2), np.int32), np.empty(regions, np.float32))
    count = _merge_all(evidence, weights, state, merges)
    return Merges(merges.pairs[:count], merges.costs[:count])
