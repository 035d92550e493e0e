"""Learned filters that mark the outlines of objects and describe colour and texture.

They form a small residual network. Each layer filters every plane by itself with 3×3 spread-out
taps, drops negative values, and mixes the planes. training/fit_cues.py fits the weights.
"""

from functools import cache
from pathlib import Path

import numpy as np

from segmenter.arrays import Floats
from segmenter.core.runtime.jit import flat, kernel
from segmenter.core.runtime.lanes import WIDTH, aligned, first, load, splat, store, where
from segmenter.core.runtime.threads import ThreadPool

WEIGHTS_FILE = Path(__file__).with_name("cues.npy")
CHANNELS = 12
DESCRIPTOR_SIZE = 8  # planes that describe appearance
DILATIONS = (1, 1, 2, 4, 1, 8, 16, 4, 2, 1)
_MARGIN = 16  # of zeros round each plane
_BIAS, _KEEP, _MIX = 9, 10, 11  # columns of a layer's weights, after the taps


@cache
def _weights() -> Floats:
    weights: Floats = np.load(WEIGHTS_FILE).astype(np.float32)
    return weights


@kernel
def _apply_layer(
    source: Floats, target: Floats, weights: Floats, dilation: int, columns: int, filtered: Floats
) -> None:
    weight, pitch = flat(weights), source.shape[2]
    row_pitch = CHANNELS * pitch
    for y in range(len(source) - 2 * _MARGIN):
        row = (y + _MARGIN) * row_pitch + _MARGIN
        for channel in range(CHANNELS):
            taps = channel * (_MIX + CHANNELS)
            for x in range(0, columns, WIDTH):
                value = splat(weight[taps + _BIAS])
                for tap in range(9):
                    offset = ((tap // 3 - 1) * row_pitch + tap % 3 - 1) * dilation
                    value += weight[taps + tap] * load(source, row + channel * pitch + x + offset)
                store(filtered, x * CHANNELS + channel * WIDTH, where(value < 0, 0, value))
        for channel in range(CHANNELS):
            taps = channel * (_MIX + CHANNELS)
            for x in range(0, columns, WIDTH):
                at = row + channel * pitch + x
                value = weight[taps + _KEEP] * load(source, at)
                for i in range(CHANNELS):
                    value += weight[taps + _MIX + i] * load(filtered, x * CHANNELS + i * WIDTH)
                store(target, at, where(first(columns - x), value, 0))


def find_cues(planes: Floats, pool: ThreadPool) -> Floats:
    """(rows, 1 + DESCRIPTOR_SIZE, columns): each cell's outline logit, then its descriptor."""
    _, rows, columns = planes.shape
    pitch = -(-columns // 16) * 16 + 2 * _MARGIN
    source, target = aligned(2, rows + 2 * _MARGIN, CHANNELS, pitch)
    inside = np.s_[_MARGIN : _MARGIN + rows, :, _MARGIN : _MARGIN + columns]
    source[inside][:, :6] = source[inside][:, 6:] = planes.swapaxes(0, 1)
    filtered = aligned(pitch * CHANNELS)
    for weights, dilation in zip(_weights(), DILATIONS, strict=True):
        pool.progress.check()
        _apply_layer(source, target, weights, dilation, columns, filtered)
        source, target = target, source
    return np.ascontiguousarray(source[inside][:, : 1 + DESCRIPTOR_SIZE])
