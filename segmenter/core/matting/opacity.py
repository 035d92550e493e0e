"""Each pixel's opacity, from a hard selection.

A network that `training/fit_matte.py` fits corrects the selection in a wide band, on a reduced
picture. It then runs at each finer resolution, but only where the last found anything other than
the selection. So the band is narrow along a clean edge, and wide in hair.
"""

import math
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from segmenter.arrays import Bools, Bytes, Floats, Ints
from segmenter.core.filters import doubled
from segmenter.core.matting.blocks import TILE, Block, blocks_of, padded
from segmenter.core.matting.cues import Crop, cues_of
from segmenter.core.matting.grain import firm_up, grain_round
from segmenter.core.regions import spans
from segmenter.core.regions.spans import Shape
from segmenter.core.regions.windows import Window, colours_in, shares_in
from segmenter.core.runtime.jit import flat, inline, kernel
from segmenter.core.runtime.threads import ThreadPool
from segmenter.core.unet import stored_unet

WEIGHTS_FILE = Path(__file__).with_name("opacity.npz")

_FIRST_SIDE = 450  # px: the first resolution leaves the object no larger than this square
# The first band's rings: pairs of pixels further outwards and inwards, and a weight.
_FADE = ((4, 2, 255), (1, 0, 170), (1, 1, 85))
_DOUBT = 0.025  # an opacity this far from the selection's is looked at more closely
_FAINT = 0.01  # and one this near to clear or solid is rounded off
_ATTACHED = 12  # of 255: the faintest hair that holds a piece to the object
_GAP_DEPTH = 3  # px of the first resolution, within which a gap needn't be open to the background
_WISP = 1.5  # px of the first resolution, each way: under the hair brush, what is thinner is hair
_GRAZED = 3  # px of the band in a tile. One doubtful pixel in its corner opens four.
_PINHOLE = 1.5  # px of the first band, each way
_SPREAD = 1  # px round a doubtful one


class Subject(NamedTuple):
    """A picture, and sets of its pixels as spans."""

    rgb: Bytes
    inside: Ints
    visible: Ints
    widened: Ints  # where the edge may be, however far from the outline
    slack: float = 0  # as in `Crop`


class _Level(NamedTuple):
    step: int  # px of the picture, each way, in a pixel of this level
    opacity: Bytes
    band: Bytes  # how far the next level may change each pixel; padded to its whole tiles


def outline_of(inside: Ints, visible: Ints, shape: Shape, reach: int = 1) -> Ints:
    """The pixels within `reach` of both the selection and the visible rest."""
    sides = inside, spans.difference(visible, inside)
    return spans.intersection(*(spans.grown(side, reach, shape) for side in sides))


def find_opacity(subject: Subject, pool: ThreadPool) -> Bytes:
    """(H, W), from 0 to 255."""
    shape = subject.rgb.shape[0], subject.rgb.shape[1]
    halvings = math.log2(max(math.sqrt(spans.area(subject.inside)) / _FIRST_SIDE, 2))
    steps = [2**k for k in range(math.ceil(halvings), -1, -1) if 2**k <= min(shape)]
    if len(subject.widened):
        subject = _without_wisps(subject, _WISP * steps[0])
    coarser = _start(subject, 2 * steps[0])
    grain = None if subject.slack else grain_round(*subject[:3], steps[0])
    for number, step in enumerate(steps):
        size = shape[0] // step, shape[1] // step
        inside = subject.inside if step == 1 else spans.resized(subject.inside, shape, size)
        level = _Level(step, spans.painted(inside, 255, size), _no_band(shape, step))
        blocks = blocks_of(_open_tiles(coarser.band))
        # An error in the selection is twice as many pixels at each finer level.
        slack = min(1.0, subject.slack + max(0, number - 1) / 2)
        refine = partial(_refine, subject._replace(slack=slack), coarser, level, blocks)
        pool.part(0.5 / step if number else 0, 1 / step).map(refine, len(blocks))
        if grain:  # a selection drops its own strays
            widened = spans.resized(subject.widened, shape, size)
            firm_up(level.opacity, level.band, inside, widened, grain, step)
            if number == 0 and step > 1:
                _drop_strays(level, inside, widened)
        if step > 1:  # a whisker may be too thin to show at this resolution
            _open_band(level.band, subject, step)
        coarser = level
    return coarser.opacity


def _open_tiles(band: Bytes) -> Bools:
    """A tile that the band only grazes isn't worth a look."""
    half = TILE // 2
    columns = band.reshape(-1, half, band.shape[1]).sum(axis=1, dtype=np.uint16)
    return np.asarray(columns.reshape(len(columns), -1, half).sum(axis=2) > _GRAZED * 255)


def _without_wisps(subject: Subject, reach: float) -> Subject:
    """A bunch of whiskers in the selection would pass for solid, with the background in it."""
    shape = subject.rgb.shape[0], subject.rgb.shape[1]
    rim = spans.dilated(spans.difference(subject.visible, subject.inside), reach, shape)
    body = spans.dilated(spans.difference(subject.inside, rim), reach + 1, shape)
    roots = spans.difference(subject.inside, subject.widened)
    knots = spans.difference(
        spans.joined_to(subject.inside, roots, shape[1]), spans.joined_to(body, roots, shape[1])
    )
    wisps = spans.difference(subject.widened, spans.difference(body, knots))
    return subject._replace(inside=spans.difference(subject.inside, wisps))


def _drop_strays(level: _Level, inside: Ints, widened: Ints) -> None:
    """Hair grows from the object, and the gaps in it lie near the outline.

    What floats apart from the object is the background's grain or grit. A closed gap that reaches
    deeper is the object's own, such as a fold, or the white of an eye before a white wall.
    """
    size = level.opacity.shape[0], level.opacity.shape[1]
    _clear_apart(level, spans.union(inside, widened), 0)
    rest = spans.difference(spans.everything(size), inside)
    rim, gaps = spans.grown(rest, _GAP_DEPTH, size), spans.of_mask(level.opacity < 255 - _ATTACHED)
    closed = spans.difference(gaps, spans.joined_to(gaps, rest, size[1]))
    folds = spans.joined_to(closed, spans.difference(closed, rim), size[1])
    rim = spans.difference(rim, spans.difference(spans.grown(folds, 3 * _SPREAD, size), rest))
    _clear_apart(level, spans.union(rim, widened), 255)


def _clear_apart(level: _Level, roots: Ints, ground: int) -> None:
    """Give the opacity `ground` to the patches that differ from it and don't reach the roots."""
    size = height, width = level.opacity.shape[0], level.opacity.shape[1]
    contrast = level.opacity ^ np.uint8(ground)
    faint, distinct = (spans.of_mask(contrast > least) for least in (0, _ATTACHED))
    attached = spans.joined_to(distinct, roots, width)
    ghosts = spans.difference(faint, spans.joined_to(faint, roots, width))
    specks = spans.difference(distinct, attached)
    strays = spans.grown(spans.union(ghosts, specks), 2 * _SPREAD, size)
    strays = spans.difference(strays, spans.grown(spans.union(attached, roots), _SPREAD, size))
    spans.fill(strays, ground, level.opacity)
    rows, lefts, rights = spans.rows_of(strays, width)
    band_size = height, level.band.shape[1]
    spans.fill(spans.in_rows(rows, lefts, rights, band_size), 0, level.band)


def _no_band(shape: Shape, step: int) -> Bytes:
    rows, columns = (-(-(2 * side // step) // TILE) * TILE // 2 for side in shape)
    return np.zeros((rows, columns) if step > 1 else (0, 0), np.uint8)


def _start(subject: Subject, step: int) -> _Level:
    """No opacity yet, and a band that fades out, so that no hair ends abruptly."""
    shape = subject.rgb.shape[0], subject.rgb.shape[1]
    band = _no_band(shape, step)
    size = band.shape[0], band.shape[1]
    behind = spans.difference(subject.visible, subject.inside)
    gaps = spans.parts(behind, shape[1])
    pinholes = behind[
        np.bincount(gaps, behind[:, 1] - behind[:, 0])[gaps] <= (_PINHOLE * step) ** 2
    ]
    outline = outline_of(spans.union(subject.inside, pinholes), subject.visible, shape)
    near = spans.reduced(outline, shape[1], step, size)
    rest = spans.reduced(behind, shape[1], step, size)
    rings = []
    for outwards, inwards, weight in _FADE:
        near, rest = spans.grown(near, outwards, size), spans.grown(rest, inwards, size)
        rings.append((spans.intersection(near, rest), weight))
    for ring, weight in reversed(rings):
        spans.fill(ring, weight, band)
    # A wide band round a pinhole would open it along any fold of its colour.
    spans.fill(spans.reduced(spans.grown(pinholes, 1, shape), shape[1], step, size), 255, band)
    _open_band(band, subject, step)
    return _Level(step, np.empty((0, 0), np.uint8), band)


def _open_band(band: Bytes, subject: Subject, step: int) -> None:
    if len(subject.widened):
        size = band.shape[0], band.shape[1]
        spans.fill(spans.reduced(subject.widened, subject.rgb.shape[1], step, size), 255, band)


def _refine(
    subject: Subject, coarser: _Level, level: _Level, blocks: list[Block], number: int
) -> None:
    block, width = blocks[number], subject.rgb.shape[1]
    window = block.window
    part = window.within(Window.whole((level.opacity.shape[0], level.opacity.shape[1])))
    if min(part.shape) <= 0:
        return
    source = part.scaled(level.step)

    def shares(pixels: Ints) -> Floats:
        return padded(shares_in(pixels, width, source, part.shape), window)

    mask = shares(subject.inside)
    widened = shares(subject.widened) if len(subject.widened) else np.zeros(mask.shape, np.float32)
    rgb = padded(colours_in(subject.rgb, source, part.shape), window)
    if spans.area(subject.visible) == len(subject.rgb) * width:
        visible = np.ones_like(mask)
    else:
        visible = shares(subject.visible)
        rgb = rgb * (visible > 0.99)[:, :, None]  # hidden colours have no part
    is_first = coarser.opacity.size == 0
    guess = mask if is_first else doubled(coarser.opacity, window.top, window.left, window.shape)
    crop = Crop(rgb, mask, guess, widened, visible, subject.slack, is_first)
    changes = stored_unet(WEIGHTS_FILE)(cues_of(crop, block.corners), block.neighbours)
    band = doubled(coarser.band, window.top, window.left, window.shape)
    _record(crop, band, block, changes, level)


@kernel
def _record(crop: Crop, band: Floats, block: Block, changes: Floats, level: _Level) -> None:
    """Write the block's opacities, and mark the band that the next level is to look at."""
    height, width = level.opacity.shape
    last_row, last_column = band.shape[0] - 1, band.shape[1] - 1
    for tile in range(len(changes)):
        top, left = block.corners[tile, 0], block.corners[tile, 1]
        for y in range(top, min(top + TILE, height - block.window.top) * block.owned[tile]):
            row, masks, weights = block.window.top + y, flat(crop.mask[y]), flat(band[y])
            guesses, change = flat(crop.guess[y]), flat(changes[tile, y - top])
            visible, below = flat(crop.visible[y]), flat(crop.mask[min(y + 1, last_row)])
            for x in range(left, min(left + TILE, width - block.window.left)):
                column, selected = block.window.left + x, masks[x]
                found = (guesses[x] + change[x - left] - _FAINT) / (1 - 2 * _FAINT)
                found = selected + weights[x] * visible[x] * (min(max(found, 0), 1) - selected)
                flat(level.opacity)[row * width + column] = np.int32(255 * found + 0.5)
                if level.step > 1 and weights[x] > 0:
                    slope = abs(below[x] - selected) + abs(
                        masks[min(x + 1, last_column)] - selected
                    )
                    if max(abs(found - selected), slope) > _DOUBT:
                        _stamp(level.band, row, column)


@inline
def _stamp(band: Bytes, row: int, column: int) -> None:
    for y in range(max(row - _SPREAD, 0), min(row + _SPREAD + 1, band.shape[0])):
        for x in range(max(column - _SPREAD, 0), min(column + _SPREAD + 1, band.shape[1])):
            flat(band)[y * band.shape[1] + x] = 255
