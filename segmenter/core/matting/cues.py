"""What the network that finds a matte is told about each pixel.

It sees no colour, only how each compares with the two sides' nearby. So it carries over from the
drawn hair that it was fitted on to real hair.
"""

import math
from typing import NamedTuple

import numpy as np

from segmenter.arrays import Bytes, Floats, Ints
from segmenter.core.matting import colour_models as cm
from segmenter.core.matting.blocks import TILE
from segmenter.core.matting.colour_models import CELL, Models, Number, Triple, colour_at, model_at
from segmenter.core.runtime.jit import flat, inline, kernel
from segmenter.core.runtime.lanes import WIDTH, load, splat, store, where

# A pixel's cues. Those from _NEAR and _FAR on are four each, and from _CLOSEST on two.
_MASK, _GUESS, _WIDENED, _SLACK, _FIRST, _AROUND, _FAINT, _LIGHT, _NEAR = range(9)
_FAR, _CLOSEST, CUES = 12, 16, 18
_SEARCH = 3  # cells each way, in which the closest colour is looked for
_PIXELS = CELL * CELL
_ONE, _TWO, _FOUR = np.float32(1), np.float32(2), np.float32(4)


class Crop(NamedTuple):
    """A block's pixels. All planes go from 0 to 1."""

    rgb: Bytes
    mask: Floats  # the selection
    guess: Floats  # the matte found at half this resolution, or the selection if `is_first`
    widened: Floats  # where the user said that the edge is wide
    visible: Floats
    slack: float  # how far off the selection may be: 0 is about a pixel, and 1 about four
    is_first: bool


@inline
def _squashed(squared_distance: Number, half: float) -> Number:
    """From -2 at no distance, through 0 at `half`, towards 2."""
    distance = np.float32(math.sqrt(max(squared_distance, np.float32(0))))
    return _FOUR * distance / (distance + np.float32(half)) - _TWO


@inline
def _strangeness(model: Floats, mean: int, precision: int, colour: Triple) -> Number:
    """Mahalanobis's distance, squashed."""
    m, p = flat(model), precision
    r, g, b = colour[0] - m[mean], colour[1] - m[mean + 1], colour[2] - m[mean + 2]
    across = m[p + 3] * r * g + m[p + 4] * r * b + m[p + 5] * g * b
    return _squashed(m[p] * r * r + m[p + 1] * g * g + m[p + 2] * b * b + _TWO * across, 4)


@inline
def _unmixed(model: Floats, at: int, colour: Triple) -> Number:
    """-1 at the background's mean colour, and 1 at the object's."""
    m = flat(model)
    place = m[at] * colour[0] + m[at + 1] * colour[1] + m[at + 2] * colour[2] + m[at + 3]
    return min(max(_TWO * place, -_TWO), _TWO)


@inline
def _compare(model: Floats, colour: Triple, cues: Floats, at: int) -> None:
    cue = flat(cues)
    cue[at] = _unmixed(model, cm.DISCRIMINANT, colour)
    cue[at + 1] = _FOUR * model[cm.SEPARATION] - _TWO
    cue[at + 2] = _strangeness(model, cm.OBJECT_MEAN, cm.OBJECT_PRECISION, colour)
    cue[at + 3] = _strangeness(model, cm.BACKGROUND_MEAN, cm.BACKGROUND_PRECISION, colour)


@inline
def _find_closest(moments: Floats, row: int, column: int, side: int, pixels: Floats) -> None:
    """`pixels` has a cell's reds, greens and blues. Add their squared distances from a side's."""
    rows, columns, size = moments.shape
    for i in range(0, _PIXELS, WIDTH):
        red, green = load(pixels, i), load(pixels, _PIXELS + i)
        blue, least = load(pixels, 2 * _PIXELS + i), splat(30)
        for y in range(max(row - _SEARCH, 0), min(row + _SEARCH + 1, rows)):
            for x in range(max(column - _SEARCH, 0), min(column + _SEARCH + 1, columns)):
                m, at = flat(moments), (y * columns + x) * size + side
                if m[at] > 0.03 and (y != row or x != column):
                    share = _ONE / m[at]
                    r, g = red - m[at + 1] * share, green - m[at + 2] * share
                    b = blue - m[at + 3] * share
                    distance = r * r + g * g + b * b
                    least = where(distance < least, distance, least)
        store(pixels, 3 * _PIXELS + i, least)


@kernel
def _describe(
    crop: Crop, models: Models, corners: Ints, model: Floats, pixels: Floats, cues: Floats
) -> None:
    width, cue, cells = crop.mask.shape[1], flat(cues), TILE // CELL
    for tile in range(len(corners)):
        for cell in range(cells * cells):
            top, left = cell // cells * CELL, cell % cells * CELL
            first = ((tile * TILE + top) * TILE + left) * CUES
            top, left = top + corners[tile, 0], left + corners[tile, 1]
            for i in range(_PIXELS):
                y, x = top + i // CELL, left + i % CELL
                at, pixel = first + (i // CELL * TILE + i % CELL) * CUES, y * width + x
                colour = colour_at(crop.rgb, pixel)
                for channel in range(3):
                    flat(pixels)[channel * _PIXELS + i] = colour[channel]
                cue[at + _MASK] = _TWO * flat(crop.mask)[pixel] - _ONE
                cue[at + _GUESS] = _TWO * flat(crop.guess)[pixel] - _ONE
                cue[at + _WIDENED] = flat(crop.widened)[pixel]
                cue[at + _SLACK], cue[at + _FIRST] = 2 * crop.slack, crop.is_first
                model_at(models.far, cm.WIDE_CELL, y, x, model)
                _compare(model, colour, cues, at + _FAR)
                model_at(models.near, CELL, y, x, model)
                _compare(model, colour, cues, at + _NEAR)
                cue[at + _AROUND] = _TWO * model[cm.OPACITY] - _ONE
                cue[at + _FAINT] = _unmixed(model, cm.FAINT_DISCRIMINANT, colour)
                middle = (model[cm.OBJECT_MEAN + 1] + model[cm.BACKGROUND_MEAN + 1]) / _TWO
                cue[at + _LIGHT] = (colour[1] - middle) / _TWO
            for side in range(2):
                start = side * cm.BACKGROUND_MOMENTS
                _find_closest(models.moments, top // CELL, left // CELL, start, pixels)
                for i in range(_PIXELS):
                    at = first + (i // CELL * TILE + i % CELL) * CUES
                    cue[at + _CLOSEST + side] = _squashed(flat(pixels)[3 * _PIXELS + i], 0.7)


def cues_of(crop: Crop, corners: Ints) -> Floats:
    """(tiles, TILE, TILE, CUES), for the tiles with these corners."""
    # In a widened band, the selection says little about whose colours are whose.
    trust = crop.visible * (1 - np.float32(0.9 if crop.is_first else 0) * crop.widened)
    models = cm.models_of(crop.rgb, crop.guess, trust)
    cues = np.empty((len(corners), TILE, TILE, CUES), np.float32)
    model, pixels = np.empty(cm.MODEL, np.float32), np.empty(4 * _PIXELS, np.float32)
    _describe(crop, models, corners, model, pixels, cues)
    return cues
