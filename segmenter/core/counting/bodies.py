"""A landscape with one hill for each object of a clump.

Its height is the depth in the clump, so there is a pass at every neck. It is lowered along seams:
where the mean height nearby is less than the mean further round.
"""

from typing import NamedTuple

import numpy as np

from segmenter.arrays import Bools, Floats
from segmenter.core.counting.filters import blurred
from segmenter.core.counting.shapes import Patches
from segmenter.core.runtime.jit import flat, kernel

_DEEPEST_SEAM = 0.01  # as a share of the depth; a pixel at 0 would fall out of its object


class _Means(NamedTuple):
    """Local means over the clumps alone, as `sums / pixels`, in cells of 2**shift a side."""

    sums: Floats
    pixels: Floats
    shift: int


@kernel
def _gather(clumps: Patches, heights: Floats, means: _Means) -> None:
    for run in range(len(clumps.labels)):
        if clumps.labels[run]:
            y, left = divmod(clumps.bounds[run], clumps.width)
            sums, pixels = flat(means.sums[y >> means.shift]), flat(means.pixels[y >> means.shift])
            for x in range(left, left + clumps.bounds[run + 1] - clumps.bounds[run]):
                sums[x >> means.shift] += max(flat(heights[y])[x], np.float32(0))
                pixels[x >> means.shift] += np.float32(1)


def _means(clumps: Patches, heights: Floats, sigma: float, shift: int) -> _Means:
    shape = [((side - 1) >> shift) + 1 for side in heights.shape]
    cells = _Means(np.zeros(shape, np.float32), np.zeros(shape, np.float32), shift)
    _gather(clumps, heights, cells)
    sums, pixels = (blurred(each, sigma / 2**shift) for each in cells[:2])
    return _Means(sums, pixels, shift)


@kernel
def _lower(
    clumps: Patches, is_whole: Bools, depths: Floats, near: _Means, far: _Means, out: Floats
) -> None:
    for run in range(len(clumps.labels)):
        if clumps.labels[run]:
            least = np.float32(1 if is_whole[clumps.labels[run]] else _DEEPEST_SEAM)
            y, left = divmod(clumps.bounds[run], clumps.width)
            sums, pixels = flat(far.sums[y >> far.shift]), flat(far.pixels[y >> far.shift])
            for at in range(clumps.bounds[run], clumps.bounds[run + 1]):
                cell = (at - clumps.bounds[run] + left) >> far.shift
                here = flat(near.sums)[at] * pixels[cell]
                around = sums[cell] * flat(near.pixels)[at]
                share = here / around if here < around else np.float32(1)
                flat(out)[at] = flat(depths)[at] * max(share, least)


def bodies_in(
    clumps: Patches, is_whole: Bools, depths: Floats, heights: Floats, radius: float
) -> Floats:
    """The landscape, which is 0 on the ground. On a whole object, dark lines are no seams."""
    near = _means(clumps, heights, max(0.5, radius / 6), 0)
    far = _means(clumps, heights, max(1.5, radius / 2), int(radius > 4) + int(radius > 12))
    land = np.zeros(heights.shape, np.float32)
    _lower(clumps, is_whole, blurred(depths, 1), near, far, land)
    return land
