"""PNG, by libpng, which unlike Pillow keeps 16 bits, gets colour keys right and checks the data."""

import struct
import zlib
from collections.abc import Iterator
from contextlib import suppress
from io import BytesIO
from typing import BinaryIO

from imagecodecs import png_decode

from segmenter.reading.formats.pillow import contents, described, open_header
from segmenter.reading.raster import Cicp, Description, Raster, check_size

_SHORT_TEXT = 1000  # bytes, which can't inflate past Pillow's limit
_LARGEST_PROFILE = 1 << 27


def decode(file: BinaryIO) -> Raster:
    check_size(*struct.unpack(">16xII", file.read(24)))
    data = contents(file)
    chunks = list(_describing_chunks(data))
    for_pillow = [chunk for chunk in chunks if chunk[4:8] not in (b"iCCP", b"cICP")]
    image = open_header(BytesIO(b"".join([data[:8], *for_pillow, b"\0\0\0\0IDAT"])), "Png")
    raster = described(Raster.of(png_decode(data)), image)
    raster.description.note_first_of(getattr(image, "n_frames", 1), "frames")
    _add_colour_space(raster.description, {chunk[4:8]: chunk[8:-4] for chunk in chunks})
    return raster


def _describing_chunks(data: bytes) -> Iterator[bytes]:
    """Pillow would miss those that follow the pixels, and refuse editors' long texts."""
    kept_kinds = {b"IHDR", b"iCCP", b"cICP", b"pHYs", b"eXIf", b"acTL", b"fcTL"}
    start = 8
    while start + 12 <= len(data):
        size, kind = struct.unpack_from(">I4s", data, start)
        if start + size + 12 > len(data):  # its orientation may follow the pixels
            raise ValueError("a chunk is cut short")
        is_text = kind == b"tEXt" or (kind in (b"zTXt", b"iTXt") and size < _SHORT_TEXT)
        if is_text or kind in kept_kinds:
            chunk = data[start : start + size + 12]
            if zlib.crc32(chunk[4:-4]) == int.from_bytes(chunk[-4:]):
                yield chunk
        if kind == b"IDAT":
            kept_kinds.discard(b"fcTL")  # one before the pixels makes them the first frame
        start = len(data) if kind == b"IEND" else start + size + 12


def _add_colour_space(description: Description, bodies: dict[bytes, bytes]) -> None:
    if len(bodies.get(b"cICP", b"")) == 4:  # it overrules a profile
        primaries, transfer, _, is_full_range = bodies[b"cICP"]
        description.profile = Cicp(primaries, transfer)
        if not is_full_range and description.alpha is None:
            step = 256 if description.is_deep else 1
            description.span = (16 * step, 235 * step)
    elif b"iCCP" in bodies:
        description.profile = packed = bodies[b"iCCP"].partition(b"\0")[2][1:]
        with suppress(zlib.error):  # what is left is no profile, and is reported as such
            description.profile = zlib.decompressobj().decompress(packed, _LARGEST_PROFILE)
