"""Finds the stretches of zeros that a broken download or a bad disk leaves in a file.

Formats without a checksum decode them as noise, and report nothing. Each check raises ValueError.
"""

import struct
from collections.abc import Callable, Iterator
from io import BytesIO

GAP = bytes(256)
_PROBE_BYTES = 128


def check_webp(data: bytes, pixels_of: Callable[[bytes], bytes]) -> None:
    """Flat areas are coded as zeros too. A decoder that lost its place leaves the end unread."""
    start = 12
    while data[start : start + 4] not in (b"VP8 ", b"VP8L", b"ANMF", b""):
        start += 8 + (int.from_bytes(data[start + 4 : start + 8], "little") + 1 & ~1)
    end = start + 8 + int.from_bytes(data[start + 4 : start + 8], "little")
    if data.find(GAP, start, end) < 0:
        return
    probe = slice(end - _PROBE_BYTES, end)
    changed = data[: probe.start] + bytes(byte ^ 0xA5 for byte in data[probe]) + data[end:]
    try:
        unread = pixels_of(changed) == pixels_of(data)
    except OSError:
        return
    if unread:
        raise ValueError("zeros in the coded picture")


def check_jpeg2000(data: bytes) -> None:
    if data.rfind(b"\xff\xd9") < data.rfind(b"\xff\x90\x00\x0a"):
        raise ValueError("the last tile has no end")


def check_heif(data: bytes) -> None:
    """For HEIC and AVIF. HEVC forbids a run of zeros, and AV1 codes flat areas in far less."""
    meta = _boxes(memoryview(data)).get(b"meta")
    if meta is None or GAP not in data:
        return
    boxes = _boxes(meta[4:])
    listed, coded = bytes(boxes[b"iinf"]), set()
    for entry in listed.split(b"infe")[1:]:
        id_end = 6 if entry[:1] == b"\2" else 8
        if entry[id_end + 2 : id_end + 6] in (b"hvc1", b"av01"):
            coded.add(int.from_bytes(entry[4:id_end]))
    for item, start, size in _extents(boxes[b"iloc"]):
        if item in coded and data.find(GAP, start, start + size) >= 0:
            raise ValueError("zeros in the coded picture")


def _boxes(data: memoryview) -> dict[bytes, memoryview]:
    found: dict[bytes, memoryview] = {}
    while len(data) >= 16:
        size, kind, long_size = struct.unpack_from(">I4sQ", data)
        size = max(8, {0: len(data), 1: long_size}.get(size, size))
        found.setdefault(kind, data[8:size])
        data = data[size:]
    return found


def _extents(locations: memoryview) -> Iterator[tuple[int, int, int]]:
    """The item, start and size of each piece of the file that an `iloc` box lists."""
    stream = BytesIO(locations)

    def number(size: int) -> int:
        return int.from_bytes(stream.read(size))

    version = number(4) >> 24
    offset_size, length_size = divmod(number(1), 16)
    base_size, index_size = divmod(number(1), 16)
    id_size = 4 if version == 2 else 2
    for _ in range(min(number(id_size), len(locations))):
        item, elsewhere = number(id_size), number(4 if version else 2)
        base = number(base_size)
        for _ in range(number(2) if length_size else 0):
            number(index_size if version else 0)
            start, size = base + number(offset_size), number(length_size)
            if not elsewhere:
                yield item, start, size
