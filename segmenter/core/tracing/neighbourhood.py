"""How much a picture varies around each pixel."""

from collections.abc import Callable

import numpy as np

from segmenter.arrays import Bytes
from segmenter.core.runtime.threads import ThreadPool

_BAND_PIXELS = 1 << 17


def local_ranges(rgb: Bytes, alpha: Bytes, pool: ThreadPool) -> Bytes:
    """The largest difference in any channel among each 3 × 3 pixels, as far as they show."""
    out = np.empty(rgb.shape[:2], np.uint8)

    def fill(top: int, bottom: int) -> None:
        rows = slice(max(top - 1, 0), bottom + 1)
        planes = [rgb[rows, :, channel].copy() for channel in range(3)]
        if len(alpha):
            shown = [(plane * alpha[rows].astype(np.uint16) + 127) // 255 for plane in planes]
            planes = [*(plane.astype(np.uint8) for plane in shown), alpha[rows]]
        ranges = [_spread(plane, np.maximum) - _spread(plane, np.minimum) for plane in planes]
        out[top:bottom] = np.maximum.reduce(ranges)[top - rows.start :][: bottom - top]

    pool.spans(fill, len(rgb), max(16, _BAND_PIXELS // rgb.shape[1]))
    return out


def widened(values: Bytes, radius: int) -> Bytes:
    """The largest value within `radius` rows and columns."""
    for _ in range(radius):
        values = _spread(values, np.maximum)
    return values


def _spread(values: Bytes, extreme: Callable[..., Bytes]) -> Bytes:
    tall = values.copy()
    extreme(tall[1:], values[:-1], out=tall[1:])
    extreme(tall[:-1], values[1:], out=tall[:-1])
    wide = tall.copy()
    extreme(wide[:, 1:], tall[:, :-1], out=wide[:, 1:])
    extreme(wide[:, :-1], tall[:, 1:], out=wide[:, :-1])
    return wide
