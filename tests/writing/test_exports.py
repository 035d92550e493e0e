"""Each export, read back by another library."""

import json
import shlex

import imagecodecs
import numpy as np
import pytest
import tifffile
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from pictures import scene
from PIL import Image
from scipy import ndimage

import segmenter
from segmenter import Cancelled, Progress, SegmenterError
from segmenter.cli import main
from segmenter.core.runtime.threads import ThreadPool
from segmenter.segmentation.views import render
from segmenter.settings import VIEWS
from segmenter.writing import png, recipe


@pytest.fixture(scope="module")
def photograph(samples):
    return segmenter.segment(samples / "chelsea.png", 6, 8, 10)


@pytest.fixture(scope="module", params=["opaque", "holed", "soft", "empty"])
def result(request, photograph):
    if request.param == "opaque":
        return photograph
    rgb = photograph.picture.rgb
    alpha = np.full(rgb.shape[:2], 0 if request.param == "empty" else 255, np.uint8)
    alpha[50:120, :200] = np.arange(200) if request.param == "soft" else 0
    return segmenter.segment(np.dstack([rgb, alpha]), 6, 8, 10)


def pixels_of(path, like):
    with Image.open(path) as image:
        return np.asarray(image.convert("RGBA"[: like.shape[2]]))


@pytest.mark.parametrize("view", VIEWS)
def test_a_png_is_lossless(result, view, tmp_path):
    size = segmenter.save(result, tmp_path / "out.png", view=view)
    expected = render(result, view)
    assert np.array_equal(pixels_of(tmp_path / "out.png", expected), expected)
    assert size == (tmp_path / "out.png").stat().st_size
    assert segmenter.png_bytes(result, view=view, threads=1) == (tmp_path / "out.png").read_bytes()


@given(
    height=st.integers(1, 40),
    width=st.integers(1, 40),
    channels=st.integers(1, 4),
    dtype=st.sampled_from([np.uint8, np.uint16]),
    roughness=st.sampled_from([1, 2, 6, 256]),
    band=st.integers(1, 2000),
)
def test_the_encoder_agrees_with_libpng(height, width, channels, dtype, roughness, band):
    steps = np.random.default_rng(band).integers(0, roughness, (height, width, channels))
    pixels = steps.cumsum(0).cumsum(1).astype(dtype)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(png, "_BAND_BYTES", band)
        data = png.encode(pixels, ThreadPool())
    assert np.array_equal(np.atleast_3d(imagecodecs.png_decode(data)), pixels)


@pytest.mark.parametrize("count", [1, 2, 3, 4, 5, 16, 17, 256, 257])
def test_a_png_is_indexed_up_to_256_colours(count, tmp_path):
    numbers = np.zeros((700, 777), np.uint16)
    numbers[-1, :count] = np.arange(count)  # too rare for a sample to find
    pixels = np.dstack([numbers % 256, numbers // 256, numbers * 0 + 9]).astype(np.uint8)
    segmenter.save_picture(pixels, tmp_path / "out.png")
    with Image.open(tmp_path / "out.png") as saved:
        assert saved.mode == ("P" if count <= 256 else "RGB")
        assert np.array_equal(saved.convert("RGB"), pixels)


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize("colors", [1, 12, 256])
def test_a_palette_limits_the_colours_and_keeps_the_alpha(result, view, colors, tmp_path):
    segmenter.save(result, tmp_path / "out.png", view=view, colors=colors)
    saved, alpha = pixels_of(tmp_path / "out.png", np.empty((0, 0, 4))), result.picture.alpha
    assert (saved[..., 3] == (255 if alpha is None else alpha)).all()
    assert len(np.unique(saved[saved[..., 3] > 0, :3] @ [1, 256, 65536])) <= colors


def test_a_palette_looks_closer_than_pillows_and_the_file_is_smaller(photograph, tmp_path):
    color = pytest.importorskip("skimage.color")
    image = photograph.image()
    size = segmenter.save(photograph, tmp_path / "ours.png", colors=16)
    Image.fromarray(image).quantize(16).save(tmp_path / "pillow.png")
    ours, pillow = (
        np.linalg.norm(  # large errors count most, as they do to the eye
            color.deltaE_ciede2000(*map(color.rgb2lab, (pixels_of(tmp_path / name, image), image)))
        )
        for name in ("ours.png", "pillow.png")
    )
    assert ours < pillow and size < len(segmenter.png_bytes(photograph))


def test_a_png_records_its_settings_and_no_path(photograph, tmp_path):
    segmenter.save(photograph, tmp_path / "out.png", colors=8)
    with Image.open(tmp_path / "out.png") as saved:
        assert "srgb" in saved.info and "chelsea" not in str(saved.info)
        assert json.loads(saved.info["Segmenter settings"]) == {
            "spatial_bandwidth": 6,
            "range_bandwidth": 8,
            "min_size": 10,
            "kernel": "flat",
            "exact": False,
            "models": False,
            "smoothing": photograph.settings.smoothing,
            "view": "colors",
            "colors": 8,
        }


def test_the_command_line_makes_the_same_file(tmp_path, monkeypatch):
    monkeypatch.setattr(recipe, "_IS_WINDOWS", False)  # shlex reads only a POSIX shell's quotes
    source = tmp_path / "-it's $HOME; [é].png"
    Image.fromarray(scene()).save(source)
    result = segmenter.segment(source, 10 / 3, 1.5, 2, "gaussian", True).merged(count=3)
    line = segmenter.command_line(result, tmp_path / "a b.png", view="distinct", colors=2)
    assert CliRunner().invoke(main, shlex.split(line)[1:]).exit_code == 0
    expected = segmenter.png_bytes(result, view="distinct", colors=2)
    assert (tmp_path / "a b.png").read_bytes() == expected


@pytest.mark.parametrize("plane", [2, "max"])
def test_the_command_line_repeats_the_bands_and_the_plane(plane, tmp_path):
    planes = np.stack([scene(), scene()[::-1]]).transpose(0, 3, 1, 2) * np.uint16(7)
    facts = {"axes": "ZCYX", "Channel": {"Name": ["3", "1", "x"]}}
    tifffile.imwrite(tmp_path / "a.ome.tif", planes, photometric="minisblack", metadata=facts)
    result = segmenter.segment(segmenter.load(tmp_path / "a.ome.tif", bands=[3, 2], plane=plane))
    line = segmenter.command_line(result, tmp_path / "a.png")
    assert CliRunner().invoke(main, shlex.split(line)[1:]).exit_code == 0
    assert (tmp_path / "a.png").read_bytes() == segmenter.png_bytes(result)


def test_words_are_quoted_for_windows_shells(monkeypatch):
    monkeypatch.setattr(recipe, "_IS_WINDOWS", True)
    line = recipe.shell_line(["-o", r"C:\a b.png", "8,4", r"C:\it's $5.png"])
    assert line == r"""-o "C:\a b.png" "8,4" 'C:\it''s $5.png'"""


@pytest.mark.parametrize("name", ["out.TIF", "out.webp"])
def test_other_formats_are_lossless_too(result, name, tmp_path):
    segmenter.save(result, tmp_path / name)
    assert np.array_equal(pixels_of(tmp_path / name, result.image()), result.image())


def test_a_jpeg_is_the_same_from_a_result_and_from_its_pixels_with_or_without_alpha(tmp_path):
    result = segmenter.segment(scene())
    segmenter.save(result, tmp_path / "result.jpg")
    opaque = np.dstack([result.image(), np.full(result.labels.shape, 255, np.uint8)])
    for pixels in (result.image(), opaque, np.asfortranarray(opaque)):
        segmenter.save_picture(pixels, tmp_path / "pixels.jpg")
        assert (tmp_path / "pixels.jpg").read_bytes() == (tmp_path / "result.jpg").read_bytes()


def test_what_a_format_cannot_hold_is_refused(tmp_path):
    holed = segmenter.segment(np.dstack([scene(), np.tri(64, 96, dtype=np.uint8) * 255]))
    for write, cause in [
        (lambda: segmenter.save(holed, tmp_path / "out.jpg"), "transparency"),
        (lambda: segmenter.save(holed, tmp_path / "out.pdf"), "must end in"),
        (lambda: segmenter.save(holed, tmp_path / "out.svg", view="filtered"), "SVG"),
        (lambda: segmenter.save(holed, tmp_path / "out.png", colors=257), "1 to 256"),
        (lambda: segmenter.save_picture(scene() / 255, tmp_path / "out.png"), "uint8"),
        (lambda: segmenter.save_picture(scene(1, 17000), tmp_path / "out.webp"), "16383"),
    ]:
        with pytest.raises(SegmenterError, match=cause):
            write()
    assert not list(tmp_path.iterdir())


def test_labels_are_saved_as_they_are(result, tmp_path):
    for name, read in (("labels.npy", np.load), ("labels.tif", tifffile.imread)):
        segmenter.save_labels(result, tmp_path / name)
        saved = read(tmp_path / name)
        assert saved.dtype == np.int32 and np.array_equal(saved, result.labels)


def test_labels_go_in_a_png_only_while_they_fit(tmp_path):
    board = (np.indices((257, 256)).sum(0) % 2 * 255).astype(np.uint8)
    fitting, too_many = (segmenter.segment(rows, 1, 1, 1) for rows in (board[:, :255], board))
    segmenter.save_labels(fitting, tmp_path / "labels.png")
    with pytest.raises(SegmenterError, match="there are 65,792"):
        segmenter.save_labels(too_many, tmp_path / "labels.png")
    assert fitting.count == 65535
    assert np.array_equal(Image.open(tmp_path / "labels.png"), fitting.labels)
    segmenter.save_labels(too_many, tmp_path / "labels.tif")
    assert np.array_equal(Image.open(tmp_path / "labels.tif"), too_many.labels)


def test_a_mask_is_black_and_white(photograph, tmp_path):
    mask = photograph.labels % 3 == 0
    segmenter.save_mask(mask, tmp_path / "mask.png")
    assert np.array_equal(Image.open(tmp_path / "mask.png"), mask * 255)


def test_a_photographs_table_starts_with_its_places_and_colours(result, tmp_path):
    segmenter.save_table(result, tmp_path / "table.csv")
    header, *lines = (tmp_path / "table.csv").read_text().splitlines()
    assert header.startswith(
        "label,area,centroid_x,centroid_y,left,top,width,height,mean_r,mean_g,mean_b,std_r,std_g,std_b"
    )
    means = ndimage.mean(result.picture.rgb[..., 1], result.labels, range(1, result.count + 1))
    assert [float(line.split(",")[9]) for line in lines] == pytest.approx(list(means))


@pytest.mark.parametrize(
    ("save", "name"),
    [("save", "a.png"), ("save", "a.svg"), ("save_labels", "a.npy"), ("save_table", "a.csv")],
)
def test_a_cancelled_export_leaves_the_earlier_file(photograph, save, name, tmp_path):
    (tmp_path / name).write_text("earlier")
    progress = Progress()
    progress.cancel()
    with pytest.raises(Cancelled):
        getattr(segmenter, save)(photograph, tmp_path / name, progress=progress)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


@pytest.mark.parametrize(
    ("function", "arguments"),
    [
        ("measure", []),
        ("png_bytes", []),
        ("command_line", []),
        ("paint", []),
        ("fill_strokes", [[]]),
        ("save", ["out.tif"]),
        ("save_labels", ["out.tif"]),
        ("save_table", ["out.csv"]),
        ("save_polygons", ["out.geojson"]),
        ("load", []),
        ("stack_of", []),
    ],
)
def test_an_array_in_place_of_a_result_or_path_is_explained(function, arguments):
    with pytest.raises(segmenter.SegmenterError, match="ndarray"):
        getattr(segmenter, function)(np.ones((4, 6), np.int32), *arguments)
