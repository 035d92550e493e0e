"""Smooth ground, such as a sky or a wall, in which no outline belongs.

A guess at an object may stop anywhere in a sky whose colour drifts. So each stretch of smooth
ground is taken whole, up to its real edges, or not at all.
"""

import numpy as np
from scipy import ndimage

from segmenter.arrays import Bools, Ints, Longs
from segmenter.core.regions import spans
from segmenter.core.regions.cells import flooded, grown
from segmenter.core.regions.windows import Window, positive_pixels, shares_in
from segmenter.core.runtime.threads import ThreadPool
from segmenter.core.selection.edge import gained_pixels
from segmenter.core.selection.scene import Request, Scene
from segmenter.core.selection.smoothness import NECK
from segmenter.core.selection.spread import Guess

_INLET = 40  # cells, up to which the ground reaches into a narrow place
_SLIGHT = (2 * NECK + 1) ** 2  # cells on the wrong side, which aren't worth moving an outline for


def without_false_edges(scene: Scene, request: Request, gained: Ints, pool: ThreadPool) -> Ints:
    """The gain, with all the ground that the stroke lies on or that it has most of, and no other.

    Ground with marks of both kinds stays divided.
    """
    width, whole, (level, is_open) = scene.shape[1], Window.whole(scene.shape), scene.smoothness
    claimed = spans.difference(request.mark, request.own)
    own, gain = (shares_in(pixels, width, whole, level.shape) for pixels in (request.own, gained))
    has, free = gain > 0.5, own < 0.5
    if np.count_nonzero(has & is_open) <= _SLIGHT:
        return gained
    areas, count = ndimage.label(is_open & free)

    def counts(cells: Bools) -> Longs:
        return np.bincount(areas[cells & is_open & free], minlength=count + 1)

    def round_about(chosen: Bools, within: Bools) -> Bools:
        start = grown(chosen[areas], NECK)
        reached: Bools = ndimage.binary_dilation(start, iterations=_INLET, mask=within)
        return reached

    sizes, held = counts(free), counts(has)
    is_divided = np.minimum(held, sizes - held) > _SLIGHT
    if not is_divided.any():
        return gained
    near_mark, near_others = (
        grown(shares_in(pixels, width, whole, level.shape) > 0, NECK)
        for pixels in (claimed, request.other_marks)
    )
    is_marked, is_barred = counts(near_mark) > 0, counts(near_others) > 0
    is_wanted = is_marked | (2 * held > sizes) & ~is_barred
    is_taken = is_divided & is_wanted & ~is_barred
    # A wisp of cloud may cut off a pocket of the same sky.
    is_taken |= (2 * counts(round_about(is_taken, level & free)) > sizes) & ~is_barred
    taken = round_about(is_taken, level & free & ~grown((areas > 0) & ~is_taken[areas], NECK))
    kept = grown((is_taken | is_wanted)[areas], NECK)
    left = round_about(is_divided & ~is_wanted & ~is_taken, level & free & ~kept)
    if left.any():  # and with it what hung on by its rim
        left |= has & ~grown(flooded(has & ~grown(left, NECK) | near_mark, near_mark), NECK)
    moved = np.where(has, left & ~taken, taken & free)
    if not moved.any():
        return gained
    chances = np.maximum(own, np.maximum(gain * ~grown(left, 1), grown(taken, 1)))
    found = gained_pixels(scene, request, Guess(chances, whole), pool)
    near = positive_pixels(grown(moved, 2 * NECK) - np.float32(0.5), whole, width)
    return spans.union(spans.difference(gained, near), spans.intersection(found, near))
