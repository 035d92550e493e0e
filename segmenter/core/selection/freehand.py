"""From a line drawn by hand to the outline that it means: rounded, and on the picture's edges.

The picture is unrolled into a strip along the line, and the best path through that strip is found
by dynamic programming, as in Amini, Weymouth and Jain's active contours (1990). Each pass starts
from the last one's path, and looks more closely in a narrower strip.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage
from scipy.interpolate import CubicHermiteSpline

from segmenter.arrays import Bytes, Doubles, Floats, Longs
from segmenter.core.runtime.jit import Scalar, kernel

# In pixels of the screen, since a hand is as steady at any zoom.
_TREMOR, _SWAY = 2.5, 12  # along the line: what is evened out everywhere, and where no edge is
_REACHES = (9, 2)  # of each pass, to either side

_CELLS = 16  # of a strip, to either side, at most
_ALONG = 2.5  # cells over which an edge must keep its direction
_DARK = 24  # levels added before the logarithm, so that the noise in black is no edge
_HUE = 3  # its weight beside brightness, which shadows and texture change too
_CLEAR = 2  # times the texture beside it, at which an edge counts for half
_GRAIN = 0.02  # a change from cell to cell that is no edge even on smooth ground
# An edge earns a path up to 1 a cell. These are its costs.
_PULL = 0.6  # at the strip's side
_BEND, _LEAP = 0.2, 2  # of a step aside along an edge, and more for one from edge to edge
_UNSURE, _SURE = 0.45, 0.7  # earnings between which the path takes over from the smooth curve


def settled(rgb: Bytes, points: Doubles, scale: float) -> Doubles:
    """The outline meant by two or more points (x, y). `scale` is px to one of the screen."""
    line = _evened(spaced(_rounded(points), scale), _TREMOR)
    for reach in _REACHES:
        cells = int(np.clip(2 * reach * scale, 2, _CELLS))
        cell = reach * scale / cells
        line = spaced(line, cell)
        across = cell * normals_of(line, cells / 2)
        offsets = np.arange(-2 * cells, 2 * cells + 1)[:, None]
        edges = _edges(rgb, line[:, None] + offsets * across[:, None], cells)
        costs = _PULL * np.linspace(-1, 1, 2 * cells + 1, dtype=np.float32) ** 2 - edges
        bends, path = _BEND + _LEAP * (1 - edges) ** 2, np.empty(len(line), np.int64)
        _cheapest_path(costs, bends, np.zeros(costs.shape, np.int64), path)
        line = _evened(line + (path - cells)[:, None] * across, _ALONG)
        earned = _blurred(edges[np.arange(len(path)), path], 0.75 * _SWAY * scale / cell)
        doubt = np.interp(earned, (_UNSURE, _SURE), (1, 0))[:, None]
        line += doubt * (_evened(line, _SWAY * scale / cell) - line)
    return line


def _rounded(points: Doubles) -> Doubles:
    """A curve through the points. A right angle stays a corner."""
    points = points[np.r_[True, np.diff(points, axis=0).any(axis=1)]]
    moves = np.diff(points, axis=0)
    lengths, before, after = np.hypot(*moves.T), _unit(moves[:-1]), _unit(moves[1:])
    straightness = (2 * (before * after).sum(axis=1)).clip(0, 1)
    speeds = straightness * np.minimum(lengths[:-1], lengths[1:]) / 2
    tangents = np.pad((before + after) * speeds[:, None], ((1, 1), (0, 0)))
    spline = CubicHermiteSpline(np.arange(len(points)), points, tangents)
    curve: Doubles = spline(np.linspace(0, len(moves), 8 * len(moves) + 1))
    return curve


def spaced(line: Doubles, step: float) -> Doubles:
    """The same line, with its points about `step` px apart."""
    along = np.r_[0, np.hypot(*np.diff(line, axis=0).T).cumsum()]
    places = np.linspace(0, along[-1], max(round(along[-1] / step), 2) + 1)
    return np.column_stack([np.interp(places, along, each) for each in line.T])


def _evened(line: Doubles, sigma: float) -> Doubles:
    """Without its wobbles, but with its corners and its size. `sigma` counts points."""
    arm = max(min(round(3 * sigma), len(line) // 4), 1)
    sigma = arm / 3
    longer = np.pad(line, ((arm, arm), (0, 0)), "reflect", reflect_type="odd")
    before, after = _unit(line - longer[: -2 * arm]), _unit(longer[2 * arm :] - line)
    straightness = np.interp((before * after).sum(axis=1), (0.3, 0.8), (0, 1))
    smooth = _blurred(longer, sigma)[arm:-arm]
    smooth += _blurred(line - smooth, sigma)  # a blur alone would shrink each bend
    evened: Doubles = line + straightness[:, None] * (smooth - line)
    return evened


def normals_of(line: Doubles, sigma: float) -> Doubles:
    """Unit steps to one side of the line, whose direction is averaged over `sigma` points."""
    return _unit(_blurred(np.gradient(line, axis=0), sigma)[:, ::-1] * (1, -1))


def _unit(moves: Doubles) -> Doubles:
    headings: Doubles = moves / (np.hypot(*moves.T)[:, None] + 1e-9)
    return headings


def _blurred(values: NDArray[Scalar], sigma: float) -> NDArray[Scalar]:
    blurred: NDArray[Scalar] = ndimage.gaussian_filter1d(values, sigma, axis=0)
    return blurred


def _edges(rgb: Bytes, places: Doubles, cells: int) -> Floats:
    """From 0 to 1: how far an edge along the strip stands out from the texture beside it.

    The outer `cells` of each side are only for comparison.
    """
    rows_and_columns = places.T[::-1] - 0.5
    levels = [
        ndimage.map_coordinates(plane, rows_and_columns, np.float32, order=1, mode="nearest")
        for plane in np.moveaxis(rgb, 2, 0)
    ]
    strip = np.log(np.array(levels) + _DARK).T
    strip = _HUE * strip - (_HUE - 1) * strip.mean(axis=2, keepdims=True)
    slopes = ndimage.gaussian_filter1d(_blurred(strip, _ALONG), 1, axis=1, order=1)
    steepness = np.linalg.norm(slopes, axis=2)
    # An outline has a calm side, so even a faint one can outdo the texture behind it.
    texture = ndimage.uniform_filter1d(_blurred(steepness, _CELLS), max(cells - 3, 1), axis=1)
    sides = (np.roll(texture, way * (cells // 2 + 2), axis=1) for way in (1, -1))
    usual = _CLEAR * np.minimum(*sides) + _GRAIN
    crest = ndimage.maximum_filter1d(steepness, 3, axis=1)
    edges: Floats = (steepness**2 / (crest**2 + usual**2))[:, cells:-cells]
    return edges


@kernel
def _cheapest_path(costs: Floats, bends: Floats, origins: Longs, path: Longs) -> None:
    rows, columns = costs.shape
    for row in range(1, rows):
        for column in range(columns):
            least = np.inf
            for origin in range(max(column - 2, 0), min(column + 3, columns)):
                total = costs[row - 1, origin] + bends[row, column] * (origin - column) ** 2
                if total < least:
                    least, origins[row, column] = total, origin
            costs[row, column] += least
    path[rows - 1] = 0
    for column in range(columns):
        if costs[rows - 1, column] < costs[rows - 1, path[rows - 1]]:
            path[rows - 1] = column
    for row in range(rows - 1, 0, -1):
        path[row - 1] = origins[row, path[row]]
