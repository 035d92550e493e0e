"""How a photograph's segments look: their colour, texture, surroundings and place.

Texture and surroundings are taken from a copy of one size, so that classes carry over to the
same kind of scene at another resolution.
"""

import math
from collections.abc import Iterable
from weakref import WeakKeyDictionary

import numpy as np
from PIL import Image

from segmenter.arrays import Doubles, Floats, Longs
from segmenter.classes.outlines import middles
from segmenter.core.counting.filters import blurred, reduced
from segmenter.core.regions.runs import sample_labels
from segmenter.picture import Picture
from segmenter.segmentation.result import Result

Columns = dict[str, Doubles]

_PIXELS = 200_000  # in the copy
_CELL = 4  # of its pixels a side, in the grid on which maps are averaged over segments
_DARK = 16  # levels: added before logarithms, since noise rules below it
_NEAR, _FAR = 2.5, 8  # cells
_COLOURS = "lightness", "redness", "yellowness"
_FLAT = 2e-5  # squared slope of the logarithm, under which a direction is mere noise

_maps: WeakKeyDictionary[Picture, dict[str, Floats]] = WeakKeyDictionary()


def colour(result: Result) -> Columns:
    totals = result.segments.totals
    return opponents(*(totals[:, 1:4] / totals[:, :1]).T)


def texture(result: Result) -> Columns:
    maps = _maps_of(result.picture)
    return _averaged(result, ((name, maps[name]) for name in maps if name not in _COLOURS))


def context(result: Result) -> Columns:
    """Colour and texture round each segment, near and far, and above and below it."""
    around = {}
    for name, image in _maps_of(result.picture).items():
        near = around[f"{name}_near"] = blurred(image, _NEAR)
        around[f"{name}_far"] = blurred(image, _FAR)
        if name in _COLOURS:
            rows = np.arange(len(image))
            around[f"{name}_above"] = near.take(rows - _FAR, axis=0, mode="clip")
            around[f"{name}_below"] = near.take(rows + _FAR, axis=0, mode="clip")
    return _averaged(result, around.items())


def place(result: Result) -> Columns:
    """Up and down mean something in most photographs, as does the middle; left and right don't."""
    x, y = (middles(result) / (result.picture.width, result.picture.height)).T
    return {"height": y, "sideways": np.abs(x - 0.5)}


def opponents(red: Doubles, green: Doubles, blue: Doubles) -> Columns:
    """Logarithms, so that a shadow changes the lightness and little else."""
    red, green, blue = (np.log(each + _DARK) for each in (red, green, blue))
    return {
        "lightness": (red + 2 * green + blue) / 4,
        "redness": red - green,
        "yellowness": (red + green) / 2 - blue,
    }


def _maps_of(picture: Picture) -> dict[str, Floats]:
    """Colour, and the amount and direction of detail at three sizes, for each cell."""
    if picture not in _maps:
        scale = min(1, math.sqrt(_PIXELS / (picture.width * picture.height)))
        size = math.ceil(picture.width * scale), math.ceil(picture.height * scale)
        small = Image.fromarray(picture.rgb).resize(size, Image.Resampling.BOX)
        cells = np.asarray(small.reduce(_CELL), np.float64).transpose(2, 0, 1)
        maps = opponents(*cells)
        grey = np.log(np.asarray(small.convert("L"), np.float32) + _DARK)
        for step in 1, 2, 4:
            level = np.pad(reduced(grey, step), ((0, 1), (0, 1)), "edge")
            across, down = (
                np.log(reduced(np.abs(shifted - level[:-1, :-1]), _CELL // step) + 0.005 * step)
                for shifted in (level[:-1, 1:], level[1:, :-1])
            )
            maps[f"detail{step}"], maps[f"upright_detail{step}"] = across + down, across - down
        _maps[picture] = {name: each.astype(np.float32, "C") for name, each in maps.items()}
        _maps[picture] |= _lines_in(grey)
    return _maps[picture]


def _lines_in(grey: Floats) -> dict[str, Floats]:
    """How far edges run one way, as on a fence but not in leaves: the structure tensor."""
    smooth = np.pad(blurred(grey, 0.7), 1, "edge")
    across, down = (smooth[1:-1, 2:] - smooth[1:-1, :-2], smooth[2:, 1:-1] - smooth[:-2, 1:-1])
    xx, yy, xy = (
        blurred(reduced(each, _CELL), 1) / 4 for each in (across**2, down**2, across * down)
    )
    upright, slanted = (xx - yy) / (xx + yy + _FLAT), 2 * np.abs(xy) / (xx + yy + _FLAT)
    return {"lines": np.hypot(upright, slanted), "upright_lines": upright, "slanted_lines": slanted}


def _averaged(result: Result, maps: Iterable[tuple[str, Floats]]) -> Columns:
    """Each map's mean over each segment."""
    cells, owners = cells_of_segments(result, *_maps_of(result.picture)["lightness"].shape)
    counts = np.bincount(owners + 1)[1:]
    return {name: np.bincount(owners + 1, image.take(cells))[1:] / counts for name, image in maps}


def cells_of_segments(result: Result, rows: int, columns: int) -> tuple[Longs, Longs]:
    """A grid's cells, and each one's segment. Centroids count too, as small segments hold none."""
    scale = columns / result.picture.width, rows / result.picture.height
    x, y = (middles(result) * scale).astype(np.int64).T
    cells = np.append(np.arange(rows * columns), y * columns + x)
    return cells, np.append(sample_labels(result.runs, rows, columns), np.arange(result.count))
