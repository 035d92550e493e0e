"""The nested boxes of which HEIF, AVIF and JPEG 2000 files are made."""

from collections.abc import Iterator


def boxes(data: bytes | memoryview) -> Iterator[tuple[bytes, memoryview]]:
    """The kind and the contents of each box at the top of the data."""
    return ((kind, body) for kind, body, _ in _measured_boxes(data))


def is_cut_in(data: bytes, kind: bytes) -> bool:
    """Whether the data end inside a box of this kind."""
    return any(name == kind and is_cut for name, _, is_cut in _measured_boxes(data))


def _measured_boxes(data: bytes | memoryview) -> Iterator[tuple[bytes, memoryview, bool]]:
    rest = memoryview(data)
    while len(rest) >= 8:
        size, start = int.from_bytes(rest[:4]) or len(rest), 8
        if size == 1:
            size, start = int.from_bytes(rest[8:16]), 16
        yield bytes(rest[4:8]), rest[start:size], size > len(rest)
        rest = rest[max(size, start) :]


def first_box(data: bytes | memoryview, kind: bytes) -> memoryview:
    """Its contents, which are empty if there is none."""
    return next((body for name, body in boxes(data) if name == kind), memoryview(b""))
