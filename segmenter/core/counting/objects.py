"""From heights to objects: each is cut at half its own height, and split at necks and seams."""

from typing import NamedTuple

import numpy as np

from segmenter.arrays import Bools, Doubles, Floats, Ints
from segmenter.core.counting.filters import blurred
from segmenter.core.counting.ground import Relief, levelled
from segmenter.core.counting.hills import above, hills, over_cuts, steepest
from segmenter.core.counting.shapes import (
    connected_parts,
    distances,
    ellipse_likeness,
    frame_of,
    is_largest,
    only_parts,
    renamed,
)

_FOOT, _LEAST_PEAK = 2, 7  # in standard deviations of the ground
_DIMMEST = 1 / 6  # of the typical object's height
_SMUDGE = 1 / 16  # of the typical object's volume, under which a dim one is dirt
_SOFTEST_EDGE = 20  # pixels that an object's edge may take, however small the picture
_SAME_HILL = 0.6  # of the lower peak, for the pass between two
_ELLIPSE = 0.98  # two discs that are 1.2 radii apart have 0.975, and a square has 0.955
_NECK = 0.87  # of the smaller part's width: that of two discs that are a radius apart
_SHADOW = 1.5  # radii of mean depth, from which a clump at the frame is a shadow or a table
_WIDEST = 5  # radii: the widest object on such ground
_ROUGHNESS = 0.4  # pixels by which the grid alone makes a width vary


class Objects(NamedTuple):
    labels: Ints
    levels: Doubles  # each label's height; its outline lies at half of that
    heights: Floats
    radius: float  # half a typical object's width; 0 if there is none
    clarity: float  # a typical object's height, in standard deviations of the ground


def objects_in(relief: Relief, step: int, *, is_level: bool = False) -> Objects:
    """The objects in a copy of a picture that is `step` times smaller."""
    heights, noise = relief
    labels, peaks = hills(heights, floor=_FOOT * noise, share=_SAME_HILL, slack=3 * noise)
    areas, levels = _plateaus(labels, heights, np.zeros(len(peaks)))
    real = (peaks > _LEAST_PEAK * noise) & ~_is_light(labels, heights, areas, peaks, step)
    if not real.any():
        return Objects(np.zeros_like(labels), np.zeros(1), heights, 0, 0)
    level = typical(levels[real], areas[real], levels[real])
    real &= levels > _DIMMEST * level
    # No cut is above the typical one yet, so that a bright object doesn't hide a dim neighbour.
    cuts = np.where(real, np.minimum(levels, level) / 2, np.inf)
    clumps, whole = _clumps(labels, heights, cuts)
    depths = distances(clumps)
    areas, mean_depths = above(clumps, depths, np.zeros(len(whole)))
    _, levels = above(clumps, heights, np.zeros(len(whole)))
    radius = typical(3 * mean_depths - 1, areas, levels)  # a cone's mean is a third of its height
    if not is_level and (mean_depths[frame_of(clumps)] > _SHADOW * radius).any():
        return objects_in(levelled(relief, round(_WIDEST * radius) + 2), step, is_level=True)

    land = blurred(depths, 1) * (clumps > 0)
    if not whole[areas > 0].all():
        land *= np.maximum(_seams(heights, clumps, radius), renamed(clumps, whole))
    labels, peaks = hills(land, floor=0, share=_NECK, slack=_ROUGHNESS)
    labels, levels = _trimmed(labels, len(peaks), heights, depths, radius, level)
    return Objects(labels, levels, heights, radius, level / noise)


def typical(values: Doubles, areas: Doubles, levels: Doubles) -> float:
    """The median over objects, each counting by its outline's length and contrast.

    By number, dust would decide, and by area a single clump.
    """
    order = np.argsort(values)
    weights = np.cumsum((np.sqrt(areas) * levels)[order])
    return float(values[order[np.searchsorted(weights, weights[-1] / 2)]])


def _plateaus(labels: Ints, heights: Floats, levels: Doubles) -> tuple[Doubles, Doubles]:
    """Each label's area and mean height above half that mean (Ridler and Calvard's iteration).

    Starting from below keeps a bright spot from standing for the object that it lies in.
    """
    for _ in range(4):
        areas, levels = above(labels, heights, levels / 2)
    return areas, levels


def _is_light(labels: Ints, heights: Floats, areas: Doubles, peaks: Floats, step: int) -> Bools:
    """Which hills are pools of light: wide for the picture, and without an edge."""
    widths = np.full(len(peaks), max(max(labels.shape) / 16, _SOFTEST_EDGE / step))
    widths[labels[[0, 0, -1, -1], [0, -1, 0, -1]]] /= 2  # a corner shows a quarter of its hill
    is_light: Bools = (areas > widths**2) & (steepest(labels, heights, len(peaks)) * widths < peaks)
    return is_light


def _clumps(labels: Ints, heights: Floats, cuts: Doubles) -> tuple[Ints, Ints]:
    """The connected areas above the cuts, and whether each is a whole object by its outline.

    A hole is a marking on an object if that is an ellipse, or if the hole stays well above the
    ground. Otherwise it is a gap between objects that touch.
    """
    parts, is_solid = connected_parts(over_cuts(labels, heights, cuts) > 0)
    is_enclosed = np.bincount(frame_of(parts), minlength=len(is_solid)) == 0
    is_hole = is_enclosed & (is_solid == 0)
    filled, is_clump = parts, is_solid
    if is_hole.any():
        filled, is_clump = connected_parts(renamed(parts, is_hole | (is_solid > 0)))
    clumps = only_parts(filled, is_clump > 0)
    whole = ellipse_likeness(clumps, int(is_clump.sum())) > _ELLIPSE
    if is_hole.any():
        at = np.flatnonzero(renamed(parts, is_hole))
        holes, owners = parts.ravel()[at], clumps.ravel()[at]
        is_low = heights.ravel()[at] < cuts[labels.ravel()[at]] / 2
        is_gap = np.bincount(holes, is_low & ~whole[owners]) > 0
        clumps.ravel()[at[is_gap[holes]]] = 0
    return clumps, whole.astype(np.int32)


def _seams(heights: Floats, clumps: Ints, radius: float) -> Floats:
    """Under 1 along the dim lines where objects meet: each pixel's height over that around it."""
    inside = (clumps > 0).astype(np.float32)
    lit = np.maximum(heights, 0) * inside
    near, far = max(0.5, radius / 6), max(1.5, radius / 2)
    ratios = blurred(lit, near) * blurred(inside, far)
    ratios /= blurred(lit, far) * blurred(inside, near) + np.finfo(np.float32).tiny
    return ratios.clip(0.01, 1, out=ratios)


def _trimmed(
    labels: Ints, count: int, heights: Floats, depths: Floats, radius: float, level: float
) -> tuple[Ints, Doubles]:
    """Each object cut at half its own height and in one piece, and that height."""
    _, levels = _plateaus(labels, heights, np.zeros(count))
    _, levels = above(labels, heights, 0.75 * levels)  # without the slopes
    # Only the rim may go, or the glow round a bright object: dark markings further in stay.
    rims = np.where(levels > 1.5 * level, max(2, radius / 4), 1)
    is_core = (over_cuts(labels, heights, levels / 2) > 0) | (over_cuts(labels, depths, rims) > 0)
    parts, owners = connected_parts(labels * is_core)
    sizes, shares = np.bincount(parts.ravel()), levels[owners] / level
    is_smudge = (shares < 0.5) & (sizes * shares < _SMUDGE * np.pi * radius**2)
    kept = is_largest(sizes, owners) & ~is_smudge
    return only_parts(parts, kept), np.append(0, levels[owners[kept]])
