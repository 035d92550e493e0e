"""Damaged, oversized and missing files: one clear error, and never a half-grey picture."""

import os
import struct
import sys
import tracemalloc
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pictures import ENCODERS, by_pillow, png, scene, tiff

import segmenter
from segmenter import SegmenterError

CHECKSUMMED = ["png", "deflate tiff"]


@cache
def sound(kind):
    photograph = segmenter.load(Path(segmenter.__file__).parent / "samples" / "coffee.png")
    return ENCODERS[kind](photograph.rgb[100:228, 100:292].copy())


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("damage") / "holiday.jpg"

    def read(data):
        path.write_bytes(data)
        return segmenter.load(path).rgb

    return read


def assert_refused_or_unharmed(read, kind, damaged):
    try:
        pixels = read(damaged)
    except SegmenterError as error:
        assert "holiday.jpg" in str(error)
    else:
        assert np.array_equal(pixels, read(sound(kind)))


@pytest.mark.parametrize("kind", ENCODERS)
@settings(max_examples=20)
@given(share=st.floats(0, 1))
def test_a_file_cut_short_is_refused(read, kind, share):
    assert_refused_or_unharmed(read, kind, sound(kind)[: int(share * (len(sound(kind)) - 1))])


@pytest.mark.parametrize("filling", [b"", b"\0"])
def test_a_jpeg_that_lost_its_last_bytes_is_refused(read, filling):
    for lost in range(1, 150):
        assert_refused_or_unharmed(read, "jpeg", sound("jpeg")[:-lost] + filling * lost)


@pytest.mark.parametrize("kind", [*CHECKSUMMED, "jpeg", "progressive jpeg", "lzw tiff", "jp2"])
@pytest.mark.parametrize("share", [0.3, 0.5, 0.7])
def test_a_download_that_ends_in_zeros_is_refused(read, kind, share):
    data = sound(kind)
    with pytest.raises(SegmenterError, match="damaged or cut short"):
        read(data[: int(share * len(data))].ljust(len(data), b"\0"))


@pytest.mark.parametrize("kind", CHECKSUMMED)
@pytest.mark.parametrize("share", [0.3, 0.4, 0.5])
def test_a_lost_sector_is_refused(read, kind, share):
    data, start = sound(kind), int(share * len(sound(kind)))
    with pytest.raises(SegmenterError, match="damaged or cut short"):
        read(data[:start] + bytes(512) + data[start + 512 :])


@pytest.mark.parametrize("kind", ["jpeg", "progressive jpeg"])
@pytest.mark.parametrize("filling", [b"", bytes(100_000), b"U" * 100_000], ids=len)
def test_half_a_jpeg_with_a_sound_ending_is_refused(read, kind, filling):
    with pytest.raises(SegmenterError, match="damaged or cut short"):
        read(sound(kind)[: len(sound(kind)) // 2] + filling + b"\xff\xd9")


@pytest.mark.parametrize("kind", ENCODERS)
@settings(max_examples=15)
@given(
    changes=st.lists(st.tuples(st.integers(0, 3000), st.integers(1, 255)), min_size=1, max_size=4)
)
def test_changed_bytes_give_a_picture_or_our_error(read, kind, changes):
    data = bytearray(sound(kind))
    for place, bits in changes:
        data[place % len(data)] ^= bits
    if kind == "png":  # the one format with checksums throughout
        assert_refused_or_unharmed(read, kind, data)
        return
    try:
        assert read(data).shape[2] == 3
    except SegmenterError as error:
        assert "holiday.jpg" in str(error)


@pytest.mark.parametrize(
    "slip",
    [
        lambda data: data[:-2] + bytes(3000) + data[-2:],
        lambda data: data + bytes(3000),
        lambda data: data[:-2],
        lambda data: data + b"\0\0\0\x18ftypmp42 a motion photo's film",
        lambda data: data.replace(b"\xff\xdb", b"\0\0\xff\xdb", 1),
    ],
)
def test_cameras_harmless_slips_are_no_damage(read, slip):
    assert np.array_equal(read(slip(sound("jpeg"))), read(sound("jpeg")))


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("JPEG", {"optimize": True}),
        ("WEBP", {"quality": 100, "method": 0}),
        ("WEBP", {"lossless": True, "quality": 0, "method": 0}),
    ],
)
def test_flat_areas_that_are_coded_as_zeros_are_no_damage(read, name, options):
    pixels = np.zeros((1200, 1600, 3), np.uint8)
    pixels[600:664, :96] = scene()
    data = by_pillow(pixels, name, **options)
    assert bytes(256) in data
    assert np.abs(read(data).astype(int) - pixels).mean() < 1


def claiming(kind, side):
    """A small file whose header claims a square of this side."""
    data = sound(kind) if kind in ENCODERS else b""
    match kind:
        case "png":
            return png(side, side, 8, 2, [b""])
        case "ppm":
            return b"P6 %d %d 255\n" % (side, side)
        case "jpeg":
            start, size = data.index(b"\xff\xc0") + 5, struct.pack(">HH", side, side)
        case "gif":
            start, size = 6, struct.pack("<HH", side, side)
        case "bmp":
            start, size = 18, struct.pack("<II", side, side)
        case "tiled j2k":
            start, size = 8, struct.pack(">II", side, side)
        case "avif" | "heic":
            start, size = data.index(b"ispe") + 8, struct.pack(">II", side, side)
        case "tiff":
            data = tiff(np.zeros((77, 77), np.uint8))
            return data.replace(b"\1\0\0\0M\0\0\0", b"\1\0\0\0" + struct.pack("<I", side))
    return data[:start] + size + data[start + len(size) :]


@pytest.mark.parametrize(
    "kind", ["png", "ppm", "jpeg", "gif", "bmp", "tiled j2k", "avif", "heic", "tiff"]
)
@pytest.mark.parametrize("side", [17_400, 60_000])
def test_a_picture_past_the_limit_is_refused_from_its_header(read, kind, side):
    data = claiming(kind, side)
    tracemalloc.start()
    try:
        with pytest.raises(SegmenterError, match=r"too large.*300 megapixels"):
            read(data)
        assert tracemalloc.get_traced_memory()[1] < 20e6
    finally:
        tracemalloc.stop()


def test_what_is_no_picture_is_named_with_its_cause(tmp_path):
    (tmp_path / "empty.png").touch()
    (tmp_path / "page.jpg").write_text("<html>Not found</html>")
    (tmp_path / "folder.png").mkdir()
    causes = {
        "missing.png": "(No such file|not found)",
        "empty.png": "empty",
        "page.jpg": "not a picture",
        "folder.png": "a folder",
    }
    if hasattr(os, "mkfifo"):
        os.mkfifo(tmp_path / "pipe.png")
        causes["pipe.png"] = "not an ordinary file"
    for name, cause in causes.items():
        with pytest.raises(SegmenterError, match=f"{name}: .*{cause}"):
            segmenter.load(tmp_path / name)


def test_an_avif_past_its_decoders_limit_is_not_called_damaged(read):
    with pytest.raises(SegmenterError, match="too large for the AVIF decoder"):
        read(claiming("avif", 16_400))


def test_a_white_disc_on_black_is_no_damage(read):
    rows, columns = np.ogrid[:1200, :1600]
    disc = (np.hypot(rows - 600, columns - 800) < 300) * np.uint8(255)
    assert np.array_equal(read(by_pillow(disc, "WEBP", lossless=True))[..., 0], disc)


@pytest.mark.parametrize("options", [{}, {"tile": (32, 32)}, {"compression": "zlib"}])
def test_a_strip_that_is_too_short_is_not_padded(read, options):
    data = tiff(np.ones((32, 32), np.uint8), **options)
    taller = data.replace(b"\4\0\1\0\0\0 \0\0\0", b"\4\0\1\0\0\0@\0\0\0")
    with pytest.raises(SegmenterError, match="damaged or cut short"):
        read(taller + bytes(10_000))


@pytest.mark.parametrize("kind", ["jpeg", "progressive jpeg", "jpeg tiff"])
def test_jpeg_is_read_and_checked_without_the_strict_decoder(read, monkeypatch, kind):
    expected = read(sound(kind))
    monkeypatch.setattr("segmenter.reading.formats.jpeg._HAS_STRICT_DECODER", False)
    monkeypatch.setitem(sys.modules, "simplejpeg", None)
    assert np.abs(read(sound(kind)).astype(int) - expected).max() <= 1
    with pytest.raises(SegmenterError, match="damaged or cut short"):
        read(sound(kind)[:4000].ljust(len(sound(kind)), b"\0"))


@pytest.mark.parametrize(
    "make",
    [
        lambda: tiff(np.ones((8, 8), np.complex64)),
        lambda: tiff(np.ones((8, 8, 3), np.uint8), photometric="icclab", planarconfig="contig"),
        lambda: sound("bmp")[:30] + b"\5" + sound("bmp")[31:],  # it says that it holds a PNG
        lambda: sound("jpeg").replace(b"\xff\xc0", b"\xff\xc5", 1),  # hierarchical
    ],
)
def test_a_layout_that_we_cannot_read_is_not_called_damaged(read, make):
    with pytest.raises(SegmenterError, match="not supported"):
        read(make())


@pytest.mark.parametrize(
    "name", ["heic_iphone_p3_orientation_6.heic", "png_16bit_linear_rec2020.png"]
)
def test_a_cut_that_the_decoder_passes_over_is_refused(read, shared, name):
    """The first is made of tiles, and the second has its Exif after its pixels."""
    if name.endswith(".heic"):
        pytest.importorskip("pillow_heif")
    data = (shared / "pictures" / "ordinary" / name).read_bytes()
    with pytest.raises(SegmenterError, match="cut short"):
        read(data[: 2 * len(data) // 3])
