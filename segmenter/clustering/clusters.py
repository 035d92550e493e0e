"""Mean shift clustering of an array. It needs no scikit-learn, which is slow to import."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from segmenter.arrays import Bools, Doubles, Ints, Longs, Numbers
from segmenter.clustering.bandwidth import check_bandwidth, neighbour_radius
from segmenter.clustering.frame import Frame
from segmenter.clustering.parameters import ClusterSettings
from segmenter.clustering.projection import projection_for
from segmenter.clustering.stand_ins import stand_ins_for, weights_of
from segmenter.core.points.ascent import Ascent, Density
from segmenter.core.points.basins import with_basins
from segmenter.core.points.nearest import nearest, nearest_to_each
from segmenter.core.points.peaks import group_modes, suppress_modes
from segmenter.core.points.places import Places, spans_of
from segmenter.core.points.pooling import pool_points
from segmenter.core.points.sources import build_density
from segmenter.core.points.tree import Tree, build_tree
from segmenter.core.points.windows import FLAT_REACH
from segmenter.core.runtime.threads import ThreadPool
from segmenter.errors import InputError

_MOST_HOSTS = 20_000  # points of the large clusters, among which a small one looks for the nearest
_FAR = 3  # times the span of all the large clusters, along any axis


@dataclass(frozen=True)
class Model:
    """What labels any point. Positions are in bandwidths."""

    settings: ClusterSettings
    frame: Frame
    density: Density
    peaks: Doubles  # each cluster's centre
    modes: Doubles
    clusters: Ints  # of each mode
    sample: Tree | None  # of a long table; a point climbs as the nearest one's group does

    def predict(self, points: Doubles, pool: ThreadPool) -> Longs:
        starts = self._starts(points, pool)
        clusters = None
        if self.settings.assign_labels == "mode":
            ascent = self.density.climb(starts, pool.part(0, 0.9))
            clusters = self.clusters_at(ascent.ends, pool.part(0.9, 1))[ascent.owners]
        return self.label(Places(starts), clusters, pool.part(1, 1)).astype(np.int64)

    def shift(self, points: Doubles, pool: ThreadPool) -> Doubles:
        ascent = self.density.climb(self._starts(points, pool), pool)
        return self.frame.outward(ascent.ends)[ascent.owners]

    def paths(self, points: Doubles, pool: ThreadPool) -> list[Doubles]:
        paths = self.density.paths(self.frame.inward(points), pool)
        return [self.frame.outward(path) for path in paths]

    def _starts(self, points: Doubles, pool: ThreadPool) -> Doubles:
        places = self.frame.inward(points)
        if self.sample is None:
            return places
        return self.density.points[nearest(self.sample, places, pool.part(0, 0))[0]]

    def clusters_at(self, ends: Doubles, pool: ThreadPool) -> Ints:
        return self.clusters[nearest(build_tree(self.modes), ends, pool)[0]]

    def label(self, starts: Places, climbed_to: Ints | None, pool: ThreadPool) -> Ints:
        """The clusters climbed to, or else the nearest; -1 for orphans if those are wanted."""
        if climbed_to is not None and self.settings.cluster_all:
            return climbed_to
        reach = np.inf if self.settings.cluster_all else FLAT_REACH
        closest = nearest_to_each(build_tree(self.peaks), starts, reach, pool)
        return closest if climbed_to is None else np.where(closest < 0, closest, climbed_to)


class Clustering(NamedTuple):
    """Positions are in the points' own units, and the largest cluster is first."""

    labels: Numbers  # in the shortest type that holds them
    centres: Places
    bandwidth: float | Doubles  # after any rescaling and reduction
    steps: int
    ascent: Ascent
    model: Model

    def shifted(self, rows: slice = slice(None)) -> Doubles:
        """Where the climbs of these points ended."""
        ends, owners = self.ascent.ends, self.ascent.owners[rows]
        if len(ends) < len(owners):  # convert whichever are fewer
            return self.model.frame.outward(ends).take(owners, axis=0)
        return self.model.frame.outward(ends.take(owners, axis=0))


def cluster(
    points: Numbers,
    settings: ClusterSettings,
    pool: ThreadPool,
    *,
    weights: Doubles | None = None,
    seeds: Doubles | None = None,
    spares_memory: bool = False,
) -> Clustering:
    """Cluster finite (n, d) points, whose weights are above 0.

    With `seeds`, only the modes that they reach are clusters. With `spares_memory`, repeated rows
    are pooled, and the model refers to `points` and keeps no copy, so they must not change.
    """
    framing, gathering, scouting, climbing, grouping, rest = pool.stages(3, 7, 15, 70, 5, 0)
    frame = _frame(points, weights, settings, framing)
    starts, row_weights = Places(points, frame.inward), weights
    if stand_ins := stand_ins_for(
        starts, weights, settings, gathering, seeks_repeats=spares_memory
    ):
        starts, weights = Places(stand_ins.starts), stand_ins.weights
    elif not spares_memory:
        starts = Places(starts[:])
    density = build_density(
        starts,
        None if weights is None else weights / weights.mean(),
        gathering.part(1, 1),
        is_gaussian=settings.kernel == "gaussian",
        exact=settings.exact,
        stop=settings.tol,
        most_steps=max(1, int(settings.max_iter)),
    )
    density = with_basins(density, settings.merge_distance, scouting)
    # In the tree's order, neighbours find their windows still in the cache.
    ascent = founders = density.climb_in_blocks(starts, density.tree.order, climbing)
    if seeds is not None:
        founders = _climb_seeds(density, frame, seeds, grouping.part(0, 0))
    elif settings.min_bin_freq > 1:
        bins = np.round(frame.projection.apply(points) / frame.bandwidth)
        crowded = _in_crowded_bins(bins, weights, settings.min_bin_freq)
        if crowded.any():
            kept = np.unique(ascent.owners[crowded])
            founders = ascent._replace(ends=ascent.ends[kept], densities=ascent.densities[kept])
    peaks, clusters = _group(founders, density, settings, grouping)
    sample = stand_ins.sample if stand_ins else None
    model = Model(settings, frame, density, peaks, founders.ends, clusters, sample)

    def labels_by(model: Model) -> Ints:
        if settings.assign_labels == "nearest":
            return model.label(starts, None, rest)
        at_ends = model.clusters if founders is ascent else model.clusters_at(ascent.ends, rest)
        return model.label(starts, at_ends[ascent.owners], rest)

    labels = labels_by(model)
    if frame.projection.scales is not None and peaks.shape[1] < points.shape[1]:
        owners = labels[stand_ins.owners] if stand_ins else labels
        frame = frame.with_residuals(peaks, points, owners, row_weights)
        model = replace(model, frame=frame)
    if settings.min_cluster_size > 1:
        model = _without_small(model, labels, weights, rest)
        if len(model.peaks) < len(peaks):
            labels = labels_by(model)
    model, ranks = _largest_first(model, labels, weights, stand_ins.owners if stand_ins else None)
    if stand_ins:
        ranks, ends = ranks[stand_ins.owners], ascent.owners
        ascent = Ascent(ascent.ends[ends], ascent.densities[ends], stand_ins.owners, ascent.steps)
    steps = min(ascent.steps, int(settings.max_iter))
    centres = Places(model.peaks, frame.outward)
    return Clustering(ranks, centres, frame.bandwidth, steps, ascent, model)


def _frame(
    points: Numbers, weights: Doubles | None, settings: ClusterSettings, pool: ThreadPool
) -> Frame:
    projection = projection_for(points, weights, settings)
    some = np.sort(projection.apply(points[:: len(points) // 100 + 1]), axis=0)
    origin = some[len(some) // 2].copy()
    if settings.bandwidth is not None:
        return Frame(projection, origin, check_bandwidth(settings.bandwidth, len(origin)))
    radius = neighbour_radius(projection.apply(points), weights, pool)
    # Half of it gives the Gaussian kernel the flat window's variance in a plane.
    return Frame(projection, origin, radius / 2 if settings.kernel == "gaussian" else radius)


def _group(
    ascent: Ascent, density: Density, settings: ClusterSettings, pool: ThreadPool
) -> tuple[Doubles, Ints]:
    """The clusters' centres, and the cluster of each end."""
    grouping = group_modes if settings.assign_labels == "mode" else suppress_modes
    peaks, groups = grouping(ascent.ends, ascent.densities, settings.merge_distance, pool)
    if not density.is_gaussian or density.is_cut_short:
        return peaks, groups
    # A climb can all but stop on a saddle of a ridge. Given time, it slides on to a true mode.
    pool = pool.part(1, 1)
    patient, order = replace(density, stop=density.stop / 100, basins=None), np.arange(len(peaks))
    settled = patient.climb_in_blocks(Places(peaks), order, pool)
    del peaks  # there may be as many as there are points
    peaks, merged = grouping(settled.ends, settled.densities, settings.merge_distance, pool)
    return peaks, merged[settled.owners[groups]]


def _climb_seeds(density: Density, frame: Frame, seeds: Doubles, pool: ThreadPool) -> Ascent:
    starts = frame.inward(seeds)
    if not density.is_gaussian:
        starts = starts[nearest(density.tree, starts, pool)[1] < FLAT_REACH]
    if not len(starts):
        raise InputError(
            f"No point was within bandwidth={frame.bandwidth} of any seed. "
            "Give other seeds, or none, or a larger bandwidth."
        )
    return density.climb(starts, pool)


def _in_crowded_bins(bins: Doubles, weights: Doubles | None, least: int) -> Bools:
    _, owners = pool_points(np.add(bins, 0.0, order="C"))  # -0 + 0 is 0
    return np.bincount(owners, weights)[owners] >= least


def _sizes(model: Model, labels: Ints, weights: Doubles | None) -> Doubles:
    return weights_of(labels, weights, len(model.peaks) + 1)[:-1]


def _without_small(model: Model, labels: Ints, weights: Doubles | None, pool: ThreadPool) -> Model:
    """Give each small cluster to the large one that has the point nearest to its centre.

    One that is far beyond them all stays, as a picture's background does beside its objects.
    """
    sizes = _sizes(model, labels, weights)
    is_large = sizes >= model.settings.min_cluster_size
    is_large[sizes.argmax()] = True
    if is_large.all():
        return model
    every = len(labels) // _MOST_HOSTS + 1
    members = np.flatnonzero(is_large[labels[::every]] & (labels[::every] >= 0)) * every
    hosts = np.concatenate([labels[members], np.flatnonzero(is_large)])
    places = np.concatenate([model.density.points[members], model.peaks[is_large]])
    joined = np.arange(len(sizes))
    closest, _ = nearest(build_tree(places), model.peaks[~is_large], pool)
    least_spans = np.min(model.frame.bandwidth) / model.frame.bandwidth
    is_far = _far_beyond(places, model.peaks[~is_large], least_spans)
    is_far &= is_large.sum() > 1  # else the points show no clusters, and all are in one
    joined[~is_large] = np.where(is_far, joined[~is_large], hosts[closest])
    is_kept = joined == np.arange(len(sizes))
    numbers = np.cumsum(is_kept, dtype=np.int32) - 1
    return replace(model, peaks=model.peaks[is_kept], clusters=numbers[joined[model.clusters]])


def _far_beyond(places: Doubles, peaks: Doubles, least_spans: float | Doubles) -> Bools:
    """Which peaks are far from the places and from the peaks that aren't, so that no tail is."""
    low, high, is_far = places.min(axis=0), places.max(axis=0), np.ones(len(peaks), bool)
    while True:
        reach = _FAR * (high - low).clip(least_spans)
        is_near = is_far & ((peaks >= low - reach) & (peaks <= high + reach)).all(axis=1)
        if not is_near.any():
            return is_far
        near, is_far = peaks[is_near], is_far & ~is_near
        low, high = np.minimum(low, near.min(axis=0)), np.maximum(high, near.max(axis=0))


def _largest_first(
    model: Model, labels: Ints, weights: Doubles | None, owners: Ints | None
) -> tuple[Model, Numbers]:
    """Renumber the clusters by size, then by their first row. `owners` lead rows to stand-ins."""
    slots = len(model.peaks) + 1  # the last is for the label -1
    sizes = _sizes(model, labels, weights)
    rows = labels if owners is None else owners
    firsts = np.full(slots, len(rows))
    for span in spans_of(rows):
        some = labels[span if owners is None else owners[span]]
        np.minimum.at(firsts, some, np.arange(span.start, span.stop))
    ranking = np.lexsort((firsts[:-1], -sizes))
    numbers = np.full(slots, -1, np.min_scalar_type(-slots))
    numbers[ranking] = np.arange(len(ranking))
    clusters = numbers[model.clusters].astype(np.int32)
    for axes in spans_of(model.peaks.T):  # in place, since there may be a peak for every point
        model.peaks[:, axes] = model.peaks[ranking, axes]
    return replace(model, clusters=clusters), numbers[labels]
