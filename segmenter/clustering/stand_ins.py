"""Weighted points that climb in place of a long table's rows, so that the table is never copied."""

from functools import partial
from typing import NamedTuple

import numpy as np

from segmenter.arrays import Doubles, Ints, Numbers
from segmenter.clustering.parameters import ClusterSettings
from segmenter.clustering.sampling import sample_of
from segmenter.core.points.nearest import nearest_to_each
from segmenter.core.points.places import Places, spans_of
from segmenter.core.points.pooling import move_to_means, pool_into_few, pool_points
from segmenter.core.points.tree import Tree, build_tree
from segmenter.core.runtime.threads import ThreadPool

_SAMPLED = 20_000  # rows
_IN_A_CLUSTER = 50  # sampled rows, which are enough to place it
_FARTHEST_PULL = 4  # bandwidths, so that an outlier doesn't carry its group off
_REPEATS = 8  # of the average row, from which pooling them pays


class StandIns(NamedTuple):
    """Positions are in bandwidths."""

    starts: Doubles
    weights: Doubles
    owners: Ints  # each row's stand-in
    sample: Tree | None  # if a point's stand-in is that of the nearest of these


def stand_ins_for(
    points: Places,
    weights: Doubles | None,
    settings: ClusterSettings,
    pool: ThreadPool,
    *,
    seeks_repeats: bool,
) -> StandIns | None:
    """None if every row must climb."""
    if len(points) <= 2 * _SAMPLED or settings.min_bin_freq > 1:
        return None
    # A sample would miss small clusters, so it serves only where those aren't wanted.
    least_share = settings.min_cluster_size / (len(points) if weights is None else weights.sum())
    by_mode = settings.assign_labels == "mode" and settings.cluster_all
    if least_share * _SAMPLED >= _IN_A_CLUSTER and by_mode and not settings.exact:
        sample, _ = pool_points(points.convert(sample_of(points.rows, weights, _SAMPLED)))
        tree = build_tree(sample)
        owners = nearest_to_each(tree, points, np.inf, pool)
        masses = move_to_means(sample, points, owners, weights, _FARTHEST_PULL)
        return StandIns(sample, masses, owners, tree)
    rows = Places(points.rows, partial(np.ascontiguousarray, dtype=np.float64))
    if not (repeats := seeks_repeats and pool_into_few(rows, 0.0, len(points) // _REPEATS)):
        return None
    distinct, owners = repeats
    return StandIns(
        points.convert(distinct), weights_of(owners, weights, len(distinct)), owners, None
    )


def weights_of(owners: Numbers, weights: Doubles | None, count: int) -> Doubles:
    """`np.bincount`, without its copy of eight bytes a row. The owner -1 counts as the last."""
    totals = np.zeros(count)
    for span in spans_of(owners):
        np.add.at(totals, owners[span], 1.0 if weights is None else weights[span])
    return totals
