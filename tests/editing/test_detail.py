"""From SAM's coarse logits to pixels. They are imitated here, so it runs without the models."""

import numpy as np
import pytest
from PIL import Image, ImageDraw
from scipy import ndimage

import segmenter
from segmenter import Box, Selection, Stroke
from segmenter.editing.corrections import corrected

SIZE = 800, 480
BODY, TWIN = (300, 200, 420, 320), (600, 200, 720, 320)


def drawn(*boxes, wire=False, size=SIZE):
    image = Image.new("1", size)
    for box in boxes:
        ImageDraw.Draw(image).ellipse(box, 1)
    if wire:
        ImageDraw.Draw(image).line((360, 260, 240, 60), 1, 2)
    return np.array(image)


def photographed(mask):
    """With stripes and grain, so that no area is a plain one."""
    front = np.add((190, 70, 50), 25 * np.sin(np.arange(mask.shape[1]) / 5)[:, None])
    grain = np.random.default_rng(0).normal(0, 3, (*mask.shape, 3))
    return np.uint8(np.where(mask[:, :, None], front, (70, 140, 180)) + grain)


def coarse(mask):
    """Like SAM's: a thin part is below 0, but above the ground."""
    shares = np.asarray(Image.fromarray(np.float32(mask)).resize((256, 256), Image.Resampling.BOX))
    return 18 * np.sqrt(ndimage.gaussian_filter(shares, 1.2).clip(0)) - 11


def after(pixels, meant, mark, selected=None):
    result = segmenter.segment(pixels)
    selection = Selection.from_mask(np.zeros_like(meant) if selected is None else selected)
    return corrected(result, selection, [mark], guesser=lambda *_: coarse(meant)).mask()


def overlap(one, other):
    return (one & other).sum() / (one | other).sum()


@pytest.mark.parametrize("mark", [Stroke([(360, 260)]), Box(230, 50, 430, 330)])
def test_a_wire_that_the_cells_miss_is_found_at_its_own_width(mark):
    truth, apart = drawn(BODY, wire=True), ~ndimage.binary_dilation(drawn(BODY), iterations=6)
    cells = np.asarray(Image.fromarray(coarse(truth)).resize(SIZE, Image.Resampling.BILINEAR)) > 0
    found = after(photographed(truth), truth, mark)
    assert overlap(cells & apart, truth & apart) < 0.1
    assert overlap(found & apart, truth & apart) > 0.6
    assert overlap(found, truth) > 0.96


def test_a_click_reaches_behind_a_pole_but_not_to_a_twin():
    truth = drawn(BODY, TWIN)
    truth[:, 370:378] = False
    found = after(photographed(truth), truth, Stroke([(330, 260)]))
    assert overlap(found, truth & ~drawn(TWIN)) > 0.95
    assert not found[drawn(TWIN)].any() and not found[:, 372:376].any()


def test_a_correction_keeps_to_its_direction_and_does_not_run_round_the_object():
    body, bump = (100, 100, 700, 400), (60, 220, 140, 280)
    thin, truth = drawn((102, 102, 698, 398)), drawn(body, bump)
    more = after(photographed(truth), truth, Stroke([(80, 250)]), thin)
    assert more[thin].all() and more[drawn(bump)].mean() > 0.95
    assert np.array_equal(more[:, 300:], thin[:, 300:])
    less = after(photographed(thin), thin, Stroke([(80, 250)], background=True), truth)
    assert not less[~truth].any() and not less[:, :95].any()
    assert np.array_equal(less[:, 300:], truth[:, 300:])


@pytest.mark.parametrize("size", [(40, 30), (2400, 1500)])
def test_the_edge_is_the_pictures_at_any_size(size):
    truth = drawn(tuple(np.multiply(size * 2, (0.3, 0.2, 0.7, 0.8))), size=size)
    found = after(photographed(truth), truth, Box(0, 0, *size))
    rim = ndimage.binary_dilation(truth, iterations=2) & ~ndimage.binary_erosion(
        truth, iterations=2
    )
    assert np.array_equal(found[~rim], truth[~rim])


@pytest.mark.parametrize("shape", [(1, 1), (1, 600), (600, 2)])
def test_a_picture_may_be_thinner_than_a_tile(shape):
    whole = np.ones(shape, bool)
    assert after(photographed(whole), whole, Box(0, 0, *shape[::-1])).all()


def test_a_correction_of_a_large_picture_leaves_no_seam():
    truth = drawn((700, 300, 1700, 1200), size=(2400, 1500))
    half = truth & (np.arange(2400) < 1203)
    found = after(photographed(truth), truth, Stroke([(1400, 750)]), half)
    assert found[320:1180, 1150:1250].all() and overlap(found, truth) > 0.995


def test_hidden_colours_have_no_part():
    truth = drawn(BODY, wire=True)
    rgba = np.dstack([photographed(truth), np.full(truth.shape, 255, np.uint8)])
    rgba[:, 400:, 3] = 0
    first = after(rgba, truth, Stroke([(360, 260)]))
    rgba[:, 400:, :3] = 255 - rgba[:, 400:, :3]
    assert np.array_equal(first, after(rgba, truth, Stroke([(360, 260)])))
    assert first[260, 399] and not first[:, 400:].any()
