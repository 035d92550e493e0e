"""What the window learns of a scene from a few reads is what all of its pixels would say."""

import numpy as np
import pytest
import tifffile

pytest.importorskip("rasterio")

import rasterio
from scenes import fields, with_gaps, write_scene

import segmenter
from segmenter.core.blocks import Box
from segmenter.core.runtime.threads import ThreadPool
from segmenter.picture.sampling import sample_places
from segmenter.scenes import browsing
from segmenter.scenes.browsing import BrowsedScene
from segmenter.segmentation.automatic import automatic_settings, settings_from

STEP = 5


@pytest.fixture(autouse=True)
def small_overviews(monkeypatch):
    monkeypatch.setattr(browsing, "_OVERVIEW_SIDE", 900 // STEP)
    monkeypatch.setattr(browsing, "_OVERVIEW_ROWS", 64)


def overview_of(path, plane=None):
    scene = BrowsedScene.open(path, plane, ThreadPool())
    *_, last = scene.reduced(scene.whole, scene.overview_step, ThreadPool())
    return last


def with_no_data(path):
    write_scene(path, with_gaps(fields(500, 900)), nodata=0, tiled=True, compress="deflate")


def with_undeclared_gaps(path):
    tifffile.imwrite(path, with_gaps(fields(500, 900, 1, dtype=np.float32), nodata=-9999)[..., 0])


def turned(path):
    pixels, orientation = fields(500, 900, 3, dtype=np.uint8), [(274, "H", 1, 6, True)]
    tifffile.imwrite(path, pixels, tile=(64, 128), extratags=orientation)


@pytest.mark.parametrize("write", [with_no_data, with_undeclared_gaps, turned])
def test_settings_and_parts_are_those_of_the_whole_picture(tmp_path, write):
    write(path := tmp_path / "scene.tif")
    scene, whole = BrowsedScene.open(path, None, ThreadPool()), segmenter.load(path)
    assert settings_from(scene.survey) == automatic_settings(whole)
    box = Box(370, 480, 90, 495)
    part = scene.part(box, ThreadPool())
    assert np.array_equal(part.pixels(), whole.pixels()[box.slices()])
    assert whole.alpha is None or whole.alpha[scene.middle[::-1]]


@pytest.mark.parametrize("layout", [{}, {"tile": (64, 128)}, {"compression": "zlib"}])
def test_without_overviews_it_is_thinned(tmp_path, layout):
    pixels = fields(503, 898, 3, dtype=np.uint8)
    tifffile.imwrite(tmp_path / "slide.tif", pixels, **layout)
    assert np.array_equal(overview_of(tmp_path / "slide.tif").pixels(), pixels[::STEP, ::STEP])


def test_data_that_the_survey_misses_is_found_and_stretched(tmp_path):
    values, there = np.zeros((500, 900, 2), np.uint16), np.s_[100:200, 600:700]
    values[there] = np.random.default_rng(0).integers(1000, 3000, (100, 100, 2))
    values[sample_places(500, 900)] = 0
    path = write_scene(tmp_path / "scene.tif", values, nodata=0, tiled=True)
    scene = BrowsedScene.open(path, None, ThreadPool())
    assert np.allclose(scene.ranges, segmenter.load(path).measured.ranges, rtol=0.05)
    assert 600 - STEP <= scene.middle[0] < 700 and 100 <= scene.middle[1] < 200


def test_a_map_is_thinned_with_its_gaps(tmp_path):
    with_no_data(path := tmp_path / "scene.tif")
    middles = segmenter.load(path).pixels()[STEP // 2 :: STEP, STEP // 2 :: STEP]
    assert np.array_equal(overview_of(path).pixels(), middles)


def test_a_maps_overviews_are_used(tmp_path):
    path = write_scene(tmp_path / "scene.tif", np.full((500, 900, 3), 7, np.uint8), tiled=True)
    with rasterio.open(path, "r+") as scene:
        scene.build_overviews([4])
        scene.write(np.full((3, 500, 900), 200, np.uint8))  # which leaves them out of date
    assert (overview_of(path).pixels() == 7).all()


@pytest.mark.parametrize("name", ["slide.tif", "slide.ome.tif"])
def test_a_slides_least_level_that_is_fine_enough_is_used(tmp_path, name):
    with tifffile.TiffWriter(tmp_path / name) as slide:
        for factor in 1, 2, 4, 8:
            level = np.full((512 // factor, 896 // factor, 3), factor, np.uint8)
            place = {"subifds": 3} if factor == 1 else {"subfiletype": 1}
            slide.write(level, tile=(64, 64), **place)
    assert (overview_of(tmp_path / name).pixels() == 4).all()
