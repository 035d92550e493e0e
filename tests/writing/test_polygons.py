"""Polygons, checked by GEOS and burnt back by GDAL."""

import signal

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from label_maps import blotches, result_of

import segmenter
from segmenter.core.regions.rings import rings_of
from segmenter.picture import Georeference
from segmenter.writing.guard import is_own
from segmenter.writing.polygons import write_polygons

rasterio, shapely, pyogrio = map(pytest.importorskip, ("rasterio", "shapely", "pyogrio"))

NORTH_UP, TURNED = (10, 0, 5e5, 0, -10, 4e6), (0.6, 0.8, 5e5, 0.8, -0.6, 4e6)


def place(crs, transform):
    return Georeference(rasterio.crs.CRS.from_user_input(crs).to_wkt(), transform)


def read(path):
    facts, _, shapes, columns = pyogrio.raw.read(path)
    return facts["crs"], shapely.from_wkb(shapes), dict(zip(facts["fields"], columns, strict=True))


def burnt(polygons, labels, like, transform=(1, 0, 0, 0, 1, 0)):
    from rasterio.features import rasterize

    pairs = zip(polygons, labels.tolist(), strict=True)
    return rasterize(pairs, like.shape, transform=rasterio.Affine(*transform), dtype="int32")


@given(seed=st.integers(0, 9999), height=st.integers(1, 24), width=st.integers(1, 24))
def test_polygons_are_a_valid_coverage_that_burns_back(tmp_path_factory, seed, height, width):
    path = tmp_path_factory.getbasetemp() / "any.geojson"
    result = result_of(blotches(height, width, seed))
    segmenter.save_polygons(result, path)
    _, polygons, columns = read(path)
    assert len(polygons) == result.count
    if result.count:
        assert shapely.is_valid(polygons).all() and shapely.coverage_is_valid(polygons)
        assert shapely.is_ccw(shapely.get_exterior_ring(polygons)).all()
        assert np.array_equal(shapely.area(polygons), result.sizes[1:])
        assert np.array_equal(burnt(polygons, columns["label"], result.labels), result.labels)


@pytest.mark.parametrize("name", ["out.gpkg", "gpkg 'é'.GPKG", "out.geojson"])
@pytest.mark.parametrize(
    ("crs", "transform"),
    [("EPSG:32633", NORTH_UP), ("EPSG:2263", TURNED), ("EPSG:4326", (1e-7, 0, 9, 0, -1e-7, 51))],
)
def test_polygons_lie_on_the_map_with_the_tables_columns(tmp_path, name, crs, transform):
    result = result_of(blotches(30, 40, 3), georeference=place(crs, transform))
    kinds = np.array(["wood", "Étang"])[np.arange(result.count) % 2]
    segmenter.save_polygons(result, tmp_path / name, extra={"class": kinds})
    found, polygons, columns = read(tmp_path / name)
    assert found == crs and is_own(tmp_path / name)
    assert shapely.coverage_is_valid(polygons)
    assert shapely.is_ccw(shapely.get_exterior_ring(polygons)).all()
    assert np.array_equal(
        burnt(polygons, columns["label"], result.labels, transform), result.labels
    )
    assert columns.pop("class").tolist() == kinds.tolist()
    assert list(columns) == list(segmenter.measure(result))
    for title, column in segmenter.measure(result).items():
        assert columns[title] == pytest.approx(column, rel=1e-13)
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_geojson_turns_to_degrees_where_it_cannot_name_the_system(tmp_path):
    local = "+proj=laea +lat_0=47 +lon_0=11 +datum=WGS84"
    result = result_of(blotches(30, 40, 3), georeference=place(local, (1, 0, 0, 0, -1, 0)))
    segmenter.save_polygons(result, tmp_path / "out.geojson")
    crs, polygons, _ = read(tmp_path / "out.geojson")
    assert crs == "EPSG:4326"
    assert shapely.total_bounds(polygons) == pytest.approx([11, 47, 11, 47], abs=1e-3)


@pytest.mark.parametrize("name", ["out.gpkg", "out.geojson"])
def test_polygons_can_be_written_in_parts(tmp_path, name):
    result = result_of(blotches(30, 40, 3))
    columns, odd = segmenter.measure(result), np.arange(result.count) % 2 == 1
    parts = [
        (rings_of(result.segments.runs, wanted), {"label": columns["label"][wanted]})
        for wanted in (odd, odd & ~odd, ~odd)
    ]
    write_polygons(tmp_path / name, parts, None)
    _, polygons, columns = read(tmp_path / name)
    assert np.array_equal(burnt(polygons, columns["label"], result.labels), result.labels)


def test_no_segments_give_an_empty_layer(tmp_path):
    segmenter.save_polygons(result_of(np.zeros((3, 3), int)), tmp_path / "out.gpkg")
    assert pyogrio.read_info(tmp_path / "out.gpkg")["features"] == 0


@pytest.mark.parametrize("share", [0.3, 0.9, 0.999])
def test_a_full_disk_leaves_the_earlier_geopackage(tmp_path, share):
    resource, path = pytest.importorskip("resource"), tmp_path / "out.gpkg"
    result = result_of(np.arange(1, 3001).reshape(50, 60))
    size, before = segmenter.save_polygons(result, path), path.read_bytes()
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (int(size * share), limits[1]))
    try:
        with pytest.raises(segmenter.SegmenterError, match=r"out\.gpkg"):
            segmenter.save_polygons(result, path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [before]


def test_a_geopackage_that_has_gained_a_layer_is_the_users(tmp_path):
    path = tmp_path / "out.gpkg"
    segmenter.save_polygons(result_of(blotches(9, 9), georeference=place(32633, NORTH_UP)), path)
    pyogrio.raw.write(path, None, [np.arange(3)], ["plot"], layer="survey")
    assert not is_own(path)
