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
from segmenter.core.runtime.jit import flat, kernel

_CELL = 8  # px of the resolution at which grain is measured
_POOLED = 1.5  # cells
_FINE, _COARSE = 4, 8  # levels of grain at which the edge begins to firm, and is firm
_REACH = 3
_TAPS = gaussian_weights(1.5, _REACH)
_STEEPER = 3  # than the blurred edge
_EXEMPT = 1  # among the selection's 0 and 255


class Grain(NamedTuple):
    firmness: Floats  # from 0 to 1, for each cell
    window: Window
    cell: int  # px of the picture


def grain_round(rgb: Bytes, inside: Ints, visible: Ints, step: int) -> Grain:
    """From the background beside a selection, on a picture that is `step` times smaller."""
    width, cell = rgb.shape[1], _CELL * step
    cells = Window.whole((len(rgb) // cell, width // cell))
    if not len(inside) or not cells.side:
        return Grain(np.zeros((0, 0), np.float32), cells, cell)
    cells = Window(*(side // cell for side in Window.round(inside, width))).widened(4).within(cells)
    window, roughness = cells.scaled(cell), np.zeros(cells.shape, np.float32)
    is_behind = shares_in(spans.difference(visible, inside), width, window, cells.shape) > 0.999
    _measure(colours_in(rgb, window, cells.scaled(_CELL).shape), roughness)
    # The mean of logarithms is little moved by the few cells that hold an edge or a lock of hair.
    sums = gaussian_blur(np.dstack([np.log(roughness + 0.3) * is_behind, is_behind]), _POOLED)
    grain = np.exp(sums[:, :, 0] / (sums[:, :, 1] + 1e-6))
    return Grain(((grain - _FINE) / (_COARSE - _FINE)).clip(0, 1), window, cell)


@kernel
def _measure(rgb: Bytes, roughness: Floats) -> None:
    """Each cell's mean chequer pattern in green, which neither a slope nor a straight line has."""
    for y in range(0, len(rgb), 2):
        upper, lower, sums = flat(rgb[y]), flat(rgb[y + 1]), flat(roughness[y // _CELL])
        for x in range(0, rgb.shape[1], 2):
            at = 3 * x + 1
            chequer = np.int32(upper[at]) - upper[at + 3] - lower[at] + lower[at + 3]
            sums[x // _CELL] += abs(chequer) * 4 / _CELL**2


def firm_up(opacity: Bytes, inside: Ints, widened: Ints, grain: Grain, step: int) -> None:
    """The opacity and both sets are of a picture that is `step` times smaller."""
    if grain.firmness.any():
        selected = spans.painted(inside, 255, (opacity.shape[0], opacity.shape[1]))
        spans.fill(widened, _EXEMPT, selected)
        top, left, side = grain.window.top // step, grain.window.left // step, grain.cell // step
        _firm(opacity.copy(), selected, grain.firmness, top, left, side, opacity)


@kernel
def _firm(
    found: Bytes, selected: Bytes, firmness: Floats, top: int, left: int, side: int, opacity: Bytes
) -> None:
    (height, width), (rows, columns) = found.shape, firmness.shape
    for y in range(top, height):
        row = min((y - top) // side, rows - 1)
        for column in range(columns):
            share, start = firmness[row, column], left + column * side
            stop = start + side if column < columns - 1 else width
            for x in range(start, stop if share > 0 else start):
                level, chosen = np.float32(found[y, x]), np.float32(selected[y, x])
                if level == chosen or chosen == _EXEMPT:
                    continue
                mean = np.float32(0)
                for i in range(len(_TAPS)):
                    line = flat(found[min(max(y + i - _REACH, 0), height - 1)])
                    for j in range(len(_TAPS)):
                        mean += _TAPS[i] * _TAPS[j] * line[min(max(x + j - _REACH, 0), width - 1)]
                firm = 127.5 + _STEEPER * (mean - 127.5)
                firm = min(max(firm, min(level, chosen)), max(level, chosen))
                opacity[y, x] = level + share * (firm - level) + 0.5
