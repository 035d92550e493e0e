import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from scipy import ndimage

from segmenter import (
    Cancelled,
    Picture,
    Progress,
    SegmenterError,
    Selection,
    blur_background,
    load,
    remove_background,
)
from segmenter.core.runtime.threads import ThreadPool
from segmenter.editing.background import Cutout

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
    assert np.array_equal(cut[alpha == 255, :3], rgb[alpha == 255])
    assert (alpha[RADIUS < 50] == 255).all()
    assert not cut[RADIUS > 70].any()
    assert ((alpha > 20) & (alpha < 235)).sum() > np.pi * 60


def test_the_edge_moves_to_the_objects_real_outline():
    alpha = remove_background(red_disc(), RADIUS < 61.5)[:, :, 3]
    assert alpha[(RADIUS > 61) & (RADIUS < 61.5)].mean() < 100


def hairy(length):
    """A pale disc with thin, half clear hairs, on green; and its true opacity."""
    across = (
        np.abs((np.arctan2(Y - 100, X - 150) / (np.pi / 12) + 0.3) % 1 - 0.5) * np.pi / 12 * RADIUS
    )
    opacity = np.maximum(
        np.clip(40.5 - RADIUS, 0, 1), 0.7 * np.clip(1.2 - across, 0, 1) * (40 + length > RADIUS)
    )
    picture = opacity[:, :, None] * (240, 220, 210) + (1 - opacity[:, :, None]) * (20, 160, 40)
    return picture.round().astype(np.uint8), opacity


def error_in(cut, opacity):
    """As a share of the hard selection's."""
    return np.abs(cut[:, :, 3] / 255 - opacity).sum() / np.abs((RADIUS < 40) - opacity).sum()


def test_hair_gets_its_own_opacity_and_colour():
    picture, opacity = hairy(15)
    cut = remove_background(picture, RADIUS < 40)
    assert error_in(cut, opacity) < 0.3
    assert np.abs(cut[cut[:, :, 3] > 25, :3] - np.array([240, 220, 210])).max() <= 10


def test_smoothing_leaves_a_clean_edge_and_no_hair():
    cut = remove_background(hairy(15)[0], RADIUS < 40, smooth=3)
    assert not cut[RADIUS > 43].any() and (cut[RADIUS < 38, 3] == 255).all()


def test_a_brush_widens_the_band_and_pixels_set_by_hand_stand():
    picture, opacity = hairy(50)
    by_itself = remove_background(picture, RADIUS < 40)
    widened = remove_background(picture, RADIUS < 40, wide=(RADIUS > 38) & (RADIUS < 95))
    assert error_in(widened, opacity) < 0.75 * error_in(by_itself, opacity)
    erased = remove_background(picture, RADIUS < 40, exact=X > 160)[:, :, 3]
    assert np.array_equal(erased[X > 160], 255 * (RADIUS < 40)[X > 160])


def test_a_large_object_has_no_seams_and_threads_make_no_difference():
    radius = np.hypot(*(np.mgrid[:1301, :1403].T - (650, 800)).T)
    opacity = np.clip((640 - radius) / 3 + 0.5, 0, 1)
    picture = (
        opacity[:, :, None] * (200, 40, 30) + (1 - opacity[:, :, None]) * (60, 90, 200)
    ).astype(np.uint8)
    selection = Selection.from_mask(radius < 642)
    one, two = (
        Cutout.of(Picture(picture), selection, None, 0, None, None, None, ThreadPool(n)).matte
        for n in (1, 2)
    )
    assert np.array_equal(one.opacity, two.opacity)
    assert np.abs(one.opacity / 255 - opacity).max() < 0.7


def test_the_export_is_cropped_padded_sized_and_put_on_a_colour():
    cut = remove_background(red_disc(), DISC, crop=True)
    assert all(side in range(119, 124) for side in cut.shape[:2])
    done = remove_background(red_disc(), DISC, color="#fff", crop=True, padding=25, size=(300, 90))
    rows, columns = np.nonzero(done[:, :, 1] < 128)
    assert done.shape == (90, 300, 3) and (done[0] == 255).all()
    assert np.allclose(
        [rows.min(), rows.max(), columns.min(), columns.max()], [15, 74, 120, 179], atol=1
    )
    assert done[:, :, 0].min() >= 245  # no rim
    assert remove_background(red_disc(), DISC, size=150).shape == (100, 150, 4)


def test_an_object_that_the_picture_cuts_off_stays_on_that_edge():
    alpha = remove_background(red_disc()[:120], DISC[:120], crop=True, padding=10, size=(100, 200))[
        :, :, 3
    ]
    assert alpha[-1].any() and not alpha[:100].any() and not alpha[:, 0].any()


def test_a_lens_spreads_a_highlight_into_an_even_disc():
    picture = np.zeros((200, 300, 3), np.uint8)
    picture[99:102, 149:152] = 255
    blurred = blur_background(picture, X < 5, amount=50, lens=True, feather=0)[:, :, 0]
    assert np.allclose(blurred[RADIUS < 18], 255 * (9 / np.pi / 20**2) ** (1 / 3), atol=2)
    assert not blurred[RADIUS > 23].any()


def test_the_blur_fades_in_from_the_objects_foot():
    picture = np.dstack([255 * (X // 10 % 2)] * 3).astype(np.uint8)
    blurred = blur_background(picture, DISC, amount=40, fade=50, feather=0)[:, 20:80, 0]
    contrast = blurred.std(axis=1)
    assert np.array_equal(blurred[159], picture[159, 20:80, 0])
    assert (np.diff(contrast[:160]) > -1.5).all() and contrast[:60].max() < 10 < contrast[120]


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
    assert blurred[RADIUS > 61.5, 0].max() <= 1  # a pixel beyond its soft edge
    assert blurred[RADIUS > 61.5, 1].min() >= 119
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


@settings(max_examples=40)
@given(st.integers(1, 40), st.integers(1, 40), st.floats(0, 100), st.floats(0, 1))
def test_any_mask_of_a_flat_picture_leaves_it_flat(height, width, amount, share):
    picture = np.full((height, width, 3), (9, 130, 255), np.uint8)
    mask = Selection.from_mask(np.random.default_rng(0).random((height, width)) < share)
    assert np.array_equal(blur_background(picture, mask, amount=amount), picture)
    cut = remove_background(picture, mask)
    assert (cut[cut[:, :, 3] > 0, :3] == (9, 130, 255)).all()


WHITE = (255 * DISC).astype(np.uint8)
LABELS = DISC * (1 + X // 20 % 6)


def with_palette(indices, colours):
    image = Image.fromarray(indices.astype(np.uint8))
    image.putpalette(np.array(colours, np.uint8).tobytes())
    return image


def soft(width):
    return Image.fromarray(
        (127.5 + (59.999 - RADIUS) * 255 / width).clip(0, 255).round().astype(np.uint8)
    )


MASKS = {
    "labels.png": Image.fromarray(LABELS.astype(np.uint8)),
    "deep labels.png": Image.fromarray(LABELS.astype(np.uint16)),
    "deep ones.png": Image.fromarray(DISC.astype(np.uint16)),
    "labels.tif": Image.fromarray((DISC * (1 + X // 6 + 50 * (Y // 6))).astype(np.int32)),
    "many labels.png": Image.fromarray((DISC * (X // 8 - 10 + 15 * (Y // 8 - 5))).astype(np.uint8)),
    "labels and unsure.png": Image.fromarray(
        np.where(DISC & (RADIUS > 57), 255, LABELS).astype(np.uint8)
    ),
    "classes.png": with_palette(
        LABELS, [(0, 0, 0), (40, 0, 0), *[(0, 200, 9 * i) for i in range(5)]]
    ),
    "classes on white.png": with_palette(
        LABELS, [(255, 255, 255), *[(0, 0, 40 * i) for i in range(6)]]
    ),
    "white first.png": with_palette(~DISC, [(255, 255, 255), (0, 0, 0)]),
    "anti-aliased.png": soft(1),
    "feathered.png": soft(70),
    "flat grey.png": Image.fromarray(np.where(DISC, 255, 100 * (X < 50)).astype(np.uint8)),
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
        ({"box": (400, 0, 500, 90)}, "box holds no pixel"),
        ({"box": (1, 2, 3)}, "A box must be"),
        ({"mask": DISC, "fade": -1}, "Fade from the foot"),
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


def test_grit_near_the_object_is_not_taken_for_hair():
    picture, _ = hairy(0)
    grit = (np.abs(RADIUS - 52) < 2) & (X % 9 < 3) & (Y % 9 < 3)
    picture[grit] = 240, 220, 210
    assert not remove_background(picture, RADIUS < 40)[RADIUS > 46].any()


def test_a_spot_of_the_backgrounds_colour_well_inside_the_object_stays_solid():
    y, x = np.mgrid[:200, :200]
    face, eye = np.hypot(x - 100, y - 100) < 70, np.hypot((x - 50) / 4, (y - 100) / 2) < 1
    picture = np.where((face & ~eye)[:, :, None], (200, 140, 110), (235, 235, 230)).astype(np.uint8)
    assert (remove_background(picture, face)[eye, 3] == 255).all()


def test_a_fold_that_runs_in_from_near_the_outline_stays_solid():
    fold = (abs(Y - 100) < 2) & (X > 94) & (X < 106)
    picture = np.where((DISC & ~fold)[:, :, None], (240, 120, 60), (110, 10, 20)).astype(np.uint8)
    assert (remove_background(picture, DISC)[fold, 3] == 255).all()


def test_gravel_that_touches_the_object_is_not_taken_for_hair():
    shadows = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=X.shape), (0.8, 1.5))
    gravel = 200 - 150 * (shadows / shadows.std() - 0.3).clip(0, 1)
    picture = np.where(DISC, 50, gravel)[:, :, None] * (1, 0.95, 0.9)
    opacity = remove_background(picture.astype(np.uint8), DISC)[:, :, 3]
    assert np.count_nonzero(opacity[RADIUS > 64] > 25) < 100


def test_a_jpegs_smeared_hue_leaves_no_coloured_specks_in_hair(tmp_path):
    picture, _ = hairy(20)
    Image.fromarray(picture).save(tmp_path / "hair.jpg", quality=80)
    cut = remove_background(tmp_path / "hair.jpg", RADIUS < 40)
    colours = cut[(cut[:, :, 3] > 60) & (cut[:, :, 3] < 200), :3].astype(float)
    shares = colours / colours.sum(axis=1, keepdims=True)
    assert len(colours) > 300
    assert np.quantile(np.abs(shares - np.divide((240, 220, 210), 670)).max(axis=1), 0.95) < 0.015


@pytest.mark.parametrize("effect", [remove_background, blur_background])
def test_healing_paints_a_blade_of_grass_over_with_the_objects_stripes(effect):
    fur = (0.8 + 0.2 * np.sin(Y / 1.5))[:, :, None] * (150, 100, 60)
    clean = np.where(DISC[:, :, None], fur, (70, 130, 190)).astype(np.uint8)
    blade, brushed = (abs(X - 150) < 3) & (Y > 120), (abs(X - 150) < 8) & (Y > 112)
    picture = np.where(blade[:, :, None], np.uint8([40, 220, 40]), clean)
    mended = effect(picture, DISC, heal=brushed)[:, :, :3].astype(int)
    inside = RADIUS < 57
    assert np.abs(mended - clean)[brushed & inside].mean() < 4  # a flat fill is 13 off
    assert np.array_equal(mended[inside & ~brushed], picture[inside & ~brushed])


def test_with_nothing_to_heal_from_the_colours_stay():
    cut = remove_background(red_disc(), DISC, heal=X >= 0)
    assert (cut[RADIUS < 55] == (255, 0, 0, 255)).all() and not cut[RADIUS > 65].any()


def test_a_pinhole_in_the_selection_does_not_open_along_a_fold():
    fold = (abs(Y - 100) < 2) & (abs(X - 150) < 25)
    picture = np.where((DISC & ~fold)[:, :, None], (240, 120, 60), (60, 20, 10)).astype(np.uint8)
    opacity = remove_background(picture, DISC & (RADIUS > 2))[:, :, 3]
    assert (opacity[(RADIUS > 12) & (RADIUS < 55)] == 255).all()
