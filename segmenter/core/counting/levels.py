"""The heights within each patch: their means and slopes, and what lies above a cut."""

import numpy as np

from segmenter.arrays import Doubles, Floats, Ints
from segmenter.core.counting.shapes import Patches
from segmenter.core.runtime.jit import flat, kernel
from segmenter.core.runtime.lanes import WIDTH, first, load, splat, total, where


@kernel
def _add_above(
    patches: Patches, land: Floats, cuts: Doubles, areas: Doubles, sums: Doubles
) -> None:
    bound = flat(patches.bounds)
    for run in range(len(patches.labels)):
        label = patches.labels[run]
        if label:
            area = height = splat(0)
            for start in range(bound[run], bound[run + 1], WIDTH):
                at = min(start, land.size - WIDTH)  # no load passes the picture's end
                heights = load(land, at)
                is_in = where(first(start - at), 0, where(first(bound[run + 1] - at), 1, 0))
                is_above = where(splat(cuts[label]) < heights, is_in, 0)
                area, height = area + is_above, height + heights * is_above
            areas[label] += total(area)
            sums[label] += total(height)


def above(patches: Patches, land: Floats, cuts: Doubles) -> tuple[Doubles, Doubles]:
    """For each label, the area that is higher than its cut, and the mean height there."""
    areas, sums = np.zeros(len(cuts)), np.zeros(len(cuts))
    _add_above(
        patches, land if land.size >= WIDTH else np.resize(land, (1, WIDTH)), cuts, areas, sums
    )
    return areas, sums / np.maximum(areas, 1)


def plateaus(patches: Patches, land: Floats, count: int) -> tuple[Doubles, Doubles]:
    """Each label's area and mean height above half that mean (Ridler and Calvard's iteration).

    Starting from below keeps a bright spot from standing for the object that it lies in.
    """
    levels = np.zeros(count)
    for _ in range(4):
        areas, levels = above(patches, land, levels / 2)
    return areas, levels


@kernel
def _label_above(patches: Patches, land: Floats, cuts: Doubles, out: Ints) -> None:
    bound, height, found = flat(patches.bounds), flat(land), flat(out)
    for run in range(len(patches.labels)):
        label = patches.labels[run]
        if label:
            cut = np.float32(cuts[label])
            for at in range(bound[run], bound[run + 1]):
                found[at] = label if height[at] > cut else found[at]


def labels_above(patches: Patches, *tests: tuple[Floats, Doubles]) -> Ints:
    """The label image, with 0 where no land of the (land, cuts) is above the label's cut."""
    out = np.zeros((patches.height, patches.width), np.int32)
    for land, cuts in tests:
        _label_above(patches, land, cuts, out)
    return out


@kernel
def _note_slopes(patches: Patches, land: Floats, slopes: Floats) -> None:
    bound, height, width = flat(patches.bounds), flat(land), patches.width
    for run in range(len(patches.labels)):
        label = patches.labels[run]
        if label:
            slope, up = slopes[label], width if bound[run] >= width else 0
            for at in range(bound[run] + 1, bound[run + 1]):
                across, down = abs(height[at] - height[at - 1]), abs(height[at] - height[at - up])
                slope = max(slope, max(across, down))
            slopes[label] = slope


def steepest(patches: Patches, land: Floats, count: int) -> Floats:
    """For each label, the greatest step from one pixel to the next."""
    slopes = np.zeros(count, np.float32)
    _note_slopes(patches, land, slopes)
    return slopes
