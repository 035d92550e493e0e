"""How much a picture varies around each pixel."""

import numpy as np

from segmenter.arrays import Bytes
from segmenter.core.runtime.jit import flat, frozen, kernel
from segmenter.core.runtime.threads import ThreadPool

_BAND_PIXELS = 1 << 17


def local_ranges(rgb: Bytes, alpha: Bytes, pool: ThreadPool) -> Bytes:
    """The largest difference in any channel among each 3 × 3 pixels, as far as they show."""
    out = np.empty(rgb.shape[:2], np.uint8)

    def fill(top: int, bottom: int) -> None:
        first = max(top - 1, 0)
        pixels = rgb[first : bottom + 1]
        if len(alpha):
            shown = np.empty((*pixels.shape[:2], 4), np.uint8)
            _premultiply(frozen(pixels), frozen(alpha[first : bottom + 1]), shown)
            pixels = shown
        highs, lows, spreads = np.empty((3, (pixels.shape[1] + 2) * pixels.shape[2]), np.uint8)
        _fill_ranges(frozen(pixels), top - first, highs, lows, spreads, out[top:bottom])

    pool.spans(fill, len(rgb), max(16, _BAND_PIXELS // rgb.shape[1]))
    return out


@kernel
def _premultiply(rgb: Bytes, alpha: Bytes, out: Bytes) -> None:
    for i in range(alpha.size):
        opacity = flat(alpha)[i]
        for channel in range(3):
            flat(out)[4 * i + channel] = (
                np.uint16(flat(rgb)[3 * i + channel] * opacity + 127) // 255
            )
        flat(out)[4 * i + 3] = opacity


@kernel
def _fill_ranges(
    pixels: Bytes, first: int, highs: Bytes, lows: Bytes, spreads: Bytes, out: Bytes
) -> None:
    """Those of the rows from `first` on. The three spare rows have a pixel more at each end."""
    height, width, step = pixels.shape
    level, size, ranges = flat(pixels), width * step, flat(out)
    high, low, spread = flat(highs), flat(lows), flat(spreads)
    for y in range(first, first + len(out)):
        above, here, below = max(y - 1, 0) * size, y * size, min(y + 1, height - 1) * size
        for i in range(size):
            high[step + i] = max(level[above + i], level[here + i], level[below + i])
            low[step + i] = min(level[above + i], level[here + i], level[below + i])
        for i in range(step):
            high[i], high[size + step + i] = high[step + i], high[size + i]
            low[i], low[size + step + i] = low[step + i], low[size + i]
        for i in range(size):
            most = max(high[i], high[i + step], high[i + 2 * step])
            spread[i] = most - min(low[i], low[i + step], low[i + 2 * step])
        for x in range(width):
            at = step * x
            ranges[(y - first) * width + x] = max(
                spread[at], spread[at + 1], spread[at + 2], spread[at + step - 1]
            )


def widened(values: Bytes, radius: int) -> Bytes:
    """The largest value within `radius` rows and columns."""
    for _ in range(radius):
        tall = values.copy()
        np.maximum(tall[1:], values[:-1], out=tall[1:])
        np.maximum(tall[:-1], values[1:], out=tall[:-1])
        values = tall.copy()
        np.maximum(values[:, 1:], tall[:, :-1], out=values[:, 1:])
        np.maximum(values[:, :-1], tall[:, 1:], out=values[:, :-1])
    return values
