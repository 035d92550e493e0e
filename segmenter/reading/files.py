"""Opening a picture file by its path."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from segmenter.core.runtime.threads import pool_for
from segmenter.errors import InputError
from segmenter.picture import BandChoice, Picture, Plane, Stack
from segmenter.progress import Progress
from segmenter.reading.failures import decoding, explained
from segmenter.reading.formats.table import FORMATS, SUFFIXES, format_of
from segmenter.reading.opened import OpenPicture, open_reader
from segmenter.reading.raster import Description, Refusal

__all__ = [
    "FORMATS",
    "SUFFIXES",
    "explained",
    "format_of",
    "has_windows",
    "load",
    "open_picture",
    "planes_in",
    "stack_of",
]


def load(
    path: str | os.PathLike[str],
    bands: BandChoice | None = None,
    plane: Plane | None = None,
    *,
    show: BandChoice | None = None,
    progress: Progress | None = None,
) -> Picture:
    """Read a picture file. Its `notes` say what you should know about how it was read.

    A photograph becomes upright sRGB. A measured picture keeps the file's own values.

    Parameters
    ----------
    path : str or path
        The format is known by the file's content.
    bands : names, or numbers from 1, optional
        The bands to segment; by default, all. The others are still read and measured.
    plane : int or "max", optional
        A plane of a stack or a page, from 1, or each pixel's maximum over all of them. A stack
        that declares a z or time axis needs one.
    show : names, or numbers from 1, optional
        The bands that make a measured picture's `rgb`, as in `Picture.showing`.
    progress : Progress, optional
        Hears reports, and can cancel.

    Examples
    --------
    >>> load("scene.tif", bands=["B8", "B4", "B3"]).bands.shape  # doctest: +SKIP
    (512, 512, 13)
    """
    with open_picture(path, plane) as opened:
        picture = opened.load(pool_for(None, progress), bands)
        return picture if show is None else picture.showing(show)


def stack_of(path: str | os.PathLike[str]) -> Stack | None:
    """The planes that a file declares, without reading its pixels; None if it is no stack.

    Parameters
    ----------
    path : str or path

    Examples
    --------
    >>> stack_of("cells.tif")  # doctest: +SKIP
    Stack(axes=('time', 'z'), shape=(30, 17))
    """
    return planes_in(path)[1]


def planes_in(path: str | os.PathLike[str]) -> tuple[int, Stack | None]:
    """How many planes or plain pages there are to choose from, and the stack that they make."""
    with _opened(_as_path(path)) as file:
        if format_of(file) != "TIFF":
            return 1, None
        with open_reader(file, Path(path)) as (format, reader), decoding(format.name):
            return reader.plane_count, reader.describe(0).stack


def has_windows(path: Path) -> bool:
    """Whether a file is of a format that can be read in parts."""
    with suppress(OSError, ValueError):  # reading it will say what is wrong
        if path.is_file():
            with path.open("rb") as file:
                return (name := format_of(file)) is not None and FORMATS[name].has_windows
    return False


@contextmanager
def open_picture(
    path: str | os.PathLike[str], plane: Plane | None = None, known: Description | None = None
) -> Iterator[OpenPicture]:
    """A file of any size, to be read in windows. Errors inside the block are put down to it.

    `known` is its description from an earlier opening. To settle that again could read all of the
    file, and to check a mosaic again would open each of its files.
    """
    with _opened(_as_path(path)) as file:
        status = os.fstat(file.fileno())
        stamp = status.st_size, status.st_mtime_ns
        is_checked = known is not None and known.stamp == stamp
        with open_reader(file, Path(path), is_checked=is_checked) as (format, reader):
            opened = OpenPicture(format, reader, Path(path), plane)
            opened.header.stamp = stamp
            if known:
                opened.description = known
            yield opened


def _as_path(path: object) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"A file must be given by its path, not as {type(path).__name__}.")
    return Path(path)


@contextmanager
def _opened(path: Path) -> Iterator[BinaryIO]:
    with explained(str(path)):
        mode = path.stat().st_mode
        if not stat.S_ISREG(mode):  # a pipe or a device could block for ever
            raise Refusal("it is a folder" if stat.S_ISDIR(mode) else "it is not an ordinary file")
        with path.open("rb") as file:
            yield file
