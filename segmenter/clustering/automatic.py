"""Choosing the settings whose clusters are the most stable, whatever the columns' units."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from segmenter.arrays import Doubles, Numbers
from segmenter.clustering.parameters import ClusterSettings
from segmenter.clustering.projection import (
    decorrelated,
    projection_for,
    rescaling,
    rotated,
    rounding_steps,
)
from segmenter.clustering.sampling import sample_of
from segmenter.clustering.stability import Level, Plateau, plateaus, sweep
from segmenter.core.runtime.threads import ThreadPool

_COMPONENTS = (2, 3, 5, 20)  # are tried, as far as there are columns
_DECORRELATED = (2, 3)  # components that are tried as well, with the clusters made round
_NARROWEST = 0.6  # rounding steps; a narrower kernel would make a mode of every rounded value
_CLEAR = 1.8  # evidence; without a plateau that has it, the points show no clusters
_PLAUSIBLE = 1.0  # evidence that a runner-up needs
_ROUND_FIRST = 1.1  # in a near tie, prefer round clusters: the kernel cuts long ones across
_MOST_CHOICES = 3


class Choice(NamedTuple):
    settings: ClusterSettings
    clusters: int  # in the sample


class Choices(NamedTuple):
    settings: ClusterSettings  # the best
    has_clusters: bool
    runners_up: list[Choice]
    counts: list[tuple[float, int]]  # of the clusters at each bandwidth
    least_share: float  # of the rows, that a cluster needs to be counted there


class _View(NamedTuple):
    """The sweep of the sample in some of its principal components."""

    components: int | None  # None if it has them all
    decorrelate: bool
    dimensions: int
    levels: list[Level]


def choose(
    points: Numbers, weights: Doubles | None, given: ClusterSettings, pool: ThreadPool
) -> Choices:
    """Complete `given` with a bandwidth, and with components and a least size if it has none."""
    given = replace(given, rescale=True)
    total = len(points) if weights is None else float(weights.sum())
    views = _sweep_views(points, weights, given, pool)

    def settings_for(view: _View, bandwidth: float, least_share: float) -> ClusterSettings:
        least = given.min_cluster_size
        return replace(
            given,
            bandwidth=_for_kernel(bandwidth, view, given),
            decorrelate=view.decorrelate,
            components=view.components,
            min_cluster_size=least if least > 1 else math.ceil(least_share * total),
        )

    def choice(view: _View, plateau: Plateau) -> Choice:
        return Choice(settings_for(view, plateau.bandwidth, plateau.least_share), plateau.clusters)

    found = [(view, plateau) for view in views for plateau in plateaus(view.levels)]
    found.sort(key=lambda pair: -pair[1].merit * (_ROUND_FIRST if pair[0].decorrelate else 1))
    best_of_each: dict[int, Choice] = {}
    plausible = [pair for pair in found[1:] if pair[1].evidence >= _PLAUSIBLE]
    for view, plateau in found[:1] + plausible:
        best_of_each.setdefault(plateau.clusters, choice(view, plateau))
    choices = list(best_of_each.values())[:_MOST_CHOICES]

    has_clusters = any(plateau.evidence >= _CLEAR for _, plateau in found)
    if has_clusters:
        view, settings, least_share = found[0][0], choices.pop(0).settings, found[0][1].least_share
    else:
        view, least_share = max(views, key=lambda view: view.dimensions), 0.01
        unimodal = next(level for level in view.levels if level.shares.max() > 0.9)
        settings = settings_for(view, unimodal.bandwidth, least_share=0.51)
    counts = [
        (_for_kernel(level.bandwidth, view, given), int((level.shares >= least_share).sum()))
        for level in view.levels
    ]
    return Choices(settings, has_clusters, choices, counts, least_share)


def _sweep_views(
    points: Numbers, weights: Doubles | None, given: ClusterSettings, pool: ThreadPool
) -> list[_View]:
    """Few components shed the noise of many columns, and more keep many clusters apart."""
    sample = sample_of(points, weights)
    scaling, columns = rescaling(sample), points.shape[1]
    assert scaling.scales is not None
    steps = rounding_steps(sample) / scaling.scales
    rotation = rotated(scaling, sample, given.components)
    tried: list[tuple[int | None, bool]]
    if given.components:
        projection_for(points, weights, given)  # refuses too many
        tried = [(given.components, given.decorrelate)]
    else:
        plain: list[int | None] = [n for n in _COMPONENTS if n < min(columns, len(points))]
        plain += [None] * (columns <= _COMPONENTS[-1] or not plain)
        tried = [(count, given.decorrelate) for count in plain]
        if not given.decorrelate and min(columns, len(points)) > 2:
            tried += [(count, True) for count in _DECORRELATED]
    is_needed = any(decorrelate for _, decorrelate in tried)
    whitening = decorrelated(rotation, sample, given.components) if is_needed else rotation

    def view(index: int) -> _View:
        count, decorrelate = tried[index]
        projection = whitening if decorrelate else rotation if count else scaling
        projection = projection.leading(int(count)) if count else projection
        stretches = np.linalg.norm(np.asarray(projection.axes), axis=0) if decorrelate else 1
        projected = np.nan_to_num(projection.apply(sample))
        levels = sweep(projected, _NARROWEST * float((steps * stretches).max()), pool.progress)
        return _View(count, decorrelate, projected.shape[1], levels)

    return pool.map(view, len(tried))


def _for_kernel(bandwidth: float, view: _View, given: ClusterSettings) -> float:
    """The sweep is Gaussian. A flat window gets the radius that has the same variance."""
    if given.kernel == "gaussian":
        return bandwidth
    return float(f"{bandwidth * math.sqrt(view.dimensions + 2):.3g}")
