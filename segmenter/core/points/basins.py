"""Balls around the main modes, inside which every climb is taken to end at that mode.

Most of a climb's steps are its last, short ones. A pilot climb from a sample of the points finds
the modes that many reach, and how near them the climbs that go elsewhere begin.
"""

from dataclasses import replace

import numpy as np

from segmenter.core.points.ascent import Basins, Density
from segmenter.core.points.peaks import group_modes
from segmenter.core.points.tree import build_tree
from segmenter.core.runtime.threads import ThreadPool

_PILOTS = 1024
_PILOT_STOP = 0.01
_LEAST_PILOTS = 12  # that must reach a mode to vouch for its surroundings
_SAME_MODE = 0.2  # of the merge distance
_SAFE_SHARE = 0.5  # of the way to the nearest pilot that went elsewhere
_SHORT_CLIMB = 6  # steps; in very many dimensions, longer climbs are quicker without basins


def with_basins(density: Density, merge_distance: float, pool: ThreadPool) -> Density:
    """The density with its basins, or as it is where they would not pay."""
    if density.exact or density.is_cut_short:
        return density
    widest = min(1.0, merge_distance)
    order = density.tree.order
    pilots = density.points[order[np.arange(_PILOTS) * len(order) // _PILOTS]]
    rough = replace(density, stop=max(density.stop, _PILOT_STOP)).climb(pilots, pool.part(0, 0.9))
    if density.panels and rough.steps > _SHORT_CLIMB:
        return density
    stops, stop_of = group_modes(rough.ends, rough.densities, _SAME_MODE * widest, pool.part(1, 1))
    fine = density.climb(stops, pool.part(0.9, 1))
    pool = pool.part(1, 1)
    modes, mode_of = group_modes(fine.ends, fine.densities, _SAME_MODE * widest, pool)
    reached = mode_of[fine.owners[stop_of[rough.owners]]]
    main = np.flatnonzero(np.bincount(reached) >= _LEAST_PILOTS)
    if not len(main):
        return density
    radii = np.full(len(main), widest)
    for basin, mode in enumerate(main):
        elsewhere = reached != mode
        if elsewhere.any():
            others = np.concatenate([pilots[elsewhere], np.delete(modes, mode, axis=0)])
            gap = np.linalg.norm(others - modes[mode], axis=1).min()
            radii[basin] = min(widest, _SAFE_SHARE * gap)
    densities = np.zeros(len(modes))
    np.maximum.at(densities, mode_of, fine.densities)
    basins = Basins(modes[main], densities[main], radii, build_tree(modes[main]))
    return replace(density, basins=basins)
