import numpy as np
import pytest
import reference
from PIL import Image

import segmenter
from segmenter.core.colour import centroid_colours

FLOORS = [(8, 0.88), (16, 0.78), (32, 0.70)]


@pytest.mark.parametrize(
    ("kernel", "spatial", "colour"),
    [("flat", 8, 16), ("flat", 2.5, 7.5), ("flat", 20, 6), ("gaussian", 4, 8), ("gaussian", 7, 5)],
)
def test_exact_modes_are_the_textbooks(samples, kernel, spatial, colour):
    rgb = segmenter.load(samples / "astronaut.png").rgb[40:200, 140:320]
    modes = segmenter.find_modes(rgb, spatial, colour, kernel, exact=True)
    assert modes.dtype == np.float32
    assert (reference.colour_errors(modes, rgb, spatial, colour, kernel) <= 1).mean() >= 0.97


def test_exact_modes_are_in_the_textbooks_places(samples):
    rgb = segmenter.load(samples / "chelsea.png").rgb[80:100, 140:165]
    points = reference.features(rgb)
    truth = [reference.mode(points, start, 5, 12) for start in points.reshape(-1, 5)]
    modes = segmenter.find_modes(rgb, 5, 12, exact=True).reshape(-1, 5)
    assert (np.abs(modes - truth).max(axis=1) < 0.05).mean() >= 0.97


def share_near_textbook(paths, spatial, colour, kernel, pixels):
    errors = []
    for path in paths:
        rgb = np.asarray(Image.open(path).convert("RGB"))
        modes = segmenter.find_modes(rgb, spatial, colour, kernel)
        errors.append(reference.colour_errors(modes, rgb, spatial, colour, kernel, pixels))
    return np.mean(np.array(errors) < colour / 2)


@pytest.mark.parametrize(("spatial", "floor"), FLOORS)
def test_default_modes_keep_their_accuracy_on_the_samples(samples, spatial, floor):
    paths, pixels = sorted(samples.glob("*.??g")), 3200 // spatial  # wide windows take longer
    assert share_near_textbook(paths, spatial, 16, "flat", pixels) >= floor


@pytest.mark.parametrize(("spatial", "floor"), FLOORS)
def test_default_modes_keep_their_accuracy_on_bsds500(shared, spatial, floor):
    paths = sorted((shared / "bsds500" / "val").glob("*.jpg"))[::4]
    assert share_near_textbook(paths, spatial, 16, "flat", 40) >= floor


def test_default_gaussian_modes_are_near_the_textbooks(samples):
    assert share_near_textbook(sorted(samples.glob("*.??g")), 4, 8, "gaussian", 50) >= 0.75


def test_every_colour_survives_the_yuv_round_trip():
    green, blue = np.indices((256, 256)).reshape(2, -1)
    for red in range(256):
        totals = np.stack([np.ones(green.size), np.full(green.size, red), green, blue], axis=1)
        assert np.array_equal(centroid_colours(totals), totals[:, 1:])


def test_pixels_that_see_only_themselves_are_their_own_modes():
    rgb = np.random.default_rng(0).integers(0, 256, (40, 50, 3), np.uint8)
    assert np.allclose(segmenter.find_modes(rgb, 1, 1), reference.features(rgb), atol=1e-3)
    assert np.array_equal(segmenter.segment(rgb, 1, 1, 1).image(), rgb)
