"""JPEG 2000, by OpenJPEG, which applies palettes by itself."""

import re
from typing import BinaryIO

from imagecodecs import jpeg2k_decode

from segmenter.core.runtime.threads import core_count
from segmenter.reading.formats.boxes import boxes, first_box
from segmenter.reading.formats.pillow import contents
from segmenter.reading.raster import Model, Raster, check_size

_CODE_STREAM = b"\xff\x4f\xff\x51"
_CMYK = b"\0\0\0\x0c"
_PROFILE_METHODS = b"\2", b"\3"  # of a colour box: JP2's restricted ICC profile, and JPX's any
_VENDOR_METHOD = 4  # OpenJPEG skips such a box
_MAP_BOXES = re.compile(rb"uuid\xb1\x4b\xf8\xbd|lbl gml\.data")  # GeoJP2's and GML's


def decode(file: BinaryIO) -> Raster:
    data = bytearray(contents(file))
    is_boxed, whole = not data.startswith(_CODE_STREAM), memoryview(data)
    header_boxes = list(boxes(first_box(whole, b"jp2h"))) if is_boxed else []
    header = dict(header_boxes)
    stream = first_box(whole, b"jp2c") if is_boxed else whole
    # The SIZ marker opens the code stream.
    right, bottom, left, top = (int.from_bytes(stream[at : at + 4]) for at in (8, 12, 16, 20))
    count, bits = int.from_bytes(stream[40:42]), (stream[42] & 0x7F) + 1
    check_size(right - left, bottom - top, count * (bits + 7) // 8)
    if data.rfind(b"\xff\xd9") < data.rfind(b"\xff\x90\x00\x0a"):
        raise ValueError("the last tile has no end")
    profile = _take_profile([body for kind, body in header_boxes if kind == b"colr"])
    samples = jpeg2k_decode(data, planar=False, numthreads=core_count())
    colour = bytes(header.get(b"colr", b""))
    model: Model | None = "cmyk" if colour[3:] == _CMYK else "bands" if count > 4 else None
    raster = Raster.of(samples, model)
    description = raster.description
    description.profile = profile
    low = -(2 ** (bits - 1)) if samples.dtype.kind == "i" else 0
    if b"pclr" not in header and (low or bits != 8 * samples.itemsize):
        description.span = (low, low + 2**bits - 1)
    description.is_mapped = bool(_MAP_BOXES.search(data, 0, len(data) - len(stream)))
    return raster


def _take_profile(colour_boxes: list[memoryview]) -> bytes | None:
    """The first ICC profile. All are hidden from imagecodecs, as only some versions apply them."""
    found = [body for body in colour_boxes if body[:1] in _PROFILE_METHODS]
    for body in found:
        body[0] = _VENDOR_METHOD
    return bytes(found[0][3:]) if found else None
