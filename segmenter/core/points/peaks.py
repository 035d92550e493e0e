"""Grouping the ends of climbs into clusters."""

from collections.abc import Callable

import numpy as np

from segmenter.arrays import Doubles, Ints
from segmenter.core.points.nearest import first_claimant, nearest_earlier
from segmenter.core.points.tree import Tree, build_tree
from segmenter.core.runtime.threads import ThreadPool
from segmenter.core.union_find import number_sets

_TIE_AXES = 3
_ROUNDING = 1e-5  # bandwidths


def group_modes(
    modes: Doubles, densities: Doubles, distance: float, pool: ThreadPool
) -> tuple[Doubles, Ints]:
    """The peak of each group, and the group of each mode.

    A mode joins the nearest denser one within `distance`. Links only lead uphill, so a mode on a
    saddle can't fuse two peaks.
    """
    return _grouped(modes, densities, distance, pool, nearest_earlier)


def suppress_modes(
    modes: Doubles, densities: Doubles, distance: float, pool: ThreadPool
) -> tuple[Doubles, Ints]:
    """As `group_modes`, but a mode only joins a peak, as in scikit-learn.

    A ridge then keeps several centres, which labelling by the nearest centre needs.
    """
    return _grouped(modes, densities, distance, pool, first_claimant)


def _grouped(
    modes: Doubles,
    densities: Doubles,
    distance: float,
    pool: ThreadPool,
    find_parents: Callable[[Tree, Doubles, float, ThreadPool], Ints],
) -> tuple[Doubles, Ints]:
    # Coordinates decide between equal densities, so that a plateau drains to one mode.
    ranking = np.lexsort((*modes.T[:_TIE_AXES][::-1], densities))[::-1]
    ranked = modes.take(ranking, axis=0)
    reach = (distance + _ROUNDING) ** 2
    parents = find_parents(build_tree(ranked), ranked, reach, pool)
    del ranked  # there may be as many peaks, and as many of either as there are points
    peaks = modes.take(ranking[parents == np.arange(len(parents))], axis=0)
    number_sets(parents)
    groups = np.empty_like(parents)
    groups[ranking] = parents
    return peaks, groups
