"""Pictures from arrays: checked, never shared, and shown over a range that hides nothing."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from segmenter import Picture, SegmenterError
from segmenter.picture.ranges import extremes, ranges_from, sampled_pixels, type_span
from segmenter.reading.sources import as_picture


def ramp(dtype=np.uint16, low=100, high=400, shape=(60, 80)):
    return np.linspace(low, high, np.prod(shape)).reshape(shape).astype(dtype)


@pytest.mark.parametrize(
    ("make", "shape", "dtype"),
    [
        (Picture, (6, 8, 3), "u1"),
        (Picture.from_bands, (6, 8, 5), "f4"),
        (as_picture, (6, 8), "u1"),
        (as_picture, (6, 8), "i4"),
        (as_picture, (6, 8, 3), "u1"),
        (as_picture, (6, 8, 3), "u2"),
        (as_picture, (6, 8, 4), "u1"),
    ],
)
@pytest.mark.parametrize("is_locked", [False, True])
def test_a_callers_array_is_neither_shared_nor_locked(make, shape, dtype, is_locked):
    array = ramp(dtype, 1, 200, shape).copy()
    array.flags.writeable = not is_locked
    picture = make(array)
    assert array.flags.writeable != is_locked
    for kept in (picture.rgb, picture.alpha, picture.bands, picture.deep_rgb):
        assert kept is None or not (np.shares_memory(kept, array) or kept.flags.writeable)


@pytest.mark.parametrize("dtype", ["?", "i1", "u1", ">u2", "i8", "u8", "f2", ">f4", "f8", "g"])
def test_bands_of_any_real_type_keep_their_values(dtype):
    values = (ramp("f8", 0, 100, (6, 8, 2)) // 10).astype(dtype)
    picture = Picture.from_bands(values[::-1])
    assert np.array_equal(picture.bands, values[::-1]) and picture.bands.dtype.isnative
    assert picture.bands.dtype.char not in "?eg" and np.ptp(picture.rgb) == 255


@pytest.mark.parametrize(
    "array", [np.zeros(5), np.zeros((2, 2, 2, 2)), np.zeros((0, 4)), np.zeros((2, 2), complex)]
)
def test_what_is_no_bands_is_refused(array):
    with pytest.raises(SegmenterError, match="shape"):
        Picture.from_bands(array)


def test_an_array_past_the_limit_is_refused_before_it_is_copied():
    with pytest.raises(SegmenterError, match="300 megapixels"):
        Picture.from_bands(np.broadcast_to(0.0, (100_000, 100_000)))


def test_nan_infinity_and_masks_are_no_data():
    values = np.ma.masked_equal([[[1, 2], [np.nan, 2], [3, np.inf], [7, 4], [5, 6]]], 7)
    assert Picture.from_bands(values).alpha.tolist() == [[255, 0, 0, 0, 255]]
    assert not Picture.from_bands(np.full((3, 3), np.nan)).alpha.any()


@given(
    gain=st.sampled_from([1e-9, 0.1, 3, 1e12]), offset=st.floats(-1e3, 1e3), hot=st.integers(0, 9)
)
def test_gain_offset_and_hot_pixels_hardly_change_how_bands_look(gain, offset, hot):
    plain = ramp(np.float64)
    changed = (plain + 1e4 + offset) * gain
    changed[-1, 80 - hot :] *= 50
    difference = Picture.from_bands(changed).rgb.astype(int) - Picture.from_bands(plain).rgb
    assert np.abs(difference).max() <= 1


@pytest.mark.parametrize(
    ("values", "span"),
    [
        (ramp("u2", 9000, 60000), (0, 65535)),
        (ramp("i2", -20000, 20000), (-32768, 32767)),
        (ramp("f4", 0.1, 0.9), (0, 1)),
        (np.full((9, 9), 77, "u1"), (0, 255)),
    ],
)
def test_values_that_fill_their_type_are_not_stretched(values, span):
    assert Picture.from_bands(values).measured.ranges.tolist() == [list(span)]


@pytest.mark.parametrize("side", [1, 6])
def test_a_speck_on_a_flat_background_is_seen(side):
    values = np.full((900, 900), 1000, np.uint16)
    values[450 : 450 + side, 450 : 450 + side] = 1003
    assert Picture.from_bands(values).rgb[450, 449:451, 0].tolist() == [0, 255]


def test_ranges_need_only_the_sample_and_the_extremes():
    values = np.dstack([ramp("f4", shape=(700, 900)), np.zeros((700, 900), "f4")])
    values[333, 444, 1], values[:100] = 5, np.nan
    sample, valid = values[sampled_pixels(700, 900)], np.isfinite(values[..., 0])
    parts = [extremes(values[top:][:50], valid[top:][:50]) for top in range(0, 700, 50)]
    ends = np.stack([np.min(parts, 0)[:, 0], np.max(parts, 0)[:, 1]], 1)
    ranges = ranges_from(sample[np.isfinite(sample[:, 0])], lambda: ends, type_span(values.dtype))
    assert np.array_equal(ranges, Picture.from_bands(values).measured.ranges)


@pytest.mark.parametrize(
    ("names", "shown"),
    [
        ("B01 B02 B03 B04 B08", (3, 2, 1)),
        ("SR_B2 SR_B3 SR_B4 SR_B5", (2, 1, 0)),
        ("Blue Green Red RedEdge NIR", (2, 1, 0)),
        ("infrared green blue red", (3, 1, 2)),
        ("VV VH", (0, 1)),
        ("a b c d", (0, 1, 2)),
    ],
)
def test_natural_colour_is_shown_where_the_names_say_so(names, shown):
    values = np.ones((2, 2, len(names.split())))
    assert Picture.from_bands(values, names.split()).measured.shown == shown


def test_bands_are_chosen_and_shown_by_name_or_number_without_a_copy():
    picture = Picture.from_bands(ramp("u2", 0, 999, (5, 9, 4)) % 7, ["Red", "NIR", "NIR", ""])
    assert picture.band_names == ("Red", "NIR", "NIR_3", "4")
    for choice in ("nir, 1", [2, "Red"], np.array([2, 1, 2])):
        assert picture.choosing(choice).measured.chosen == (1, 0)
    grey = picture.choosing(1).showing("NIR")
    assert np.array_equal(grey.rgb, picture.rgb[..., [1, 1, 1]]) and grey.measured.chosen == (0,)
    assert np.shares_memory(grey.bands, picture.bands)
    for wrong in (0, 5, "blue", 1.5, True, []):
        with pytest.raises(SegmenterError, match=r"1 to 4, named Red, NIR|At least one"):
            picture.choosing(wrong)


def test_deep_colour_is_kept_only_where_8_bits_lose_some_of_it():
    levels = ramp("u1", 0, 255, (6, 8, 3))
    assert as_picture(levels.astype("u2") * 257).deep_rgb is None
    assert as_picture(levels / 255).deep_rgb is None
    for dim in (levels.astype("u2"), levels / np.float32(65535)):
        picture = as_picture(dim)
        assert picture.measured is None and picture.rgb.max() == 1
        assert np.array_equal(picture.deep_rgb, dim)


def test_a_reduced_picture_keeps_its_ranges_and_averages_only_data():
    values = ramp("f8", shape=(5, 7, 2))
    values[0, 0] = values[2:4, 2:4] = np.nan
    picture = Picture.from_bands(values)
    small = picture.reduced(2, picture.pixels()[::2, ::2])
    assert small.bands[0, 0] == pytest.approx(np.nanmean(values[:2, :2], (0, 1)))
    assert small.bands[2, 3] == pytest.approx(values[4, 6]) and small.alpha[1, 1] == 0
    assert np.array_equal(small.measured.ranges, picture.measured.ranges)
