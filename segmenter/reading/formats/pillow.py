"""Pillow's images, and the formats that it decodes for us: BMP, GIF and WebP."""

import struct
from contextlib import suppress
from importlib import import_module
from typing import Any, BinaryIO

import numpy as np
from PIL import ExifTags, Image, ImageFile

from segmenter.reading.raster import Raster, check_size

_GIF_PROFILE = b"!\xff\x0bICCRGBG1012"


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
    """Add the profile, the resolution and the orientation that Pillow has found."""
    description = raster.description
    description.profile = image.info.get("icc_profile")
    if image.info.get("jfif_unit") or image.format != "JPEG":  # else Pillow may make up 72
        description.dpi = printing_resolution(image.info.get("dpi"))
    with suppress(Exception):  # damaged camera data doesn't spoil the pixels
        # The base method, since PNG's own would decode the pixels a second time.
        tags = Image.Image.getexif(image)
        description.orientation = int(tags.get(ExifTags.Base.Orientation, 1))
        if not description.dpi and (unit := tags.get(ExifTags.Base.ResolutionUnit, 2)) in (2, 3):
            dots = tags[ExifTags.Base.XResolution], tags[ExifTags.Base.YResolution]
            description.dpi = printing_resolution(dots, 2.54 if unit == 3 else 1)
    return raster


def printing_resolution(dots: Any, units_per_inch: float = 1) -> tuple[float, float] | None:
    """Dots per inch. Writers put 0 or 1 for none, and PNG can store 300 only as 299.9994."""
    with suppress(TypeError, ValueError, ZeroDivisionError):
        across, down = (round(float(count) * units_per_inch, 1) for count in dots)
        if 1 < across < np.inf and 1 < down < np.inf:
            return across, down
    return None


def from_pillow(image: Image.Image) -> Raster:
    image.load()
    check_size(*image.size)
    if image.mode == "LAB":
        return Raster.of(np.asarray(image), "lab")
    if image.mode == "CMYK":
        return described(Raster.of(np.asarray(image), "cmyk"), image)
    if image.mode.startswith(("I", "F")):
        raster = described(Raster.of(np.asarray(image)), image)
        if image.mode == "I":  # 16 bits from a file, but 8 from `convert("I")`
            raster.description.span = (0, 65535 if image.format else 255)
        if "transparency" in image.info:
            raster.valid = raster.samples[..., 0] != image.info["transparency"]
        return raster
    mode = "L" if image.mode in ("1", "L", "LA", "La") else "RGB"
    mode += "A" if image.has_transparency_data else ""
    samples = np.asarray(image if image.mode == mode else image.convert(mode))
    return described(Raster.of(samples), image)


def first_frame(file: BinaryIO, plugin: str) -> Raster:
    image = open_header(file, plugin)
    raster = from_pillow(image)
    raster.description.note_first_of(getattr(image, "n_frames", 1), "frames")
    return raster


def decode_webp(file: BinaryIO) -> Raster:
    return first_frame(file, "WebP")


def decode_bmp(file: BinaryIO) -> Raster:
    raster, data = first_frame(file, "Bmp"), contents(file)
    if data[14] == 124 and data[70:74] == b"DEBM":  # a version 5 header, with an embedded profile
        start, size = struct.unpack_from("<II", data, 126)
        _add_rgb_profile(raster, data[14 + start : 14 + start + size])
    return raster


def decode_gif(file: BinaryIO) -> Raster:
    raster, data = first_frame(file, "Gif"), contents(file)
    if (start := data.find(_GIF_PROFILE)) > 0:
        start, blocks = start + len(_GIF_PROFILE), []
        while start < len(data) and (size := data[start]):
            blocks.append(data[start + 1 : start + 1 + size])
            start += 1 + size
        _add_rgb_profile(raster, b"".join(blocks))
    return raster


def _add_rgb_profile(raster: Raster, profile: bytes) -> None:
    description = raster.description
    description.profile = profile
    if description.model == "grey":  # Pillow reads a palette of greys as grey
        description.model = "palette"
        description.palette = np.arange(256, dtype=np.uint8).repeat(3).reshape(256, 3)
