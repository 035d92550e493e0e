"""Whatever the tiles, a scene's files hold what the untiled run gives."""

from dataclasses import replace

import numpy as np
import pytest
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st

pytest.importorskip("dask")
rasterio = pytest.importorskip("rasterio")
pyogrio = pytest.importorskip("pyogrio")

import dask.array  # noqa: E402
from scenes import GRID, fields, pixels_in, with_gaps, write_scene  # noqa: E402

import segmenter  # noqa: E402
from segmenter import Options, Picture, segment_scene  # noqa: E402
from segmenter.scenes import scheduling  # noqa: E402

FINE = Options(5, min_size=20)


@settings(max_examples=12)
@given(
    size=st.sampled_from([(800, 1160), (385, 1540), (1153, 390), (300, 500), (769, 769)]),
    bands=st.sampled_from([1, 3, 5]),
    has_gaps=st.booleans(),
    options=st.builds(
        Options,
        spatial_bandwidth=st.sampled_from([None, 3, 5, 12]),
        min_size=st.sampled_from([None, 1, 20, 5000]),
        kernel=st.sampled_from(["flat", "gaussian"]),
        smoothing=st.sampled_from([None, 0, 6]),
        threads=st.integers(1, 3),
    ),
    tile=st.sampled_from([None, 1, 384, 700]),
    seed=st.integers(0, 99),
)
def test_labels_do_not_depend_on_tiles_threads_or_order(
    tmp_path_factory, size, bands, has_gaps, options, tile, seed
):
    folder, values = tmp_path_factory.mktemp("scene"), fields(*size, bands, seed)
    scene = write_scene(folder / "in.tif", with_gaps(values) if has_gaps else values, nodata=0)
    in_order = scheduling.Threads.map

    def shuffled(self, work, items, progress):
        order = np.random.default_rng(seed).permutation(len(items))
        values = in_order(self, work, [items[i] for i in order], progress)
        return [values[i] for i in np.argsort(order)]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(scheduling.Threads, "map", shuffled)
        found = segment_scene(scene, options, labels=folder / "labels.npy", tile=tile)
    whole = options.segment(scene)
    assert (found.count, found.settings) == (whole.count, whole.settings)
    assert np.array_equal(np.load(folder / "labels.npy"), whole.labels)
    assert sorted(path.name for path in folder.iterdir()) == ["in.tif", "labels.npy"]


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    path = tmp_path_factory.mktemp("scene") / "scene.tif"
    write_scene(path, with_gaps(fields(1160, 1200)), nodata=0, compress="deflate")
    return path, FINE.segment(path)


@pytest.mark.parametrize(
    ("tile", "names"),
    [(384, "p.tif l.tif t.csv g.gpkg"), (768, "p.png l.png t.tsv g.geojson")],
)
def test_every_file_is_that_of_the_untiled_run(scene, tmp_path, tile, names):
    (path, whole), kinds = scene, ("picture", "labels", "table", "polygons")
    ours = {kind: tmp_path / name for kind, name in zip(kinds, names.split(), strict=True)}
    segment_scene(path, FINE, tile=tile, **ours)
    assert np.array_equal(pixels_in(ours["labels"]), whole.labels)
    assert np.array_equal(pixels_in(ours["picture"]), whole.image())
    segmenter.save_table(whole, table := tmp_path / f"whole{ours['table'].suffix}")
    assert ours["table"].read_bytes() == table.read_bytes()
    segmenter.save_polygons(whole, polygons := tmp_path / f"whole{ours['polygons'].suffix}")
    (facts, _, shapes, columns), expected = map(pyogrio.raw.read, (ours["polygons"], polygons))
    assert facts["crs"] == GRID["crs"] and list(shapes) == list(expected[2])
    assert np.array_equal(columns, expected[3])


def test_tiff_outputs_are_tiled_and_on_the_map(scene, tmp_path):
    segment_scene(scene[0], FINE, labels=tmp_path / "labels.tif", tile=768)
    with rasterio.open(tmp_path / "labels.tif") as labels:
        assert (labels.crs, labels.transform, labels.nodata) == (*GRID.values(), 0)
        assert labels.block_shapes == [(512, 512)]


def assert_as_untiled(source, whole, folder, options=FINE, **arguments):
    files = {"labels": folder / "labels.npy", "picture": folder / "painted.png"}
    found = segment_scene(source, options, tile=384, **files, **arguments)
    assert found.settings == whole.settings
    assert np.array_equal(pixels_in(files["labels"]), whole.labels)
    assert np.array_equal(pixels_in(files["picture"]), whole.image())


@pytest.mark.parametrize("orientation", [1, 3, 6, 8])
def test_a_turned_colour_picture_with_alpha(tmp_path, orientation):
    pixels = fields(500, 800, 4, dtype=np.uint8)
    pixels[..., 3], pixels[:100, :150, 3], pixels[100:120, :150, 3] = 255, 0, 90
    tags = [(274, "H", 1, orientation)]
    tifffile.imwrite(path := tmp_path / "slide.tif", pixels, tile=(128, 128), extratags=tags)
    assert_as_untiled(path, segmenter.segment(path), tmp_path, Options())


def test_dim_deep_colour_that_is_black_in_places(tmp_path):
    pixels = fields(900, 500, 3)
    pixels[:400] = 0
    tifffile.imwrite(path := tmp_path / "dim.tif", pixels)
    assert_as_untiled(path, FINE.segment(path), tmp_path)


def test_chosen_bands_of_floats_with_one_flat_in_the_survey(tmp_path):
    values = with_gaps(fields(500, 900, 3, dtype=np.float32), nodata=np.nan)
    values[..., 2], values[450, 3:5, 2] = 0, 7
    path = write_scene(tmp_path / "floats.tif", values)
    assert_as_untiled(path, FINE.segment(segmenter.load(path, [3, 1])), tmp_path, bands=[3, 1])


def test_exact_mode(tmp_path):
    path, options = write_scene(tmp_path / "in.tif", fields(270, 600)), Options(2, exact=True)
    assert_as_untiled(path, options.segment(path), tmp_path, options)


@pytest.mark.parametrize(("bands", "dtype"), [(3, np.uint8), (4, np.uint16)])
def test_a_dask_array_with_uneven_chunks(tmp_path, bands, dtype):
    values = fields(500, 900, bands, dtype=dtype)
    array = dask.array.from_array(values, chunks=((100, 400), 333, 2))
    whole = FINE.segment(values if dtype is np.uint8 else Picture.from_bands(values))
    assert_as_untiled(array, whole, tmp_path)


@pytest.mark.parametrize(("level", "count"), [(0, 0), (500, 1)])
def test_a_scene_that_is_empty_or_one_segment(tmp_path, level, count):
    path = write_scene(tmp_path / "in.tif", np.full((400, 800, 2), level, np.uint16), nodata=0)
    files = {"picture": "p.tif", "labels": "l.tif", "table": "t.csv", "polygons": "p.gpkg"}
    files = {kind: tmp_path / name for kind, name in files.items()}
    assert segment_scene(path, replace(FINE, threads=1), tile=1, **files).count == count
    assert (pixels_in(files["labels"]) == count).all()
    assert len(files["table"].read_text().splitlines()) == 1 + count
    assert pyogrio.read_info(files["polygons"])["features"] == count
