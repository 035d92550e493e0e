"""Which area a mark points at: a coarse guess, from a few looks at windows round it.

The first window suits the size of the correction. Each later one is fitted to what the last look
found, so a small thing is seen closely, and nothing ends at a window's edge. Each look is made
by a network that `training/fit_strokes.py` fits.
"""

import math
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from segmenter.arrays import Floats, Ints
from segmenter.core.regions import spans
from segmenter.core.regions.cells import flooded, grown
from segmenter.core.regions.windows import Window, colours_in, positive_pixels, shares_in
from segmenter.core.selection.cues import GRID, cues_in
from segmenter.core.selection.scene import Request, Scene
from segmenter.core.unet import stored_unet

WEIGHTS_FILE = Path(__file__).with_name("spread.npz")
Network = Callable[[Floats, Window], Floats]  # from a window's cues to its logits

_LEAST_MARGIN = 16  # px round a mark
_CLOSER = 0.6  # a window this much smaller than the last is worth another look
_MOST_LOOKS = 3  # after which windows only grow
_NEAR_MARK = 0.16  # of the window's side
_SURE, _ALIKE = 0.15, 15  # the chance and the difference in colour under which a hole is real
_AROUND = np.ones((3, 3), np.bool_)


class Guess(NamedTuple):
    """The chance, from 0 to 1, that each cell of a grid over the window is on the mark's side."""

    chances: Floats
    window: Window


def _fitted_network(cues: Floats, _: Window) -> Floats:
    """The mean of its answers for the window and for its mirror image, whose errors differ."""
    network = stored_unet(WEIGHTS_FILE)
    mirrored = network(np.ascontiguousarray(cues[None, :, ::-1]))[0, :, ::-1]
    logits: Floats = (network(cues[None])[0] + mirrored) / 2
    return logits


def spread(scene: Scene, request: Request, network: Network = _fitted_network) -> Guess:
    """The mark's side, with the area that the mark points at. The mark must claim some pixel."""
    width, whole = scene.shape[1], Window.whole(scene.shape)
    claimed = spans.difference(request.mark, request.own)
    window, side, looks = _first_window(scene, request, claimed), None, 0
    while True:
        logits = network(cues_in(scene, request, window, side), window)
        guess = pointed_at(Guess((1 + np.tanh(logits / 2)) / 2, window), request, width)
        if not request.removes:
            guess = _without_false_holes(scene, request, guess)
        gained = gain_of(guess, request, width)
        side = spans.union(request.own, gained)
        found = Window.round(spans.union(gained, claimed), width)
        reach = max(found.shape)
        fitted = found.widened(max(0.25 * reach, window.side / 6 - reach / 2, _LEAST_MARGIN))
        fitted, looks = fitted.within(whole), looks + 1
        if found.widened(window.side / 64).within(whole).joined(window) != window:
            if request.is_box and looks > 1:
                return guess
            fitted = found.widened(reach / 2).joined(fitted).within(whole)
            window = fitted if looks < _MOST_LOOKS else fitted.joined(window)
        elif looks == 1 or (looks < _MOST_LOOKS and fitted.side < _CLOSER * window.side):
            window = fitted
        else:
            return guess


def gain_of(guess: Guess, request: Request, width: int) -> Ints:
    """The pixels that the guess adds to the mark's side.

    Cells redraw the side's whole outline a little off, so only those round a real gain count.
    """
    chances, window = guess
    own = shares_in(request.own, width, window, (chances.shape[0], chances.shape[1]))
    field = np.subtract(chances * grown(chances - own > 0.5, 1), 0.5, dtype=np.float32)
    return spans.difference(positive_pixels(field, window, width), request.own)


def _first_window(scene: Scene, request: Request, claimed: Ints) -> Window:
    width, whole = scene.shape[1], Window.whole(scene.shape)
    marked = Window.round(claimed, width)
    if request.is_box:
        return marked.widened(max(marked.side / 5, 4)).within(whole)
    selected = spans.difference(scene.visible, request.own) if request.removes else request.own
    window = whole
    if len(selected) and len(request.own):
        gap, size = gap_between(claimed, request.own, width), math.sqrt(spans.area(selected))
        window = marked.widened(max(4 * gap, 0.4 * size, max(marked.shape) / 2, _LEAST_MARGIN))
        both = Window.round(selected, width).joined(marked)
        window = window.within(both.widened(max(1.5 * gap, both.side / 5, _LEAST_MARGIN)))
    if request.view is not None:
        window = window.within(request.view.joined(marked.widened(_LEAST_MARGIN)))
    return window.within(whole)


def gap_between(claimed: Ints, own: Ints, width: int) -> float:
    """About the greatest distance from a claimed pixel to the mark's side."""
    y, x = np.divmod(claimed[:: len(claimed) // 8 + 1].sum(axis=1, dtype=np.int64) // 2, width + 1)
    rows, lefts, rights = spans.rows_of(own, width)
    across = np.maximum(lefts - x[:, None], x[:, None] + 1 - rights).clip(0)
    return math.sqrt((across**2 + (rows - y[:, None]) ** 2).min(axis=1).max())


def pointed_at(guess: Guess, request: Request, width: int) -> Guess:
    """The guess, with no more gained than the area that is joined to the mark.

    A sliver along the present outline joins nothing, or a correction would run round the object.
    A box points at the largest area in it.
    """
    grid = guess.chances.shape[0], guess.chances.shape[1]
    own = shares_in(request.own, width, guess.window, grid)
    mark = shares_in(spans.difference(request.mark, request.own), width, guess.window, grid)
    chances = guess.chances * (mark > 0) if request.is_box else np.maximum(guess.chances, mark)
    gained = (chances > 0.5) & (own < 0.9)
    if request.is_box:
        areas, _ = ndimage.label(gained, _AROUND)
        sizes = np.bincount(areas.ravel(), gained.ravel())
        kept = gained & (areas == sizes.argmax())
    else:
        near = grown(mark > 0, round(_NEAR_MARK * grid[0]))
        leads = gained & (near | ~grown(own > 0.5, 1))
        kept = gained & grown(flooded(leads | (mark > 0), mark > 0, at_corners=True), 2)
    # The cells just outside keep their chances, which place the outline between cells.
    chances = chances * (kept | grown(kept, 1) & ~gained)
    return Guess((own + (1 - own) * chances).astype(np.float32), guess.window)


def _without_false_holes(scene: Scene, request: Request, guess: Guess) -> Guess:
    """A hole in what was gained stays only if the background clearly shows through it."""
    chances, window = guess
    parts, count = ndimage.label(chances <= 0.5)
    is_hole = np.ones(count + 1, np.bool_)
    is_hole[np.concatenate([parts[0], parts[-1], parts[:, 0], parts[:, -1], [0]])] = False
    if not is_hole.any():
        return guess
    own, marked = (
        shares_in(s, scene.shape[1], window, GRID) for s in (request.own, request.other_marks)
    )
    is_hole[parts[marked > 0]] = False
    colours, filled = colours_in(scene.guide, window, GRID).astype(np.float32), chances.copy()
    outside = colours[(parts > 0) & ~is_hole[parts]][::3]
    for hole in (parts == number for number in np.flatnonzero(is_hole)):
        around = grown(hole, 1)
        if own[around & ~hole].min() > 0.5:
            continue  # it was there before
        nearest = (
            np.abs(colours[hole][:: hole.sum() // 30 + 1, None] - outside)
            .sum(axis=2)
            .min(axis=1, initial=255)
        )
        if chances[hole].mean() > _SURE or np.median(nearest) > _ALIKE:
            filled[around] = np.maximum(filled[around], 0.9)
    return Guess(filled, window)
