"""Colours as anti-aliasing mixes them: Y, U, V and alpha, the first three multiplied by alpha."""

from typing import NamedTuple

import numpy as np

from segmenter.arrays import Bytes, Doubles, Floats
from segmenter.core.colour import to_yuv
from segmenter.core.runtime.jit import flat, inline, kernel

Colour = tuple[float, float, float, float]


class Sheet(NamedTuple):
    """A picture of flat artwork."""

    rgb: Bytes
    alpha: Bytes  # with no rows if all is opaque
    ranges: Bytes  # (H, W): the largest difference in a channel among each 3 × 3 pixels
    chroma: float  # the weight of colour beside lightness
    noise: float  # levels by which pixels of one ink may differ, near an edge


@inline
def _colour(red: float, green: float, blue: float, alpha: float) -> Colour:
    luma, u, v = to_yuv(red, green, blue)
    return luma * alpha / 255, u * alpha / 255, v * alpha / 255, alpha


@inline
def colour_at(rgb: Bytes, alpha: Bytes, x: int, y: int) -> Colour:
    """A pixel's colour. `alpha` has no rows if all is opaque."""
    level, at = flat(rgb), y * rgb.shape[1] + x
    opacity = float(flat(alpha)[at]) if len(alpha) else 255.0
    return _colour(level[3 * at], level[3 * at + 1], level[3 * at + 2], opacity)


@inline
def row_of(colours: Floats | Doubles, index: int) -> Colour:
    value, at = flat(colours), 4 * index
    return (
        np.float64(value[at]),
        np.float64(value[at + 1]),
        np.float64(value[at + 2]),
        np.float64(value[at + 3]),
    )


@inline
def squared_distance(one: Colour, other: Colour) -> float:
    y, u, v, a = one[0] - other[0], one[1] - other[1], one[2] - other[2], one[3] - other[3]
    return y * y + u * u + v * v + a * a


@inline
def mix_of(pixel: Colour, one: Colour, other: Colour, chroma: float) -> tuple[float, float]:
    """The share of `other` in the mix that is closest to a pixel, and the distance² left.

    `chroma` weighs the squares of U and V, which JPEG blurs.
    """
    y, u, v, a = pixel[0] - one[0], pixel[1] - one[1], pixel[2] - one[2], pixel[3] - one[3]
    dy, du, dv, da = other[0] - one[0], other[1] - one[1], other[2] - one[2], other[3] - one[3]
    along = y * dy + chroma * (u * du + v * dv) + a * da
    span = dy * dy + chroma * (du * du + dv * dv) + da * da
    share = min(max(along / (span + 1e-6), 0.0), 1.0)
    return share, y * y + chroma * (u * u + v * v) + a * a - share * (2 * along - share * span)


@kernel
def _convert(rgba: Bytes, out: Floats) -> None:
    for i in range(len(rgba)):
        colour = _colour(rgba[i, 0], rgba[i, 1], rgba[i, 2], float(rgba[i, 3]))
        out[i, 0], out[i, 1], out[i, 2], out[i, 3] = colour


def mixable(rgba: Bytes) -> Floats:
    """(n, 4) RGBA colours in this form."""
    out = np.empty(rgba.shape, np.float32)
    _convert(np.array(rgba, np.uint8, order="C"), out)
    return out
