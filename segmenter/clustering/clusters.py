"""Mean shift clustering of an array. It needs no scikit-learn, which is slow to import."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from segmenter.arrays import Bools, Doubles, Ints, Longs
from segmenter.clustering.bandwidth import check_bandwidth, estimate_bandwidth
from segmenter.clustering.parameters import Options
from segmenter.core.points.ascent import Ascent, Terrain
from segmenter.core.points.nearest import nearest
from segmenter.core.points.peaks import group_modes, thin_modes
from segmenter.core.points.pooling import pool_points
from segmenter.core.points.sinks import with_sinks
from segmenter.core.points.sources import build_terrain
from segmenter.core.points.tree import build_tree
from segmenter.core.points.windows import FLAT_REACH
from segmenter.core.runtime.threads import ThreadPool
from segmenter.errors import InputError

_FARTHEST = 1e100  # bandwidths; sums of squares must stay finite


class _Frame(NamedTuple):
    """Converts the user's units to bandwidths from a point amid the data, and back."""

    origin: Doubles
    bandwidth: float | Doubles

    def inward(self, points: Doubles) -> Doubles:
        with np.errstate(over="ignore"):
            scaled = np.subtract(points, self.origin, order="C")
            scaled /= self.bandwidth
        if not max(scaled.max(), -scaled.min()) <= _FARTHEST:
            raise InputError(f"The points lie more than {_FARTHEST:g} bandwidths apart.")
        return scaled

    def outward(self, scaled: Doubles) -> Doubles:
        return scaled * self.bandwidth + self.origin


@dataclass(frozen=True)
class Model:
    """What labels any point. Positions are in bandwidths."""

    options: Options
    frame: _Frame
    terrain: Terrain
    peaks: Doubles  # each cluster's centre
    modes: Doubles
    clusters: Ints  # of each mode

    def predict(self, points: Doubles, pool: ThreadPool) -> Longs:
        starts = self.frame.inward(points)
        clusters = None
        if self.options.assign_labels == "mode":
            ascent = self.terrain.climb(starts, pool.part(0, 0.9))
            clusters = self.clusters_at(ascent.ends, pool.part(0.9, 1))[ascent.owners]
        return self.label(starts, clusters, pool.part(1, 1))

    def paths(self, points: Doubles, pool: ThreadPool) -> list[Doubles]:
        paths = self.terrain.paths(self.frame.inward(points), pool)
        return [self.frame.outward(path) for path in paths]

    def clusters_at(self, ends: Doubles, pool: ThreadPool) -> Ints:
        return self.clusters[nearest(build_tree(self.modes), ends, pool)[0]]

    def label(self, starts: Doubles, climbed_to: Ints | None, pool: ThreadPool) -> Longs:
        """The clusters climbed to, or else the nearest; -1 for orphans if those are wanted."""
        if climbed_to is not None and self.options.cluster_all:
            return climbed_to.astype(np.int64)
        closest, distances = nearest(build_tree(self.peaks), starts, pool)
        labels = (closest if climbed_to is None else climbed_to).astype(np.int64)
        if not self.options.cluster_all:
            labels[distances >= FLAT_REACH] = -1
        return labels


class Clustering(NamedTuple):
    """In the user's units, with the largest cluster first."""

    labels: Longs
    centres: Doubles
    shifted: Doubles
    bandwidth: float | Doubles
    steps: int
    model: Model


def cluster(
    points: Doubles, options: Options, pool: ThreadPool, seeds: Doubles | None = None
) -> Clustering:
    """Cluster finite (n, d) points. With `seeds`, only the modes that they reach are clusters."""
    bandwidth: float | Doubles
    if options.bandwidth is None:
        bandwidth = estimate_bandwidth(points, options.kernel, pool.part(0, 0.03))
    else:
        bandwidth = check_bandwidth(options.bandwidth, points.shape[1])
    some = np.sort(points[:: len(points) // 100 + 1], axis=0)
    frame = _Frame(some[len(some) // 2], bandwidth)
    starts = frame.inward(points)
    is_gaussian, most_steps = options.kernel == "gaussian", max(1, int(options.max_iter))
    terrain = build_terrain(starts, is_gaussian, options.exact, options.tol, most_steps)
    terrain = with_sinks(terrain, options.merge_distance, pool.part(0.03, 0.2))
    ascent = _climb_own_points(terrain, pool.part(0.2, 0.95))
    pool = pool.part(0.95, 1)

    founders = ascent
    if seeds is not None:
        founders = _climb_seeds(terrain, frame, seeds, pool.part(0, 0))
    elif options.min_bin_freq > 1:
        crowded = _in_crowded_bins(np.round(points / bandwidth), options.min_bin_freq)
        if crowded.any():
            kept = np.unique(ascent.owners[crowded])
            founders = ascent._replace(ends=ascent.ends[kept], densities=ascent.densities[kept])
    peaks, groups = _group(founders, terrain, options, pool)
    model = Model(options, frame, terrain, peaks, founders.ends, groups)

    pool, climbed_to = pool.part(1, 1), None
    if options.assign_labels == "mode":
        at_ends = groups if founders is ascent else model.clusters_at(ascent.ends, pool)
        climbed_to = at_ends[ascent.owners]
    model, labels = _largest_first(model, model.label(starts, climbed_to, pool))
    shifted = frame.outward(ascent.ends).take(ascent.owners, axis=0)
    steps = min(ascent.steps, int(options.max_iter))
    return Clustering(labels, frame.outward(model.peaks), shifted, bandwidth, steps, model)


def _group(
    ascent: Ascent, terrain: Terrain, options: Options, pool: ThreadPool
) -> tuple[Doubles, Ints]:
    """The clusters' centres, and the cluster of each end."""
    grouping = group_modes if options.assign_labels == "mode" else thin_modes
    peaks, groups = grouping(ascent.ends, ascent.densities, options.merge_distance, pool)
    if not terrain.is_gaussian or terrain.is_cut_short:
        return peaks, groups
    # A climb can all but stop on a saddle of a ridge. Given time, it slides on to a true mode.
    pool = pool.part(1, 1)
    settled = replace(terrain, stop=terrain.stop / 100, sinks=None).climb(peaks, pool)
    peaks, merged = grouping(settled.ends, settled.densities, options.merge_distance, pool)
    return peaks, merged[settled.owners[groups]]


def _climb_own_points(terrain: Terrain, pool: ThreadPool) -> Ascent:
    """Climb in the tree's order, in which neighbours find their windows still in the cache."""
    order = terrain.tree.order
    ascent = terrain.climb(terrain.points.take(order, axis=0), pool)
    owners = np.empty_like(ascent.owners)
    owners[order] = ascent.owners
    return ascent._replace(owners=owners)


def _climb_seeds(terrain: Terrain, frame: _Frame, seeds: Doubles, pool: ThreadPool) -> Ascent:
    starts = frame.inward(seeds)
    if not terrain.is_gaussian:
        starts = starts[nearest(terrain.tree, starts, pool)[1] < FLAT_REACH]
    if not len(starts):
        raise InputError(
            f"No point was within bandwidth={frame.bandwidth} of any seed. "
            "Give other seeds, or none, or a larger bandwidth."
        )
    return terrain.climb(starts, pool)


def _in_crowded_bins(bins: Doubles, least: int) -> Bools:
    _, owners = pool_points(np.add(bins, 0.0, order="C"))  # -0 + 0 is 0
    return np.bincount(owners)[owners] >= least


def _largest_first(model: Model, labels: Longs) -> tuple[Model, Longs]:
    """Renumber the clusters by size, and equal ones by their first point."""
    slots = len(model.peaks) + 1  # the last is for the label -1
    sizes = np.bincount(labels + 1, minlength=slots)[1:]
    firsts = np.full(slots, len(labels))
    np.minimum.at(firsts, labels, np.arange(len(labels)))
    ranking = np.lexsort((firsts[:-1], -sizes))
    numbers = np.full(slots, -1, np.int64)
    numbers[ranking] = np.arange(len(ranking))
    clusters = numbers[model.clusters].astype(np.int32)
    return replace(model, peaks=model.peaks[ranking], clusters=clusters), numbers[labels]
