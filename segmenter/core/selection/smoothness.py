"""Where a picture has no edge, on a grid over all of it."""

import math
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from segmenter.arrays import Bools, Bytes, Floats, Ints
from segmenter.core.filters import blurred_by, gaussian_blur
from segmenter.core.regions.windows import Window, colours_in, shares_in

NECK = 3  # cells each way: open ground doesn't go on through a narrower break in an edge
_SIDE = 400  # cells, for a square picture
_STEEP = 0.4  # levels from cell to cell, for each root of the brightness: 5 in the light
_LENIENCE = 1.6  # beside open ground, where an edge glows or a haze thickens
_DARK = 16  # levels added to the brightness, so that the noise in black is no edge
_FAINT = 1  # levels from cell to cell by which a sharp edge must stand out from its surroundings
_AROUND = np.full(15, 1 / 15, np.float32)


class Smoothness(NamedTuple):
    level: Bools  # cells in which the colour at most drifts
    open: Bools  # those with no edge within NECK, however faint


def smoothness_of(rgb: Bytes, visible: Ints) -> Smoothness:
    whole = Window.whole((rgb.shape[0], rgb.shape[1]))
    cell = max(1, whole.side / _SIDE)
    grid = math.ceil(whole.shape[0] / cell), math.ceil(whole.shape[1] / cell)
    colours = colours_in(rgb, whole, grid).astype(np.float32)
    shown = shares_in(visible, whole.right, whole, grid) > 0.5
    steep = _STEEP * np.sqrt(np.maximum.reduce(list(np.moveaxis(colours, 2, 0))) + _DARK) * shown
    slopes = _slopes(gaussian_blur(colours, 0.8))
    around = blurred_by(slopes[:, :, None], _AROUND, True)[:, :, 0]
    is_even = slopes < _FAINT + 2 * around
    # With no blur, the middle of a narrow place is level too.
    level = is_even & (np.minimum(slopes, _slopes(colours)) < _LENIENCE * steep)
    return Smoothness(level, ndimage.minimum_filter(is_even & (slopes < steep), 2 * NECK + 1))


def _slopes(colours: Floats) -> Floats:
    padded = np.pad(colours, ((1, 1), (1, 1), (0, 0)), "edge")
    squares = (padded[2:, 1:-1] - padded[:-2, 1:-1]) ** 2 + (
        padded[1:-1, 2:] - padded[1:-1, :-2]
    ) ** 2
    slopes: Floats = np.sqrt(squares[:, :, 0] + squares[:, :, 1] + squares[:, :, 2]) / 2
    return slopes
