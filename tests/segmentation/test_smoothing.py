import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage

import segmenter


def border_length(labels):
    return (labels[1:] != labels[:-1]).sum() + (labels[:, 1:] != labels[:, :-1]).sum()


def test_more_smoothing_gives_shorter_borders(samples):
    picture = segmenter.load(samples / "coffee.png")
    results = [segmenter.segment(picture, smoothing=each) for each in (0, None, 4, 12)]
    lengths = np.array([border_length(result.labels) for result in results])
    assert (lengths[1:] < 0.95 * lengths[:-1]).all()


@pytest.mark.parametrize("smoothing", [None, 3, 20])
@pytest.mark.parametrize("contrast", [40, 150])
def test_real_corners_and_thin_lines_stay_on_the_pixel(contrast, smoothing):
    shapes = np.zeros((400, 700), bool)
    shapes[60:150, 330:450] = shapes[300, 20:680] = shapes[20:250, 100] = True
    noise = np.random.default_rng(0).integers(-2, 3, (400, 700, 3))
    rgb = (60 + contrast * shapes[..., None] + noise).astype(np.uint8)
    assert np.array_equal(
        segmenter.segment(rgb, 24, 12, 20, smoothing=smoothing).labels > 1, shapes
    )


def test_no_slivers_line_a_soft_edge():
    disc = np.hypot(*np.indices((400, 400)) - 200) < 120
    grey = ndimage.gaussian_filter(40 + 170.0 * disc, 1.5).astype(np.uint8)
    rough, smooth = (segmenter.segment(grey, 24, 12, 20, smoothing=each) for each in (0, None))
    assert np.sort(rough.sizes)[:-2].sum() > 1500
    assert np.sort(smooth.sizes)[:-2].sum() < 50
    assert ((smooth.image()[..., 0] > 125) != disc).sum() < 200


def test_the_piers_sky_has_no_square_corners(shared, monkeypatch):
    monkeypatch.syspath_prepend(shared / "tools")
    from square_corners import square_corners

    labels = segmenter.segment(shared / "pictures/large/landscape_pier.jpg", 60, 16).labels
    assert square_corners(labels[: len(labels) // 3]) <= 1


def test_a_page_of_text_survives_automatic_settings():
    page = Image.new("L", (1200, 900), 250)
    for y in range(40, 860, 34):
        ImageDraw.Draw(page).text((40, y), "mini jig, quiz. " * 7, 20, ImageFont.load_default(24))
    ink = np.asarray(page) < 80
    assert (segmenter.segment(page).image()[..., 0][ink] < 135).mean() > 0.97


@pytest.mark.parametrize("share", [0.15, 0.6])
def test_text_survives_beside_a_photograph(samples, share):
    page, top = Image.new("RGB", (900, 1200), "ivory"), int(1200 * share)
    page.paste(Image.open(samples / "chelsea.png").resize((900, top)))
    for y in range(top + 30, 1170, 30):
        ImageDraw.Draw(page).text(
            (40, y), "mini jig, quiz. " * 6, "navy", ImageFont.load_default(18)
        )
    ink = np.asarray(page)[top:, :, 0] < 80
    assert (segmenter.segment(page).image()[top:, :, 0][ink] < 135).mean() > 0.95


def test_small_spots_on_a_calm_ground_survive_automatic_settings():
    grey = np.random.default_rng(0).normal(40, 3, (1000, 1400))
    spots = (np.arange(1000)[:, None] % 47 < 3) & (np.arange(1400) % 53 < 3)
    labels = segmenter.segment((grey + 90 * spots).astype(np.uint8)).labels
    assert np.array_equal(labels != labels[10, 10], spots)


@pytest.mark.parametrize("kernel", ["flat", "gaussian"])
@pytest.mark.parametrize("size", [(160, 120), (2400, 1600)])
def test_hairlines_at_any_angle_and_single_dots_survive_automatic_settings(size, kernel):
    random, drawing = np.random.default_rng(0), Image.new("1", size)
    for _ in range(6):
        ImageDraw.Draw(drawing).line((random.random((2, 2)) * size).ravel().tolist(), 1)
        ImageDraw.Draw(drawing).point((random.random(2) * size).tolist(), 1)
    ink = np.asarray(drawing)
    rgb = (220 - 160 * ink[..., None] + random.integers(-3, 4, (*ink.shape, 3))).astype(np.uint8)
    assert np.array_equal(segmenter.segment(rgb, kernel=kernel).image()[..., 0] < 140, ink)


def test_faint_specks_and_the_tints_of_an_edge_go_whatever_the_minimum_size():
    disc = np.hypot(*np.indices((1200, 1200)) - 600) < 400
    grey = 40 + 170 * disc.reshape(300, 4, 300, 4).mean((1, 3))
    grey[10::20, 10] += 25
    rough, smooth = (
        segmenter.segment(grey.astype(np.uint8), 12, 12, 1, smoothing=each) for each in (0, None)
    )
    assert np.count_nonzero(rough.sizes[1:] < 3) > 200
    assert smooth.sizes[1:].min() >= 3


def test_a_soft_and_grainy_edge_has_no_teeth():
    ramp = np.clip((np.arange(600) - 300) / 16 + 0.5, 0, 1)
    grain = ndimage.gaussian_filter(np.random.default_rng(0).normal(0, 30, (900, 600)), 0.7)
    grey = np.clip(70 + 110 * ramp + grain, 0, 255).astype(np.uint8)
    is_light = segmenter.segment(grey, 56, 14, 8000).image()[..., 0] > 125
    assert border_length(is_light) < 1.15 * len(grey)
