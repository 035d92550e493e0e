"""Where flat artwork's pixels are not the mixes of inks that they were taken for."""

import math
from functools import partial

import numpy as np

from segmenter.arrays import Bytes, Doubles
from segmenter.core.runtime.jit import flat, inline, kernel
from segmenter.core.runtime.threads import ThreadPool
from segmenter.core.tracing.mixing import (
    Colour,
    Sheet,
    index_of,
    premultiplied_at,
    row_of,
    squared_distance,
)
from segmenter.core.tracing.unmixing import Mixes

_TASK_PIXELS = 1 << 18


def misfits(sheet: Sheet, inks: Doubles, mixes: Mixes, least: float, pool: ThreadPool) -> Bytes:
    """(H, W): how far each 3 × 3 pixels are from their mixes, or 0 if by less than `least`.

    It is their mean that counts, in which ringing cancels. `inks` are multiplied by alpha.
    """
    out = np.zeros_like(mixes.major)
    pool.spans(partial(_fill, sheet, inks, mixes, float(least), out), out.size, _TASK_PIXELS)
    return out


@inline
def _miss(sheet: Sheet, inks: Doubles, mixes: Mixes, at: int) -> Colour:
    one, other = row_of(inks, flat(mixes.major)[at]), row_of(inks, flat(mixes.minor)[at])
    pixel, share = premultiplied_at(sheet, at), flat(mixes.share)[at] * (1 / 255)
    return (
        pixel[0] - one[0] - share * (other[0] - one[0]),
        pixel[1] - one[1] - share * (other[1] - one[1]),
        pixel[2] - one[2] - share * (other[2] - one[2]),
        pixel[3] - one[3] - share * (other[3] - one[3]),
    )


@kernel
def _fill(
    sheet: Sheet, inks: Doubles, mixes: Mixes, least: float, out: Bytes, first: int, last: int
) -> None:
    calm, none = int(sheet.noise / 4), (0.0, 0.0, 0.0, 0.0)
    for at in range(first, last):
        if flat(sheet.ranges)[at] <= calm:  # a solid ink
            continue
        if squared_distance(_miss(sheet, inks, mixes, at), none) < least**2:
            continue
        y, x = divmod(at, out.shape[1])
        total = none
        for i in range(9):
            miss = _miss(sheet, inks, mixes, index_of(sheet, x + i % 3 - 1, y + i // 3 - 1))
            total = total[0] + miss[0], total[1] + miss[1], total[2] + miss[2], total[3] + miss[3]
        misfit = math.sqrt(squared_distance(total, none)) / 9
        flat(out)[at] = min(misfit, 255) * (misfit >= least)
