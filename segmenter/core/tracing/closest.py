"""The ink that is closest to each pixel of flat artwork."""

from typing import NamedTuple

import numpy as np

from segmenter.arrays import Bytes, Floats
from segmenter.core.distances import squared_distances
from segmenter.core.runtime import lanes
from segmenter.core.runtime.jit import flat, kernel
from segmenter.core.runtime.threads import ThreadPool
from segmenter.core.tracing.mixing import Sheet, colour_at

_TASK_PIXELS = 1 << 18
_STRETCH = 32  # pixels that are looked at together, and kept field by field
_Y, _U, _V, _ALPHA, _LEAST, _BEST, _ROOM = range(0, 7 * _STRETCH, _STRETCH)


class Closest(NamedTuple):
    inks: Bytes  # (H, W): indices
    is_pure: Bytes  # (H, W): 1 where the pixel is that ink, but for noise


def closest_inks(sheet: Sheet, inks: Floats, pool: ThreadPool) -> Closest:
    out = Closest(*np.empty((2, *sheet.ranges.shape), np.uint8))
    pool.spans(
        lambda top, bottom: _find_closest(sheet, inks, top, bottom, lanes.aligned(_ROOM), out),
        len(out.inks),
        max(1, _TASK_PIXELS // out.inks.shape[1]),
    )
    return out


@kernel
def _find_closest(
    sheet: Sheet, inks: Floats, top: int, bottom: int, stretch: Floats, out: Closest
) -> None:
    width, field, limit = out.inks.shape[1], flat(stretch), np.float32(sheet.noise**2 / 4)
    index, is_pure = flat(out.inks), flat(out.is_pure)
    for y in range(top, bottom):
        for left in range(0, width, _STRETCH):
            start, size, varies = y * width + left, min(_STRETCH, width - left), np.uint8(left == 0)
            for i in range(start, start + size):
                varies = max(varies, flat(sheet.ranges)[i])
            if not varies:
                index_before, is_pure_before = index[start - 1], is_pure[start - 1]
                for i in range(start, start + size):
                    index[i], is_pure[i] = index_before, is_pure_before
                continue
            for i in range(size):
                pixel = colour_at(sheet.rgb, sheet.alpha, left + i, y)
                field[_Y + i], field[_U + i], field[_V + i], field[_ALPHA + i] = pixel
            for i in range(0, size, lanes.WIDTH):
                least, best = lanes.splat(np.inf), lanes.splat(0)
                for ink in range(len(inks)):
                    distance = squared_distances(stretch, _Y + i, _STRETCH, inks, 4 * ink, 4)
                    best = lanes.where(distance < least, ink, best)
                    least = lanes.where(distance < least, distance, least)
                lanes.store(stretch, _LEAST + i, least)
                lanes.store(stretch, _BEST + i, best)
            for i in range(size):
                index[start + i], is_pure[start + i] = field[_BEST + i], field[_LEAST + i] < limit
