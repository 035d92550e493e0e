"""A decoder for each format but JPEG and TIFF. Each checks the size before it reads the pixels."""

import re
import struct
import zlib
from contextlib import suppress
from importlib import import_module
from io import BytesIO
from typing import BinaryIO

import numpy as np
from PIL import ExifTags, Image, ImageFile

from segmenter.core.runtime.threads import core_count
from segmenter.errors import MissingExtraError
from segmenter.reading import gaps
from segmenter.reading.raster import Raster, Refusal, Samples, check_size

_AVIF_SIZE = re.compile(rb"\0\0\0\x14ispe\0\0\0\0(.{8})", re.DOTALL)
_SHORT_TEXT = 1000  # bytes, which can't inflate past Pillow's limit


def open_header(file: BinaryIO, plugin: str) -> ImageFile.ImageFile:
    """Like `Image.open`, but with our size limit, which leaves Pillow's global one alone."""
    module = import_module(f"PIL.{plugin}ImagePlugin")
    image: ImageFile.ImageFile = getattr(module, f"{plugin}ImageFile")(file)
    check_size(*image.size)
    return image


def contents(file: BinaryIO) -> bytes:
    file.seek(0)
    return file.read()


def described(raster: Raster, image: Image.Image) -> Raster:
    """Add the profile and the orientation that Pillow has found."""
    raster.profile = image.info.get("icc_profile")
    with suppress(Exception):  # damaged camera data doesn't spoil the pixels
        # The base method, since PNG's own would decode the pixels a second time.
        raster.orientation = int(Image.Image.getexif(image).get(ExifTags.Base.Orientation, 1))
    return raster


def from_pillow(image: Image.Image) -> Raster:
    image.load()
    check_size(*image.size)
    if image.mode == "LAB":
        from segmenter.reading.tiff import lab_to_srgb

        return Raster(lab_to_srgb(np.asarray(image)))
    if image.mode == "CMYK":
        return described(Raster(np.asarray(image)), image)
    if image.mode.startswith(("I", "F")):
        raster = described(Raster.of(np.asarray(image)), image)
        if image.mode == "I":  # 16 bits from a file, but 8 from `convert("I")`
            raster.span = (0, 65535 if image.format or raster.color.max() > 255 else 255)
        if image.format == "TIFF":
            raster.stretch_if_needed()
        else:
            raster.check_range()
        if "transparency" in image.info:
            raster.hide(raster.color[..., 0] == image.info["transparency"])
        return raster
    mode = "L" if image.mode in ("1", "L", "LA", "La") else "RGB"
    mode += "A" if image.has_transparency_data else ""
    return described(
        Raster.of(np.asarray(image if image.mode == mode else image.convert(mode))), image
    )


def decode_with_pillow(plugin: str, file: BinaryIO) -> Raster:
    image = open_header(file, plugin)
    raster = from_pillow(image)
    raster.note_first_of(getattr(image, "n_frames", 1), "frames")
    return raster


def decode_webp(file: BinaryIO) -> Raster:
    raster = decode_with_pillow("WebP", file)
    gaps.check_webp(contents(file), lambda data: open_header(BytesIO(data), "WebP").tobytes())
    return raster


def decode_avif(file: BinaryIO) -> Raster:
    data = contents(file)
    if size := _AVIF_SIZE.search(data, 0, max(0, data.find(b"mdat"))):
        width, height = struct.unpack(">II", size[1])
        check_size(width, height)
        if width * height > 16384**2 or max(width, height) > 32768:  # libavif would say "broken"
            raise Refusal(f"it is too large for the AVIF decoder: {width} × {height} pixels")
    raster = decode_with_pillow("Avif", BytesIO(data))
    gaps.check_heif(data)
    return raster


def decode_png(file: BinaryIO) -> Raster:
    """By libpng, which unlike Pillow keeps 16 bits, gets colour keys right and checks the data."""
    from imagecodecs import png_decode

    check_size(*struct.unpack(">16xII", file.read(24)))
    data = contents(file)
    image = open_header(BytesIO(_png_description(data)), "Png")
    raster = described(Raster.of(png_decode(data)), image)
    raster.note_first_of(getattr(image, "n_frames", 1), "frames")
    return raster


def _png_description(data: bytes) -> bytes:
    """A PNG without pixels. Pillow would miss what follows them, and refuse editors' long texts."""
    kept_kinds = {b"IHDR", b"iCCP", b"eXIf", b"acTL", b"fcTL"}
    kept, start = [data[:8]], 8
    while start + 12 <= len(data):
        size, kind = struct.unpack_from(">I4s", data, start)
        is_text = kind == b"tEXt" or (kind in (b"zTXt", b"iTXt") and size < _SHORT_TEXT)
        if is_text or kind in kept_kinds:
            chunk = data[start : start + size + 12]
            if zlib.crc32(chunk[4:-4]) == int.from_bytes(chunk[-4:]):
                kept.append(chunk)
        if kind == b"IDAT":
            kept_kinds.discard(b"fcTL")  # one before the pixels makes them the first frame
        start = len(data) if kind == b"IEND" else start + size + 12
    return b"".join([*kept, b"\0\0\0\0IDAT"])


def decode_pnm(file: BinaryIO) -> Raster:
    image = open_header(file, "Ppm")
    codec, _, offset, arguments = image.tile[0]
    if codec != "ppm" or not isinstance(arguments, tuple):
        return from_pillow(image)
    # Pillow would scale these one by one in Python.
    white, shape = arguments[-1], (image.height, image.width, len(image.getbands()))
    samples = np.frombuffer(contents(file), ">u2" if white > 255 else "u1", np.prod(shape), offset)
    return Raster(samples.reshape(shape), span=(0, white))


def decode_jpeg2000(file: BinaryIO) -> Raster:
    from imagecodecs import jpeg2k_decode

    image = open_header(file, "Jpeg2K")
    data = contents(file)
    gaps.check_jpeg2000(data)
    samples: Samples = jpeg2k_decode(data, planar=False, numthreads=core_count())
    # The first component's depth, from the SIZ marker that opens the code stream.
    bits = (data[data.index(b"\xff\x4f\xff\x51") + 42] & 0x7F) + 1
    if image.mode in ("P", "PA") or (image.mode == "L" and samples.ndim == 3):
        bits = 8 * samples.itemsize
    low = -(2 ** (bits - 1)) if samples.dtype.kind == "i" else 0
    raster = Raster(samples) if image.mode == "CMYK" else Raster.of(samples)
    if low or bits != 8 * samples.itemsize:
        raster.span = (low, low + 2**bits - 1)
        if raster.alpha is not None:
            raster.alpha = (raster.alpha.astype(np.float32) - low) / (2**bits - 1)
    return raster


def decode_heic(file: BinaryIO) -> Raster:
    try:
        from pillow_heif import open_heif
    except ImportError as error:
        raise MissingExtraError.of("HEIC", "heic") from error

    heif = open_heif(file)  # turns the picture upright by itself
    check_size(*heif.size)
    gaps.check_heif(contents(file))
    raster = Raster.of(np.array(heif))
    raster.premultiplied = heif.premultiplied_alpha
    raster.profile = heif.info.get("icc_profile")
    if len(heif) > 1:
        raster.notes.append(f"The file has {len(heif)} pictures; the main one was used.")
    return raster
