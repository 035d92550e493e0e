"""A PNG encoder that compresses bands of rows on all cores. Libraries' encoders use one."""

import struct
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from zlib_ng import zlib_ng as zlib

from segmenter.arrays import Bytes
from segmenter.core.runtime.threads import ThreadPool

_BAND_BYTES = 1 << 20
_COLOR_TYPES = {1: 0, 2: 4, 3: 2, 4: 6}  # by the number of channels
_INDEXED = 3
_PAETH = 4
_INCH = 0.0254  # m
_FLAT = 0.12  # the share of bytes unlike those above, under which a deep search is quick
_TRIAL_ROWS = 9


class Band(NamedTuple):
    """Some rows, compressed."""

    chunk: bytes
    checksum: int  # of its lines,
    size: int  # and their bytes


@dataclass(frozen=True)
class Encoder:
    """For uint8 or uint16 pixels of 1 to 4 channels, or indices into an RGB or RGBA palette."""

    shape: tuple[int, ...]  # (H, W, channels)
    depth: int  # the bytes of a sample
    palette: Bytes | None = None
    srgb: bool = True
    text: Mapping[str, str] | None = None
    dpi: tuple[float, float] | None = None

    @property
    def band_rows(self) -> int:
        return max(1, _BAND_BYTES // (self.shape[1] * self.shape[2] * self.depth))

    @property
    def _bits(self) -> int:
        if self.palette is None:
            return 8 * self.depth
        return next(n for n in (1, 2, 4, 8) if len(self.palette) <= 2**n)

    def band(self, pixels: NDArray[Any], top: int, bottom: int) -> Band:
        """`pixels` are these rows, after the one above them if there is one."""
        rows = _stored(pixels, self._bits)
        if top == 0:
            rows = np.vstack([np.zeros_like(rows[0]), rows])
        lines, packer = _plan(rows, 0 if self.palette is not None else self.shape[2] * self.depth)
        # A sync flush ends on a whole byte, so the bands simply follow each other in one stream.
        data = packer.compress(lines.data)
        data += packer.flush(zlib.Z_FINISH if bottom == self.shape[0] else zlib.Z_SYNC_FLUSH)
        chunk = _chunk(b"IDAT", b"\x78\x9c" + data if top == 0 else data)
        return Band(chunk, zlib.adler32(lines.data), lines.size)

    def parts(self, bands: Iterable[Band]) -> Iterator[bytes]:
        """The file, from all its bands in order."""
        (height, width, channels), palette = self.shape, self.palette
        color_type = _COLOR_TYPES[channels] if palette is None else _INDEXED
        yield b"\x89PNG\r\n\x1a\n"
        yield _chunk(b"IHDR", struct.pack(">IIBB3x", width, height, self._bits, color_type))
        if self.srgb:
            yield _chunk(b"sRGB", b"\0")
        if self.dpi:
            per_metre = (min(round(each / _INCH), 2**31 - 1) for each in self.dpi)
            yield _chunk(b"pHYs", struct.pack(">IIB", *per_metre, 1))
        if palette is not None:
            yield _chunk(b"PLTE", palette[:, :3].tobytes())
            if palette.shape[1] == 4:
                yield _chunk(b"tRNS", palette[:, 3].tobytes())
        for key, value in (self.text or {}).items():
            yield _chunk(b"tEXt", f"{key}\0{value}".encode("latin-1"))
        checksum = 1
        for band in bands:
            yield band.chunk
            checksum = _joined_adler32(checksum, band.checksum, band.size)
        yield _chunk(b"IDAT", struct.pack(">I", checksum))
        yield _chunk(b"IEND", b"")


def encode(
    pixels: NDArray[Any],
    pool: ThreadPool,
    *,
    palette: Bytes | None = None,
    srgb: bool = True,
    text: Mapping[str, str] | None = None,
    dpi: tuple[float, float] | None = None,
) -> bytes:
    """All of a picture. The bytes never depend on the threads."""
    pixels = np.atleast_3d(pixels)
    encoder = Encoder(pixels.shape, pixels.itemsize, palette, srgb, text, dpi)

    def compress(top: int, bottom: int) -> Band:
        return encoder.band(pixels[max(0, top - 1) : bottom], top, bottom)

    return b"".join(encoder.parts(pool.spans(compress, len(pixels), encoder.band_rows)))


def _plan(rows: Bytes, step: int) -> tuple[Bytes, Any]:
    """The lines to compress for all rows but the first, and the compressor that suits them.

    Flat areas do best unfiltered, with a deep search for repeats; photographs do best predicted,
    with no search. `step` is a pixel's bytes, or 0 for indices, which can't be predicted.
    """
    middle = rows[max(0, len(rows) - _TRIAL_ROWS) // 2 :][:_TRIAL_ROWS]
    if np.count_nonzero(rows[1:] != rows[:-1]) < _FLAT * rows.size:
        return _unfiltered(rows), _packer(8)
    if step:
        plain = _packed_size(_unfiltered(middle), _packer(6))
        if _packed_size(_predicted(middle, step), _packer(6, zlib.Z_RLE)) < plain:
            return _predicted(rows, step), _packer(6, zlib.Z_RLE)
    return _unfiltered(rows), _packer(6)


def _packer(level: int, strategy: int = zlib.Z_DEFAULT_STRATEGY) -> Any:
    return zlib.compressobj(level, wbits=-15, strategy=strategy)


def _packed_size(lines: Bytes, packer: Any) -> int:
    return len(packer.compress(lines.data)) + len(packer.flush())


def _unfiltered(rows: Bytes) -> Bytes:
    return np.pad(rows[1:], ((0, 0), (1, 0)))


def _predicted(rows: Bytes, step: int) -> Bytes:
    """Lines under the Paeth filter."""
    padded = np.pad(rows, ((0, 0), (step, 0)))
    left, above, corner = padded[1:, :-step], padded[:-1, step:], padded[:-1, :-step]
    down, across = (np.subtract(side, corner, dtype=np.int16) for side in (left, above))
    from_left, from_above, from_corner = np.abs(across), np.abs(down), np.abs(down + across)
    guess = corner + (above - corner) * (from_above <= from_corner)
    guess += (left - guess) * (from_left <= np.minimum(from_above, from_corner))
    return np.pad(rows[1:] - guess, ((0, 0), (1, 0)), constant_values=_PAETH)


def _chunk(kind: bytes, data: bytes) -> bytes:
    checksum = zlib.crc32(data, zlib.crc32(kind))
    return struct.pack(">I4s", len(data), kind) + data + struct.pack(">I", checksum)


def _stored(pixels: NDArray[Any], bits: int) -> Bytes:
    """Each row's bytes: big-endian, and several pixels to a byte under 8 bits."""
    rows = np.ascontiguousarray(pixels, pixels.dtype.newbyteorder(">")).reshape(len(pixels), -1)
    if bits >= 8:
        return rows.view(np.uint8)
    per_byte = 8 // bits
    packed: Bytes = rows[:, ::per_byte] << (8 - bits)
    for place in range(1, per_byte):
        part = rows[:, place::per_byte]
        packed[:, : part.shape[1]] |= part << (8 - bits * (place + 1))
    return packed


def _joined_adler32(first: int, second: int, second_size: int) -> int:
    """The Adler-32 checksum of two pieces of data in a row, from the checksum of each."""
    carried = (first & 0xFFFF) - 1
    low, high = carried + (second & 0xFFFF), (first >> 16) + (second >> 16) + second_size * carried
    return (high % 65521) << 16 | low % 65521
