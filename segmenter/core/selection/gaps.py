"""A gap in the object, such as the crook of an arm, through which the background shows.

`spread` takes a mark deep inside the selection for the middle of a large mistake, and would
remove the arm too. A gap is told by its colours instead, which are the background's.
"""

import numpy as np
from scipy import ndimage

from segmenter.arrays import Bytes, Floats
from segmenter.core.regions import spans
from segmenter.core.regions.cells import flooded
from segmenter.core.regions.windows import Window, colours_in, shares_in
from segmenter.core.selection.scene import Request, Scene
from segmenter.core.selection.spread import Guess, gap_between

_SIDE = 128  # cells, at most
_REACH = 3  # times the mark's distance from the background, within which colours are sampled
_LEAST_REACH = 32  # px
_BIN = 8  # levels of a channel


def gap_at(scene: Scene, request: Request) -> Guess | None:
    """The patch of the background's colours under a stroke, if the selection closes it in."""
    if not request.removes or not len(request.own):
        return None
    width, whole = scene.shape[1], Window.whole(scene.shape)
    claimed = spans.difference(request.mark, request.own)
    reach = max(_REACH * gap_between(claimed, request.own, width), _LEAST_REACH)
    window = Window.round(claimed, width).widened(reach).within(whole)
    grid = grid_of(window)
    own, mark, visible = (
        shares_in(pixels, width, window, grid) for pixels in (request.own, claimed, scene.visible)
    )
    colours = colours_in(scene.guide, window, grid)
    is_behind = frequencies_of(colours, own) > frequencies_of(colours, visible - own)
    area = flooded(is_behind & (visible > 0.5), mark > 0)
    beyond = (own > 0.5) | window.sides(grid, whole, on_frame=False)
    if area[mark > 0].mean() < 0.5 or (area & beyond).any():
        return None
    return Guess(np.maximum(own, area), window)


def grid_of(window: Window) -> spans.Shape:
    """Cells enough to tell the colours in a window."""
    return min(window.shape[0], _SIDE), min(window.shape[1], _SIDE)


def frequencies_of(colours: Bytes, weights: Floats) -> Floats:
    """How common each cell's colour, or one near it, is among the weighted cells."""
    shape = (256 // _BIN,) * 3
    bins = np.ravel_multi_index(tuple(np.moveaxis(colours // _BIN, 2, 0)), shape)
    counts = np.bincount(bins.ravel(), weights.ravel(), np.prod(shape)).reshape(shape)
    frequencies: Floats = ndimage.gaussian_filter(counts / (weights.sum() + 1e-9), 1).take(bins)
    return frequencies
