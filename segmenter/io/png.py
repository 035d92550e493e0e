"""A PNG encoder that compresses bands of rows on all cores. Libraries' encoders use one."""

import struct
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from zlib_ng import zlib_ng as zlib

from segmenter.arrays import Bytes
from segmenter.core.team import Team

_BAND_BYTES = 1 << 20
_COLOR_TYPES = {1: 0, 2: 4, 3: 2, 4: 6}  # by the number of channels
_INDEXED = 3
_NO_FILTER, _UP_FILTER = 0, 2
_PHOTOGRAPHIC = 0.5  # the share of bytes unlike those above, past which little is left to match


def encode(
    pixels: NDArray[Any],
    team: Team,
    *,
    palette: Bytes | None = None,
    srgb: bool = True,
    text: Mapping[str, str] | None = None,
) -> bytes:
    """Encode uint8 or uint16 pixels of 1 to 4 channels, or indices into an RGB or RGBA palette.

    The bytes never depend on the threads.
    """
    pixels = np.atleast_3d(pixels)
    height, width, channels = pixels.shape
    bits, color_type = 8 * pixels.itemsize, _COLOR_TYPES[channels]
    if palette is not None:
        bits, color_type = next(n for n in (1, 2, 4, 8) if len(palette) <= 2**n), _INDEXED
    parts = [
        b"\x89PNG\r\n\x1a\n",
        _chunk(b"IHDR", struct.pack(">IIBB3x", width, height, bits, color_type)),
    ]
    if srgb:
        parts.append(_chunk(b"sRGB", b"\0"))
    if palette is not None:
        parts.append(_chunk(b"PLTE", palette[:, :3].tobytes()))
        if palette.shape[1] == 4:
            parts.append(_chunk(b"tRNS", palette[:, 3].tobytes()))
    parts += [
        _chunk(b"tEXt", f"{key}\0{value}".encode("latin-1")) for key, value in (text or {}).items()
    ]

    def compress(top: int, bottom: int) -> tuple[bytes, int, int]:
        rows = _stored(pixels[max(0, top - 1) : bottom], bits)
        lines = np.empty((bottom - top, 1 + rows.shape[1]), np.uint8)
        lines[:, 0] = _UP_FILTER
        np.subtract(rows[1:], rows[:-1], out=lines[top == 0 :, 1:])
        if top == 0:
            lines[0, 1:] = rows[0]
        strategy = zlib.Z_DEFAULT_STRATEGY
        if np.count_nonzero(lines) > _PHOTOGRAPHIC * lines.size:
            strategy = zlib.Z_RLE
        packer = zlib.compressobj(6, wbits=-15, strategy=strategy)
        # A sync flush ends on a whole byte, so the bands simply follow each other in one stream.
        data = packer.compress(lines.data)
        data += packer.flush(zlib.Z_FINISH if bottom == height else zlib.Z_SYNC_FLUSH)
        return (b"\x78\x9c" + data if top == 0 else data), zlib.adler32(lines.data), lines.size

    checksum = 1
    for data, band_checksum, size in team.spans(
        compress, height, max(1, _BAND_BYTES // pixels[0].nbytes)
    ):
        parts.append(_chunk(b"IDAT", data))
        checksum = _joined_adler32(checksum, band_checksum, size)
    return b"".join([*parts, _chunk(b"IDAT", struct.pack(">I", checksum)), _chunk(b"IEND", b"")])


def _chunk(kind: bytes, data: bytes) -> bytes:
    checksum = zlib.crc32(data, zlib.crc32(kind))
    return struct.pack(">I4s", len(data), kind) + data + struct.pack(">I", checksum)


def _stored(pixels: NDArray[Any], bits: int) -> Bytes:
    """Each row's bytes: big-endian, and several pixels to a byte under 8 bits."""
    rows = np.ascontiguousarray(pixels, pixels.dtype.newbyteorder(">")).reshape(len(pixels), -1)
    if bits >= 8:
        return rows.view(np.uint8)
    per_byte = 8 // bits
    packed = rows[:, ::per_byte] << (8 - bits)
    for place in range(1, per_byte):
        part = rows[:, place::per_byte]
        packed[:, : part.shape[1]] |= part << (8 - bits * (place + 1))
    return packed


def _joined_adler32(first: int, second: int, second_size: int) -> int:
    """The Adler-32 checksum of two pieces of data in a row, from the checksum of each."""
    carried = (first & 0xFFFF) - 1
    low, high = carried + (second & 0xFFFF), (first >> 16) + (second >> 16) + second_size * carried
    return (high % 65521) << 16 | low % 65521
