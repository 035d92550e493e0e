"""Colours as anti-aliasing mixes them: Y, U, V and alpha, the first three multiplied by alpha."""

from typing import NamedTuple

import numpy as np

from segmenter.arrays import Bytes, Doubles, Floats, Longs
from segmenter.core.colour import to_yuv
from segmenter.core.runtime.jit import flat, inline, kernel
from segmenter.core.scale import TO_YUV

Colour = tuple[float, float, float, float]


class Sheet(NamedTuple):
    """A picture of flat artwork."""

    rgb: Bytes
    alpha: Bytes  # with no rows if all is opaque
    ranges: Bytes  # (H, W): the largest difference in a channel among each 3 × 3 pixels
    chroma: float  # the weight of colour beside lightness
    noise: float  # levels by which pixels of one ink may differ, near an edge


@inline
def colour_at(rgb: Bytes, alpha: Bytes, x: int, y: int) -> Colour:
    """A pixel's colour. `alpha` has no rows if all is opaque."""
    level, at = flat(rgb), y * rgb.shape[1] + x
    luma, u, v = to_yuv(level[3 * at], level[3 * at + 1], level[3 * at + 2])
    if not len(alpha):
        return luma, u, v, 255.0
    opacity = float(flat(alpha)[at])
    return luma * opacity / 255, u * opacity / 255, v * opacity / 255, opacity


@inline
def index_of(sheet: Sheet, x: int, y: int) -> int:
    return index_in(sheet.ranges, x, y)


@inline
def index_in(plane: Bytes, x: int, y: int) -> int:
    """The flat index of this pixel, or of the nearest in the picture."""
    height, width = plane.shape
    at: int = min(max(y, 0), height - 1) * width + min(max(x, 0), width - 1)
    return at


@inline
def premultiplied_at(sheet: Sheet, at: int) -> Colour:
    """A pixel as RGBA, multiplied by alpha."""
    level = flat(sheet.rgb)
    alpha, cover = 255.0, 1.0
    if len(sheet.alpha):
        alpha, cover = flat(sheet.alpha)[at], flat(sheet.alpha)[at] / 255
    return level[3 * at] * cover, level[3 * at + 1] * cover, level[3 * at + 2] * cover, alpha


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


def mixable(rgba: Bytes) -> Floats:
    """(..., 4) RGBA colours in this form."""
    out = rgba.astype(np.float32)
    out[..., :3] = rgba[..., :3] @ TO_YUV * (rgba[..., 3:] / 255)
    return out


def rgba_at(sheet: Sheet, places: Longs) -> Bytes:
    """The pixels at these flat indices. All that are wholly transparent are alike."""
    out = np.empty((len(places), 4), np.uint8)
    _gather(sheet.rgb, sheet.alpha, places, out)
    return out


@kernel
def _gather(rgb: Bytes, alpha: Bytes, places: Longs, out: Bytes) -> None:
    for i, at in enumerate(places):
        opacity = flat(alpha)[at] if len(alpha) else 255
        for channel in range(3):
            flat(out)[4 * i + channel] = flat(rgb)[3 * at + channel] * (opacity > 0)
        flat(out)[4 * i + 3] = opacity
