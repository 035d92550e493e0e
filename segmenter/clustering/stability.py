"""Which clusterings of a sample last while the bandwidth grows."""

import math
from collections import defaultdict
from collections.abc import Iterator
from itertools import count, pairwise
from typing import NamedTuple

import numpy as np

from segmenter.arrays import Bools, Doubles, Floats, Ints, Longs
from segmenter.clustering.gaps import gap_evidence
from segmenter.core.points.scale_space import Sample, climb_sample, prominences
from segmenter.progress import Progress

_GROWTH = 1.1  # from one bandwidth to the next
_PROBES = 600  # the points that climb; all of the sample makes the density
_PROMINENCES = (1.3, 2.0, 3.0)  # standard errors; each in turn decides which modes are clusters
_FEWEST_NEIGHBOURS = 3  # in the window of a mode whose prominence is worth measuring
_MOST_CLUSTERS = 150
_FINEST = 1e-4  # spreads
_NARROWEST = 0.6  # rounding steps; a narrower kernel would make a mode of every rounded value


class Level(NamedTuple):
    """The modes at one bandwidth, densest first."""

    bandwidth: float
    modes: Floats
    shares: Doubles  # of the points, that climb to each mode
    prominences: Doubles
    parents: Ints  # where each mode of the level before went
    owners: Ints  # where each climbing point has gone


class Plateau(NamedTuple):
    """Clusters that stay the same over a range of bandwidths."""

    clusters: int
    bandwidth: float  # amid the range
    lifetime: float  # the log of the range, less where many points are in none of the clusters
    prominence: float  # of the least prominent cluster
    entropy: float  # of the clusters' shares, less for each that is barely prominent
    least_share: float  # parts the clusters from the stray modes
    gap_evidence: list[float]  # log odds that each gap between the clusters is not chance

    @property
    def valley_evidence(self) -> float:
        """That the valleys between the clusters are not chance. Noise seldom reaches 2."""
        return self.prominence * math.sqrt(self.lifetime)

    @property
    def merit(self) -> float:
        """Coarse clusters always last longer, so those that tell more are given their due."""
        return math.sqrt(self.lifetime) * self.entropy


def sweep(points: Doubles, step: float, progress: Progress) -> list[Level]:
    """The modes of shuffled points, from when they are many until one holds nearly all.

    `step` is that to which the points are rounded.
    """
    sample, modes = Sample.of(points), points[:_PROBES].astype(np.float32)
    owners = np.arange(len(modes), dtype=np.int32)
    start = max(_spacing(points), _NARROWEST * step, _FINEST)
    levels = []
    for power in count(math.ceil(math.log(start, _GROWTH))):
        progress.check()
        bandwidth = float(f"{_GROWTH**power:.3g}")
        modes, densities, parents = climb_sample(sample, modes, bandwidth)
        ranking = np.argsort(-densities, kind="stable")
        modes, parents = modes[ranking], np.argsort(ranking).astype(np.int32)[parents]
        owners = parents[owners]
        shares = np.bincount(owners) / len(owners)
        is_tested = (densities[ranking] >= _FEWEST_NEIGHBOURS) | (shares >= 0.1)
        heights = np.zeros(len(modes))
        if 1 < is_tested.sum() <= _MOST_CLUSTERS:
            lesser = prominences(sample, modes[is_tested], bandwidth)[1:]
            heights[is_tested] = lesser.max(), *lesser
        levels.append(Level(bandwidth, modes, shares, heights, parents, owners))
        if shares.max() > 1 - 1.5 / _PROBES:
            break
    return levels


def _spacing(points: Doubles) -> float:
    """A bandwidth at which a window holds only a few points."""
    rank = min(max(1, len(points) // 200), len(points) - 1)
    squares = [np.square(points - point).sum(axis=1) for point in points[:31]]
    return 0.7 * math.sqrt(np.median(np.partition(squares, rank)[:, rank]) / points.shape[1])


def lifelong_prominences(levels: list[Level]) -> list[Doubles]:
    """The most that each mode has at any bandwidth. Where modes meet, the largest lives on."""
    best = [level.prominences.copy() for level in levels]
    forebears: list[Longs] = []
    for number, (before, level) in enumerate(pairwise(levels)):
        order = np.lexsort((-before.shares, level.parents))
        forebears.append(order[np.diff(level.parents[order], prepend=-1) > 0])
        best[number + 1] = np.maximum(best[number + 1], best[number][forebears[number]])
    for number in reversed(range(len(forebears))):
        best[number][forebears[number]] = best[number + 1]
    return best


def plateaus(levels: list[Level], points: Doubles, step: float) -> Iterator[Plateau]:
    """Each set of two or more prominent modes in the sweep of `points`."""
    lifelong, points = lifelong_prominences(levels), points[:_PROBES]
    _, distinct = np.unique(points.round(9), axis=0, return_index=True)
    evidence: dict[tuple[float, int], list[float]] = {}  # the prominences mostly agree
    for least in _PROMINENCES:
        by_count = defaultdict(list)
        for level, heights in zip(levels, lifelong, strict=True):
            by_count[np.count_nonzero(heights >= least)].append((level, heights))
        for clusters, run in by_count.items():
            covered = np.array([_covered(level, heights >= least) for level, heights in run])
            if clusters < 2 or not covered.any():
                continue
            lived = np.cumsum(covered**4) * math.log(_GROWTH)
            level, heights = run[int(np.searchsorted(lived, lived[-1] / 2))]
            is_cluster = heights >= least
            if (key := (level.bandwidth, int(clusters))) not in evidence:
                labels = _labels(level, is_cluster, points)
                evidence[key] = gap_evidence(points[distinct], labels[distinct], step)
            yield Plateau(
                int(clusters),
                level.bandwidth,
                lifetime=float(lived[-1]),
                prominence=float(heights[is_cluster].min()),
                entropy=_entropy(level, is_cluster, heights),
                least_share=_least_share(level, is_cluster),
                gap_evidence=evidence[key],
            )


def _labels(level: Level, is_cluster: Bools, points: Doubles) -> Ints:
    """Each point's mode. As in a fit, a stray mode joins the cluster that has the nearest point."""
    members, joined = is_cluster[level.owners], np.arange(len(is_cluster), dtype=np.int32)
    hosts, strays = points[members], level.modes[~is_cluster]
    nearest = (np.square(hosts).sum(axis=1) - 2 * strays @ hosts.T).argmin(axis=1)
    joined[~is_cluster] = level.owners[members][nearest]
    return joined[level.owners]


def _covered(level: Level, is_cluster: Bools) -> float:
    """The clusters' share of the points, or 0 if no least size would part them from the strays."""
    clusters, strays = level.shares[is_cluster], level.shares[~is_cluster]
    return float(clusters.sum()) if clusters.min(initial=1) > strays.max(initial=0) else 0.0


def _entropy(level: Level, is_cluster: Bools, heights: Doubles) -> float:
    nearest = np.square(level.modes[:, None] - level.modes[is_cluster]).sum(axis=2).argmin(axis=1)
    shares = np.bincount(nearest, level.shares)
    trust = np.minimum(heights[is_cluster] / _PROMINENCES[-1], 1)
    return float(-(trust * shares * np.log(shares)).sum())


def _least_share(level: Level, is_cluster: Bools) -> float:
    """Well over the largest stray mode's, but no nearer to the smallest cluster's than to that."""
    stray = level.shares[~is_cluster].max(initial=0)
    return float(min((stray + level.shares[is_cluster].min()) / 2, 2 * stray + 3 / _PROBES))
