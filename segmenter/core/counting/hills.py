"""The hills of a landscape: every pixel climbs to a peak, and peaks that barely stand out join.

This is persistence-based clustering (Chazal, Guibas, Oudot and Skraba, 2013) on the pixel grid.
"""

from typing import NamedTuple

import numpy as np

from segmenter.arrays import Doubles, Floats, Ints
from segmenter.core.counting.shapes import renamed
from segmenter.core.runtime.jit import flat, kernel
from segmenter.core.union_find import find, join, number_sets


class Passes(NamedTuple):
    """Places where two slopes meet."""

    pairs: Ints  # (n, 2): the slopes' labels
    heights: Floats


@kernel
def _climb(land: Floats, floor: float, uphill: Ints, labels: Ints, peaks: Floats) -> int:
    """Label each pixel above the floor by the peak that it climbs to. Returns their number."""
    rows, width = land.shape
    height, step, label, count = flat(land), flat(uphill), flat(labels), 0
    for y in range(rows):
        for x in range(width):
            at = best = y * width + x
            label[at] = 0
            if height[at] > floor:
                # On level ground the earlier pixel counts as higher, so no walk goes in circles.
                for other in (at + width * (y < rows - 1), at + (x < width - 1)):
                    best = other if height[other] > height[best] else best
                for other in (at - (x > 0), at - width * (y > 0)):
                    best = other if other != at and height[other] >= height[best] else best
                step[at], label[at] = best, -1
                if best == at:
                    count += 1
                    label[at], peaks[count] = count, height[at]
    for start in range(land.size):
        top = at = start
        while label[top] < 0:
            top = step[top]
        while label[at] < 0:
            label[at], at = label[top], step[at]
    return count


@kernel
def _list_passes(land: Floats, labels: Ints, passes: Passes) -> int:
    """Of the meetings of two slopes that come one after the other, only the highest is kept."""
    rows, width = land.shape
    height, label, pair, count = flat(land), flat(labels), flat(passes.pairs), 0
    for y in range(rows):
        for x in range(width):
            at = y * width + x
            if label[at] == 0:
                continue
            for other in (at - (x > 0), at - width * (y > 0)):
                if label[other] != 0 and label[other] != label[at]:
                    low, high = min(label[at], label[other]), max(label[at], label[other])
                    level = min(height[at], height[other])
                    if count and pair[2 * count - 2] == low and pair[2 * count - 1] == high:
                        passes.heights[count - 1] = max(passes.heights[count - 1], level)
                    else:
                        pair[2 * count], pair[2 * count + 1] = low, high
                        passes.heights[count] = level
                        count += 1
    return count


@kernel
def _join_slopes(passes: Passes, peaks: Floats, share: float, slack: float, parents: Ints) -> None:
    for i in range(len(passes.heights)):
        one, other = find(parents, passes.pairs[i, 0]), find(parents, passes.pairs[i, 1])
        lower = min(peaks[one], peaks[other])
        if passes.heights[i] >= min(share * lower, lower - slack):
            join(parents, one, other)
            peaks[one] = peaks[other] = max(peaks[one], peaks[other])


def hills(land: Floats, *, floor: float, share: float, slack: float) -> tuple[Ints, Floats]:
    """The labels of the hills above `floor`, and each label's peak.

    Two hills are one if the pass between them reaches `share` of the lower peak, or comes within
    `slack` of it.
    """
    labels, peaks = np.empty(land.shape, np.int32), np.zeros(land.size + 1, np.float32)
    peaks = peaks[: 1 + _climb(land, float(floor), np.empty_like(labels), labels, peaks)]
    passes = Passes(np.empty((2 * land.size, 2), np.int32), np.empty(2 * land.size, np.float32))
    order = np.argsort(-passes.heights[: _list_passes(land, labels, passes)], stable=True)
    highest_first = Passes(passes.pairs.take(order, axis=0), passes.heights[order])
    parents = np.arange(len(peaks), dtype=np.int32)
    _join_slopes(highest_first, peaks, float(share), float(slack), parents)
    tops = np.zeros(number_sets(parents), np.float32)
    np.maximum.at(tops, parents, peaks)
    return renamed(labels, parents), tops


@kernel
def _add_above(labels: Ints, land: Floats, cuts: Doubles, areas: Doubles, sums: Doubles) -> None:
    label, height, cut = flat(labels), flat(land), flat(cuts)
    for at in range(labels.size):
        if label[at] and height[at] > cut[label[at]]:
            flat(areas)[label[at]] += 1
            flat(sums)[label[at]] += height[at]


def above(labels: Ints, land: Floats, cuts: Doubles) -> tuple[Doubles, Doubles]:
    """For each label, the area that is higher than its cut, and the mean height there."""
    areas, sums = np.zeros(len(cuts)), np.zeros(len(cuts))
    _add_above(labels, land, cuts, areas, sums)
    return areas, sums / np.maximum(areas, 1)


@kernel
def _subtract_cuts(labels: Ints, land: Floats, cuts: Doubles, out: Floats) -> None:
    label, height, cut, excess = flat(labels), flat(land), flat(cuts), flat(out)
    for at in range(labels.size):
        excess[at] = height[at] - cut[label[at]]


def over_cuts(labels: Ints, land: Floats, cuts: Doubles) -> Floats:
    """How far each pixel is above its label's cut."""
    out = np.empty(land.shape, np.float32)
    _subtract_cuts(labels, land, cuts, out)
    return out


@kernel
def _note_slopes(labels: Ints, land: Floats, slopes: Floats) -> None:
    width = labels.shape[1]
    label, height, slope = flat(labels), flat(land), flat(slopes)
    for y in range(labels.shape[0]):
        for at in range(y * width, (y + 1) * width):
            if label[at]:
                across = abs(height[at] - height[at - (at > y * width)])
                down = abs(height[at] - height[at - width * (y > 0)])
                slope[label[at]] = max(slope[label[at]], across, down)


def steepest(labels: Ints, land: Floats, count: int) -> Floats:
    """For each of `count` labels, the greatest step from one pixel to the next."""
    slopes = np.zeros(count, np.float32)
    _note_slopes(labels, land, slopes)
    return slopes
