"""From a coarse guess at an area to its exact pixels, wherever the guess came from."""

import math

import numpy as np
from scipy import ndimage

from segmenter.arrays import Floats, Ints
from segmenter.core.filters import gaussian_blur
from segmenter.core.matting.opacity import Subject, find_opacity
from segmenter.core.regions import spans
from segmenter.core.regions.spans import Shape
from segmenter.core.regions.windows import Window, colours_in, positive_pixels, shares_in
from segmenter.core.runtime.threads import ThreadPool
from segmenter.core.selection.scene import Request, Scene
from segmenter.core.selection.spread import Guess, gain_of

_FINER = 4  # each round looks this much more closely, which suits the matte's slack
_MOST_CELLS = 800**2  # of a round. The matte does the rest when the object is cut out.
_CALM = 0.7  # cells of a round
_LEAN = 0.15  # of opacity, at first: people outline a soft edge on its outside
_PULL = 0.8  # the guess's first weight beside the matte's, which would drop a stripe at the rim
_LEEWAY = 3  # cells of the guess, by which the edge may move outwards
_SPECK = 4  # cells of the guess
# Of what is removed: a piece of the old outline, and an island, which may be a thing of its own.
_REMNANT, _ISLAND = 0.05, 0.002


def gained_pixels(
    scene: Scene, request: Request, guess: Guess, pool: ThreadPool, pull: float = _PULL
) -> Ints:
    """What the guess adds to the mark's side, with its outline moved onto the picture's edges."""
    width = scene.shape[1]
    cell = guess.window.side / math.sqrt(guess.chances.size)
    gained = gain_of(guess, request, width)
    if not len(gained):
        return gained
    allowed = spans.grown(gained, math.ceil(_LEEWAY * cell), scene.shape)
    window = Window.round(allowed, width).widened(2 * cell + 4).within(Window.whole(scene.shape))
    side, spacing = spans.union(request.own, gained), max(1, cell / _FINER)
    lean = _LEAN
    while True:
        grid = math.ceil(window.shape[0] / spacing), math.ceil(window.shape[1] / spacing)
        field = _matte_of(scene, request, side, window, grid, pool) + lean - 0.5
        field *= -1 if request.removes else 1
        field += pull * (_chances_in(guess, window, grid) - 0.5)
        side = spans.union(request.own, positive_pixels(field, window, width))
        finer = max(1, spacing / _FINER, window.side / math.sqrt(_MOST_CELLS))
        if finer > spacing / 2:
            return spans.difference(spans.intersection(side, allowed), request.own)
        spacing, lean, pull = finer, lean / 2, pull / 2


def _matte_of(
    scene: Scene, request: Request, side: Ints, window: Window, grid: Shape, pool: ThreadPool
) -> Floats:
    """The object's opacity in each cell, from 0 to 1, if the mark's side has these pixels."""
    width = scene.shape[1]
    visible = shares_in(scene.visible, width, window, grid) > 0.5
    inside = (shares_in(side, width, window, grid) > 0.5) != request.removes
    rgb = colours_in(scene.guide, window, grid)
    subject = Subject(
        rgb, spans.of_mask(inside & visible), spans.of_mask(visible), side[:0], slack=1
    )
    # Single hairs are the matte's to find later. Here they would only fray the outline.
    return gaussian_blur(np.divide(find_opacity(subject, pool), 255, dtype=np.float32), _CALM)


def _chances_in(guess: Guess, window: Window, grid: Shape) -> Floats:
    zoom = np.divide(guess.chances.shape, guess.window.shape)
    step = np.divide(window.shape, grid)
    corner = np.subtract(window[1::-1], guess.window[1::-1]) + step / 2
    chances: Floats = ndimage.affine_transform(
        guess.chances, zoom * step, zoom * corner - 0.5, grid, order=1, mode="nearest"
    )
    return chances


def with_specks(scene: Scene, request: Request, gained: Ints, cell: float) -> Ints:
    """Also the unmarked crumbs of the other side that the gain would leave in it or beside it."""
    width = scene.shape[1]
    rest = spans.difference(scene.visible, spans.union(request.own, gained))
    parts = spans.parts(rest, width)
    areas = np.bincount(parts, rest[:, 1] - rest[:, 0])
    shares = np.full(len(areas), _ISLAND)
    shares[parts[spans.overlaps(spans.grown(request.own, 1, scene.shape), rest)[0]]] = _REMNANT
    small = areas <= np.maximum(_SPECK * cell**2, shares * spans.area(gained) * request.removes)
    small[parts[spans.overlaps(request.other_marks, rest)[0]]] = False
    if len(areas):
        small[areas.argmax()] = False  # the other side itself, however little is left
    crumbs = spans.joined_to(rest[small[parts]], spans.grown(gained, 1, scene.shape), width)
    return spans.union(gained, crumbs)
