import numpy as np
import pytest
import reference
from hypothesis import given
from invariants import check, neighbours, options, pictures

import segmenter
from segmenter.segmentation.views import render


@given(pictures(), options)
def test_results_hold_the_interfaces_promises(pixels, settings):
    before = pixels.copy()
    result = segmenter.segment(pixels, **settings)
    check(result)
    assert np.array_equal(pixels, before)
    for threads in (1, 5):
        again = segmenter.segment(pixels, **settings, threads=threads)
        assert np.array_equal(again.labels, result.labels)


@given(pictures(), options)
def test_exact_results_hold_them_too(pixels, settings):
    result = segmenter.segment(pixels[:40, :40], **settings, exact=True)
    check(result)
    alone = segmenter.segment(pixels[:40, :40], **settings, exact=True, threads=1)
    assert np.array_equal(alone.labels, result.labels)


@pytest.mark.parametrize("exact", [False, True])
@pytest.mark.parametrize("name", ["astronaut.png", "rocket.jpg"])
def test_segments_group_the_modes_that_find_modes_returns(samples, name, exact):
    result = segmenter.segment(samples / name, 8, 16, 1, exact=exact, smoothing=0)
    check(result)
    modes = neighbours(segmenter.find_modes(samples / name, 8, 16, exact=exact))
    together = np.equal(*neighbours(result.labels))
    assert together[(modes[0] == modes[1]).all(axis=1)].all()
    assert together[np.linalg.norm((modes[0] - modes[1])[:, 2:], axis=1) > 24].mean() < 0.001


@given(pictures(), options)
def test_hidden_colours_influence_nothing(pixels, settings):
    rgba = np.dstack([pixels, np.full(pixels.shape[:2], 255, np.uint8)])[:, :, :4]
    rgba[: len(rgba) // 3, :, 3] = 0
    repainted = rgba.copy()
    repainted[rgba[:, :, 3] == 0, :3] ^= 0xA5
    one, other = (segmenter.segment(each, **settings) for each in (rgba, repainted))
    assert one.settings == other.settings
    assert np.array_equal(one.image(), other.image())
    assert np.array_equal(one.merged(detail=0.4).labels, other.merged(detail=0.4).labels)


@pytest.mark.parametrize("kernel", ["flat", "gaussian"])
@pytest.mark.parametrize(("spatial", "exact"), [(1, False), (8, False), (900, False), (3, True)])
@pytest.mark.parametrize("colour", [(0, 0, 0), (128, 128, 128), (255, 255, 255), (201, 37, 96)])
def test_a_flat_area_is_one_segment(colour, spatial, exact, kernel):
    result = segmenter.segment(
        np.full((300, 700, 3), colour, np.uint8), spatial, 4, 1, kernel, exact
    )
    assert result.colors[1:].tolist() == [list(colour)]


@pytest.mark.parametrize("kernel", ["flat", "gaussian"])
@pytest.mark.parametrize("spatial", [1, 4, 16, 64, 300, 5000])
def test_a_one_pixel_line_survives_any_spatial_bandwidth(spatial, kernel):
    noise = np.random.default_rng(0).integers(-2, 3, (700, 900, 3))
    line = np.zeros((700, 900), bool)
    line[333], line[:, 411] = True, True
    rgb = (np.where(line, 30, 200)[:, :, None] + noise).astype(np.uint8)
    image = segmenter.segment(rgb, spatial, 16, 20, kernel).image()
    assert np.array_equal(image[:, :, 0] < 100, line)


@pytest.mark.parametrize("spatial", [None, 8, 150])
def test_boundaries_are_pixel_accurate(spatial):
    y, x = np.indices((1000, 1500))
    disc = np.hypot(x - 701, y - 489) < 377
    noise = np.random.default_rng(0).normal(0, 3, (*disc.shape, 3))
    rgb = (np.where(disc[:, :, None], [150, 110, 90], [110, 120, 130]) + noise).astype(np.uint8)
    assert np.array_equal(segmenter.segment(rgb, spatial, 16).labels, disc + 1)


@pytest.mark.parametrize("noise", [0, 1.5])
@pytest.mark.parametrize("spatial", [9, 30])
def test_a_sky_shows_no_cells(spatial, noise):
    y, x = np.indices((600, 800))
    sky = np.hypot(x + 300, y + 300)[:, :, None] * [0.12, 0.1, 0.04] + [50, 100, 190]
    sky += np.random.default_rng(0).normal(0, noise, sky.shape)
    labels = segmenter.segment(sky.clip(0, 255).astype(np.uint8), spatial, 12, 50).labels
    assert np.bincount(labels.ravel()).max() < labels.size / 4  # its bands did not chain
    for image in (labels, labels.T):
        cuts = (image[1:] != image[:-1]).sum(axis=1)
        for period in range(3, 33):
            assert cuts[period - 1 :: period].mean() < 1.5 * cuts.mean()


def test_a_speck_joins_the_neighbour_closest_in_colour():
    grey = np.zeros((20, 40), np.uint8)
    grey[:, 20:], grey[8:11, 17:21] = 200, 140
    labels = segmenter.segment(grey, 4, 8, 13).labels
    assert np.array_equal(labels, 1 + (grey > 0))
    assert segmenter.segment(grey, 4, 8, 12).count == 3


def test_depth_and_layout_do_not_change_the_segments(samples):
    rgb = segmenter.load(samples / "chelsea.png").rgb
    expected = segmenter.segment(rgb).labels
    mirrored = rgb[::-1].copy()[::-1]
    for same in (rgb / 255, rgb.astype(np.uint16) * 257, np.asfortranarray(rgb), mirrored):
        assert np.array_equal(segmenter.segment(same).labels, expected)


@pytest.mark.parametrize(
    "bad",
    [
        {"spatial_bandwidth": 0.5},
        {"range_bandwidth": float("nan")},
        {"min_size": 2.5},
        {"min_size": "20"},
        {"kernel": "box"},
        {"threads": 0},
    ],
)
def test_a_bad_setting_is_refused(bad):
    with pytest.raises(segmenter.SegmenterError, match="must be"):
        segmenter.segment(np.zeros((4, 4), np.uint8), **bad)


def test_views_show_the_segments_and_the_modes(samples):
    picture = segmenter.load(samples / "coffee.png")
    result = segmenter.segment(picture, 8, 16, 20)
    labels = result.labels
    edges = np.zeros(labels.shape, bool)
    edges[1:] |= labels[1:] != labels[:-1]
    edges[:, 1:] |= labels[:, 1:] != labels[:, :-1]
    assert np.array_equal((render(result, "boundaries") != picture.rgb).any(axis=2), edges)
    one, other = neighbours(render(result, "distinct"))
    assert np.array_equal((one == other).all(axis=1), np.equal(*neighbours(labels)))
    modes = reference.to_rgb(segmenter.find_modes(picture, 8, 16)[:, :, 2:].astype(float))
    assert np.abs(render(result, "filtered").astype(int) - modes).max() <= 1
    assert result._repr_png_().startswith(b"\x89PNG")


def test_a_lone_pixel_joins_the_neighbour_closest_in_colour_and_never_a_hole():
    rgba = np.full((20, 150, 4), 255, np.uint8)
    rgba[:10, :, :3] = 20
    rgba[10, [5, 64, 65 + 64], :3] = [[70], [200], [70]]
    rgba[9, 129, 3] = 0
    labels = segmenter.segment(rgba, 4, 8, 2, smoothing=0).labels
    dark, light = labels[0, 0], labels[-1, 0]
    assert labels[10, [5, 64, 129]].tolist() == [dark, light, light]
    assert labels[9, 129] == 0
