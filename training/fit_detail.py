"""Fit the network that adds detail to SAM's answers: python -m training.fit_detail SHARED_FOLDER

It sees what SAM makes of simulated clicks on collages. The second round's clicks correct what the
first round's network selects. It takes about twenty minutes on one core. The stored weights
had these rounds in several shorter runs, so a new fit will differ a little.
"""

import sys
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

import segmenter
from segmenter import Box, Progress, Result, Selection, Stroke
from segmenter.arrays import Bools, Floats, Longs
from segmenter.core.matting.blocks import TILE
from segmenter.core.regions.windows import Window, shares_in
from segmenter.core.selection.detail import WEIGHTS_FILE, open_cells
from segmenter.core.selection.detail_cues import CUES, View, cues_of, enlarged, view_of
from segmenter.core.selection.scene import Request, Scene
from segmenter.core.unet import stored_unet
from segmenter.editing.corrections import corrected, request_of, scene_for
from segmenter.editing.marks import Mark
from segmenter.editing.prompts import answer_to
from training.collages import Thing, collages
from training.simulation import depth_in, strokes_in
from training.unet import Example, UNet, fit

WIDTHS = (16, 32, 32)
ROUNDS = (40, 5000), (50, 9500)  # collages and steps
_CLICKS, _CLICKS_IF_ROUGH = 8, 3
_ROUGHNESS = 2  # px by which a person's outline may be off
_REAL_WEIGHT = 3  # of a turn on a thing that was photographed where it stands
_THIN_WEIGHT = 2.5  # more for a wire, which is lost if it comes out in dots
_WIDE, _MARKS_REACH = 5, 16  # px
_SIDE, _CONTEXT = 48, 2 * TILE  # px of an example, and round it
_TILES = _SIDE // TILE
_CORNERS = _CONTEXT + TILE * np.argwhere(np.ones((_TILES, _TILES))).astype(np.int32, order="C")


class Turn(NamedTuple):
    """A mark, and SAM's answer to it."""

    scene: Scene
    request: Request
    logits: Floats
    doubtful: Bools  # the cells that the network is asked about
    truth: Selection
    known: Selection  # the pixels where the truth can be trusted
    places: Longs  # (n, 2): rows and columns that are worth an example


def _next_mark(selected: Bools, truth: Bools, known: Bools, random: Generator) -> Mark | None:
    """Mostly a click in the deepest mistake."""
    if not selected.any() and random.random() < 0.15:
        left, top, width, height = cv2.boundingRect(truth.view(np.uint8))
        margins = random.uniform(0, 10, 4) * (-1, -1, 1, 1)
        return Box(*np.add((left, top, left + width, top + height), margins))
    wrong = truth & ~selected & known, selected & ~truth & known
    depths = np.stack([depth_in(area) for area in wrong])
    places = np.flatnonzero(depths)
    if not len(places):
        return None
    luck = random.random(len(places)) ** random.choice([0.01, 0.01, 8])
    side, y, x = np.unravel_index(places[(depths.flat[places] * luck).argmax()], depths.shape)
    if depths[side, y, x] > 8 and random.random() < 0.15:
        return next(strokes_in(wrong[side], random, 80, 2, bool(side)))
    return Stroke([(x, y)], background=bool(side))


def _turn(
    scene: Scene, request: Request, logits: Floats, truth: Selection, known: Selection
) -> Turn:
    """Its places are SAM's mistakes, the outline and the mark, in equal numbers.

    Wide mistakes away from the mark are left out. SAM mixes up the things of a collage far more
    often than real ones, and a network that learned to overrule it there spoils photographs.
    """
    shape, whole = scene.shape, Window.whole(scene.shape)
    doubtful = open_cells(request, logits, whole)[1]
    answer = Selection.from_mask(enlarged(logits, shape, whole, shape) > 0)
    wrong = (answer - truth) | (truth - answer)
    wide = cv2.erode(wrong.mask().view(np.uint8), np.ones((_WIDE, _WIDE)))
    wide = Selection.from_mask(cv2.dilate(wide, np.ones((2 * _WIDE + 1,) * 2))) & wrong
    mark = Selection(shape, request.mark[: 0 if request.is_box else None])
    known -= wide - mark.grown(_MARKS_REACH)
    asked = Selection.from_mask(enlarged(doubtful, shape, whole, shape) > 0.5)
    asked -= Selection(shape, request.own)
    areas = [asked & (truth - truth.shrunk(1)), asked & known & wrong]
    areas += [mark] if request.earlier else []
    random = np.random.default_rng(0)
    places = [random.choice(np.argwhere(area.mask()), 30) for area in areas if area]
    return Turn(scene, request, logits, doubtful, truth, known, np.reshape(places, (-1, 2)))


def turns_on(result: Result, thing: Thing, random: Generator) -> list[Turn]:
    """Select a thing as a user would, with the stored network."""
    scene, truth, turns = scene_for(result), Selection.from_mask(thing.mask), []
    known = truth.inverted(result) | truth
    if not thing.is_exact:
        known -= truth.grown(_ROUGHNESS) - truth.shrunk(_ROUGHNESS)

    def guesser(selection: Selection, marks: tuple[Mark, ...]) -> Floats | None:
        logits = answer_to(result.pretrained, selection, marks, Progress())
        if logits is not None:
            turns.append(_turn(scene, request_of(scene, selection, marks), logits, truth, known))
        return logits

    selection, marks = Selection.empty(scene.shape), []
    for _ in range(_CLICKS if thing.is_exact else _CLICKS_IF_ROUGH):
        if mark := _next_mark(selection.mask(), thing.mask, known.mask(), random):
            marks.append(mark)
            selection = corrected(result, selection, marks, guesser=guesser)
    return [turn for turn in turns if len(turn.places)] * (1 if thing.is_exact else _REAL_WEIGHT)


def _recoloured(view: View, random: Generator) -> View:
    order, gain = random.permutation(3), random.choice([1, random.uniform(0.35, 1)])
    offset = (1 - gain) * random.uniform(0, 255)
    view.points[:, 2:] = view.points[:, 2 + order] * gain + offset
    return view._replace(rgb=cv2.convertScaleAbs(view.rgb.take(order, 2), None, gain, offset))


def _example(turn: Turn, random: Generator) -> Example:
    shape, side = turn.scene.shape, _SIDE + 2 * _CONTEXT
    middle = random.choice(turn.places) + random.integers(-14, 15, 2)
    top, left = (middle - side // 2).clip(0, np.subtract(shape, side)).tolist()
    window = Window(left, top, left + side, top + side)
    view = _recoloured(view_of(turn.scene, turn.request, turn.logits, window, window.shape), random)
    tiles = cues_of(view, _CORNERS).reshape(_TILES, _TILES, TILE, TILE, CUES)
    inner = window.widened(-_CONTEXT)
    truth, known, own = (
        shares_in(pixels, shape[1], inner, inner.shape)
        for pixels in (turn.truth.spans, turn.known.spans, turn.request.own)
    )
    asked = enlarged(turn.doubtful, shape, inner, inner.shape) > 0
    thin = cv2.morphologyEx(truth, cv2.MORPH_TOPHAT, np.ones((3, 3)))
    weights = known * (1 - own) * asked * (1 + _THIN_WEIGHT * thin)
    wanted = truth, weights, enlarged(turn.logits, shape, inner, inner.shape)
    return tiles.swapaxes(1, 2).reshape(_SIDE, _SIDE, CUES), np.dstack(wanted)


def _loss(change: Tensor, wanted: Tensor) -> Tensor:
    truth, weights, logits = wanted.unbind(1)
    return 4 * binary_cross_entropy_with_logits(logits + change, truth, weights)


def train(network: UNet, turns: list[Turn], steps: int, random: Generator) -> None:
    def examples() -> Iterator[Example]:
        while True:
            yield _example(turns[random.integers(len(turns))], random)

    fit(
        network,
        lambda _: examples(),
        _loss,
        WEIGHTS_FILE,
        steps=steps,
        uses=2.5,
        precision=torch.bfloat16,
    )
    stored_unet.cache_clear()


def main(shared: Path) -> None:
    torch.manual_seed(0)
    random, network, turns = np.random.default_rng(1), UNet(CUES, WIDTHS), []
    pictures = collages(shared, np.random.default_rng(0))
    np.savez(WEIGHTS_FILE, **{name: 0 * values for name, values in network.arrays().items()})
    for count, steps in ROUNDS:
        for rgb, things in islice(pictures, count):
            result = segmenter.segment(rgb, models=True)
            turns += [turn for thing in things for turn in turns_on(result, thing, random)]
        train(network, turns, steps, random)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
