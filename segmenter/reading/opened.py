"""An open picture file: what it holds, and any window of one of its planes."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import cached_property
from numbers import Integral
from pathlib import Path
from typing import BinaryIO

import numpy as np

from segmenter.arrays import Bools, Doubles
from segmenter.core.runtime.threads import ThreadPool
from segmenter.picture import BandChoice, Picture, Plane
from segmenter.picture.ownership import sealed
from segmenter.reading.conversion import band_names, to_picture
from segmenter.reading.failures import decoding
from segmenter.reading.formats import gdal
from segmenter.reading.formats.table import FORMATS, Format, format_of
from segmenter.reading.meaning import settle, valid_pixels
from segmenter.reading.raster import (
    Description,
    Raster,
    Reader,
    Refusal,
    Samples,
    Window,
    check_size,
    size_of,
)
from segmenter.reading.thinning import picked


@contextmanager
def open_reader(
    file: BinaryIO, path: Path | None, *, is_checked: bool = False
) -> Iterator[tuple[Format, Reader]]:
    name = format_of(file)
    if name is None:
        known = f"it is not a picture in a supported format ({', '.join(FORMATS)})"
        raise Refusal(known if file.read(1) else "the file is empty")
    format = FORMATS[name]
    with ExitStack() as stack:
        with decoding(name):
            if not is_checked:
                format.check(path)
            if format.has_windows:
                reader = stack.enter_context(format.call(file, path))
            else:
                reader = _Decoded(format, file, path)
        yield format, reader


class _Decoded:
    """A file of a format that can only be decoded whole."""

    plane_count = 1

    def __init__(self, format: Format, file: BinaryIO, path: Path | None) -> None:
        self._raster: Raster = format.call(file)
        description = self._raster.description
        if description.is_mapped or (format.may_be_mapped and gdal.has_sidecar(path)):
            gdal.add_georeference(description, file, path)

    def describe(self, plane: int) -> Description:
        return self._raster.description

    def read(self, plane: int, window: Window, pool: ThreadPool) -> tuple[Samples, Bools | None]:
        valid = self._raster.valid
        return self._raster.samples[window], None if valid is None else valid[window]

    def overview(self, plane: int, window: Window, step: int, pool: ThreadPool) -> None:
        return None


class OpenPicture:
    """One plane of an open file, or its projection. Use it on one thread at a time.

    Windows are rows and columns of the stored pixels, before any turning by `orientation`.
    """

    def __init__(
        self, format: Format, reader: Reader, path: Path | None, plane: Plane | None = None
    ) -> None:
        self._format, self._reader, self._path = format, reader, path
        self._planes = _plane_indices(plane, reader.plane_count)
        with decoding(format.name):
            self._declared = described = reader.describe(self._planes[0])
        if plane is None and (stack := described.stack):
            sizes = " × ".join(
                f"{n} {axis}" for axis, n in zip(stack.axes, stack.shape, strict=True)
            )
            raise Refusal(
                f"it is a stack of {stack.count} planes ({sizes}). Choose a plane from 1 to "
                f'{stack.count}, or "max" for their projection (--plane, or plane= in load)'
            )
        if plane is None:
            described.note_first_of(reader.plane_count, "pages")
        elif reader.plane_count > 1:
            described.plane = "max" if plane == "max" else self._planes[0] + 1
        if plane == "max" and described.stack and len(described.stack.axes) > 1:
            axes = " and ".join(described.stack.axes)
            described.notes.append(f"The maximum was taken over both {axes}.")

    @cached_property
    def description(self) -> Description:
        """What the file holds. In the few cases that its header leaves open, it is read through."""
        return self.settled()

    def settled(self, some: Samples | None = None) -> Description:
        """Its description, as `settle` corrects it."""
        described, pool = self._declared, ThreadPool()
        settle(described, lambda rows: self._read((rows, described.whole[1]), pool).samples, some)
        return described

    def load(self, pool: ThreadPool, bands: BandChoice | None = None) -> Picture:
        """All of it, for which it is read just once."""
        raster = self._read(self._declared.whole, pool.part(0, 0.7))
        if "description" not in vars(self):
            settle(self._declared, lambda rows: raster.samples[rows])
            self.description = self._declared
        return to_picture(raster, self._path, pool.part(0.7, 1), bands)

    def window(
        self,
        window: Window,
        pool: ThreadPool,
        bands: BandChoice | None = None,
        ranges: Doubles | None = None,
    ) -> Picture:
        """A part of it. With the whole picture's `ranges`, it is exactly that picture's part."""
        description, (rows, columns) = self.description, window
        raster = self._read(window, pool.part(0, 0.7))
        place = description.georeference
        raster.description = replace(
            description, georeference=place and place.moved_to(columns.start, rows.start)
        )
        return to_picture(raster, self._path, pool.part(0.7, 1), bands, ranges)

    def raster(self, window: Window, pool: ThreadPool) -> Raster:
        """A part of it as it is stored, which spares the work of showing it."""
        return replace(self._read(window, pool), description=self.description)

    def thinned(self, window: Window, step: int, pool: ThreadPool) -> tuple[Samples, Bools | None]:
        """A part's stored samples and mask, `step` times smaller. It is only fit for looking at."""
        if len(self._planes) == 1:
            with decoding(self._format.name):
                if found := self._reader.overview(self._planes[0], window, step, pool):
                    return found

        def read(part: Window) -> tuple[Samples, Bools | None]:
            raster = self._read(part, pool)
            return raster.samples, raster.valid

        rows, columns = (np.arange(side.start, side.stop, step) for side in window)
        return picked(read, rows, columns, self._declared.piece)

    @property
    def header(self) -> Description:
        """What the file declares. Unlike `description`, it never takes long."""
        return self._declared

    @property
    def band_names(self) -> tuple[str, ...]:
        return band_names(self.description)

    def _read(self, window: Window, pool: ThreadPool) -> Raster:
        height, width = size_of(window)
        check_size(width, height, self._declared.pixel_bytes)
        with decoding(self._format.name):
            if len(self._planes) == 1:
                samples, valid = self._reader.read(self._planes[0], window, pool)
            else:
                samples, valid = self._projection(window, pool)
        return Raster(sealed(samples), self._declared, valid)

    def _projection(self, window: Window, pool: ThreadPool) -> tuple[Samples, Bools | None]:
        """Each sample's greatest value in the planes that have data there."""
        first, count = self._declared, len(self._planes)
        greatest = np.zeros((*size_of(window), first.count), first.dtype)
        seen = np.zeros((*size_of(window), 1), np.bool_)
        for plane in self._planes:
            other = first if first.stack else self._reader.describe(plane)
            if (other.whole, other.dtype, other.count) != (first.whole, first.dtype, first.count):
                raise Refusal("its pages differ in size or type, so they can't be projected")
            share = pool.part(plane / count, (plane + 1) / count)
            samples, mask = self._reader.read(plane, window, share)
            valid = valid_pixels(Raster(samples, first, mask))
            is_there = np.True_ if valid is None else valid[..., None]
            np.copyto(greatest, samples, where=is_there & ~seen)
            np.maximum(greatest, samples, out=greatest, where=is_there)
            seen |= is_there
            pool.progress.check()
        return greatest, seen[..., 0]


def _plane_indices(plane: object, count: int) -> range:
    if plane is None or plane == "max":
        return range(1 if plane is None else count)
    if isinstance(plane, Integral) and not isinstance(plane, bool) and 1 <= int(plane) <= count:
        return range(int(plane) - 1, int(plane))
    known = f'Choose from 1 to {count}, or "max"' if count > 1 else "It has only one to choose"
    raise Refusal(f"it has no plane {plane!r}. {known}")
