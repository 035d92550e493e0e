"""What exports keep of their picture: resolution, colour space, map grid and calibration."""

from io import BytesIO

import numpy as np
import pytest
import tifffile
from label_maps import blotches, result_of
from pictures import scene
from PIL import ExifTags, Image, ImageCms

import segmenter
from segmenter.picture import Calibration, Georeference, Picture
from segmenter.writing.output import exporting
from segmenter.writing.tiff import Grid, write_tiff


@pytest.mark.parametrize("name", ["a.png", "a.jpg", "a.tif", "a.webp"])
def test_exports_say_srgb_and_keep_the_resolution(name, tmp_path):
    result = segmenter.segment(Picture(scene(), dpi=(300, 150)))
    segmenter.save(result, tmp_path / name)
    with Image.open(tmp_path / name) as saved:
        tags = saved.getexif()
        in_exif = tags.get(ExifTags.Base.XResolution), tags.get(ExifTags.Base.YResolution)
        assert saved.info.get("dpi", in_exif) == pytest.approx((300, 150), abs=0.02)
        if "srgb" not in saved.info:
            assert "sRGB" in ImageCms.getProfileDescription(BytesIO(saved.info["icc_profile"]))


@pytest.mark.parametrize("save", [segmenter.save, segmenter.save_labels])
@pytest.mark.parametrize(
    ("crs", "transform"),
    [
        ("EPSG:32633", (10, 0, 5e5, 0, -10, 4e6)),
        ("EPSG:4326", (6e-5, 8e-5, 9, 8e-5, -6e-5, 51)),
        ("+proj=laea +lat_0=47 +lon_0=11 +datum=WGS84 +units=ft", (1, 0, 0, 0, 2, 0)),
        (None, (2, 0, 7, 0, -2, 9)),
    ],
)
def test_a_tiff_keeps_the_map_grid_and_no_data(save, crs, transform, tmp_path):
    rasterio = pytest.importorskip("rasterio")
    crs, labels = crs and rasterio.crs.CRS.from_user_input(crs), blotches(30, 40)
    place = Georeference(crs and crs.to_wkt(), transform)
    save(result_of(labels, np.where(labels, 1, np.nan), georeference=place), tmp_path / "a.tif")
    with rasterio.open(tmp_path / "a.tif") as saved:
        assert saved.crs == crs and saved.transform[:6] == transform
        assert np.array_equal(saved.dataset_mask() > 0, labels > 0)


@pytest.mark.parametrize("save", [segmenter.save, segmenter.save_labels])
def test_a_tiff_keeps_the_calibration_as_imagej_does(save, tmp_path):
    result = result_of(blotches(30, 40), calibration=Calibration(0.13, 0.5), dpi=(72, 72))
    save(result, tmp_path / "a.tif")
    with tifffile.TiffFile(tmp_path / "a.tif") as saved:
        assert saved.imagej_metadata["unit"] == "micron"
        assert saved.pages.first.resolution == pytest.approx((1 / 0.13, 2))
        assert saved.asarray().shape[:2] == (30, 40)


def test_pixels_of_another_size_do_not_take_their_sources_scale(tmp_path):
    source = Picture(scene(), calibration=Calibration(2, 2))
    segmenter.save_picture(scene()[::2, ::2], tmp_path / "a.tif", source=source)
    assert segmenter.load(tmp_path / "a.tif").calibration is None


def test_a_tiff_can_be_written_tile_by_tile(tmp_path):
    labels = blotches(40, 50).astype(np.int32)
    tiles = (labels[y : y + 16, x : x + 16] for y in range(0, 40, 16) for x in range(0, 50, 16))
    with exporting(tmp_path / "a.tif") as file:
        write_tiff(file, tiles, labels.shape, np.int32, Grid(), labels=True, tile=16)
    assert np.array_equal(tifffile.imread(tmp_path / "a.tif"), labels)


def test_a_projection_that_geotiff_has_no_key_for_is_kept(tmp_path):
    rasterio = pytest.importorskip("rasterio")
    crs = rasterio.CRS.from_string("+proj=eqearth +datum=WGS84 +lon_0=10")
    place = Georeference(crs.to_wkt(), (10, 0, 0, 0, -10, 0))
    segmenter.save_labels(result_of(blotches(40, 50), georeference=place), tmp_path / "a.tif")
    with rasterio.open(tmp_path / "a.tif") as saved:
        assert saved.crs == crs
