"""GeoTIFF and VRT, as GDAL writes and reads them."""

import socket
import sys

import numpy as np
import pytest
from pictures import by_pillow, scene

import segmenter
from segmenter import SegmenterError
from segmenter.core.runtime.threads import ThreadPool
from segmenter.reading.files import open_picture

rasterio = pytest.importorskip("rasterio")

GRID = (10, 0, 500_000, 0, -10, 4_000_000)


def bands(count=5, dtype="u2"):
    return np.random.default_rng(0).integers(1, 200, (48, 80, count)).astype(dtype)


@pytest.fixture
def geotiff(tmp_path):
    def write(values, name="scene.tif", change=lambda dataset: None, driver="GTiff", **options):
        height, width, count = values.shape
        place = "EPSG:32633", rasterio.Affine(*GRID)
        shape = width, height, count, *place, values.dtype
        with rasterio.open(tmp_path / name, "w", driver, *shape, **options) as dataset:
            dataset.write(np.moveaxis(values, 2, 0))
            change(dataset)
        return tmp_path / name

    return write


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"interleave": "band", "compress": "zstd", "predictor": 2},
        {"compress": "lerc", "tiled": True, "blockxsize": 16, "blockysize": 16},
        {"nbits": 12},
        {"driver": "COG"},
        {"driver": "JP2OpenJPEG", "name": "scene.jp2", "reversible": True, "quality": 100},
    ],
)
def test_a_map_keeps_its_values_and_its_place(geotiff, options):
    picture = segmenter.load(geotiff(bands(), **options))
    assert np.array_equal(picture.bands, bands()) and picture.alpha is None and not picture.notes
    assert picture.georeference.transform == GRID
    assert rasterio.CRS.from_wkt(picture.georeference.crs).to_epsg() == 32633


def test_bands_are_named_chosen_and_all_kept(geotiff):
    def name(dataset):
        dataset.descriptions, dataset.units = ("B2", "B3", "B4", "B8", None), ("K",) * 5

    path = geotiff(bands(), change=name)
    assert segmenter.load(path).measured.shown == (2, 1, 0)
    picture = segmenter.load(path, bands=["b8", 3, 2])
    assert picture.band_names == ("B2", "B3", "B4", "B8", "5") and picture.measured.unit(0) == "K"
    assert picture.measured.chosen == picture.measured.shown == (3, 2, 1)
    assert np.array_equal(picture.bands, bands())
    with pytest.raises(SegmenterError, match=r"scene.tif: there is no band 'B9'.*B2, B3"):
        segmenter.load(path, bands="B9")


@pytest.mark.parametrize(
    ("dtype", "options"),
    [
        ("u2", {"nodata": 65535}),
        ("i2", {"nodata": -32768}),
        ("f4", {"nodata": -3.4e38}),
        ("f4", {"nodata": np.nan, "compress": "lerc"}),
    ],
)
def test_no_data_is_transparent_and_spoils_no_range(geotiff, dtype, options):
    values = bands(2, dtype)
    values[:10] = values[20, 20, 1] = options["nodata"]
    picture = segmenter.load(geotiff(values, **options))
    assert (picture.alpha == 0).sum() == 801 and not picture.alpha[:10].any()
    assert picture.measured.ranges == pytest.approx(np.array([[1, 199]] * 2), abs=2)


@pytest.mark.parametrize("is_internal", [True, False])
def test_a_mask_is_honoured(geotiff, is_internal):
    mask = bands(1)[..., 0] > 50
    with rasterio.Env(GDAL_TIFF_INTERNAL_MASK=is_internal):
        path = geotiff(bands(), change=lambda dataset: dataset.write_mask(mask))
    assert np.array_equal(segmenter.load(path).alpha > 0, mask)


@pytest.mark.parametrize("dtype", ["u1", "u2", "f4"])
def test_zero_is_no_data_only_where_all_bands_have_it(geotiff, dtype):
    pixels = scene().astype(dtype)
    pixels[0, :2] = (0, 0, 0), (255, 0, 0)
    picture = segmenter.load(geotiff(pixels, nodata=0))
    assert bool(picture.measured) == (dtype != "u1") and picture.alpha[0, :2].tolist() == [0, 255]


@pytest.mark.parametrize("saturated_rows", [0, 1, 12])
def test_near_infrared_that_is_tagged_as_alpha_is_a_band(geotiff, saturated_rows):
    values = bands(4, "u1")
    values[:saturated_rows, :, 3] = 255
    path = geotiff(values)
    with open_picture(path) as opened:
        assert opened.description.is_measured and len(opened.band_names) == 4
    assert np.array_equal(segmenter.load(path).bands, values)


@pytest.mark.parametrize("shown_rows", [1, 40])
def test_a_mask_with_a_feathered_edge_is_alpha(geotiff, shown_rows):
    values = bands(4, "u1")
    values[..., 3] = 0
    values[:shown_rows, :, 3] = np.minimum(255, 20 * np.arange(values.shape[1]))
    picture = segmenter.load(geotiff(values))
    assert np.array_equal(picture.alpha, values[..., 3]) and not picture.notes


def test_an_empty_band_is_named(geotiff):
    values = bands(5, "f4")
    values[..., 3] = np.nan
    assert "empty ones (4)" in segmenter.load(geotiff(values)).notes[0]


def test_gdals_alpha_in_floats_is_alpha(geotiff):
    values = bands(2, "f4")
    values[..., 1] = 255 * (values[..., 1] > 50)
    picture = segmenter.load(geotiff(values, alpha="yes"))
    assert picture.bands.shape[2] == 1 and np.array_equal(picture.alpha, values[..., 1])


def test_a_window_has_its_own_place(geotiff):
    path, window = geotiff(bands(), compress="deflate", nodata=7), np.s_[5:30, 41:77]
    whole = segmenter.load(path)
    with open_picture(path) as opened:
        part = opened.window(window, ThreadPool(), ranges=whole.measured.ranges)
    assert part.georeference.place(0, 0) == whole.georeference.place(41, 5) == (500_410, 3_999_950)
    for name in ("bands", "rgb", "alpha"):
        assert np.array_equal(getattr(part, name), getattr(whole, name)[window])


@pytest.mark.parametrize("options", [{}, {"compress": "deflate"}, {"driver": "COG"}])
def test_a_map_that_is_cut_short_is_refused(geotiff, options):
    path = geotiff(bands(), **options)
    path.write_bytes(path.read_bytes()[:-500])
    with pytest.raises(SegmenterError, match="cut short"):
        segmenter.load(path)


def test_a_map_that_has_lost_only_its_last_tags_is_refused(geotiff):
    path = geotiff(bands())
    with rasterio.open(path, "r+") as dataset:  # which moves them to the end
        dataset.descriptions = tuple("abcde")
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(SegmenterError, match="cut short"):
        segmenter.load(path)


def test_a_world_file_places_a_photograph(tmp_path):
    (tmp_path / "ortho.jpg").write_bytes(by_pillow(scene(), "JPEG"))
    (tmp_path / "ortho.jgw").write_text("10\n0\n0\n-10\n500005\n3999995\n")
    assert segmenter.load(tmp_path / "ortho.jpg").georeference.transform == GRID


def test_without_the_extra_a_map_opens_and_says_how_to_keep_its_place(geotiff, monkeypatch):
    plain, lerc = geotiff(bands()), geotiff(bands(), "lerc.tif", compress="lerc")
    monkeypatch.setitem(sys.modules, "rasterio", None)
    picture = segmenter.load(plain)
    assert np.array_equal(picture.bands, bands()) and ".[geo]" in picture.notes[0]
    with pytest.raises(SegmenterError, match=r"lerc.tif.*pip install.*geo"):
        segmenter.load(lerc)


def vrt(path, *sources):
    """A band from each (file, type, no-data value)."""
    parts = [
        f'<VRTRasterBand dataType="{kind}" band="{band}"><NoDataValue>{nodata}</NoDataValue>'
        f'<SimpleSource><SourceFilename relativeToVRT="1">{name}</SourceFilename>'
        "<SourceBand>1</SourceBand></SimpleSource></VRTRasterBand>"
        for band, (name, kind, nodata) in enumerate(sources, 1)
    ]
    grid = "<GeoTransform>500000, 10, 0, 4000000, 0, -10</GeoTransform>"
    size = 'rasterXSize="80" rasterYSize="48"'
    path.write_text(f"<VRTDataset {size}>{grid}{''.join(parts)}</VRTDataset>")
    return path


def test_a_vrt_joins_files_of_any_types(geotiff, tmp_path):
    red, height = bands(1), bands(1, "f4")[::-1] / 4
    geotiff(red, "red.tif"), geotiff(height, "height.tif")
    vrt(tmp_path / "inner.vrt", ("red.tif", "UInt16", 7))
    sources = ("inner.vrt", "UInt16", 7), ("height.tif", "Float32", 2.25)
    picture = segmenter.load(vrt(tmp_path / "both.vrt", *sources))
    assert np.array_equal(picture.bands, np.dstack([red, height]))
    assert np.array_equal(picture.alpha == 0, ((red == 7) | (height == 2.25))[..., 0])
    assert picture.georeference.transform == GRID


def test_a_vrts_missing_or_cut_source_is_refused(geotiff, tmp_path):
    path = vrt(tmp_path / "mosaic.vrt", ("tile.tif", "UInt16", 0))
    with pytest.raises(SegmenterError, match=r"mosaic.vrt: its source .*tile.tif is missing"):
        segmenter.load(path)
    tile = geotiff(bands(1), "tile.tif")
    tile.write_bytes(tile.read_bytes()[:-500])
    with pytest.raises(SegmenterError, match="cut short"):
        segmenter.load(path)


def test_no_file_makes_us_reach_a_server(geotiff, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        url = f"http://127.0.0.1:{server.getsockname()[1]}/scene.tif"
        service = f"<GDAL_WMTS><GetCapabilitiesUrl>{url}</GetCapabilitiesUrl></GDAL_WMTS>"
        (tmp_path / "service.xml").write_text(service)
        vrt(tmp_path / "inner.vrt", (url, "Byte", 0))
        with rasterio.Env(GDAL_HTTP_TIMEOUT=1):
            for source in (url, f"/vsicurl/{url}", f"WMS:{url}", "inner.vrt", "service.xml"):
                with pytest.raises(SegmenterError, match=r"not a local file|can't be opened as"):
                    segmenter.load(vrt(tmp_path / "mosaic.vrt", (source, "Byte", 0)))
            path = geotiff(bands())
            (tmp_path / "scene.tif.msk").write_text(service)
            with pytest.raises(SegmenterError, match=r"scene.tif.msk.*not a TIFF"):
                segmenter.load(path)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_real_maps_are_as_rasterio_reads_them(shared, subtests):
    paths = sorted((shared / "rasters").glob("*.tif"))
    assert len(paths) >= 7
    for path in paths:
        with subtests.test(path.name), rasterio.open(path) as dataset:
            picture, valid = segmenter.load(path), dataset.dataset_mask()
            assert np.array_equal(picture.bands, np.moveaxis(dataset.read(), 0, 2))
            assert valid.all() if picture.alpha is None else np.array_equal(picture.alpha, valid)
            assert picture.georeference.transform == tuple(dataset.transform)[:6]
            assert picture.rgb.std() > 10 and not picture.notes
