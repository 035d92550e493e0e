"""JPEG, decoded strictly: libjpeg by itself fills damaged parts with grey and only warns."""

import re
from typing import BinaryIO

import numpy as np
import simplejpeg

from segmenter.arrays import Bytes
from segmenter.io.decoders import contents, described, from_pillow, open_header
from segmenter.io.raster import Raster

_SPACES = {"L": "GRAY", "RGB": "RGB", "CMYK": "CMYK"}
_SEGMENT = re.compile(rb"\xff[\xc0-\xcf\xda-\xfe]")
_DAMAGE = re.compile("corrupt|premature|inconsistent progression", re.IGNORECASE)
_SPARE_BYTES = re.compile(r"(\d+) extraneous bytes before marker 0xd9")
_HARMLESS_SPARE_BYTES = 8


def decode(file: BinaryIO) -> Raster:
    image = open_header(file, "Jpeg")
    samples = strict_samples(contents(file), _SPACES[image.mode])
    if samples is None:
        return from_pillow(image)
    if image.mode == "CMYK":
        np.invert(samples, out=samples)  # stored as Photoshop does, with 255 for no ink
    raster = described(Raster(samples), image)
    try:
        entries = image._getmp()[0xB002]  # type: ignore[attr-defined]
    except Exception:  # there is no index of further pictures, or no sound one
        entries = []
    views = sum(entry["Attribute"]["MPType"].startswith("Multi-Frame") for entry in entries)
    raster.note_first_of(views, "views")
    return raster


def strict_samples(data: bytes, space: str) -> Bytes | None:
    """Raises ValueError for damage. None for a rare layout that needs another decoder."""
    samples: Bytes
    try:
        samples = simplejpeg.decode_jpeg(data, space, strict=True)
        return samples
    except ValueError:
        data = _tidied(data)  # a harmless first warning would hide any later one
    try:
        samples = simplejpeg.decode_jpeg(data, space, strict=True)
    except ValueError as error:
        spare = _SPARE_BYTES.search(str(error))
        # Some cameras pad the end. Anything else left over means that the decoder lost its place.
        if spare and _is_padding(data, int(spare[1])):
            return None
        if _DAMAGE.search(str(error)):
            raise
        return None
    return samples


def _is_padding(data: bytes, spare: int) -> bool:
    end = data.index(b"\xff\xd9", data.index(b"\xff\xda"))
    return spare <= _HARMLESS_SPARE_BYTES or len(set(data[end - spare : end])) == 1


def _tidied(data: bytes) -> bytes:
    """The file without the slips that cameras and editors make in its header."""
    parts, position, sequential = [b"\xff\xd8"], 2, False
    while found := _SEGMENT.search(data, position):
        start, marker = found.start(), found[0][1]
        position = start + 2 + int.from_bytes(data[start + 2 : start + 4])
        segment = data[start:position]
        sequential |= marker in (0xC0, 0xC1)
        if marker == 0xDA:
            scan = segment[:-3] + b"\x00\x3f\x00" if sequential else segment
            return b"".join([*parts, scan, data[position:]])
        if marker < 0xE0 or marker == 0xEE:  # of the application data, only Adobe's affects pixels
            parts.append(segment)
    raise ValueError("no scan")
