"""Reducing and smoothing one channel."""

import math
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from segmenter.arrays import Floats
from segmenter.core.runtime.jit import flat, inline, kernel
from segmenter.core.runtime.lanes import WIDTH, Lanes, load, splat, store

Block = tuple[Lanes, Lanes, Lanes, Lanes]  # four sums at once hide the time that each step takes
_BLOCK = 4 * WIDTH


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


@inline
def _added(sums: Block, weight: float, source: Floats, at: int) -> Block:
    return (
        sums[0] + load(source, at) * weight,
        sums[1] + load(source, at + WIDTH) * weight,
        sums[2] + load(source, at + 2 * WIDTH) * weight,
        sums[3] + load(source, at + 3 * WIDTH) * weight,
    )


@inline
def _store(target: Floats, at: int, sums: Block) -> None:
    for i in range(4):
        store(target, at + i * WIDTH, sums[i])


@kernel
def _convolve(image: Floats, taps: Floats, line: Floats, out: Floats) -> None:
    """A block that would pass the end of a row is moved back, so rows are at least one wide."""
    height, width = image.shape
    reach, zero = len(taps) // 2, splat(0)
    for y in range(height):
        for block in range(0, width, _BLOCK):
            x = min(block, width - _BLOCK)
            sums = zero, zero, zero, zero
            for tap in range(len(taps)):
                row = min(max(y + tap - reach, 0), height - 1)
                sums = _added(sums, taps[tap], image, row * width + x)
            _store(line, reach + x, sums)
        for x in range(reach):
            line[x], line[reach + width + x] = line[reach], line[reach + width - 1]
        for block in range(0, width, _BLOCK):
            x = min(block, width - _BLOCK)
            sums = zero, zero, zero, zero
            for tap in range(len(taps)):
                sums = _added(sums, taps[tap], line, x + tap)
            _store(out, y * width + x, sums)


@lru_cache(8)
def _gaussian(sigma: float) -> Floats:
    reach = math.ceil(2.5 * sigma)
    taps = np.exp(-0.5 * (np.arange(-reach, reach + 1) / sigma) ** 2)
    return np.asarray(taps / taps.sum(), np.float32)


def blurred(image: Floats, sigma: float) -> Floats:
    """Smoothed by a Gaussian of `sigma` pixels, as if the outermost pixels went on for ever."""
    width, taps = image.shape[1], _gaussian(sigma)
    if width < _BLOCK:
        return blurred(np.pad(image, ((0, 0), (0, _BLOCK)), "edge"), sigma)[:, :width].copy()
    out = np.empty(image.shape, np.float32)
    _convolve(image, taps, np.empty(width + len(taps), np.float32), out)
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
