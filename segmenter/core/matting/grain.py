"""Before gravel, leaves or grass in sharp focus, a faint strand is more likely theirs than hair.

So where the background is grainy, the matte may depart from the selection only by what is solid
and a few pixels wide, such as a strap.
"""

from typing import NamedTuple

import numpy as np

from segmenter.arrays import Bytes, Floats, Ints
from segmenter.core.filters import gaussian_blur, gaussian_weights
from segmenter.core.regions import spans
from segmenter.core.regions.windows import Window, colours_in, shares_in
from segmenter.core.runtime.jit import flat, inline, kernel

_CELL = 8  # px of the resolution at which grain is measured
_POOLED = 1.5  # cells
_FINE, _COARSE = 4, 8  # levels of grain at which the edge begins to firm, and is firm
_REACH = 3
_TAPS = gaussian_weights(1.5, _REACH)
_STEEPER = 3  # than the blurred edge
_SETTLED = 50  # of 255: the blurred opacity is this near the selection a pixel off a clean edge
_EXEMPT = 1  # among the selection's 0 and 255


class Grain(NamedTuple):
    firmness: Floats  # from 0 to 1, for each cell
    top: int  # px, like the rest
    left: int
    cell: int


def grain_round(rgb: Bytes, inside: Ints, visible: Ints, step: int) -> Grain:
    """From the background beside a selection, on a picture that is `step` times smaller."""
    width, cell = rgb.shape[1], _CELL * step
    cells = Window.whole((len(rgb) // cell, width // cell))
    if not len(inside) or not cells.side:
        return Grain(np.zeros((0, 0), np.float32), 0, 0, cell)
    cells = Window(*(side // cell for side in Window.round(inside, width))).widened(4).within(cells)
    window, roughness = cells.scaled(cell), np.zeros(cells.shape, np.float32)
    is_behind = shares_in(spans.difference(visible, inside), width, window, cells.shape) > 0.999
    _measure(colours_in(rgb, window, cells.scaled(_CELL).shape), roughness)
    # The mean of logarithms is little moved by the few cells that hold an edge or a lock of hair.
    sums = gaussian_blur(np.dstack([np.log(roughness + 0.3) * is_behind, is_behind]), _POOLED)
    grain = np.exp(sums[:, :, 0] / (sums[:, :, 1] + 1e-6))
    firmness = ((grain - _FINE) / (_COARSE - _FINE)).clip(0, 1)
    # One more row and column cover what is left of the picture after its whole cells.
    return Grain(np.pad(firmness, (0, 1), "edge"), window.top, window.left, cell)


@kernel
def _measure(rgb: Bytes, roughness: Floats) -> None:
    """Each cell's mean chequer pattern in green, which neither a slope nor a straight line has."""
    for y in range(0, len(rgb), 2):
        upper, lower, sums = flat(rgb[y]), flat(rgb[y + 1]), flat(roughness[y // _CELL])
        for x in range(0, rgb.shape[1], 2):
            at = 3 * x + 1
            chequer = np.int32(upper[at]) - upper[at + 3] - lower[at] + lower[at + 3]
            sums[x // _CELL] += abs(chequer) * 4 / _CELL**2


def firm_up(
    opacity: Bytes, band: Bytes, inside: Ints, widened: Ints, grain: Grain, step: int
) -> None:
    """Also close the band, if there is one, where nothing is left to look at more closely.

    All but the grain are of a picture that is `step` times smaller.
    """
    if grain.firmness.any():
        selected = spans.painted(inside, 255, (opacity.shape[0], opacity.shape[1]))
        spans.fill(widened, _EXEMPT, selected)
        cells = Grain(grain.firmness, grain.top // step, grain.left // step, grain.cell // step)
        for _ in range(2):  # the second round closes the band over what the first removed
            _firm(opacity.copy(), selected, cells, opacity, band)


@inline
def _mean_round(levels: Bytes, y: int, x: int) -> float:
    (height, width), mean = levels.shape, np.float32(0)
    for i in range(len(_TAPS)):
        line = flat(levels[min(max(y + i - _REACH, 0), height - 1)])
        for j in range(len(_TAPS)):
            mean += _TAPS[i] * _TAPS[j] * line[min(max(x + j - _REACH, 0), width - 1)]
    return np.float64(mean)


@kernel
def _firm(found: Bytes, selected: Bytes, grain: Grain, opacity: Bytes, band: Bytes) -> None:
    (height, width), (rows, columns) = found.shape, grain.firmness.shape
    for row in range(rows):
        for column in range(columns):
            share = grain.firmness[row, column]
            top, left = grain.top + row * grain.cell, grain.left + column * grain.cell
            for y in range(top, min(top + grain.cell, height) if share > 0 else top):
                for x in range(left, min(left + grain.cell, width)):
                    level, chosen = np.float64(found[y, x]), np.float64(selected[y, x])
                    is_open = len(band) > 0 and band[y, x] > 0
                    if chosen == _EXEMPT or (level == chosen and not is_open):
                        continue
                    mean = _mean_round(found, y, x)
                    firm = 127.5 + _STEEPER * (mean - 127.5)
                    firm = min(max(firm, min(level, chosen)), max(level, chosen))
                    opacity[y, x] = level + share * (firm - level) + 0.5
                    if is_open and abs(mean - chosen) < _SETTLED:
                        band[y, x] *= 1 - share
