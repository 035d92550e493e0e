"""Choosing the settings whose clusters are the most stable, whatever the columns' units."""

import math
from dataclasses import replace
from typing import NamedTuple

from segmenter.arrays import Doubles, Numbers
from segmenter.clustering.parameters import ClusterSettings
from segmenter.clustering.stability import Plateau
from segmenter.clustering.views import View, sweep_views
from segmenter.core.runtime.threads import ThreadPool

_CLEAR_VALLEYS, _CLEAR_GAPS = 1.8, 1.0  # evidence; without either, the points show no clusters
_PLAUSIBLE_VALLEYS = 1.0  # evidence that a runner-up needs
_ROUND_FIRST = 1.1  # in a near tie, prefer round clusters: the kernel cuts long ones across
_MOST_CHOICES = 3
_BOUNDLESS = 1000  # spreads; the bandwidth of a column that must not count


class Choice(NamedTuple):
    settings: ClusterSettings
    clusters: int  # in the sample


class Choices(NamedTuple):
    settings: ClusterSettings  # the best
    has_clusters: bool
    column: int | None  # if it alone parts the clusters
    runners_up: list[Choice]
    counts: list[tuple[float, int]]  # of the clusters at each bandwidth
    least_share: float  # of the rows, that a cluster needs to be counted there


class _Candidate(NamedTuple):
    view: View
    plateau: Plateau

    @property
    def merit(self) -> float:
        return self.plateau.merit * (_ROUND_FIRST if self.view.decorrelate else 1)


def choose(
    points: Numbers, weights: Doubles | None, given: ClusterSettings, pool: ThreadPool
) -> Choices:
    """Complete `given` with a bandwidth, and with components and a least size if it has none."""
    given = replace(given, rescale=True)
    total, columns = len(points) if weights is None else float(weights.sum()), points.shape[1]
    views = sweep_views(points, weights, given, pool)

    def settings_for(view: View, bandwidth: float, least_share: float) -> ClusterSettings:
        least, width = given.min_cluster_size, _for_kernel(bandwidth, view, given)
        return replace(
            given,
            bandwidth=width
            if view.column is None
            else [width if column == view.column else _BOUNDLESS for column in range(columns)],
            decorrelate=view.decorrelate,
            components=view.components,
            min_cluster_size=least if least > 1 else math.ceil(least_share * total),
        )

    ranked, has_clusters = _ranked(views, columns)
    best_of_each: dict[int, Choice] = {}
    for view, plateau in ranked:
        settings = settings_for(view, plateau.bandwidth, plateau.least_share)
        best_of_each.setdefault(plateau.clusters, Choice(settings, plateau.clusters))
    choices = list(best_of_each.values())[:_MOST_CHOICES]

    if has_clusters:
        view, plateau = ranked[0]
        settings, least_share = choices.pop(0).settings, plateau.least_share
    else:
        view, least_share = max(views, key=lambda view: view.dimensions), 0.01
        unimodal = next(level for level in view.levels if level.shares.max() > 0.9)
        settings = settings_for(view, unimodal.bandwidth, least_share=0.51)
    counts = [
        (_for_kernel(level.bandwidth, view, given), int((level.shares >= least_share).sum()))
        for level in view.levels
    ]
    return Choices(settings, has_clusters, view.column, choices, counts, least_share)


def _ranked(views: list[View], columns: int) -> tuple[list[_Candidate], bool]:
    """The clusterings that are worth a look, best first, and whether the points show clusters.

    Deep valleys show clusters of many points, even if they overlap. Wide gaps show those of few.
    """
    found = [_Candidate(view, plateau) for view in views for plateau in view.plateaus]
    found.sort(key=lambda candidate: -candidate.merit)
    # Among many columns, one alone has valleys too often: it needs gaps.
    by_valleys = [candidate for candidate in found if candidate.view.column is None]
    has_valleys = any(plateau.valley_evidence >= _CLEAR_VALLEYS for _, plateau in by_valleys)

    def gaps(candidate: _Candidate) -> float:
        """Each column gives chance another try."""
        return sum(candidate.plateau.gap_evidence) - math.log(columns)

    by_gaps = [candidate for candidate in found if gaps(candidate) >= _CLEAR_GAPS]
    by_gaps.sort(key=lambda candidate: -candidate.merit * gaps(candidate))
    best = by_valleys[:1] + by_gaps[:1]
    if len(best) == 2 and _gaps_prevail(best[1].plateau, best[0].plateau):
        best.reverse()
    others = [other for other in by_valleys if other.plateau.valley_evidence >= _PLAUSIBLE_VALLEYS]
    return best + others, has_valleys or bool(by_gaps)


def _gaps_prevail(by_gaps: Plateau, by_valleys: Plateau) -> bool:
    """Clear valleys yield only to a better count, or to more clusters that each show a gap."""
    is_finer = by_gaps.clusters > by_valleys.clusters and min(by_gaps.gap_evidence) > 0
    is_better = by_gaps.clusters != by_valleys.clusters and by_gaps.merit > by_valleys.merit
    return is_finer or is_better or by_valleys.valley_evidence < _CLEAR_VALLEYS


def _for_kernel(bandwidth: float, view: View, given: ClusterSettings) -> float:
    """The sweep is Gaussian. A flat window gets the radius that has the same variance."""
    if given.kernel == "gaussian":
        return bandwidth
    return float(f"{bandwidth * math.sqrt(view.dimensions + 2):.3g}")
