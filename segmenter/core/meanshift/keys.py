"""Each pixel's bin: a box half a range bandwidth wide along three directions in feature space.

The directions are the features themselves if there are up to three. Otherwise they are the first
three cosines over the bands, which hold most of a spectrum's variation and depend on no picture.
"""

import math
from functools import cache

import numpy as np
from numpy.typing import NDArray

from segmenter.arrays import Floats, Ints, Real
from segmenter.core.features import (
    Window,
    features_at,
    floor,
    holds_bytes,
    pixel_at,
    prefetch_pixels,
)
from segmenter.core.runtime.jit import flat, inline
from segmenter.core.runtime.quads import load_quad, quad, quad_total
from segmenter.core.scale import BLUE, GREEN, RED, U_LIMIT, V_LIMIT

# A key has ten bits for each direction's bin. Pools drop the lowest one or two, and set a flag.
POOL_BITS, WIDE_POOL_BITS = 0x100401, 0x300C03
POOLED = 1 << 30
NO_SLOT = (1 << 16) - 1  # of a transparent pixel
_BINS_A_BANDWIDTH = 2


@cache
def directions(features: int) -> Floats:
    """(3, row size), orthonormal."""
    axes = np.zeros((3, -(-features // 4) * 4), np.float32)
    if features <= 3:
        axes[:, :3] = np.eye(3)
    else:
        cosines = np.cos(np.outer(range(3), np.arange(features) + 0.5) * math.pi / features)
        axes[:, :features] = cosines / np.linalg.norm(cosines, axis=1, keepdims=True)
    return axes


@inline
def _weighed(axis: int, red: Real, green: Real, blue: Real) -> Real:
    return (
        np.float32(RED[axis]) * red
        + np.float32(GREEN[axis]) * green
        + np.float32(BLUE[axis]) * blue
    )


@inline
def fill_keys(window: Window, y: int, axes: Floats, keys: Ints, row: int) -> None:
    """Write the keys of the window's row `y` in a row of `keys`."""
    width, start = keys.shape[1], pixel_at(window, 0, y)
    key, level = flat(keys), flat(window.values)
    if holds_bytes(window.values):
        prefetch_pixels(window, 0, y + 2, width)
        scale = window.scale * np.float32(_BINS_A_BANDWIDTH)
        # Half a bin of offset keeps grey, whose U and V are 0 give or take rounding, in one bin.
        u_zero = np.float32(int(U_LIMIT * scale) // 2 * 2 + 2.5)
        v_zero = np.float32(int(V_LIMIT * scale) // 2 * 2 + 2.5)
        for x in range(width):
            red = np.float32(level[3 * (start + x)]) * scale
            green = np.float32(level[3 * (start + x) + 1]) * scale
            blue = np.float32(level[3 * (start + x) + 2]) * scale
            luma = np.int32(_weighed(0, red, green, blue) + np.float32(0.001))
            u = np.int32(_weighed(1, red, green, blue) + u_zero)
            v = np.int32(_weighed(2, red, green, blue) + v_zero)
            key[row * width + x] = (luma << 20) | (u << 10) | v
        return
    size = window.row_size
    for x in range(width):
        one = two = three = quad(0, 0, 0, 0)
        for i in range(0, size, 4):
            own = features_at(window, start + x, i)
            one += own * load_quad(axes, i)
            two += own * load_quad(axes, size + i)
            three += own * load_quad(axes, 2 * size + i)
        packed = 0
        for along in quad_total(one), quad_total(two), quad_total(three):
            # Far bins share a key, and are told apart by their distance.
            packed = (packed << 10) | (
                floor(along * np.float32(_BINS_A_BANDWIDTH) + np.float32(0.5)) & 1023
            )
        key[row * width + x] = packed


@inline
def _bins_of(key: int) -> tuple[np.int16, np.int16, np.int16]:
    return np.int16(key >> 20), np.int16((key >> 10) & 1023), np.int16(key & 1023)


@inline
def fill_slots(keys: Ints, slots: NDArray[np.uint16]) -> bool:
    """Number the bins of the smallest box round some keys. All get 0 if the box has too many."""
    low_one, low_two, low_three = high_one, high_two, high_three = _bins_of(flat(keys)[0])
    for i in range(keys.size):
        one, two, three = _bins_of(flat(keys)[i])
        low_one, low_two, low_three = min(low_one, one), min(low_two, two), min(low_three, three)
        high_one, high_two = max(high_one, one), max(high_two, two)
        high_three = max(high_three, three)
    twos, threes = high_two - low_two + 1, high_three - low_three + 1
    fits = bool((high_one - low_one + 1) * twos * threes <= NO_SLOT)
    for i in range(keys.size):
        one, two, three = _bins_of(flat(keys)[i])
        slot = ((one - low_one) * twos + two - low_two) * threes + three - low_three
        flat(slots)[i] = slot * fits
    return fits
