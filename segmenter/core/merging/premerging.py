"""Cheap first merges, by colour and size alone, where segments are very many."""

from typing import NamedTuple

import numpy as np

from segmenter.arrays import Ints
from segmenter.core.regions.absorb import NO_CHOICE, Regions, closest_neighbours, contract
from segmenter.core.regions.runs import contacts_of, relabelled
from segmenter.core.regions.segments import Segments
from segmenter.core.runtime.threads import ThreadPool
from segmenter.core.union_find import join_pairs

_MOST_SEGMENTS = 250, 1200  # for a thumbnail, and for any picture
_PIXELS_A_SEGMENT = 40
_ANY_SIZE = 1 << 62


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
    runs = segments.runs
    contacts = contacts_of(runs, 0, len(runs.row_starts) - 1)
    contacts[:, :2] = runs.indices[contacts[:, :2]]
    regions = Regions(segments.totals.copy(), contacts, np.zeros_like(members))
    parents, numbers = members.copy(), members.copy()
    while True:
        pool.progress.check()
        regions = contract(regions, parents, _ANY_SIZE)
        members[parents] = members.copy()
        members, numbers = members[: len(regions.totals)], parents[numbers]
        pairs = _cheapest_pairs(regions, most)
        if len(pairs) == 0:
            premerged = Segments(relabelled(runs, numbers), regions.totals)
            return Premerged(premerged, members, np.concatenate(merges))
        merges.append(members[pairs])
        parents = np.arange(len(members), dtype=np.int32)
        join_pairs(parents, pairs)


def _cheapest_pairs(regions: Regions, most: int) -> Ints:
    """Most of the pairs of a region and its closest neighbour, in order of Ward's cost."""
    choices = closest_neighbours(regions)
    ones = np.flatnonzero(choices != NO_CHOICE)
    surplus = max(0, len(ones) - most)
    others = choices[ones] & 0xFFFFFFFF
    once = (ones < others) | (choices[others] & 0xFFFFFFFF != ones)
    ones, others, sizes = ones[once], others[once], regions.totals[:, 0]
    costs = ((choices[ones] >> 32) + 1) / (1 / sizes[ones] + 1 / sizes[others])
    # Sorting cost and index as one number is quick, and breaks ties alike on every machine.
    ranked = costs.astype(np.float32).view(np.int32).astype(np.int64) << 32 | np.arange(len(costs))
    order = np.sort(ranked)[: min(surplus, -(-len(ones) * 3 // 4))] & 0xFFFFFFFF
    return np.stack([ones[order], others[order]], axis=1).astype(np.int32)
