"""Cheap first merges, by colour and size alone, where segments are very many."""

import sys
from typing import NamedTuple

import numpy as np

from segmenter.arrays import Floats, Ints, Longs
from segmenter.core.colour import mean_features
from segmenter.core.regions.absorb import (
    FINISHED,
    Moments,
    Regions,
    closest_neighbours,
    joined_sets,
)
from segmenter.core.regions.runs import contacts_of
from segmenter.core.regions.segments import Segments
from segmenter.core.runtime.threads import ThreadPool
from segmenter.core.union_find import join_pairs

_MOST_SEGMENTS = 250, 1200  # for a thumbnail, and for any picture
_PIXELS_A_SEGMENT = 40


class Premerged(NamedTuple):
    segments: Segments
    members: Ints  # one original segment of each
    merges: Ints  # (k, 2), of original segments


def premerge(segments: Segments, pool: ThreadPool) -> Premerged:
    members = np.arange(len(segments.totals), dtype=np.int32)
    merges = [np.empty((0, 2), np.int32)]
    most = int(np.clip(segments.totals[:, 0].sum() / _PIXELS_A_SEGMENT, *_MOST_SEGMENTS))
    if len(members) <= most:
        return Premerged(segments, members, merges[0])
    runs, totals = segments
    contacts = runs.indices[contacts_of(runs, 0, len(runs.row_starts) - 1)[:, :2]]
    sums = np.pad(mean_features(totals) * totals[:, :1], ((0, 0), (0, 1))).astype(np.float32)
    moments = Moments(totals[:, 0].astype(np.int64), sums, np.zeros(len(sums), np.float32))
    regions = Regions(moments, np.full_like(members, FINISHED), np.ascontiguousarray(contacts))
    parents, numbers = members.copy(), members.copy()
    while True:
        pool.progress.check()
        regions = joined_sets(regions, parents, sys.maxsize)
        closest, distances = closest_neighbours(regions)
        members[parents] = members.copy()
        members, numbers = members[: len(closest)], parents[numbers]
        pairs = _cheapest_pairs(regions.moments.sizes, closest, distances, most)
        if len(pairs) == 0:
            return Premerged(segments.joined(numbers), members, np.concatenate(merges))
        merges.append(members[pairs])
        parents = np.arange(len(members), dtype=np.int32)
        join_pairs(parents, pairs)


def _cheapest_pairs(sizes: Longs, closest: Longs, distances: Floats, most: int) -> Ints:
    """Most of the pairs of a region and its closest neighbour, in order of Ward's cost."""
    ones = np.flatnonzero(closest >= 0)
    surplus, others = max(0, len(ones) - most), closest[ones]
    once = (ones < others) | (closest[others] != ones)
    ones, others = ones[once], others[once]
    costs = (distances[ones] + 1e-3) / (1 / sizes[ones] + 1 / sizes[others])
    # Sorting cost and index as one number is quick, and breaks ties alike on every machine.
    ranked = costs.astype(np.float32).view(np.int32).astype(np.int64) << 32 | np.arange(len(costs))
    order = np.sort(ranked)[: min(surplus, -(-len(ones) * 3 // 4))] & 0xFFFFFFFF
    return np.stack([ones[order], others[order]], axis=1).astype(np.int32)
