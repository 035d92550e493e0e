"""What the window shows of mean shift itself: a pixel's window, and its climb to its mode."""

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from segmenter.arrays import Bools, Bytes, Doubles, Longs
from segmenter.core.scale import TO_YUV
from segmenter.picture import Picture
from segmenter.segmentation.survey import Units
from segmenter.settings import Settings

if TYPE_CHECKING:
    from segmenter.segmentation.result import Result

_DOTS_ACROSS = 40
_CLOSE_UP_SIDE = 200  # px, at most


class Climb(NamedTuple):
    """Colours are in range bandwidths from the mode's, seen in the plane where they vary most."""

    places: Doubles  # (steps + 1, 2): x and y of pixels' middles
    colours: Doubles  # (steps + 1, 2): across and up
    cloud: Doubles  # (n, 2): the pixels along the way, likewise
    cloud_rgb: Bytes  # (n, 3)
    radius: float  # the spatial bandwidth
    close_up: Bytes  # the picture around the path
    box: tuple[int, int, int, int]  # the close-up's left, top, width and height in the picture

    @property
    def is_dark(self) -> bool:
        """Whether the pixels near the mode are, so that they show best on a light ground."""
        nearest = np.linalg.norm(self.cloud, axis=1).argsort()[:1]
        return bool((self.cloud_rgb[nearest] @ TO_YUV[:, 0] < 128).any())


def climb_from(result: "Result", x: float, y: float) -> Climb | None:
    """None where there is no pixel."""
    picture, settings, path = result.picture, result.settings, result.path(x, y)
    if not len(path):
        return None
    places, radius = path[:, :2] + 0.5, settings.spatial_bandwidth
    low, high = places.min(axis=0), places.max(axis=0)
    side = math.ceil((high - low).max() + 2.6 * radius)
    width, height = min(side, picture.width), min(side, picture.height)
    left = int(np.clip((low[0] + high[0] - width) / 2, 0, picture.width - width))
    top = int(np.clip((low[1] + high[1] - height) / 2, 0, picture.height - height))
    step = math.ceil(side / _DOTS_ACROSS)
    rows, columns = np.mgrid[top : top + height : step, left : left + width : step].reshape(2, -1)
    gaps = np.hypot(columns[:, None] + 0.5 - places[:, 0], rows[:, None] + 0.5 - places[:, 1])
    is_near = gaps.min(axis=1) < radius
    if picture.alpha is not None:
        is_near &= picture.alpha[rows, columns] > 0
    rows, columns, bandwidths = (
        rows[is_near],
        columns[is_near],
        Units.of(picture).bandwidths(settings),
    )
    colours = (path[:, 2:] - path[-1, 2:]) / bandwidths
    cloud = (_features(picture, rows, columns) - path[-1, 2:]) / bandwidths
    axes = _plane(np.vstack([colours, cloud]))
    step = math.ceil(side / _CLOSE_UP_SIDE)
    close_up = picture.rgb[top : top + height : step, left : left + width : step].copy()
    box = left, top, width, height
    return Climb(
        places, colours @ axes, cloud @ axes, picture.rgb[rows, columns], radius, close_up, box
    )


def in_range(
    picture: Picture, settings: Settings, pixel: tuple[int, int], rows: Longs, columns: Longs
) -> Bools:
    """Which pixels of a grid are within the range bandwidth of the one at (x, y)."""
    centre = _features(picture, np.array(pixel[1:]), np.array(pixel[:1]))
    offsets = _features(picture, rows[:, None], columns) - centre
    offsets /= Units.of(picture).bandwidths(settings)
    is_within: Bools = np.einsum("yxc,yxc->yx", offsets, offsets) < 1
    return is_within


def _features(picture: Picture, rows: Longs, columns: Longs) -> Doubles:
    if bands := picture.measured:
        return bands.values[rows, columns][..., list(bands.chosen)].astype(np.float64)
    yuv: Doubles = picture.rgb[rows, columns] @ TO_YUV
    return yuv


def _plane(points: Doubles) -> Doubles:
    """(features, 2): upwards the first feature, such as lightness; across, most of the rest."""
    axes = np.zeros((points.shape[1], 2))
    axes[0, 1] = 1
    if points.shape[1] > 1:
        rest = points[:, 1:] - points[:, 1:].mean(axis=0)
        main = np.linalg.eigh(rest.T @ rest)[1][:, -1]
        axes[1:, 0] = main if main[-1] >= 0 else -main
    return axes
