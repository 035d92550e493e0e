"""Measurements, against scikit-image, exact arithmetic and equal-area maps."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from label_maps import blotches, result_of

from segmenter import Picture, Result, Settings, measure
from segmenter.core.regions.moments import MARGIN, combined, sums_of
from segmenter.core.runtime.threads import ThreadPool
from segmenter.picture import Calibration, Georeference
from segmenter.segmentation.ground import ground_of
from segmenter.segmentation.measurements import finished


def reference(result, properties, **options):
    table = pytest.importorskip("skimage.measure").regionprops_table
    return table(result.labels, result.picture.bands.astype(float), properties, **options)


@given(seed=st.integers(0, 999), height=st.integers(1, 30), width=st.integers(1, 30))
def test_every_column_is_scikit_images(seed, height, width):
    values = np.random.default_rng(seed).normal(size=(height, width, 5))
    result = result_of(blotches(height, width, seed), values)
    if not result.count:
        assert all(len(column) == 0 for column in measure(result).values())
        return
    statistics = [f"intensity_{each}" for each in ("mean", "std", "min", "max")]
    axes = ["axis_major_length", "axis_minor_length"]
    theirs = reference(
        result, ["label", "area", "centroid", "bbox", "perimeter", *axes, *statistics]
    )
    ours = measure(result)
    major, minor = (theirs[name] for name in axes)
    expected = {
        **{name: theirs[name] for name in ("label", "area", "perimeter")},
        **{"centroid_x": theirs["centroid-1"], "centroid_y": theirs["centroid-0"]},
        **{"left": theirs["bbox-1"], "width": theirs["bbox-3"] - theirs["bbox-1"]},
        **{"top": theirs["bbox-0"], "height": theirs["bbox-2"] - theirs["bbox-0"]},
        "elongation": np.divide(major, minor, out=theirs["area"].copy(), where=minor > 1e-6),
        **{f"{each[10:]}_{b + 1}": theirs[f"{each}-{b}"] for each in statistics for b in range(5)},
    }
    assert set(ours) == set(expected)
    for name, column in expected.items():
        assert ours[name] == pytest.approx(column, rel=1e-9, abs=1e-12), name


@pytest.mark.parametrize(
    ("dtype", "offset", "step"),
    [
        (bool, 0, 1),
        ("i1", -128, 127),
        (">u2", 33000, 1),
        ("u4", 4e9, 1),
        ("i8", -1e15, 1),
        ("f2", 1000, 1),
        ("f4", 33000, 1 / 256),
        ("f4", 0, 1e-30),
        ("f8", 1e9, 1e-4),
    ],
)
def test_a_small_spread_survives_any_type_and_offset(dtype, offset, step):
    values = (offset + step * np.random.default_rng(0).integers(0, 3, (300, 400))).astype(dtype)
    columns = measure(result_of(np.ones(values.shape, int), values))
    exact = values.astype(float) - offset
    assert columns["std_1"] == pytest.approx(exact.std(), rel=1e-10, abs=0)
    assert columns["mean_1"] == pytest.approx(offset + exact.mean(), rel=1e-12, abs=0)
    assert (columns["min_1"], columns["max_1"]) == (values.min(), values.max())


@given(seed=st.integers(0, 999), width=st.integers(1, 700), lowest=st.sampled_from([0, 250]))
def test_colours_are_measured_exactly_however_long_their_runs(seed, width, lowest):
    rgb = np.random.default_rng(seed).integers(lowest, 256, (6, width, 3), np.uint8)
    labels = blotches(6, 3, seed).repeat(300, axis=1)[:, :width]
    result = Result.from_labels(Picture(rgb), labels, Settings(1, 1, 1))
    columns = measure(result)
    for name in ("mean", "std", "min", "max"):
        found = np.column_stack([columns[f"{name}_{band}"] for band in "rgb"])
        for label, row in enumerate(found, 1):
            expected = getattr(np, name)(rgb[result.labels == label], axis=0)
            assert row == pytest.approx(expected, rel=1e-12, abs=1e-12), name


@given(seed=st.integers(0, 999), side=st.integers(1, 20))
def test_the_sums_of_tiles_combine_to_the_very_same_columns(seed, side):
    values = np.random.default_rng(seed).integers(33000, 33900, (21, 26, 2)).astype(np.uint16)
    result = result_of(blotches(21, 26, seed), values)
    framed, ground = np.pad(result.labels, MARGIN), ground_of(None, None, 21, 26)
    parts = [
        sums_of(
            framed[y : y + side + 2 * MARGIN, x : x + side + 2 * MARGIN],
            values[y : y + side, x : x + side],
            result.count,
            ground.row_areas[y : y + side],
            ThreadPool(1),
            origin=(x, y),
        )
        for x in range(0, 26, side)
        for y in range(0, 21, side)
    ]
    sums = combined(parts, np.tile(np.arange(result.count), len(parts)), result.count)
    np.testing.assert_equal(finished(sums, "12", values.dtype, ground), measure(result))


def placed(crs, transform, labels):
    wkt = pytest.importorskip("rasterio.crs").CRS.from_user_input(crs).to_wkt()
    return result_of(labels, georeference=Georeference(wkt, transform))


def test_a_micrographs_areas_are_in_square_micrometres():
    square = result_of(blotches(40, 50), calibration=Calibration(0.13, 0.13))
    theirs, ours = reference(square, ["area", "perimeter"], spacing=(0.13, 0.13)), measure(square)
    assert ours["area_um2"] == pytest.approx(theirs["area"])
    assert ours["perimeter_um"] == pytest.approx(theirs["perimeter"])
    oblong = measure(result_of(blotches(40, 50), calibration=Calibration(0.5, 3)))
    assert (oblong["area_um2"] == 1.5 * oblong["area"]).all() and "perimeter_um" not in oblong


@pytest.mark.parametrize(("crs", "metres"), [("EPSG:32633", 1), ("EPSG:2263", 1200 / 3937)])
def test_a_maps_areas_are_in_square_metres_and_its_centroids_in_its_own_units(crs, metres):
    from rasterio.transform import Affine, xy

    transform = 6, 8, 5e5, 8, -6, 2e5  # pixels of 10 units, turned
    columns = measure(placed(crs, transform, blotches(40, 50)))
    assert columns["area_m2"] == pytest.approx(columns["area"] * (10 * metres) ** 2, rel=1e-12)
    assert columns["perimeter_m"] == pytest.approx(columns["perimeter"] * 10 * metres)
    east, north = xy(Affine(*transform), columns["centroid_y"], columns["centroid_x"])
    assert np.allclose([columns["map_x"], columns["map_y"]], [east, north], rtol=1e-12)


@pytest.mark.parametrize(
    ("crs", "transform"),
    [
        ("EPSG:4326", (1e-4, 0, 10, 0, -1e-4, 61)),
        ("EPSG:4326", (2, 0, -40, 0, -3, 85)),
        ("EPSG:3857", (30, 0, 1e6, 0, -30, 8e6)),
    ],
)
def test_degrees_and_mercator_give_the_area_on_the_ground(crs, transform):
    from rasterio.warp import transform_bounds

    labels = np.repeat([1, 2], [10, 30])[:, None].repeat(50, axis=1)
    a, _, c, _, e, f = transform
    expected = []
    for top, bottom in ((0, 10), (10, 40)):  # EPSG:6933 is an equal-area map
        bounds = transform_bounds(crs, "EPSG:6933", c, f + e * bottom, c + a * 50, f + e * top)
        expected.append((bounds[2] - bounds[0]) * (bounds[3] - bounds[1]))
    assert measure(placed(crs, transform, labels))["area_m2"] == pytest.approx(expected, rel=1e-7)


def test_bands_of_one_name_keep_their_own_columns():
    result = result_of(np.ones((2, 2), int), np.ones((2, 2, 3)) * [1, 2, 3])
    bands = replace(result.picture.measured, names=("GFP", "gfp", "a\nb"))
    columns = measure(replace(result, picture=Picture(result.picture.rgb, measured=bands)))
    assert [columns[f"mean_{name}"] for name in ("GFP", "gfp_2", "a b")] == [1, 2, 3]
