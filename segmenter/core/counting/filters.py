"""Reducing and smoothing one channel."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from segmenter.arrays import Floats
from segmenter.core.runtime.jit import flat, kernel


def reduced(values: NDArray[Any], step: int) -> NDArray[Any]:
    """The means of (H, W, ...) values over squares of `step` pixels, the last ones cut short."""
    if step == 1:
        return values
    exact = np.result_type(values.dtype, np.float32)
    for _ in "rows", "columns":
        whole = len(values) // step * step
        means = np.empty((-(-len(values) // step), *values.shape[1:]), exact)
        blocks = values[:whole].reshape(-1, step, *values.shape[1:])
        np.mean(blocks, axis=1, dtype=exact, out=means[: len(blocks)])
        if whole < len(values):
            means[-1] = values[whole:].mean(axis=0, dtype=exact)
        values = np.ascontiguousarray(means.swapaxes(0, 1))
    return values


@kernel
def _clamp_to_neighbours(padded: Floats, out: Floats) -> None:
    height, width = out.shape
    for y in range(height):
        above, here, below = flat(padded[y]), flat(padded[y + 1]), flat(padded[y + 2])
        row = flat(out[y])
        for x in range(width):
            low = min(above[x + 1], below[x + 1], here[x], here[x + 2])
            high = max(above[x + 1], below[x + 1], here[x], here[x + 2])
            row[x] = min(max(here[x + 1], low), high)


def despeckled(image: Floats) -> Floats:
    """Without hot and dead pixels: none is brighter or darker than all its four neighbours."""
    out = np.empty(image.shape, np.float32)
    _clamp_to_neighbours(np.pad(image, 1, "reflect"), out)
    return out


@kernel
def _convolve(image: Floats, taps: Floats, buffer: Floats, out: Floats) -> None:
    height, width = image.shape
    reach = len(taps) // 2
    line, middle = flat(buffer), flat(buffer[reach:])
    for y in range(height):
        row = flat(out[y])
        for x in range(width):
            middle[x] = row[x] = 0
        for tap in range(len(taps)):
            source, weight = flat(image[min(max(y + tap - reach, 0), height - 1)]), taps[tap]
            for x in range(width):
                middle[x] += weight * source[x]
        for x in range(reach):
            line[x], middle[width + x] = middle[0], middle[width - 1]
        for tap in range(len(taps)):
            source, weight = flat(buffer[tap:]), taps[tap]
            for x in range(width):
                row[x] += weight * source[x]


def blurred(image: Floats, sigma: float) -> Floats:
    """Smoothed by a Gaussian of `sigma` pixels, as if the outermost pixels went on for ever."""
    reach = math.ceil(2.5 * sigma)
    taps = np.exp(-0.5 * (np.arange(-reach, reach + 1, dtype=np.float32) / float(sigma)) ** 2)
    out = np.empty(image.shape, np.float32)
    _convolve(image, taps / taps.sum(), np.empty(image.shape[1] + 2 * reach, np.float32), out)
    return out


def opened(image: Floats, width: int) -> Floats:
    """The highest surface under the image whose flat tops are squares of at least `width`."""
    image = np.pad(image, width - 1, "edge")
    for extreme in np.minimum, np.maximum:
        for _ in "rows", "columns":
            covered = 1
            while covered < width:
                shift = min(covered, width - covered)
                image, covered = extreme(image[shift:], image[:-shift]), covered + shift
            image = image.T
    return np.ascontiguousarray(image)
