"""Commands and batches replace only Segmenter's own outputs, unless they are forced."""

import csv
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from segmenter.atomic import FilePath, check_outputs
from segmenter.errors import OutputError
from segmenter.segmentation.column_names import are_measurements
from segmenter.writing.formats import BY_SUFFIX, NPY, TABLES
from segmenter.writing.marks import is_sealed, npy_header

_HEAD = 1 << 16  # bytes


def guard_outputs(
    outputs: Iterable[FilePath | None],
    inputs: Iterable[FilePath | None],
    *,
    force: bool = False,
    also_own: Callable[[Path], bool] | None = None,
) -> None:
    """Refuse, before any work, outputs that can't be written or would destroy somebody's file.

    Parameters
    ----------
    outputs, inputs : paths, or None for those that weren't asked for
        An input is never replaced, even by force.
    force : bool
        Replace files that Segmenter didn't write, too.
    also_own : callable
        Recognises a command's own kind of table, by its columns.
    """
    paths = [Path(path) for path in outputs if path is not None]
    check_outputs(paths, inputs)
    for path in () if force else paths:
        if path.exists() and not is_own(path) and not (also_own and also_own(path)):
            raise OutputError(
                f"Can't write {path}: the file exists, and Segmenter didn't write it or it has "
                "been changed since. Choose another name, or use --force to replace it."
            )


def is_own(path: Path) -> bool:
    """Whether this is a picture, drawing, label file, polygon file or segment table of ours."""
    with suppress(Exception), path.open("rb") as file:  # what can't be read isn't ours
        named = BY_SUFFIX.get(path.suffix.lower())
        if named is NPY:
            return _holds_labels(file)
        if named in TABLES:
            return is_segment_table(path)
        return is_sealed(file) or _is_from_first_release(file) or is_segment_table(path)
    return False


def is_segment_table(path: Path, extra: Collection[str] = ()) -> bool:
    """Whether the columns are those of `measure`, apart from any of `extra`."""
    return are_measurements([name for name in columns_of(path) if name not in extra])


def columns_of(path: Path) -> list[str]:
    """The first row of a UTF-8 table with commas or tabs; nothing if it can't be read so."""
    with suppress(OSError, ValueError, csv.Error), path.open("rb") as file:
        line = file.readline(16 * _HEAD).decode("utf-8-sig")
        return next(csv.reader([line], delimiter="\t" if "\t" in line else ","))
    return []


def _holds_labels(file: BinaryIO) -> bool:
    from numpy.lib import format as npy

    npy.read_magic(file)
    header = npy_header(npy.read_array_header_1_0(file)[0])
    file.seek(0)
    return file.read(len(header)) == header


def _is_from_first_release(file: BinaryIO) -> bool:
    """Its marks had no checksum, so the layout must be its own too, which editors don't keep."""
    file.seek(0)
    head = file.read(_HEAD)
    if head.startswith(b"\x89PNG"):
        file.seek(-28, 2)  # its last IDAT chunk holds just four bytes
        return b"tEXtSoftware\0Segmenter 0.1.0" in head and file.read(8) == b"\0\0\0\4IDAT"
    if head.startswith(b"II*\0") and b"Segmenter\0" in head:
        from tifffile import TiffFile

        file.seek(0)
        with TiffFile(file) as tiff:
            page = tiff.pages.first
            is_labels = page.dtype == "int32" and page.compression == 8 and not page.is_geotiff
            return bool(page.software == "Segmenter" and is_labels and len(tiff.pages) == 1)
    is_drawing = head.startswith(b'<svg xmlns="') and b'<use id="seams" xlink:href=' in head
    return is_drawing and b" checksum " not in head
