"""From a coarse guess at an area to its exact pixels, wherever the guess came from."""

import math

import numpy as np

from segmenter.arrays import Ints
from segmenter.core.filters import gaussian_blur
from segmenter.core.matting.opacity import Subject, find_opacity
from segmenter.core.regions import spans
from segmenter.core.regions.windows import Window, colours_in, positive_pixels, shares_in
from segmenter.core.runtime.threads import ThreadPool
from segmenter.core.selection.scene import Request, Scene
from segmenter.core.selection.spread import Guess

_FINER = 4  # each round looks this much more closely, which suits the matte's slack
_MOST_CELLS = 800**2  # of a round. The matte does the rest when the object is cut out.
_CALM = 0.9  # cells of a round
_LEEWAY = 3  # cells of the guess, by which the edge may move outwards
_SPECK = 4  # cells of the guess
_REMNANT = 0.05  # of what is removed


def gained_pixels(scene: Scene, request: Request, guess: Guess, pool: ThreadPool) -> Ints:
    """What the guess adds to the mark's side, with its outline moved onto the picture's edges."""
    width = scene.shape[1]
    cell = guess.window.side / math.sqrt(guess.chances.size)
    gained = spans.difference(
        positive_pixels(guess.chances - 0.5, guess.window, width), request.own
    )
    if not len(gained):
        return gained
    allowed = spans.grown(gained, math.ceil(_LEEWAY * cell), scene.shape)
    window = Window.round(allowed, width).widened(2 * cell + 4).within(Window.whole(scene.shape))
    side, spacing = spans.union(request.own, gained), max(1, cell / _FINER)
    while True:
        side = _snapped(scene, request, side, window, spacing, pool)
        finer = max(1, spacing / _FINER, window.side / math.sqrt(_MOST_CELLS))
        if finer > spacing / 2:
            return spans.difference(spans.intersection(side, allowed), request.own)
        spacing = finer


def _snapped(
    scene: Scene, request: Request, side: Ints, window: Window, spacing: float, pool: ThreadPool
) -> Ints:
    """The side's pixels in the window, by its matte on cells of `spacing` pixels."""
    width = scene.shape[1]
    grid = math.ceil(window.shape[0] / spacing), math.ceil(window.shape[1] / spacing)
    visible = shares_in(scene.visible, width, window, grid) > 0.5
    inside = (shares_in(side, width, window, grid) > 0.5) != request.removes
    rgb = colours_in(scene.guide, window, grid)
    subject = Subject(
        rgb, spans.of_mask(inside & visible), spans.of_mask(visible), side[:0], slack=1
    )
    # Single hairs are the matte's to find later. Here they would only fray the outline.
    field = gaussian_blur(find_opacity(subject, pool).astype(np.float32) - 127.5, _CALM)
    found = positive_pixels(-field if request.removes else field, window, width)
    return spans.union(request.own, found)


def with_specks(scene: Scene, request: Request, gained: Ints, cell: float) -> Ints:
    """Also the unmarked crumbs of the other side that the gain would leave in it or beside it."""
    width = scene.shape[1]
    rest = spans.difference(scene.visible, spans.union(request.own, gained))
    parts = spans.parts(rest, width)
    areas = np.bincount(parts, rest[:, 1] - rest[:, 0])
    small = areas <= max(_SPECK * cell**2, _REMNANT * spans.area(gained) * request.removes)
    small[parts[spans.overlaps(request.other_marks, rest)[0]]] = False
    if len(areas):
        small[areas.argmax()] = False  # the other side itself, however little is left
    crumbs = spans.joined_to(rest[small[parts]], spans.grown(gained, 1, scene.shape), width)
    return spans.union(gained, crumbs)
