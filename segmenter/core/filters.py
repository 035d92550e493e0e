"""Blurring and enlarging planes of floats."""

import numpy as np

from segmenter.arrays import Bytes, Floats
from segmenter.core.runtime.jit import flat, frozen, kernel, routine


@kernel
def _blur(planes: Floats, weights: Floats, extend: bool, line: Floats, out: Floats) -> None:
    rows, columns, channels = planes.shape
    size, reach = columns * channels, len(weights) // 2
    value, padded, total = flat(planes), flat(line), flat(out)
    margin = reach * channels
    for y in range(rows):
        for i in range(size):
            padded[margin + i] = 0
        for tap in range(len(weights)):
            start = min(max(y + tap - reach, 0), rows - 1) * size
            weight = weights[tap] * np.float32(extend or 0 <= y + tap - reach < rows)
            for i in range(size):
                padded[margin + i] += weight * value[start + i]
        for i in range(margin * extend):
            padded[i] = padded[margin + i % channels]
            padded[margin + size + i] = padded[margin + size - channels + i % channels]
        for tap in range(len(weights)):
            weight = weights[tap]
            for i in range(size):
                total[y * size + i] += weight * padded[tap * channels + i]


@routine
def blurred_by(planes: Floats, weights: Floats, extend: bool) -> Floats:
    """(H, W, C) values, filtered down and across by an odd number of weights."""
    line = np.zeros((planes.shape[1] + len(weights) - 1) * planes.shape[2], np.float32)
    out = np.zeros(planes.shape, np.float32)
    _blur(planes, weights, extend, line, out)
    return out


def gaussian_weights(sigma: float, reach: int) -> Floats:
    weights = np.exp(-0.5 * (np.arange(-reach, reach + 1) / max(sigma, 1e-3)) ** 2)
    return np.array(weights / weights.sum(), np.float32)


def gaussian_blur(
    planes: Floats, sigma: float, *, reach: int | None = None, extend: bool = True
) -> Floats:
    """Blur (H, W) or (H, W, C) values, whose edges `extend` outwards, or else have zeros beyond.

    It is several times as quick as SciPy's, which works a line at a time in double precision.
    """
    reach = int(3 * sigma + 0.5) if reach is None else reach
    weights = gaussian_weights(sigma, reach)
    return blurred_by(frozen(np.atleast_3d(planes)), weights, extend).reshape(planes.shape)


@kernel
def _double(levels: Bytes, top: int, left: int, line: Floats, out: Floats) -> None:
    rows, columns = levels.shape
    level, mixed, value = flat(levels), flat(line), flat(out)
    for y in range(len(out)):
        near, side = (top + y) // 2, (top + y) % 2 * 2 - 1
        near, far = min(near, rows - 1) * columns, min(max(near + side, 0), rows - 1) * columns
        for i in range(len(line)):
            x = min(max(left // 2 - 1 + i, 0), columns - 1)
            mixed[i] = np.float32(3 * np.int32(level[near + x]) + level[far + x])
        at = y * out.shape[1]
        for i in range(out.shape[1] // 2):
            value[at + 2 * i] = (np.float32(3) * mixed[i + 1] + mixed[i]) / np.float32(16 * 255)
            value[at + 2 * i + 1] = (np.float32(3) * mixed[i + 1] + mixed[i + 2]) / np.float32(
                16 * 255
            )


def doubled(levels: Bytes, top: int, left: int, shape: tuple[int, int]) -> Floats:
    """Part of an (H, W) image enlarged twice, from 0 to 1. `left` and the width must be even."""
    out = np.empty(shape, np.float32)
    _double(frozen(levels), top, left, np.empty(shape[1] // 2 + 2, np.float32), out)
    return out
