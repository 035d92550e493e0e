"""Weighted points that climb in place of a long table's rows, so that the table is never copied."""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from segmenter.arrays import Doubles, Ints, Numbers
from segmenter.clustering.parameters import ClusterSettings
from segmenter.clustering.sampling import sample_of
from segmenter.core.points.nearest import nearest
from segmenter.core.points.pooling import pool_points
from segmenter.core.points.tree import Tree, build_tree
from segmenter.core.runtime.threads import ThreadPool

_SAMPLED = 20_000  # rows
_IN_A_CLUSTER = 50  # sampled rows, which are enough to place it
_FARTHEST_PULL = 4  # bandwidths, so that an outlier doesn't carry its group off
_MOST_AXES = 32  # of a NumPy array
_BLOCK_VALUES = 1 << 17


class StandIns(NamedTuple):
    """Positions are in bandwidths."""

    starts: Doubles
    weights: Doubles
    owners: Ints  # each row's stand-in
    sample: Tree | None  # if a point's stand-in is that of the nearest of these

    def first_rows(self) -> Ints:
        firsts = np.full(len(self.starts), len(self.owners), np.int32)
        for rows in _blocks(self.owners):
            np.minimum.at(firsts, self.owners[rows], np.arange(rows.start, rows.stop, dtype="i4"))
        return firsts


def stand_ins_for(
    points: Numbers,
    weights: Doubles | None,
    inward: Callable[[Numbers], Doubles],
    settings: ClusterSettings,
    pool: ThreadPool,
) -> StandIns | None:
    """None if every row must climb. `inward` converts rows to bandwidths."""
    if len(points) <= 2 * _SAMPLED or settings.min_bin_freq > 1:
        return None
    # A sample would miss small clusters, so it serves only where those aren't wanted.
    least_share = settings.min_cluster_size / (len(points) if weights is None else weights.sum())
    by_mode = settings.assign_labels == "mode" and settings.cluster_all
    if least_share * _SAMPLED >= _IN_A_CLUSTER and by_mode and not settings.exact:
        return _groups(points, weights, inward, pool)
    return _repeats(points, inward) if points.dtype != np.float64 and weights is None else None


def _groups(
    points: Numbers, weights: Doubles | None, inward: Callable[[Numbers], Doubles], pool: ThreadPool
) -> StandIns:
    """The mean of the rows that are nearest to each row of a sample."""
    sample, _ = pool_points(inward(sample_of(points, weights, _SAMPLED)))
    tree, owners = build_tree(sample), np.empty(len(points), np.int32)
    masses, pulls = np.zeros(len(sample)), np.zeros(sample.shape)
    for rows in _blocks(points):
        places, part = (
            inward(points[rows]),
            pool.part(rows.start / len(points), rows.stop / len(points)),
        )
        owners[rows] = closest = nearest(tree, places, part)[0]
        counted = 1.0 if weights is None else weights[rows]
        np.add.at(masses, closest, counted)
        offsets = (places - sample[closest]).clip(-_FARTHEST_PULL, _FARTHEST_PULL)
        for pull, along in zip(pulls.T, offsets.T, strict=True):
            np.add.at(pull, closest, along * counted)
    masses[masses == 0] = masses[masses > 0].min()  # its twin, to rounding, took all its rows
    return StandIns(sample + pulls / masses[:, None], masses, owners, tree)


def _repeats(points: Numbers, inward: Callable[[Numbers], Doubles]) -> StandIns | None:
    """The distinct rows of whole numbers, if the ranges are so short that most must be repeats."""
    lows = [int(column.min()) for column in points.T]
    shape = [int(column.max()) - low + 1 for column, low in zip(points.T, lows, strict=True)]
    if 2 * math.prod(shape) > len(points) or len(shape) > _MOST_AXES:
        return None
    owners, counts = np.empty(len(points), np.int32), np.zeros(math.prod(shape))
    for rows in _blocks(points):
        owners[rows] = np.ravel_multi_index(tuple((points[rows] - lows).astype(int).T), shape)
        np.add.at(counts, owners[rows], 1.0)
    numbers = np.cumsum(counts > 0, dtype=np.int32) - 1
    for rows in _blocks(points):
        owners[rows] = numbers[owners[rows]]
    distinct = np.argwhere(counts.reshape(shape)) + lows
    return StandIns(inward(distinct), counts[counts > 0], owners, None)


def _blocks(rows: Numbers) -> Iterator[slice]:
    size = _BLOCK_VALUES // rows[0].size + 1
    return (slice(start, min(start + size, len(rows))) for start in range(0, len(rows), size))
