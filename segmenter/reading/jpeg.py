"""JPEG, decoded strictly: libjpeg by itself fills damaged parts with grey and only warns."""

import re
from typing import BinaryIO

import numpy as np
import simplejpeg

from segmenter.arrays import Bytes
from segmenter.reading.decoders import contents, described, from_pillow, open_header
from segmenter.reading.gaps import GAP
from segmenter.reading.raster import Raster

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
    _check_gaps(data)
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
        if spare and _is_padding(data, int(spare[1]), space):
            return None
        if _DAMAGE.search(str(error)):
            raise
        return None
    return samples


def _is_padding(data: bytes, spare: int, space: str) -> bool:
    """Whether the bytes left over are a filling that the picture is complete without."""
    if spare <= _HARMLESS_SPARE_BYTES:
        return True
    end = data.index(b"\xff\xd9", data.index(b"\xff\xda"))
    unfilled = len(data[:end].rstrip(data[end - 1 : end]))
    if end - unfilled < spare:
        return False
    try:
        simplejpeg.decode_jpeg(data[: unfilled + 2] + b"\xff\xd9", space, strict=True)
    except ValueError as error:
        return bool(_SPARE_BYTES.search(str(error)))
    return True


def _check_gaps(data: bytes) -> None:
    """Zeros code a flat area only where the first AC code means the end of a block."""
    if GAP not in data:
        return
    segments, scan = _header(data)
    if not _has_one_scan(segments):
        return
    wanted, first_code = 0x10 | segments[-1][6] & 15, 0
    for tables in (part[4:] for part in segments if part[1] == 0xC4):
        while len(tables) > 17:
            first_code = tables[17] if tables[0] == wanted else first_code
            tables = tables[17 + sum(tables[1:17]) :]
    if first_code and GAP in scan.partition(b"\xff\xd9")[0].rstrip(b"\0\xff"):
        raise ValueError("zeros in the coded picture")


def _tidied(data: bytes) -> bytes:
    """The file without the slips that cameras and editors make around its pixels."""
    segments, scan = _header(data)
    if any(part[1] in (0xC0, 0xC1) for part in segments):
        segments[-1] = segments[-1][:-3] + b"\x00\x3f\x00"
    # The decoder notices if more than the end marker is missing, unless zeros stand in for it.
    if _has_one_scan(segments) and not scan.endswith(b"\0"):
        scan += b"\xff\xd9"
    return b"".join([b"\xff\xd8", *segments, scan])


def _has_one_scan(segments: list[bytes]) -> bool:
    return any(part[1] in (0xC0, 0xC1) and part[9] == segments[-1][4] for part in segments)


def _header(data: bytes) -> tuple[list[bytes], bytes]:
    """The segments that affect pixels, up to the start of the first scan, and all that follows."""
    segments, position = [], 2
    while found := _SEGMENT.search(data, position):
        start, marker = found.start(), found[0][1]
        position = start + 2 + int.from_bytes(data[start + 2 : start + 4])
        if marker < 0xE0 or marker == 0xEE:  # of the application data, only Adobe's counts
            segments.append(data[start:position])
        if marker == 0xDA:
            return segments, data[position:]
    raise ValueError("no scan")
