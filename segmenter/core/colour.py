"""YUV features, as the interface defines them."""

import numpy as np

from segmenter.arrays import Bytes, Doubles, Floats
from segmenter.core.runtime.jit import inline, kernel
from segmenter.core.runtime.lanes import WIDTH, counting, first, least, load, splat, where

U_LIMIT, V_LIMIT = 112, 157  # |U| and |V| stay under these


@inline
def to_yuv(red: float, green: float, blue: float) -> tuple[float, float, float]:
    luma = 0.299 * red + 0.587 * green + 0.114 * blue
    return luma, 0.492 * (blue - luma), 0.877 * (red - luma)


@inline
def _level(value: float) -> float:
    return min(max(value + 0.5, 0.0), 255.0)


@kernel
def _fill_rgb(yuv: Doubles, rgb: Bytes) -> None:
    for i in range(len(yuv)):
        luma, u, v = yuv[i, 0], yuv[i, 1], yuv[i, 2]
        rgb[i, 0] = _level(luma + 1.140 * v)
        rgb[i, 1] = _level(luma - 0.395 * u - 0.581 * v)
        rgb[i, 2] = _level(luma + 2.032 * u)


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


@inline
def nearest(palette: Floats, count: int, luma: float, u: float, v: float) -> tuple[int, float]:
    """The closest of the first `count` columns of a padded (3, n) palette, and its distance²."""
    stride = palette.shape[1]
    best, best_index = splat(np.inf), splat(0)
    for start in range(0, count, WIDTH):
        d_luma = load(palette, start) - luma
        d_u = load(palette, stride + start) - u
        d_v = load(palette, 2 * stride + start) - v
        distance = d_luma * d_luma + d_u * d_u + d_v * d_v
        closer = first(count - start) & (distance < best)
        best = where(closer, distance, best)
        best_index = where(closer, counting(start), best_index)
    smallest = least(best)
    return int(least(where(smallest < best, np.inf, best_index))), smallest
