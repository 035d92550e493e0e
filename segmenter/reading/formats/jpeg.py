"""JPEG, decoded strictly: libjpeg by itself fills damaged parts with grey and only warns."""

import re
from contextlib import suppress
from importlib.util import find_spec
from io import BytesIO
from typing import BinaryIO

import numpy as np
from PIL import ExifTags, Image

from segmenter.arrays import Bytes
from segmenter.reading.formats.pillow import contents, described, from_pillow, open_header
from segmenter.reading.raster import Raster, Refusal

_SPACES = {"L": "GRAY", "RGB": "RGB", "CMYK": "CMYK"}
_SEGMENT = re.compile(rb"\xff[\xc0-\xcf\xda-\xfe]")
_FRAMES = {0xC0, 0xC1, 0xC2, 0xC3, 0xC9, 0xCA}  # the start markers of those that libjpeg decodes
_LOSSLESS = 0xC3
_DAMAGE = re.compile("corrupt|premature|inconsistent progression", re.IGNORECASE)
_SPARE_BYTES = re.compile(r"(\d+) extraneous bytes before marker 0xd9")
_HARMLESS_SPARE_BYTES = 8
_HAS_STRICT_DECODER = find_spec("simplejpeg") is not None  # it lags behind new Pythons


def decode(file: BinaryIO) -> Raster:
    data = contents(file)
    segments, scan = _header(data)
    frame = next((part for part in segments if part[1] in _FRAMES), None)
    if frame is None or frame[9] not in (1, 3, 4):
        raise Refusal("its kind of JPEG is not supported")
    if frame[4] != 8 or frame[1] == _LOSSLESS:
        _check_ending(scan)
        return _decode_deep(data, frame)
    image = open_header(BytesIO(data), "Jpeg")
    samples = strict_samples(data, _SPACES[image.mode])
    if samples is None:
        raster = from_pillow(image)
    elif image.mode == "CMYK":
        np.invert(samples, out=samples)  # stored as Photoshop does, with 255 for no ink
        raster = described(Raster.of(samples, "cmyk"), image)
    else:
        raster = described(Raster.of(samples), image)
    _add_camera_data(raster, image)
    return raster


def _decode_deep(data: bytes, frame: bytes) -> Raster:
    """12-bit and lossless JPEG. Pillow reads the header only if that claims 8 bits."""
    from imagecodecs import jpeg8_decode

    image = open_header(BytesIO(data.replace(frame, frame[:4] + b"\x08" + frame[5:], 1)), "Jpeg")
    samples = jpeg8_decode(data)
    raster = described(Raster.of(samples, "cmyk" if image.mode == "CMYK" else None), image)
    white = 2 ** frame[4] - 1
    raster.description.span = (white, 0) if image.mode == "CMYK" else (0, white)
    return raster


def _add_camera_data(raster: Raster, image: Image.Image) -> None:
    description = raster.description
    with suppress(Exception):  # there is no index of further pictures, or no sound one
        entries = image._getmp()[0xB002]  # type: ignore[attr-defined]
        views = sum(entry["Attribute"]["MPType"].startswith("Multi-Frame") for entry in entries)
        description.note_first_of(views, "views")
    with suppress(Exception):  # cameras name Adobe RGB without embedding its profile
        standard = image.getexif().get_ifd(ExifTags.IFD.Interop)[ExifTags.Interop.InteropIndex]
        if standard == "R03" and description.model == "rgb" and not description.profile:
            from imagecodecs import cms_profile

            description.profile = cms_profile("adobergb")


def _check_ending(scan: bytes) -> None:
    if b"\xff\xd9" not in scan:
        raise ValueError("no end marker")


def strict_samples(data: bytes, space: str) -> Bytes | None:
    """Raises ValueError for damage. None if another decoder is needed, as for a rare layout."""
    if not _HAS_STRICT_DECODER:
        _check_ending(_header(data)[1])
        return None
    with suppress(ValueError):
        return _strictly(data, space)
    data = _tidied(data)  # a harmless first warning would hide any later one
    try:
        return _strictly(data, space)
    except ValueError as error:
        spare = _SPARE_BYTES.search(str(error))
        # Some cameras pad the end. Anything else left over means that the decoder lost its place.
        if spare and _is_padding(data, int(spare[1]), space):
            return None
        if _DAMAGE.search(str(error)):
            raise
        return None


def _strictly(data: bytes, space: str) -> Bytes:
    import simplejpeg

    samples: Bytes = simplejpeg.decode_jpeg(data, space, strict=True)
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
        _strictly(data[: unfilled + 2] + b"\xff\xd9", space)
    except ValueError as error:
        return bool(_SPARE_BYTES.search(str(error)))
    return True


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
