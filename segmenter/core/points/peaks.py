"""Grouping the ends of climbs into clusters."""

import numpy as np

from segmenter.arrays import Doubles, Ints
from segmenter.core.points.nearest import nearest_earlier
from segmenter.core.points.tree import build_tree
from segmenter.core.points.windows import FLAT_REACH
from segmenter.core.sets import number_sets
from segmenter.core.team import Team


def group_modes(
    modes: Doubles, densities: Doubles, distance: float, team: Team
) -> tuple[Doubles, Ints]:
    """The peak of each group, and the group of each mode.

    A mode joins the nearest denser one within `distance`. Links only lead uphill, so a mode on a
    saddle can't fuse two peaks.
    """
    # A slight tilt decides between equal densities, so that a plateau drains to one mode.
    tilt = np.einsum("ij,j->i", modes, np.sqrt(np.arange(2, modes.shape[1] + 2)))
    ranking = np.lexsort((tilt, -densities))
    ranked = modes.take(ranking, axis=0)
    parents = nearest_earlier(build_tree(ranked), ranked, distance * FLAT_REACH, team)
    peaks = ranked[parents == np.arange(len(parents))]
    number_sets(parents)
    groups = np.empty_like(parents)
    groups[ranking] = parents
    return peaks, groups
