import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy import ndimage

from segmenter import (
    Cancelled,
    Progress,
    SegmenterError,
    Selection,
    blur_background,
    load,
    remove_background,
)

Y, X = np.mgrid[:200, :300]
RADIUS = np.hypot(X - 150, Y - 100)
DISC = RADIUS < 60


def red_disc():
    """A pure red disc with an anti-aliased edge, on a pattern with no red in it."""
    share = np.clip(60.5 - RADIUS, 0, 1)[:, :, None]
    pattern = np.dstack([0 * X, 120 + 60 * (X // 5 % 2), 100 + Y // 2])
    return (share * (255, 0, 0) + (1 - share) * pattern).round().astype(np.uint8)


def test_a_cut_out_has_the_originals_pixels_and_a_soft_edge(samples):
    rgb = load(samples / "coffee.png").rgb[100:300, 100:400]
    cut = remove_background(rgb, DISC)
    alpha = cut[:, :, 3]
    assert np.array_equal(cut[alpha > 0, :3], rgb[alpha > 0])
    assert (alpha[RADIUS < 55] == 255).all()
    assert not cut[RADIUS > 65].any()
    assert ((alpha > 20) & (alpha < 235)).sum() > 2 * np.pi * 60


def test_the_edge_moves_to_the_objects_real_outline():
    alpha = remove_background(red_disc(), RADIUS < 61.5)[:, :, 3]
    assert alpha[(RADIUS > 61) & (RADIUS < 61.5)].mean() < 100


def test_feather_sets_the_width_of_the_edge():
    hard, narrow, wide = (remove_background(red_disc(), DISC, feather=f)[..., 3] for f in (0, 1, 8))
    assert np.array_equal(hard, 255 * DISC)
    assert (wide % 255 > 0).sum() > 3 * (narrow % 255 > 0).sum()


def test_existing_transparency_is_kept():
    alpha = np.clip(X * 2 - 220, 0, 200).astype(np.uint8)
    picture = np.dstack([red_disc(), alpha])
    cut = remove_background(picture, DISC)[:, :, 3]
    assert np.array_equal(cut[RADIUS < 55], alpha[RADIUS < 55])
    assert (cut <= alpha).all()
    assert np.array_equal(remove_background(picture, alpha > 0)[:, :, 3], alpha)
    assert np.array_equal(blur_background(picture, DISC)[:, :, 3], alpha)


@pytest.mark.parametrize("amount", [2, 15, 50, 100])
def test_the_blur_has_no_halo(amount):
    picture = red_disc()
    blurred = blur_background(picture, DISC, amount=amount)
    assert blurred[RADIUS > 61, 0].max() <= 1
    assert blurred[RADIUS > 61, 1].min() >= 119
    assert np.array_equal(blurred[RADIUS < 55], picture[RADIUS < 55])


def test_hidden_colours_stay_out_of_the_blur():
    picture = np.dstack([red_disc(), 255 * ~(RADIUS < 62)]).astype(np.uint8)
    assert blur_background(picture, X < 20, amount=60)[RADIUS >= 62, 0].max() == 0


@pytest.mark.parametrize("amount", [3, 15, 40, 100])
def test_the_blur_is_a_gaussian_of_the_background(samples, amount):
    rgb = load(samples / "coffee.png").rgb[100:300, 100:400]
    weight, sigma = (RADIUS > 62.5)[:, :, None] * 1.0, (amount / 5, amount / 5, 0)
    total, share = (
        ndimage.gaussian_filter(x, sigma, mode="constant") for x in (rgb * weight, weight)
    )
    away = RADIUS > 66
    error = blur_background(rgb, DISC, amount=amount)[away] - total[away] / share[away]
    assert np.abs(error).mean() < 1.2


def test_no_blur_changes_nothing():
    assert np.array_equal(blur_background(red_disc(), DISC, amount=0), red_disc())


@given(st.integers(1, 40), st.integers(1, 40), st.floats(0, 100), st.floats(0, 1))
def test_any_mask_of_a_flat_picture_leaves_it_flat(height, width, amount, share):
    picture = np.full((height, width, 3), (9, 130, 255), np.uint8)
    mask = Selection.from_mask(np.random.default_rng(0).random((height, width)) < share)
    assert np.array_equal(blur_background(picture, mask, amount=amount), picture)
    cut = remove_background(picture, mask)
    assert (cut[cut[:, :, 3] > 0, :3] == (9, 130, 255)).all()


WHITE = (255 * DISC).astype(np.uint8)
MASKS = {
    "bilevel.png": Image.fromarray(DISC),
    "grey.png": Image.fromarray(WHITE),
    "ones.png": Image.fromarray(DISC.astype(np.uint8)),
    "deep.png": Image.fromarray(DISC * np.uint16(65535)),
    "lossy.jpg": Image.fromarray(WHITE),
    "red.png": Image.fromarray(np.dstack([WHITE, 0 * WHITE, 0 * WHITE])),
    "black on clear.png": Image.fromarray(np.dstack([0 * WHITE, WHITE])),
    "cut-out.png": Image.fromarray(np.dstack([red_disc(), WHITE])),
    "painted layer.png": Image.fromarray(np.dstack([WHITE, 255 * (X > 20)]).astype(np.uint8)),
}


@pytest.mark.parametrize("name", MASKS)
def test_masks_as_people_save_them_agree(tmp_path, name):
    MASKS[name].save(tmp_path / name)
    assert np.array_equal(remove_background(red_disc(), tmp_path / name, feather=0)[..., 3], WHITE)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "at least one point"),
        ({"mask": DISC.T}, "200×300 pixels, but the picture is 300×200"),
        ({"mask": DISC & False}, "empty"),
        ({"mask": DISC, "points": [(1, 1)]}, "not both"),
        ({"mask": DISC, "feather": -1}, "Edge softness"),
        ({"mask": DISC, "amount": 101}, "Blur amount"),
    ],
)
def test_bad_arguments_are_explained(arguments, message):
    with pytest.raises(SegmenterError, match=message):
        blur_background(red_disc(), **arguments)


@pytest.mark.parametrize("effect", [remove_background, blur_background])
def test_effects_can_be_cancelled(effect):
    progress = Progress()
    progress.cancel()
    with pytest.raises(Cancelled):
        effect(red_disc(), DISC, progress=progress)
