"""Channels, stacks and calibration, as ImageJ, OME and tifffile write them."""

from io import BytesIO

import numpy as np
import pytest
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st
from pictures import scene, tiff
from PIL import Image, ImageSequence

import segmenter
from segmenter import SegmenterError
from segmenter.batch.folders import pictures_in
from segmenter.core.runtime.threads import ThreadPool
from segmenter.picture import Calibration
from segmenter.reading.files import open_picture, stack_of
from segmenter.reading.sources import as_picture


def noise(*shape):
    return np.random.default_rng(0).integers(100, 4000, shape, np.uint16)


def micrograph(array, axes, kind="imagej", **options):
    metadata = {"axes": axes, **options.pop("metadata", {})}
    return tiff(array, **({kind: True} if kind else {}), metadata=metadata, **options)


@pytest.mark.parametrize(
    ("axes", "kind", "options"),
    [
        ("TZCYX", "imagej", {}),
        ("TZCYX", "imagej", {"truncate": True, "byteorder": ">"}),
        ("CTZYX", "ome", {"compression": "zlib", "photometric": "minisblack"}),
        ("TCZYX", "ome", {"tile": (16, 16), "photometric": "minisblack"}),
        ("TZYXC", "", {"photometric": "minisblack"}),
        ("TZYXC", "", {"photometric": "rgb"}),
        ("TZCYX", "", {"photometric": "rgb", "planarconfig": "separate"}),
    ],
)
def test_each_plane_has_its_own_channels(read, axes, kind, options):
    values = noise(2, 5, 20, 30, 3)
    data = micrograph(values.transpose(["TZYXC".index(a) for a in axes]), axes, kind, **options)
    for plane, expected in ((1, values[0, 0]), (7, values[1, 1]), ("max", values.max((0, 1)))):
        picture = read(data, plane=plane)
        assert np.array_equal(picture.bands, expected) and picture.plane == plane
    assert picture.stack.position(7) == "time 2 of 2, z 2 of 5" and picture.stack.middle == 3


def test_a_stack_needs_a_plane_that_it_has(read, tmp_path):
    data = micrograph(noise(5, 20, 30), "ZYX")
    with pytest.raises(SegmenterError, match=r"misnamed.txt: it is a stack of 5 planes.*--plane"):
        read(data)
    assert stack_of(tmp_path / "misnamed.txt").count == 5
    for wrong in (0, 6, "min", 1.5):
        with pytest.raises(SegmenterError, match=r"no plane.*1 to 5"):
            read(data, plane=wrong)


@pytest.mark.parametrize(
    ("kind", "options"), [("imagej", {}), ("imagej", {"truncate": True}), ("ome", {})]
)
@pytest.mark.parametrize("axes", ["ZYX", "CYX"])
@pytest.mark.parametrize("lost", [300, 24_000])
def test_a_stack_that_is_cut_short_is_not_taken_for_one_page(read, kind, options, axes, lost):
    data = micrograph(noise(5, 60, 80), axes, kind, **options)
    try:
        picture = read(data[:-lost], plane="max")
    except SegmenterError as error:
        assert "cut short" in str(error)
    else:  # ImageJ needs none of the directories that follow the pixels
        assert np.array_equal(picture.bands, read(data, plane="max").bands)


def test_a_plane_that_still_carries_its_stacks_description_opens(read):
    stale = "ImageJ=1.54f\nimages=17\nslices=17\nunit=um\n"
    picture = read(tiff(noise(20, 30), description=stale, metadata=None))
    assert np.array_equal(picture.bands[..., 0], noise(20, 30))


def test_an_ome_series_may_have_a_file_for_each_channel(tmp_path):
    values = noise(2, 20, 30)
    size = 'SizeX="30" SizeY="20" SizeC="2" SizeZ="1" SizeT="1" DimensionOrder="XYCZT"'
    files = "".join(
        f'<TiffData FirstC="{c}" IFD="0" PlaneCount="1">'
        f'<UUID FileName="{c}.ome.tif">urn:uuid:{c}</UUID></TiffData>'
        for c in range(2)
    )
    for c in range(2):
        text = (
            f'<?xml version="1.0"?><OME UUID="urn:uuid:{c}"><Image><Pixels Type="uint16" {size}>'
            f'<Channel Name="DAPI"/><Channel Name="GFP"/>{files}</Pixels></Image></OME>'
        )
        tifffile.imwrite(tmp_path / f"{c}.ome.tif", values[c], description=text, metadata=None)
    assert np.array_equal(segmenter.load(tmp_path / "1.ome.tif").bands, np.dstack(values))
    (tmp_path / "0.ome.tif").unlink()
    with pytest.raises(SegmenterError, match="a plane that it lists is missing"):
        segmenter.load(tmp_path / "1.ome.tif")


def test_a_volume_in_one_page_is_a_stack(read):
    volume = noise(5, 20, 30)
    data = tiff(volume, volumetric=True, tile=(2, 16, 16), metadata=None)
    assert np.array_equal(read(data, plane=4).bands[..., 0], volume[3])


def test_plain_pages_give_the_first_unless_another_is_named(read, tmp_path):
    pages = noise(5, 20, 30)
    picture = read(tiff(pages))
    assert np.array_equal(picture.bands[..., 0], pages[0]) and "5 pages" in picture.notes[0]
    assert stack_of(tmp_path / "misnamed.txt") is None
    assert np.array_equal(read(tiff(pages), plane=4).bands[..., 0], pages[3])
    assert np.array_equal(read(tiff(pages), plane="max").bands[..., 0], pages.max(0))


@pytest.mark.parametrize("count", [2, 5, 13])
def test_an_array_saved_with_its_bands_last_is_no_pile_of_slivers(read, count):
    assert np.array_equal(read(tiff(noise(40, 60, count))).bands, noise(40, 60, count))


@pytest.mark.parametrize(
    ("dtype", "gain"), [("u2", 1), ("u2", 16), ("i2", 1), ("f4", 1), ("f4", 1 / 4096)]
)
def test_the_fourth_band_that_tifffile_tags_as_alpha_is_a_band(read, dtype, gain):
    values = (noise(40, 60, 4) * gain).astype(dtype)
    picture = read(tiff(values, photometric="rgb"))
    assert np.array_equal(picture.bands, values) and picture.alpha is None


def test_deep_colour_that_fades_out_keeps_its_alpha(read):
    values = noise(4, 256, 4) * 16
    values[..., 3] = 257 * np.arange(256)
    picture = read(tiff(values, photometric="rgb"))
    assert picture.alpha[0].tolist() == list(range(256)) and "retag" in picture.notes[0]


def test_dim_deep_colour_says_how_to_measure_its_own_values(read):
    assert "--bands r,g,b" in read(tiff(noise(40, 60, 3), photometric="rgb")).notes[0]
    assert not read(tiff(noise(40, 60, 3) * 16, photometric="rgb")).notes


@pytest.mark.parametrize(
    ("dots", "unit", "size"),
    [
        (20_000, "centimeter", Calibration(0.5, 0.5)),
        (28.35, "centimeter", None),
        (4800, "inch", None),
    ],
)
def test_pixels_to_a_centimetre_calibrate_unless_they_are_for_printing(read, dots, unit, size):
    data = tiff(noise(40, 60), resolution=(dots, dots), resolutionunit=unit)
    assert read(data).calibration == size


def test_each_frame_of_a_pil_stack_is_itself():
    planes = noise(2, 20, 30)
    frames = ImageSequence.Iterator(Image.open(BytesIO(micrograph(planes, "ZYX"))))
    assert np.array_equal([as_picture(frame).bands[..., 0] for frame in frames], planes)


def test_a_projection_passes_over_no_data(read):
    planes = np.array([[[np.nan, -3, np.nan]], [[-2, -5, np.nan]]], "f4").repeat(2, axis=1)
    picture = read(micrograph(planes, "ZYX"), plane="max")
    assert picture.bands[0, :2, 0].tolist() == [-2, -3] and picture.alpha[0].tolist() == [
        255,
        255,
        0,
    ]


@pytest.mark.parametrize(
    ("unit", "size"), [("um", 1), ("micron", 1), ("\\u00B5m", 1), ("nm", 1e-3), ("mm", 1e3)]
)
def test_imagej_gives_names_and_the_size_of_pixels(read, unit, size):
    metadata = {"unit": unit, "Labels": ["DAPI", "GFP"]}
    picture = read(micrograph(noise(2, 9, 9), "CYX", resolution=(4, 2), metadata=metadata))
    assert picture.calibration == Calibration(size / 4, size / 2)
    assert picture.band_names == ("DAPI", "GFP")


def test_ome_gives_names_colours_and_the_size_of_pixels(read):
    channels = {"Name": ["DAPI", "GFP"], "Color": [0x0000FFFF, 0x00FF00FF]}
    sizes = {"PhysicalSizeX": 0.5, "PhysicalSizeY": 250, "PhysicalSizeYUnit": "nm"}
    values = np.array([[[0, 9, 0, 0, 0]] * 2, [[0, 0, 7, 0, 0]] * 2], "u1")
    picture = read(micrograph(values, "CYX", "ome", metadata={"Channel": channels, **sizes}))
    assert picture.calibration == Calibration(0.5, 0.25) and picture.band_names == ("DAPI", "GFP")
    assert picture.rgb[0, :3].tolist() == [[0, 0, 0], [0, 0, 255], [0, 255, 0]]


def test_imagejs_lookup_table_is_only_a_way_to_show_values(read):
    table, values = np.zeros((3, 256), "u2"), scene()[..., 0]
    table[1] = np.arange(256) * 257
    picture = read(tiff(values, imagej=True, colormap=table))
    assert np.array_equal(picture.bands[..., 0], values) and not picture.rgb[..., 0].any()


@pytest.mark.parametrize(("dtype", "is_measured"), [("u1", False), ("u2", True)])
def test_calibrated_rgb_is_measured_only_if_deep(read, dtype, is_measured):
    sizes = {"PhysicalSizeX": 1, "PhysicalSizeY": 1}
    picture = read(micrograph(scene().astype(dtype), "YXS", "ome", metadata=sizes))
    assert bool(picture.measured) == is_measured and np.array_equal(picture.bands, scene())


@settings(max_examples=25)
@given(
    options=st.sampled_from(
        [{}, {"tile": (16, 32)}, {"compression": "lzw", "rowsperstrip": 7}, {"byteorder": ">"}]
    ),
    is_planar=st.booleans(),
    rows=st.sets(st.integers(0, 50), min_size=2, max_size=2).map(sorted),
    columns=st.sets(st.integers(0, 70), min_size=2, max_size=2).map(sorted),
)
def test_a_window_is_that_part_of_the_picture(tmp_path_factory, options, is_planar, rows, columns):
    path, values = tmp_path_factory.getbasetemp() / "slide.tif", noise(50, 70, 5)
    stored = np.moveaxis(values, 2, 0) if is_planar else values
    layout = {"planarconfig": "separate" if is_planar else "contig", "photometric": "minisblack"}
    tifffile.imwrite(path, stored, **layout, **options)
    whole, window = segmenter.load(path), (slice(*rows), slice(*columns))
    with open_picture(path) as opened:
        part = opened.window(window, ThreadPool(), ranges=whole.measured.ranges)
    assert np.array_equal(part.bands, values[window])
    assert np.array_equal(part.rgb, whole.rgb[window])


def test_real_micrographs_have_the_values_that_tifffile_reads(shared, subtests):
    paths = sorted((shared / "microscopy").glob("*.tif*"))
    assert len(paths) >= 8
    for path in paths:
        with subtests.test(path.name), tifffile.TiffFile(path) as file:
            values, axes, stack = file.asarray(), file.series[0].axes, stack_of(path)
            assert bool(stack) == (axes[0] in "ZT")
            values = values[stack.middle - 1] if stack else values
            picture = segmenter.load(path, plane=stack and stack.middle)
            expected = np.moveaxis(values, 0, 2) if "C" in axes else np.atleast_3d(values)
            assert (picture.bands == expected).all() and picture.rgb.std() > 10
            assert bool(picture.calibration) == file.is_imagej


def test_an_aperio_slide_is_one_calibrated_picture(tmp_path):
    pixels = np.random.default_rng(0).integers(0, 256, (96, 128, 3), np.uint8)
    header, plain = "Aperio Image Library v11.2.1\r\n128x96", {"metadata": None}
    with tifffile.TiffWriter(tmp_path / "slide.svs") as slide:
        facts = f"{header}|AppMag = 20|MPP = 0.4990|Left = 25.7"
        slide.write(pixels, tile=(32, 32), description=facts, **plain)
        slide.write(pixels[::8, ::8], description=facts, **plain)
        slide.write(pixels[::4, ::4], tile=(16, 16), description=header, **plain)
    (path,) = pictures_in([tmp_path])
    picture = segmenter.load(path)
    assert np.array_equal(picture.rgb, pixels) and not picture.measured and not picture.notes
    assert picture.calibration == Calibration(0.499, 0.499)
