"""A click that was aimed at a sliver of background, but that a guess takes for a large mistake."""

import numpy as np
from scipy import ndimage

from segmenter.arrays import Bools, Bytes, Floats, Ints
from segmenter.core.filters import gaussian_blur
from segmenter.core.regions import spans
from segmenter.core.regions.windows import Window, colours_in, shares_in
from segmenter.core.selection.gaps import frequencies_of, grid_of
from segmenter.core.selection.scene import Request, Scene
from segmenter.core.selection.spread import Guess, gain_of

_MUCH = 0.015  # of the selection
_CLICK = 0.1  # of the removed area's side: a shorter mark says nothing of its extent
_SLIVER = 0.05  # of the removed area
_WEAKER = 0.4  # of the contrast along the outline that is given up
_WEAK_PART = 0.3  # the quantile of an outline's contrast that stands for it
_FOREIGN = 0.12  # the mean chance that the removed colours are the background's
_MARGIN = 8  # px round a sliver


def restrained(scene: Scene, request: Request, guess: Guess) -> Guess:
    """The guess; or just the segment under a click that would remove much else without cause.

    It has none to remove what looks nothing like the background, to give up a clear outline for a
    faint one, or to remove most of an object of which no stroke says what is to stay.
    """
    if not request.removes or not len(request.own):
        return guess
    width, claimed = scene.shape[1], spans.difference(request.mark, request.own)
    gained = gain_of(guess, request, width)
    removed, selected = spans.area(gained), spans.area(scene.visible) - spans.area(request.own)
    is_click = max(Window.round(claimed, width).shape) <= _CLICK * removed**0.5
    if removed < _MUCH * selected or not is_click:
        return guess
    labels = scene.run_labels[spans.overlaps(claimed, scene.runs)[0]]
    sliver = spans.joined(*scene.runs[np.isin(scene.run_labels, labels)].T)
    sliver = spans.joined_to(spans.difference(sliver, request.own), claimed, width)
    is_unvouched = 2 * removed > selected and not len(request.other_marks)
    is_thin = spans.area(sliver) <= _SLIVER * removed
    if not (is_thin and (is_unvouched or _is_implausible(scene, request, gained))):
        return guess
    window = Window.round(sliver, width).widened(_MARGIN).within(Window.whole(scene.shape))
    chances = shares_in(spans.union(sliver, request.own), width, window, grid_of(window))
    return Guess(chances, window)


def _is_implausible(scene: Scene, request: Request, gained: Ints) -> bool:
    width, whole = scene.shape[1], Window.whole(scene.shape)
    window = Window.round(gained, width)
    window = window.widened(window.side / 2).within(whole)
    grid = grid_of(window)
    behind, removed = (shares_in(each, width, window, grid) > 0.5 for each in (request.own, gained))
    rgb = colours_in(scene.guide, window, grid)
    there, here = (frequencies_of(rgb, np.float32(1) * side)[removed] for side in (behind, removed))
    if behind.any() and np.sum(there / (there + here)) < _FOREIGN * len(here):
        return True
    old, new = (_contrasts(rgb, removed, side) for side in (behind, ~behind & ~removed))
    if not len(old) or not len(new):
        return False
    return bool(np.quantile(new, _WEAK_PART) < _WEAKER * np.quantile(old, _WEAK_PART))


def _contrasts(rgb: Bytes, area: Bools, other: Bools) -> Floats:
    """The distance between the two sides' mean colours, at each cell where they meet."""
    border = area & ndimage.binary_dilation(other)
    means = []
    for side in area, other:
        sums = gaussian_blur(np.dstack([rgb * side[:, :, None], side]).astype(np.float32), 2)[
            border
        ]
        means.append(sums[:, :3] / sums[:, 3:])
    contrasts: Floats = np.linalg.norm(means[0] - means[1], axis=1)
    return contrasts
