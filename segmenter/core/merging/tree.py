"""The merge tree: every merge in order, so that any level of detail is a look-up."""

from typing import NamedTuple

import numpy as np

from segmenter.arrays import Bytes, Doubles, Floats, Ints
from segmenter.core.merging.cost import COST_AT_DETAIL, MODELS_WEIGHTS_FILE, cost_weights
from segmenter.core.merging.evidence import gather
from segmenter.core.merging.greedy import merge_greedily
from segmenter.core.merging.likeness import Meaning
from segmenter.core.merging.premerging import Premerged, premerge
from segmenter.core.regions.segments import Segments
from segmenter.core.runtime.threads import ThreadPool
from segmenter.core.union_find import join_pairs, number_sets

TYPICAL_COUNT = 500  # a typical photograph has this to the power of the detail
_BY_MEANING = 200  # regions at which a model takes over; finer ones are under a few patches
# How far detail goes by the number of segments rather than by the cost, which a model makes surer.
_COUNT_SHARE, _COUNT_SHARE_WITH_MODELS = 0.25, 0.1
_KNEE = 0.65  # from here up, detail is stretched to end at the picture's own number of segments


class Tree(NamedTuple):
    pairs: Ints  # (k, 2): for each merge, an unmerged segment from each of the two sides
    details: Doubles  # (k,): falling from 1 towards 0; a merge happens at any lower detail


def build_tree(
    rgb: Bytes,
    alpha: Bytes | None,
    segments: Segments,
    pool: ThreadPool,
    meaning: Meaning | None = None,
) -> Tree:
    if len(segments.totals) < 2:
        return Tree(np.empty((0, 2), np.int32), np.empty(0))
    premerged = premerge(segments, pool.part(0, 0.4))
    weights, count_share = cost_weights(), _COUNT_SHARE
    if meaning:
        premerged = coarsened(rgb, alpha, premerged, pool.part(0.4, 0.4))
        weights, count_share = cost_weights(MODELS_WEIGHTS_FILE), _COUNT_SHARE_WITH_MODELS
    evidence = gather(rgb, alpha, premerged.segments, pool.part(0.4, 0.9), meaning)
    merges = merge_greedily(evidence, weights)
    pool.progress.report(1)
    pairs = np.concatenate([premerged.merges, premerged.members[merges.pairs]])
    return Tree(pairs, _details(merges.costs, len(pairs), weights[COST_AT_DETAIL], count_share))


def coarsened(rgb: Bytes, alpha: Bytes | None, premerged: Premerged, pool: ThreadPool) -> Premerged:
    """With the merges made that are too fine for a model's patches."""
    segments, members, earlier = premerged
    if len(members) <= _BY_MEANING:
        return premerged
    pairs = merge_greedily(gather(rgb, alpha, segments, pool), cost_weights()).pairs
    pairs = pairs[: len(members) - _BY_MEANING]
    numbers = cut(Tree(pairs, np.empty(0)), len(members), len(pairs))
    _, firsts = np.unique(numbers, return_index=True)
    return Premerged(
        segments.joined(numbers), members[firsts], np.vstack([earlier, members[pairs]])
    )


def _details(costs: Floats, merges: int, cost_at_detail: Floats, count_share: float) -> Doubles:
    """`costs` are those of the last of the `merges`."""
    log_counts = np.log(np.arange(merges + 1, 1, -1))
    details = log_counts / np.log(TYPICAL_COUNT)
    knots = np.linspace(1, 0, len(cost_at_detail))
    by_cost = np.interp(np.maximum.accumulate(costs), cost_at_detail[::-1], knots)
    priced = details[merges - len(costs) :]
    priced += (1 - count_share) * (by_cost - priced)
    fine = int(np.count_nonzero(details > _KNEE))
    if fine:
        at_knee = np.log(merges + 1 - fine)
        details[:fine] = np.interp(log_counts[:fine], [at_knee, log_counts[0]], [_KNEE, 1])
    falling: Doubles = np.minimum.accumulate(details)
    return falling


def merges_at(tree: Tree, detail: float) -> int:
    return len(tree.details) - int(np.searchsorted(tree.details[::-1], detail, side="right"))


def cut(tree: Tree, count: int, merges: int) -> Ints:
    """The new index of each of `count` segments, after the first `merges`."""
    numbers = np.arange(count, dtype=np.int32)
    join_pairs(numbers, tree.pairs[:merges])
    number_sets(numbers)
    return numbers
