"""Colour that is described by code points or by profiles in odd places, and resolution."""

import struct
import zlib

import imagecodecs
import numpy as np
import pytest
from pictures import by_pillow, png, scene, tiff
from PIL import Image

import segmenter

CHART = [(200, 40, 40), (40, 160, 60), (50, 70, 200), (224, 172, 140), (119,) * 3, (240,) * 3]
LINEAR = imagecodecs.cms_profile(
    "rgb",
    whitepoint=[0.3127, 0.329, 1],
    primaries=[0.64, 0.33, 1, 0.3, 0.6, 1, 0.15, 0.06, 1],
    gamma=1.0,
)
FIFTH, FIFTH_AS_SRGB = np.full((8, 8, 3), 51, np.uint8), 124


def coded(signal, primaries, transfer, full_range=1):
    row = np.round(np.multiply(signal, 65535)).astype(">u2").tobytes()
    return png(1, 1, 16, 2, [row], cICP=bytes([primaries, transfer, 0, full_range]))


@pytest.mark.parametrize(
    ("signal", "space", "srgb"),
    [
        ((0.9175, 0.2003, 0.1386), (12, 13), (255, 0, 0)),  # as CSS Color 4 converts it
        ((0.38,) * 3, (9, 16), (100,) * 3),  # BT.2408: 26 nits is 38% in both PQ and HLG
        ((0.38,) * 3, (9, 18), (100,) * 3),
        ((0.2,) * 3, (1, 8), (FIFTH_AS_SRGB,) * 3),
        ((0.5,) * 3, (2, 2), (128,) * 3),
        ((235 / 256, 16 / 256, 16 / 256), (1, 1, 0), (255, 0, 0)),
    ],
)
def test_code_points_are_converted_to_srgb(read, signal, space, srgb):
    assert read(coded(signal, *space)).rgb[0, 0].tolist() == pytest.approx(srgb, abs=1)


def test_highlights_are_rolled_off_in_their_order(read):
    greys = [read(coded((signal,) * 3, 9, 16)).rgb[0, 0, 0] for signal in (0.55, 0.58, 0.62, 1)]
    assert greys == sorted(set(greys)) and greys[1] > 240


@pytest.mark.parametrize("name", ["hdr_pq.avif", "p3_nclx.heic", "p3_cicp.png", "imagej_rgb48.tif"])
def test_real_files_show_the_chart(shared, name):
    patches = segmenter.load(shared / "faults" / name).rgb[30::60, 26::53].reshape(6, 3)
    assert np.abs(patches - np.array(CHART)).max() <= 3


def bmp_with_profile():
    pixels, size = FIFTH.tobytes(), 14 + 124
    header = struct.pack("<IiiHH", 124, 8, 8, 1, 24).ljust(56, b"\0") + b"DEBM"
    header = header.ljust(112, b"\0") + struct.pack("<III", 124 + len(pixels), len(LINEAR), 0)
    return b"BM" + struct.pack("<III", 0, 0, size) + header + pixels + LINEAR


def gif_with_profile():
    data, parts = by_pillow(FIFTH, "GIF"), range(0, len(LINEAR), 255)
    blocks = [bytes([len(part)]) + part for part in (LINEAR[at : at + 255] for at in parts)]
    return data[:-1] + b"!\xff\x0bICCRGBG1012" + b"".join(blocks) + b"\0;"


def jp2_with_profile(data=None, profile=LINEAR, methods=(2,)):
    data = data or by_pillow(FIFTH, "JPEG2000")
    header, colour = data.index(b"jp2h") - 4, data.index(b"colr") - 4
    box = b"".join(struct.pack(">I4sBxx", 11 + len(profile), b"colr", m) + profile for m in methods)
    size = struct.pack(">I", int.from_bytes(data[header : header + 4]) + len(box) - 15)
    return data[:header] + size + data[header + 4 : colour] + box + data[colour + 15 :]


@pytest.mark.parametrize(
    "make",
    [
        bmp_with_profile,
        gif_with_profile,
        jp2_with_profile,
        lambda: by_pillow(FIFTH, "WEBP", lossless=True, icc_profile=LINEAR),
        lambda: by_pillow(FIFTH, "AVIF", icc_profile=LINEAR),
        lambda: tiff(
            np.array([[[0.2] * 3, [1.01] * 3]], "f4"), photometric="rgb", iccprofile=LINEAR
        ),
        lambda: png(1, 1, 8, 2, [b"333"], iCCP=b"x\0\0" + zlib.compress(LINEAR + bytes(2 << 20))),
    ],
)
def test_no_profile_is_dropped(read, make):
    picture = read(make())
    assert picture.rgb[0, 0].tolist() == pytest.approx([FIFTH_AS_SRGB] * 3, abs=1)
    assert not picture.notes


@pytest.mark.parametrize("methods", [(2,), (3,), (3, 2)])
@pytest.mark.parametrize("bits", [8, 12, 16])
@pytest.mark.parametrize("channels", [1, 3, 4])
def test_a_jpeg_2000_profile_is_applied_once(read, channels, bits, methods):
    top = 2**bits - 1
    samples = np.full((8, 8, channels), top // 5, np.min_scalar_type(top))
    samples[..., 3:] = top
    data = imagecodecs.jpeg2k_encode(samples, codecformat="jp2", bitspersample=bits, planar=False)
    grey = imagecodecs.cms_profile("gray", whitepoint=[0.3127, 0.329, 1], gamma=1.0)
    picture = read(jp2_with_profile(data, grey if channels == 1 else LINEAR, methods))
    assert picture.rgb[0, 0].tolist() == pytest.approx([FIFTH_AS_SRGB] * 3, abs=1)
    assert not picture.notes


def test_a_cameras_adobe_rgb_needs_no_profile(read):
    tags = Image.Exif()
    tags.get_ifd(0x8769)[0xA005] = {1: "R03"}
    tagged = by_pillow(scene(), "JPEG", icc_profile=imagecodecs.cms_profile("adobergb"))
    assert np.array_equal(read(by_pillow(scene(), "JPEG", exif=tags)).rgb, read(tagged).rgb)


@pytest.mark.parametrize("name", ["JPEG", "PNG", "TIFF", "BMP"])
def test_the_resolution_is_read(read, name):
    assert read(by_pillow(scene(), name, dpi=(300, 600))).dpi == (300, 600)


def test_the_resolution_turns_with_the_picture_and_is_never_made_up(read):
    tags = Image.Exif()
    tags[0x0112] = 6
    assert read(by_pillow(scene(), "JPEG", dpi=(300, 600), exif=tags)).dpi == (600, 300)
    for name in ("JPEG", "PNG", "TIFF"):
        assert read(by_pillow(scene(), name, exif=tags)).dpi is None
