"""Knowing a picture again, finding it, and reading it as it was read."""

import hashlib
import math
import os
from contextlib import suppress
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import Self

import numpy as np
from PIL import Image

from segmenter.picture import Picture, Plane
from segmenter.progress import Progress
from segmenter.reading.files import explained, load, stack_of
from segmenter.reading.sources import as_picture

# A larger file is only sampled, or one plane of a long stack would wait for all the others.
_BLOCK, _MOST_BLOCKS = 1 << 16, 1 << 11


@dataclass(frozen=True)
class Fingerprint:
    width: int
    height: int
    size: int = 0  # of the file, in bytes; a pasted picture has none
    sha256: str = ""

    @classmethod
    def of(cls, picture: Picture) -> Self:
        if picture.path is None:
            return cls(picture.width, picture.height)
        with explained(str(picture.path)), picture.path.open("rb") as file:
            size, digest = file.seek(0, os.SEEK_END), hashlib.sha256()
            for start in range(0, size, max(_BLOCK, math.ceil(size / _MOST_BLOCKS))):
                file.seek(start)
                digest.update(file.read(_BLOCK))
            return cls(picture.width, picture.height, size, digest.hexdigest())


@dataclass(frozen=True)
class Reading:
    """The plane and the bands of a measured picture. Planes count from 1, bands from 0."""

    plane: Plane | None = None
    chosen: tuple[int, ...] = ()
    shown: tuple[int, ...] = ()

    @classmethod
    def of(cls, picture: Picture) -> Self:
        bands = picture.measured
        return cls(picture.plane, bands.chosen, bands.shown) if bands else cls(picture.plane)

    def taken_from(self, picture: Picture, progress: Progress) -> Picture:
        """The file is read again only for another plane."""
        if self.plane != picture.plane and picture.path:
            return self.load(picture.path, progress)
        return self.with_bands(picture)

    def load(self, path: Path, progress: Progress) -> Picture:
        return self.with_bands(load(path, plane=self.plane_in(path), progress=progress))

    def plane_in(self, path: Path) -> Plane | None:
        """Without a plane, a stack is read in its middle."""
        stack = None if self.plane else stack_of(path)
        return stack.middle if stack else self.plane

    def with_bands(self, picture: Picture) -> Picture:
        """The picture itself, if these are its bands already."""
        if self.chosen and self.chosen != self.of(picture).chosen:
            picture = picture.choosing([band + 1 for band in self.chosen])
        if self.shown and self.shown != self.of(picture).shown:
            picture = picture.showing([band + 1 for band in self.shown])
        return picture


def as_png(picture: Picture) -> bytes:
    file = BytesIO()
    Image.fromarray(picture.pixels()).save(file, "PNG", compress_level=1)
    return file.getvalue()


def from_png(data: bytes) -> Picture:
    with explained("the pasted picture"), Image.open(BytesIO(data), formats=["PNG"]) as image:
        return as_picture(np.asarray(image))


def place_of(path: Path, home: Path) -> dict[str, str | None]:
    """Where a file is, both seen from the project's folder and outright."""
    relative = None
    with suppress(ValueError):  # on another drive
        relative = Path(os.path.relpath(path, home)).as_posix()
    return {"relative": relative, "absolute": Path(os.path.abspath(path)).as_posix()}  # noqa: PTH100


def found_at(place: dict[str, str], home: Path, size: int | None = None) -> Path:
    """The likeliest of the places where a file may be now: one of the right `size` comes first."""
    absolute = Path(place["absolute"])
    moved = Path(os.path.normpath(home / (place["relative"] or absolute)))
    candidates = moved, absolute, home / absolute.name, home / absolute.parent.name / absolute.name

    def likeness(path: Path) -> int:
        try:
            return 1 + (path.stat().st_size == size)
        except (OSError, ValueError):
            return 0

    return max(candidates, key=likeness)
