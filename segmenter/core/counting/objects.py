"""From heights to objects: each is cut at half its own height, and split at necks and seams."""

from typing import NamedTuple

import numpy as np

from segmenter.arrays import Bools, Doubles, Floats
from segmenter.core.counting.bodies import bodies_in
from segmenter.core.counting.ground import Relief, levelled
from segmenter.core.counting.hills import hills
from segmenter.core.counting.levels import above, labels_above, plateaus, steepest
from segmenter.core.counting.shapes import (
    Patches,
    distances,
    ellipse_likeness,
    holes_among,
    is_largest,
    parts_of,
    patches_of,
    without_holes,
)

_FOOT, _LEAST_PEAK = 2, 7  # in standard deviations of the ground
_DIMMEST = 1 / 6  # of the typical object's height
_SMUDGE = 1 / 16  # of the typical object's volume, under which a dim one is dirt
_SOFTEST_EDGE = 20  # pixels that an object's edge may take, however small the picture
_SAME_HILL = 0.6  # of the lower peak, for the pass between two
_ELLIPSE = 0.98  # two discs that are 1.2 radii apart have 0.975, and a square has 0.955
_ROUNDISH, _BLURRED_AWAY = 0.95, 20  # a small ellipse on the grid; pixels
_NECK = 0.87  # of the smaller part's width: that of two discs that are a radius apart
_SHADOW = 1.5  # radii of mean depth, from which a clump at the frame is a shadow or a table
_WIDEST = 5  # radii: the widest object on such ground
_ROUGHNESS = 0.4  # pixels by which the grid alone makes a width vary


class Objects(NamedTuple):
    patches: Patches
    levels: Doubles  # each label's height; its outline lies at half of that
    heights: Floats
    radius: float  # half a typical object's width; 0 if there is none
    clarity: float  # a typical object's height, in standard deviations of the ground


def objects_in(relief: Relief, step: int, *, is_level: bool = False) -> Objects:
    """The objects in a copy of a picture that is `step` times smaller."""
    heights, noise = relief
    mounds, peaks = hills(heights, floor=_FOOT * noise, share=_SAME_HILL, slack=3 * noise)
    real = peaks > _LEAST_PEAK * noise
    mounds, peaks = mounds.only(real), np.append(np.float32(0), peaks[real])
    areas, levels = plateaus(mounds, heights, len(peaks))
    real = (areas > 0) & ~_is_light(mounds, heights, areas, peaks, step)
    if not real.any():
        return Objects(mounds.only(real), np.zeros(1), heights, 0, 0)
    level = typical(levels[real], areas[real], levels[real])
    real &= levels > _DIMMEST * level
    # No cut is above the typical one yet, so that a bright object doesn't hide a dim neighbour.
    cuts = np.minimum(_edge_levels(mounds, heights, levels, noise), level / 2)
    clumps, is_whole = _clumps(mounds, heights, np.where(real, cuts, np.inf))
    depths, no_cuts = distances(clumps), np.zeros(len(is_whole))
    (areas, mean_depths), (_, levels) = (above(clumps, each, no_cuts) for each in (depths, heights))
    radius = typical(3 * mean_depths - 1, areas, levels)  # a cone's mean is a third of its height
    is_shadow = (mean_depths > _SHADOW * radius) & (clumps.along_frame(len(areas)) > 0)
    if is_shadow.any() and not is_level:
        return objects_in(levelled(relief, round(_WIDEST * radius) + 2), step, is_level=True)

    land = bodies_in(clumps, is_whole, depths, heights, radius)
    bodies, peaks = hills(land, floor=0, share=_NECK, slack=_ROUGHNESS)
    bodies, levels = _trimmed(bodies, len(peaks), heights, depths, radius, level)
    return Objects(bodies, levels, heights, radius, level / noise)


def typical(values: Doubles, areas: Doubles, levels: Doubles) -> float:
    """The median over objects, each counting by its outline's length and contrast.

    By number, dust would decide, and by area a single clump.
    """
    order = np.argsort(values)
    weights = np.cumsum((np.sqrt(areas) * levels)[order])
    return float(values[order[np.searchsorted(weights, weights[-1] / 2)]])


def _is_light(mounds: Patches, heights: Floats, areas: Doubles, peaks: Floats, step: int) -> Bools:
    """Which hills are pools of light: wide for the picture, and without an edge."""
    height, width = heights.shape
    corners = np.searchsorted(mounds.bounds, [1, width, (height - 1) * width + 1, height * width])
    widths = np.full(len(peaks), max(max(height, width) / 16, _SOFTEST_EDGE / step))
    widths[mounds.labels[corners - 1]] /= 2  # a corner shows a quarter of its hill
    is_wide = areas > widths**2
    slopes = steepest(
        mounds._replace(labels=mounds.labels * is_wide[mounds.labels]), heights, len(peaks)
    )
    is_light: Bools = is_wide & (slopes * widths < peaks)
    return is_light


def _edge_levels(mounds: Patches, heights: Floats, levels: Doubles, noise: float) -> Doubles:
    """Half of each level; a quarter where the slope is steeper there, as round a dim part."""
    areas = [above(mounds, heights, levels * twelfths / 12)[0] for twelfths in (2, 4, 5, 7)]
    is_lower = (areas[0] - areas[1] < areas[2] - areas[3]) & (levels / 6 > 2 * _FOOT * noise)
    return np.where(is_lower, levels / 4, levels / 2)


def _clumps(mounds: Patches, heights: Floats, cuts: Doubles) -> tuple[Patches, Bools]:
    """The connected areas above the cuts, and whether each is a whole object by its outline.

    A hole is a marking on an object if either is an ellipse, or if the hole stays well above the
    ground. Otherwise it is a gap between objects that touch.
    """
    parts, is_solid = parts_of(patches_of(labels_above(mounds, (heights, cuts)) > 0))
    filled, is_clump = without_holes(parts, is_solid)
    is_hole = holes_among(parts, is_solid) & ~_is_highlight(parts, len(is_solid))
    clumps = filled.only(is_clump > 0)
    is_whole = ellipse_likeness(clumps, int(is_clump.sum()) + 1) > _ELLIPSE
    if (in_doubt := is_hole[parts.labels] & ~is_whole[clumps.labels]).any():
        is_high = labels_above(mounds, (heights, cuts / 2)).ravel() > 0
        is_low = ~np.logical_and.reduceat(is_high, parts.bounds[:-1])
        is_gap = np.bincount(parts.labels, is_low & in_doubt) > 0
        clumps.labels[is_gap[parts.labels]] = 0
    return clumps, is_whole


def _is_highlight(holes: Patches, count: int) -> Bools:
    """A gap between objects has hollow sides, unless it is so small that blur rounds it."""
    return (ellipse_likeness(holes, count) > _ROUNDISH) & (holes.areas(count) > _BLURRED_AWAY)


def _trimmed(
    bodies: Patches, count: int, heights: Floats, depths: Floats, radius: float, level: float
) -> tuple[Patches, Doubles]:
    """Each object cut at half its own height and in one piece, and that height."""
    _, levels = plateaus(bodies, heights, count)
    _, levels = above(bodies, heights, 0.75 * levels)  # without the slopes
    # Only the rim may go, or the glow round a bright object: dark markings further in stay.
    rims = np.where(levels > 1.5 * level, max(2, radius / 4), 1.0)
    parts, owners = parts_of(
        patches_of(labels_above(bodies, (heights, levels / 2), (depths, rims)))
    )
    areas, shares = parts.areas(len(owners)), levels[owners] / level
    is_smudge = (shares < 0.5) & (areas * shares < _SMUDGE * np.pi * radius**2)
    kept = is_largest(areas, owners) & ~is_smudge
    return parts.only(kept), np.append(0, levels[owners[kept]])
