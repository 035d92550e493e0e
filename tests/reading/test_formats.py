"""Each kind of picture that is commonly misread, on files made here."""

import struct
import sys
import zlib
from io import BytesIO

import imagecodecs
import numpy as np
import pytest
from pictures import ENCODERS, by_pillow, heic, png, scene, tiff
from PIL import Image, ImageOps

import segmenter


def exif(orientation):
    tags = Image.Exif()
    tags[0x0112] = orientation
    return tags


def error(picture, expected):
    assert picture.rgb.shape == expected.shape
    return np.abs(picture.rgb.astype(int) - expected).mean()


@pytest.mark.parametrize("kind", ENCODERS)
def test_formats_are_known_by_content(read, kind):
    picture = read(ENCODERS[kind](scene()))
    assert error(picture, scene()) < 3
    assert picture.alpha is None and not picture.notes


@pytest.mark.parametrize("name", ["JPEG", "PNG", "TIFF", "WEBP", "AVIF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_pictures_are_turned_upright(read, name, orientation):
    stored = Image.fromarray(scene())
    stored.getexif()[0x0112] = orientation
    upright = np.asarray(ImageOps.exif_transpose(stored))
    options = {} if name == "TIFF" else {"quality": 95}
    assert error(read(by_pillow(scene(), name, exif=exif(orientation), **options)), upright) < 3


def test_a_portraits_labels_and_export_are_upright_and_carry_no_camera_data(read, tmp_path):
    tags = exif(6)
    tags[0x010F] = "Camera maker"
    tags.get_ifd(0x8825)[1] = "N"
    result = segmenter.segment(read(by_pillow(scene(), "JPEG", exif=tags)), 4, 30, 200)
    assert result.labels.shape == (96, 64)
    assert result.colors[result.labels[10, 10]].tolist() == pytest.approx((40, 60, 200), abs=6)
    for name in ("out.png", "out.jpg", "out.tif"):
        segmenter.save(result, tmp_path / name)
        with Image.open(tmp_path / name) as saved:
            assert saved.size == (64, 96)
            assert not {0x0112, 0x010F, 0x8825} & set(saved.getexif())


def test_a_png_may_have_its_orientation_after_the_pixels(read):
    plain, body = by_pillow(scene(), "PNG"), b"eXIf" + exif(6).tobytes()[6:]
    chunk = struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))
    assert error(read(plain[:-12] + chunk + plain[-12:]), np.rot90(scene(), -1)) == 0


def test_an_editors_huge_text_does_not_stop_a_png(read):
    history = b"XML:com.adobe.xmp\0\0" + zlib.compress(b"<li>step</li>" * 400_000)
    assert read(png(1, 1, 8, 0, [b"\x40"], zTXt=history)).rgb.tolist() == [[[64] * 3]]


@pytest.mark.parametrize("bits", [1, 2, 4, 8, 16])
def test_grey_of_any_depth_is_scaled_and_its_colour_key_is_honoured(read, bits):
    values = [0, 1 if bits < 16 else 0x8000, 2**bits - 1, 0] * 2
    row = int("".join(f"{value:0{bits}b}" for value in values), 2).to_bytes(bits)
    picture = read(png(8, 1, bits, 0, [row], tRNS=struct.pack(">H", 2**bits - 1)))
    assert picture.rgb[0, :, 0].tolist() == [round(v * 255 / (2**bits - 1)) for v in values]
    assert picture.alpha[0].tolist() == [0 if v == 2**bits - 1 else 255 for v in values]


@pytest.mark.parametrize(
    "encode",
    [
        imagecodecs.png_encode,
        tiff,
        lambda deep: tiff(deep.astype(">u2"), byteorder=">"),
        lambda deep: tiff(np.moveaxis(deep, 2, 0), planarconfig="separate", photometric="rgb"),
        lambda deep: tiff(deep / np.float32(65535), photometric="rgb"),
        lambda deep: b"P6 96 64 65535\n" + deep.astype(">u2").tobytes(),
        lambda deep: imagecodecs.jpeg2k_encode(deep, reversible=True),
    ],
)
def test_deep_colour_gives_the_same_picture_as_8_bits(read, encode):
    picture = read(encode(scene().astype(np.uint16) * 257))
    assert error(picture, scene()) == 0 and not picture.notes


@pytest.mark.parametrize(("name", "dtype"), [("JPEG", "u1"), ("PNG", "u1"), ("TIFF", "u2")])
def test_a_profile_is_converted_to_srgb(read, name, dtype):
    linear = imagecodecs.cms_profile(
        "rgb",
        whitepoint=[0.3127, 0.329, 1],
        primaries=[0.64, 0.33, 1, 0.3, 0.6, 1, 0.15, 0.06, 1],
        gamma=1.0,
    )
    fifth = np.full((8, 8, 3), np.iinfo(dtype).max // 5, dtype)
    data = (
        tiff(fifth, iccprofile=linear)
        if name == "TIFF"
        else by_pillow(fifth, name, icc_profile=linear)
    )
    assert read(data).rgb[0, 0].tolist() == pytest.approx(
        [255 * (1.055 * 0.2 ** (1 / 2.4) - 0.055)] * 3, abs=1
    )


def test_a_damaged_profile_is_ignored_and_told(read):
    picture = read(by_pillow(scene(), "PNG", icc_profile=b"not a profile" * 20))
    assert error(picture, scene()) == 0 and "profile" in picture.notes[0]


@pytest.mark.parametrize(
    ("dtype", "low", "high"),
    [("u2", 100, 4095), ("f4", -30, 900), ("i2", -1000, 3000), ("u4", 0, 9e4)],
)
def test_measurements_are_shown_over_their_own_range(read, dtype, low, high):
    picture = read(tiff(np.linspace(low, high, 256).round().astype(dtype)[None]))
    assert np.abs(picture.rgb[0, :, 0] - np.arange(256)).max() <= 1
    assert picture.bands.dtype == dtype and picture.bands.max() == high


@pytest.mark.parametrize(
    ("data", "brightest"),
    [
        (tiff(np.full((1, 2, 3), 2570, "u2")), 10),
        (tiff(np.array([[0, 9]], "u1")), 9),
        (tiff(np.full((1, 2, 3), 0.4, "f4"), photometric="rgb"), 102),
        (imagecodecs.png_encode(np.full((1, 2, 3), 2570, "u2")), 10),
    ],
    ids=["16-bit TIFF", "8-bit TIFF", "float TIFF", "16-bit PNG"],
)
def test_a_dark_photograph_is_not_stretched(read, data, brightest):
    picture = read(data)
    assert picture.rgb.max() == brightest and not picture.notes


def test_nan_and_no_data_are_transparent_and_spoil_nothing(read):
    heights = np.array([[np.nan, -9999, 100, 200, 500]], "f4")
    picture = read(tiff(heights, extratags=[(42113, "s", 0, "-9999", True)]))
    assert picture.alpha.tolist() == [[0, 0, 255, 255, 255]]
    assert picture.rgb[0, 2:, 0].tolist() == [0, 64, 255]


@pytest.mark.parametrize("fill", [-9999, np.finfo("f4").min, 9.96921e36])
def test_usual_no_data_values_need_no_declaring(read, fill):
    picture = read(tiff(np.array([[fill, 100, 200, 500]], "f4")))
    assert picture.alpha.tolist() == [[0, 255, 255, 255]]
    assert picture.rgb[0, 1:, 0].tolist() == [0, 64, 255]


def test_a_measured_value_of_minus_9999_is_kept(read):
    assert read(tiff(np.array([[-9999, -9998, 500]], "i2"))).alpha is None


def test_a_fourth_band_of_measurements_does_not_hide_the_picture(read):
    bands = np.array([[[10, 20, 30, 90], [900, 800, 700, 2000], [0, 0, 0, 0]]], "u2")
    picture = read(tiff(bands, photometric="rgb"))
    assert picture.alpha is None and np.array_equal(picture.bands, bands)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_ycbcr_tiff_is_turned_only_once(read, orientation):
    stored = BytesIO()
    Image.fromarray(scene()).convert("YCbCr").save(stored, "TIFF", exif=exif(orientation))
    upright = read(by_pillow(scene(), "TIFF", exif=exif(orientation))).rgb
    assert error(read(stored.getvalue()), upright) < 3


def test_a_tiff_may_have_a_jpeg_for_each_plane(read):
    planes = (by_pillow(scene()[..., c].copy(), "JPEG", quality=95) for c in range(3))
    layout = {"shape": (3, 64, 96), "dtype": "u1", "planarconfig": "separate", "rowsperstrip": 64}
    assert error(read(tiff(planes, photometric="rgb", compression="jpeg", **layout)), scene()) < 3


def test_a_pil_image_converted_to_integers_is_not_black():
    grey = Image.fromarray(scene()).convert("L")
    assert np.array_equal(*(segmenter.segment(i).picture.rgb for i in (grey, grey.convert("I"))))


def test_premultiplied_alpha_is_undone(read):
    picture = read(tiff(np.array([[[100, 50, 0, 128]]], "u1"), photometric="rgb", extrasamples=[1]))
    assert picture.rgb[0, 0].tolist() == [199, 100, 0] and picture.alpha[0, 0] == 128


@pytest.mark.parametrize("name", ["GIF", "PNG", "WEBP", "TIFF", "AVIF"])
def test_the_first_of_several_frames_is_used_and_told(read, name):
    later = [Image.fromarray(255 - scene()), Image.fromarray(scene() // 2)]
    picture = read(by_pillow(scene(), name, save_all=True, append_images=later))
    assert error(picture, scene()) < 4
    assert "has 3 " in picture.notes[0] and "the first was used" in picture.notes[0]


def test_heic_without_its_extra_says_how_to_get_it(read, monkeypatch):
    data = heic(scene())
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    with pytest.raises(segmenter.SegmenterError, match=r"misnamed.txt.*pip install.*heic"):
        read(data)


def test_every_form_of_a_picture_gives_the_same_segments():
    forms = [
        scene().astype(np.uint16) * 257,
        scene() / 255,
        np.asfortranarray(scene() / np.float32(255)),
        Image.fromarray(scene()),
        Image.open(BytesIO(by_pillow(scene(), "PNG"))),
    ]
    expected = segmenter.segment(scene(), 3, 2, 2).labels
    for form in forms:
        assert np.array_equal(segmenter.segment(form, 3, 2, 2).labels, expected)


def test_nan_in_an_array_is_transparent():
    pixels = scene() / 255
    pixels[5:9, 7, 1] = np.nan
    assert np.array_equal(segmenter.segment(pixels).labels == 0, np.isnan(pixels).any(axis=2))


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (scene().astype(float), "0–1"),
        (np.full((2, 2, 3), np.inf), "0–1"),
        (np.zeros((20, 20, 2), np.uint8), "Picture.from_bands"),
        (np.zeros((20, 20), complex), "real numbers"),
        (scene().astype(int), "uint8"),
        (np.zeros((3, 20, 20), np.uint8), "shape"),
        (np.zeros((0, 5), np.uint8), "no pixels"),
        (None, "NoneType"),
    ],
)
def test_an_unusable_array_is_refused_with_its_cause(source, cause):
    with pytest.raises(segmenter.SegmenterError, match=cause):
        segmenter.segment(source)


def test_loading_can_be_cancelled(tmp_path):
    (tmp_path / "portrait.jpg").write_bytes(by_pillow(scene(), "JPEG", exif=exif(6)))
    progress = segmenter.Progress()
    progress.cancel()
    with pytest.raises(segmenter.Cancelled):
        segmenter.load(tmp_path / "portrait.jpg", progress=progress)


@pytest.mark.parametrize(
    "encode",
    [
        imagecodecs.png_encode,
        tiff,
        lambda deep: tiff(deep, photometric="miniswhite"),
        lambda deep: b"P5 96 64 4095\n" + deep.astype(">u2").tobytes(),
        lambda deep: b"P2 96 64 4095\n" + " ".join(map(str, deep.flat)).encode(),
        lambda deep: imagecodecs.jpeg2k_encode(deep, reversible=True, bitspersample=12),
        lambda deep: imagecodecs.jpeg8_encode(deep, lossless=True, bitspersample=12),
    ],
)
def test_deep_grey_keeps_its_values(read, encode):
    values = scene()[..., 0].astype(np.uint16) * 7
    assert np.array_equal(read(encode(values)).bands[..., 0], values)


def test_a_12_bit_jpeg_opens_unless_it_is_cut_short(read):
    data = imagecodecs.jpeg8_encode(scene().astype(np.uint16) * 16, 95, bitspersample=12)
    assert error(read(data), scene()) < 3
    with pytest.raises(segmenter.SegmenterError, match="cut short"):
        read(data[:-300])


def test_choosing_bands_of_a_photograph_measures_them(read):
    picture = read(by_pillow(scene(), "PNG"), bands="g")
    assert picture.measured.chosen == (1,) and np.array_equal(picture.bands, scene())
