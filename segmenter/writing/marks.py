"""The mark by which Segmenter knows its own pictures, drawings and polygons.

Editors keep a file's metadata, so a name alone would claim the work that a user has since put into
it. The mark therefore ends in a checksum of the whole file, and holds only until the file changes.
A writer puts `MARK` in any uncompressed text field, and calls `seal` on the finished file.
"""

import re
from typing import BinaryIO

import numpy as np
from zlib_ng import zlib_ng as zlib

from segmenter import __version__

MARK = f"Segmenter {__version__} checksum 00000000"

_ANY_MARK = re.compile(rb"Segmenter [\w.]{1,20} checksum ([0-9a-f]{8})")
_LONGEST_MARK = 64
_DIGITS = 8
_PNG_CRC = 4  # bytes that follow the digits in a PNG, and change with them
_BLOCK = 1 << 20
_NPY_HEADER = 192  # bytes; NumPy's own has 128


def seal(file: BinaryIO) -> None:
    """Fill in the checksum of the mark in a finished file, which is open to read and write."""
    if (place := _digits_place(file)) is None:
        return
    digits = _checksum(file, place)
    file.seek(0)
    if file.read(4) == b"\x89PNG":  # the mark ends the chunk `Software`
        digits += zlib.crc32(b"tEXtSoftware\0" + MARK.encode()[:-_DIGITS] + digits).to_bytes(4)
    file.seek(place)
    file.write(digits)


def is_sealed(file: BinaryIO) -> bool:
    """Whether the file has a mark, and is just as it was when it got it."""
    if (place := _digits_place(file)) is None:
        return False
    file.seek(place)
    return file.read(_DIGITS) == _checksum(file, place)


def npy_header(shape: tuple[int, ...]) -> bytes:
    """That of int32 labels. The format has no room for text, so more padding is their mark."""
    facts = {"descr": np.dtype(np.int32).str, "fortran_order": False, "shape": shape}
    magic = np.lib.format.magic(1, 0)
    length = _NPY_HEADER - len(magic) - 2
    return magic + length.to_bytes(2, "little") + f"{facts!r:{length - 1}}\n".encode()


def _digits_place(file: BinaryIO) -> int | None:
    start = file.seek(0)
    while block := file.read(_BLOCK + _LONGEST_MARK):
        if found := _ANY_MARK.search(block):
            return start + found.start(1)
        start = file.seek(start + _BLOCK)
    return None


def _checksum(file: BinaryIO, place: int) -> bytes:
    """The CRC-32 of all but the digits at `place`."""
    checksum = file.seek(0)
    while block := file.read(min(_BLOCK, place - file.tell())):
        checksum = zlib.crc32(block, checksum)
    file.seek(place + _DIGITS + _PNG_CRC)
    while block := file.read(_BLOCK):
        checksum = zlib.crc32(block, checksum)
    return b"%08x" % checksum
