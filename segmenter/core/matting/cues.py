"""What the network that finds a matte is told about each pixel.

It sees no colour, only how each compares with the two sides' nearby. So it carries over from the
drawn hair that it was fitted on to real hair.
"""

from typing import NamedTuple

import numpy as np

from segmenter.arrays import Bytes, Floats, Ints
from segmenter.core.matting import colour_models as cm
from segmenter.core.matting.blocks import TILE
from segmenter.core.matting.colour_models import CELL, MODEL, Models, colour_at
from segmenter.core.runtime.jit import flat, frozen, inline, kernel
from segmenter.core.runtime.lanes import WIDTH, Lanes, aligned, load, splat, store, where

# A pixel's cues. Those from _NEAR and _FAR on are four each, and from _CLOSEST on two.
_MASK, _GUESS, _WIDENED, _SLACK, _FIRST, _AROUND, _FAINT, _LIGHT, _NEAR = range(9)
_FAR, _CLOSEST, CUES = 12, 16, 18
_SEARCH = 3  # nodes each way, at which the closest colour is looked for
_PIXELS = CELL * CELL
# Rows of the planes that hold one cell: after its cues come its colours, places and model.
_RED, _DOWN, _ACROSS, _MODEL = CUES, CUES + 3, CUES + 4, CUES + 5


class Crop(NamedTuple):
    """A block's pixels. All planes go from 0 to 1."""

    rgb: Bytes
    mask: Floats  # the selection
    guess: Floats  # the matte found at half this resolution, or the selection if `is_first`
    widened: Floats  # where the user said that the edge is wide
    visible: Floats
    slack: float  # how far off the selection may be: 0 is about a pixel, and 1 about four
    is_first: bool


class _Cell(NamedTuple):
    """A vector of one cell's pixels."""

    planes: Floats  # (rows, _PIXELS)
    first: int  # pixel


@inline
def _get(cell: _Cell, row: int) -> Lanes:
    return load(cell.planes, row * _PIXELS + cell.first)


@inline
def _put(cell: _Cell, row: int, values: Lanes) -> None:
    store(cell.planes, row * _PIXELS + cell.first, values)


@inline
def _clipped(values: Lanes, low: float, high: float) -> Lanes:
    return where(values < low, low, where(high < values, high, values))


@inline
def _squashed(square: Lanes, half: float) -> Lanes:
    """A squared distance as about 4 d / (d + half) - 2, with no need of a root."""
    return 2 * (square / (square + half * half / 9) + square / (square + half * half * 9)) - 2


@inline
def _interpolate(models: Floats, top: float, left: float, scale: float, cell: _Cell) -> None:
    """Each pixel's model. The cell begins at (top, left) in nodes, and a pixel is `scale` nodes."""
    rows, columns, _ = models.shape
    row, column = max(int(top + scale), 0), max(int(left + scale), 0)
    down = _clipped(_get(cell, _DOWN) * scale + (top - row), 0, 1)
    across = _clipped(_get(cell, _ACROSS) * scale + (left - column), 0, 1)
    model, at = flat(models), (row * columns + column) * MODEL
    right, below = MODEL * (column + 1 < columns), MODEL * columns * (row + 1 < rows)
    a, b, c, d = (1 - down) * (1 - across), (1 - down) * across, down * (1 - across), down * across
    for i in range(at, at + cm.MOTTLE):
        upper = a * model[i] + b * model[i + right]
        _put(cell, _MODEL + i - at, upper + c * model[i + below] + d * model[i + below + right])


@inline
def _strangeness(cell: _Cell, mean: int, precision: int) -> Lanes:
    """Mahalanobis's distance, squashed."""
    m, p = _MODEL + mean, _MODEL + precision
    r, g = _get(cell, _RED) - _get(cell, m), _get(cell, _RED + 1) - _get(cell, m + 1)
    b = _get(cell, _RED + 2) - _get(cell, m + 2)
    along = _get(cell, p) * r * r + _get(cell, p + 1) * g * g + _get(cell, p + 2) * b * b
    across = _get(cell, p + 3) * r * g + _get(cell, p + 4) * r * b + _get(cell, p + 5) * g * b
    return _squashed(_clipped(along + 2 * across, 0, 1e9), 4)


@inline
def _unmixed(cell: _Cell, discriminant: int) -> Lanes:
    """-1 at the background's mean colour, and 1 at the object's."""
    place = _get(cell, _MODEL + discriminant + 3)
    for channel in range(3):
        place += _get(cell, _MODEL + discriminant + channel) * _get(cell, _RED + channel)
    return _clipped(2 * place, -2, 2)


@inline
def _closest(moments: Floats, row: int, column: int, side: int, cell: _Cell) -> Lanes:
    """The distance to the most alike of a side's colours at the nodes round the cell, squashed."""
    rows, columns, size = moments.shape
    red, green, blue = _get(cell, _RED), _get(cell, _RED + 1), _get(cell, _RED + 2)
    m, most = flat(moments), splat(0)
    for y in range(max(row + 1 - _SEARCH, 0), min(row + _SEARCH + 1, rows)):
        for x in range(max(column + 1 - _SEARCH, 0), min(column + _SEARCH + 1, columns)):
            at = (y * columns + x) * size + cm.LIKENESS + 4 * side
            likeness = red * m[at] + m[at + 3] + green * m[at + 1] + blue * m[at + 2]
            most = where(most < likeness, likeness, most)
    square = red * red + green * green + blue * blue + cm.DISTANT - most
    return _squashed(_clipped(square, 0, 30), 0.7)


@inline
def _compare(models: Models, top: int, left: int, cell: _Cell) -> None:
    for at in (_FAR, _NEAR):
        size, offset = (TILE, cm.WIDE_OFFSET) if at == _FAR else (CELL, 0.0)
        nodes = models.far if at == _FAR else models.near
        _interpolate(nodes, (top - offset) / size, (left - offset) / size, 1 / size, cell)
        _put(cell, at, _unmixed(cell, cm.DISCRIMINANT))
        _put(cell, at + 1, 4 * _get(cell, _MODEL + cm.SEPARATION) - 2)
        _put(cell, at + 2, _strangeness(cell, cm.OBJECT_MEAN, cm.OBJECT_PRECISION))
        _put(cell, at + 3, _strangeness(cell, cm.BACKGROUND_MEAN, cm.BACKGROUND_PRECISION))
    _put(cell, _AROUND, 2 * _get(cell, _MODEL + cm.OPACITY) - 1)
    _put(cell, _FAINT, _unmixed(cell, cm.FAINT_DISCRIMINANT))
    greens = _get(cell, _MODEL + cm.OBJECT_MEAN + 1) + _get(cell, _MODEL + cm.BACKGROUND_MEAN + 1)
    _put(cell, _LIGHT, _get(cell, _RED + 1) * 0.5 - greens * 0.25)
    for side in range(2):
        _put(cell, _CLOSEST + side, _closest(models.moments, top // CELL, left // CELL, side, cell))


@kernel
def _describe(crop: Crop, models: Models, corners: Ints, planes: Floats, cues: Floats) -> None:
    width, cue, plane, cells = crop.mask.shape[1], flat(cues), flat(planes), TILE // CELL
    for tile in range(len(corners)):
        for number in range(cells * cells):
            top, left = number // cells * CELL, number % cells * CELL
            first = ((tile * TILE + top) * TILE + left) * CUES
            top, left = top + corners[tile, 0], left + corners[tile, 1]
            for i in range(_PIXELS):
                pixel = (top + i // CELL) * width + left + i % CELL
                for channel, level in enumerate(colour_at(crop.rgb, pixel)):
                    plane[(_RED + channel) * _PIXELS + i] = level
                plane[_MASK * _PIXELS + i] = 2 * flat(crop.mask)[pixel] - 1
                plane[_GUESS * _PIXELS + i] = 2 * flat(crop.guess)[pixel] - 1
                plane[_WIDENED * _PIXELS + i] = flat(crop.widened)[pixel]
            for i in range(0, _PIXELS, WIDTH):
                _compare(models, top, left, _Cell(planes, i))
            for i in range(_PIXELS):
                at = first + (i // CELL * TILE + i % CELL) * CUES
                for row in range(CUES):
                    cue[at + row] = plane[row * _PIXELS + i]


def cues_of(crop: Crop, corners: Ints) -> Floats:
    """(tiles, TILE, TILE, CUES), for the tiles with these corners."""
    # In a widened band, the selection says little about whose colours are whose.
    trust, strands = crop.visible, crop.widened
    if strands.max() > 0:
        trust = trust * (1 - np.float32(0.95) * strands)
        strands = strands * (not crop.is_first)
    planes = aligned(_MODEL + MODEL, _PIXELS)
    planes[_DOWN], planes[_ACROSS] = np.indices((CELL, CELL)).reshape(2, -1) + 0.5
    planes[_SLACK], planes[_FIRST] = 2 * crop.slack, crop.is_first
    cues = np.empty((len(corners), TILE, TILE, CUES), np.float32)
    models = cm.models_of(frozen(crop.rgb), crop.guess, trust, strands, corners, strict=False)
    _describe(crop, models, corners, planes, cues)
    return cues
