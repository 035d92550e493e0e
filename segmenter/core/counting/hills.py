"""The hills of a landscape: every pixel climbs to a peak, and peaks that barely stand out join.

This is persistence-based clustering (Chazal, Guibas, Oudot and Skraba, 2013) on the pixel grid.
"""

from typing import NamedTuple

import numpy as np

from segmenter.arrays import Floats, Ints, Longs
from segmenter.core.counting.shapes import Patches, patches_of
from segmenter.core.runtime.jit import flat, kernel
from segmenter.core.union_find import find, join, number_sets


class Passes(NamedTuple):
    """Places where two slopes meet."""

    pairs: Ints  # (n, 2): the slopes' labels
    heights: Floats


@kernel
def _climb(land: Floats, area: Patches, labels: Ints, peaks: Floats) -> int:
    """Label each pixel of the area by the peak that it climbs to. Returns their number."""
    bound, height, label, width = flat(area.bounds), flat(land), flat(labels), area.width
    count = 0
    for run in range(len(area.labels)):
        if area.labels[run]:
            start, stop = int(bound[run]), int(bound[run + 1])
            up, down = width if start >= width else 0, width if start + width < land.size else 0
            for at in range(start, stop):
                # On level ground the earlier pixel counts as higher, so no walk goes in circles.
                best, top = at, height[at]
                for other in (at + down, min(at + 1, stop - 1)):
                    best, top = other if height[other] > top else best, max(top, height[other])
                for other in (max(at - 1, start), at - up):
                    is_higher = (other != at) & (height[other] >= top)
                    best, top = other if is_higher else best, max(top, height[other])
                label[at] = ~best  # negative: where to ask for the label
                if best == at:
                    count += 1
                    label[at], peaks[count] = count, top
    for run in range(len(area.labels)):
        if area.labels[run]:
            for at in range(bound[run], bound[run + 1]):
                found = label[at]
                while found < 0:
                    found = label[~found]
                while label[at] < 0:
                    label[at], at = found, ~label[at]
    return count


@kernel
def _list_passes(land: Floats, slopes: Patches, passes: Passes) -> int:
    """Where each run meets the one before it, and the highest place along each one above it."""
    bound, label, height, width = flat(slopes.bounds), flat(slopes.labels), flat(land), slopes.width
    count = above = 0
    for run in range(len(slopes.labels)):
        start, stop = bound[run], bound[run + 1]
        if label[run] and start % width and label[run - 1]:
            passes.pairs[count, 0], passes.pairs[count, 1] = label[run], label[run - 1]
            passes.heights[count] = min(height[start], height[start - 1])
            count += 1
        while bound[above] + width < stop:
            if label[run] and label[above] and label[above] != label[run]:
                highest = np.float32(0)
                for at in range(
                    max(start, bound[above] + width), min(stop, bound[above + 1] + width)
                ):
                    highest = max(highest, min(height[at], height[at - width]))
                passes.pairs[count, 0], passes.pairs[count, 1] = label[run], label[above]
                passes.heights[count] = highest
                count += 1
            if bound[above + 1] + width > stop:
                break
            above += 1
    return count


@kernel
def _join_slopes(passes: Passes, peaks: Floats, share: float, slack: float, parents: Ints) -> None:
    for i in range(len(passes.heights)):
        one, other = find(parents, passes.pairs[i, 0]), find(parents, passes.pairs[i, 1])
        lower = min(peaks[one], peaks[other])
        if passes.heights[i] >= min(share * lower, lower - slack):
            join(parents, one, other)
            peaks[one] = peaks[other] = max(peaks[one], peaks[other])


def hills(land: Floats, *, floor: float, share: float, slack: float) -> tuple[Patches, Floats]:
    """The hills above `floor`, and each label's peak.

    Two hills are one if the pass between them reaches `share` of the lower peak, or comes within
    `slack` of it.
    """
    area, labels = patches_of(land > np.float32(floor)), np.zeros(land.shape, np.int32)
    peaks = np.zeros(area.areas(2)[1] + 1, np.float32)
    peaks = peaks[: 1 + _climb(land, area, labels, peaks)]
    slopes = patches_of(labels)
    most = 3 * len(slopes.labels)
    passes = Passes(np.empty((most, 2), np.int32), np.empty(most, np.float32))
    order = _highest_first(passes.heights[: _list_passes(land, slopes, passes)])
    passes = Passes(passes.pairs.take(order, axis=0), passes.heights[order])
    parents = np.arange(len(peaks), dtype=np.int32)
    _join_slopes(passes, peaks, float(share), float(slack), parents)
    tops = np.zeros(number_sets(parents), np.float32)
    np.maximum.at(tops, parents, peaks)
    return slopes.renamed(parents), tops


def _highest_first(heights: Floats) -> Longs:
    """A stable argsort, several times quicker: positive floats are in the order of their bits."""
    keys = heights.view(np.int32).astype(np.int64) << 32 | np.arange(len(heights))
    return np.sort(keys)[::-1] & 0xFFFFFFFF
