"""Measured pictures and deep colour."""

import numpy as np
import pytest
import reference
from hypothesis import given, settings
from hypothesis import strategies as st
from invariants import connected_pieces

import segmenter
from segmenter import Picture


def fields(bands, seed=0, shape=(70, 90), noise=4):
    """Whole numbers from about 0 to 250, in square fields, and each pixel's field."""
    random = np.random.default_rng(seed)
    y, x = np.indices(shape)
    truth = y // 35 * 100 + x // 30
    means = random.integers(20, 230, (truth.max() + 1, bands))
    return (means[truth] + random.normal(0, noise, (*shape, bands))).round().clip(0, 255), truth


def agreement(one, other):
    """The share of pixels in the segment of one picture that covers most of theirs in the other."""
    table = np.zeros((one.max() + 1, other.max() + 1))
    np.add.at(table, (one, other), 1)
    return min(table.max(axis=0).sum(), table.max(axis=1).sum()) / one.size


@settings(max_examples=25)
@given(
    st.sampled_from([1, 2, 4, 7, 32]),
    st.integers(0, 1000),
    st.sampled_from([(3, 33000, "u2"), (50, -9000, "i2"), (1e-9, 1e-7, "f8"), (0.25, -3, "f4")]),
)
def test_gain_offset_and_type_change_nothing(bands, seed, change):
    values, (gain, offset, kind) = fields(bands, seed, noise=12)[0], change
    gains = gain * (1 + np.arange(bands) % 2)
    one = segmenter.segment(Picture.from_bands(values.astype("u1")))
    other = segmenter.segment(Picture.from_bands((values * gains + offset).astype(kind)))
    assert np.array_equal(one.labels, other.labels)
    assert agreement(one.merged(count=4).labels, other.merged(count=4).labels) > 0.99
    assert connected_pieces(one.labels) == one.count


@pytest.mark.parametrize("bands", [1, 4, 32])
def test_a_few_hot_pixels_change_little(bands):
    values = fields(bands)[0].astype("u2")
    clean = segmenter.segment(Picture.from_bands(values))
    values[[3, 40, 41], [5, 60, 7]] = 65535
    assert agreement(segmenter.segment(Picture.from_bands(values)).labels, clean.labels) > 0.98


@pytest.mark.parametrize("bands", [3, 5, 32])
def test_every_band_counts_unless_others_are_chosen(bands):
    truth = np.indices((60, 60))[1] > 29
    for band in 0, bands // 2, bands - 1:
        values = np.random.default_rng(0).normal(1000, 5, (60, 60, bands))
        values[..., band] += 400 * truth
        picture = Picture.from_bands(values)
        assert np.array_equal(segmenter.segment(picture).labels, truth + 1)
        others = [each + 1 for each in range(bands) if each != band]
        assert segmenter.segment(picture.choosing(others)).count == 1


@pytest.mark.parametrize("kernel", ["flat", "gaussian"])
@pytest.mark.parametrize("bands", [1, 4, 9])
def test_exact_modes_are_the_textbooks(bands, kernel):
    values = fields(bands, shape=(40, 40), noise=9)[0] * 1.37 + 33000
    widths = np.linspace(20, 40, bands) * bands**0.5
    modes = segmenter.find_modes(
        Picture.from_bands(values), 3, None, kernel, True, value_bandwidth=widths
    )
    points = np.dstack([*np.indices((40, 40))[::-1], values / widths])
    truth = [
        reference.mode(points, start, 3, 1, kernel) for start in points[::5, ::5].reshape(64, -1)
    ]
    errors = np.abs(modes[::5, ::5].reshape(64, -1) / [1, 1, *widths] - truth)[:, 2:].max(axis=1)
    assert (errors < 0.05).mean() >= 0.95


def test_a_level_is_a_255th_of_the_shown_range():
    picture = Picture.from_bands(fields(4)[0].astype("u2") * 9)
    low, high = picture.measured.ranges.T
    by_values = segmenter.segment(picture, value_bandwidth=0.5 * (high - low) / 255)
    assert by_values.settings.range_bandwidth == 0.5
    assert np.array_equal(by_values.labels, segmenter.segment(picture, range_bandwidth=0.5).labels)
    again = segmenter.segment(picture, **vars(segmenter.segment(picture).settings))
    assert np.array_equal(again.labels, segmenter.segment(picture).labels)


@pytest.mark.parametrize("bad", [0, -1, [1, 2], "30", [], np.nan])
def test_a_bad_value_bandwidth_is_refused(bad):
    with pytest.raises(segmenter.SegmenterError, match="andwidth"):
        segmenter.segment(Picture.from_bands(np.ones((9, 9, 4))), value_bandwidth=bad)


def test_the_bands_shown_change_only_the_colours():
    picture = Picture.from_bands(fields(5)[0])
    one, other = segmenter.segment(picture), segmenter.segment(picture.showing([5, 4, 1]))
    assert np.array_equal(one.merged(count=3).labels, other.merged(count=3).labels)
    means = picture.bands[other.labels == 1].mean(axis=0)
    assert np.array_equal(other.colors[1], other.picture.measured.levels(means))
    assert np.abs(other.filtered().astype(int) - other.picture.rgb).mean() < 8


@pytest.mark.parametrize("kind", ["u1", "u2", "f4", bool])
def test_a_picture_of_zeros_and_ones_is_two_regions(kind):
    disc = np.hypot(*np.indices((80, 80)) - 40) < 20
    values = disc.astype(kind)
    for picture in (Picture.from_bands(values), values, np.dstack([values] * 3)):
        assert np.array_equal(segmenter.segment(picture).labels, disc + 1)


def test_values_far_apart_are_never_clipped_together():
    values = np.repeat([[0, 1e6, 1e6 + 50, 3e9, 6e9]], 20, axis=1).repeat(30, axis=0)
    assert (
        segmenter.segment(Picture.from_bands(values), 4, min_size=1, value_bandwidth=5).count == 5
    )


@pytest.mark.parametrize("dimmed", [lambda rgb: rgb.astype("u2") * 3, lambda rgb: rgb / 30000])
def test_dim_deep_colour_is_segmented_as_well_as_bright(samples, dimmed):
    rgb = segmenter.load(samples / "chelsea.png").rgb
    bright, dim = segmenter.segment(rgb), segmenter.segment(dimmed(rgb))
    assert 0.8 < dim.count / bright.count < 1.25
    assert agreement(dim.merged(count=6).labels, bright.merged(count=6).labels) > 0.6
