"""YUV features, as the interface defines them."""

import numpy as np

from segmenter.arrays import Bytes, Doubles, Floats
from segmenter.core.runtime.jit import inline, kernel
from segmenter.core.scale import yuv_of

to_yuv = inline(yuv_of)


@inline
def from_yuv(luma: float, u: float, v: float) -> tuple[float, float, float]:
    return luma + 1.140 * v, luma - 0.395 * u - 0.581 * v, luma + 2.032 * u


@inline
def _level(value: float) -> float:
    return min(max(value + 0.5, 0.0), 255.0)


@kernel
def _fill_rgb(yuv: Doubles, rgb: Bytes) -> None:
    for i in range(len(yuv)):
        red, green, blue = from_yuv(yuv[i, 0], yuv[i, 1], yuv[i, 2])
        rgb[i, 0], rgb[i, 1], rgb[i, 2] = _level(red), _level(green), _level(blue)


def to_rgb(yuv: Doubles | Floats) -> Bytes:
    """(n, 3) features as rounded and clipped colours."""
    rgb = np.empty(yuv.shape, np.uint8)
    _fill_rgb(np.ascontiguousarray(yuv, np.float64), rgb)
    return rgb


@kernel
def _fill_means(totals: Doubles, yuv: Doubles) -> None:
    for i in range(len(totals)):
        size = totals[i, 0]
        yuv[i, 0], yuv[i, 1], yuv[i, 2] = to_yuv(
            totals[i, 1] / size, totals[i, 2] / size, totals[i, 3] / size
        )


def mean_features(totals: Doubles) -> Doubles:
    """The mean YUV of regions, from their totals of (pixels, R, G, B)."""
    yuv = np.empty((len(totals), 3))
    _fill_means(totals, yuv)
    return yuv


def centroid_colours(totals: Doubles) -> Bytes:
    """The centroids of regions, converted back to RGB."""
    return to_rgb(mean_features(totals))
