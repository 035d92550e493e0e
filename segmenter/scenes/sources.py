"""Where a scene's pixels come from: a file that is read in windows, or a Dask array."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from segmenter.arrays import Bools, Bytes, Doubles
from segmenter.core.blocks import Box, Layout
from segmenter.core.runtime.threads import ThreadPool
from segmenter.errors import InputError
from segmenter.picture import BandChoice, Picture, Plane
from segmenter.picture.ranges import Span, ranges_from, type_span
from segmenter.picture.sampling import sample_places
from segmenter.reading.conversion import alpha_of, band_values, span_of
from segmenter.reading.files import open_picture
from segmenter.reading.opened import OpenPicture
from segmenter.reading.orientation import is_sideways, stored_window
from segmenter.reading.raster import Description, Refusal, Window
from segmenter.reading.sources import as_picture
from segmenter.scenes.tiling import MAX_SCENE_PIXELS

_CORNER = Box(0, 1, 0, 1)


class Part(NamedTuple):
    """The arrays of a `Picture` that segmenting and measuring need."""

    bands: NDArray[Any]
    alpha: Bytes | None
    deep_rgb: NDArray[Any] | None = None

    @classmethod
    def of(cls, picture: Picture) -> "Part":
        return cls(picture.bands, picture.alpha, picture.deep_rgb)


class Source(Protocol):
    @property
    def corner(self) -> Picture:
        """The first pixel, with all that is known of the scene before it is read."""

    @property
    def shape(self) -> tuple[int, int]: ...

    @property
    def span(self) -> Span | None:
        """That of its type, if its bands' ranges are yet to be found from their values."""

    def slabs(self, pixels: int) -> Layout:
        """The pieces, of about this size, in which it is best read."""

    def requests(self, slabs: Layout) -> Sequence[Any]:
        """What `read` is given for each slab."""

    def read(self, request: Any, pool: ThreadPool) -> Part: ...


@dataclass(frozen=True)
class FileSource:
    path: Path  # absolute, since workers have working folders of their own
    plane: Plane | None
    bands: BandChoice | None
    description: Description
    corner: Picture

    @classmethod
    def open(cls, path: Path, bands: BandChoice | None, plane: Plane | None) -> "FileSource":
        with open_picture(path, plane) as opened:
            return cls.of(opened, path, plane, bands)

    @classmethod
    def of(
        cls, opened: OpenPicture, path: Path, plane: Plane | None, bands: BandChoice | None
    ) -> "FileSource":
        _check_size(opened.header.height, opened.header.width)
        description = opened.description
        ranges = np.tile([0.0, 1.0], (len(description.band_samples), 1))
        corner = opened.window(_CORNER.slices(), ThreadPool(), bands, ranges)
        return cls(path.absolute(), plane, bands, description, corner)

    @property
    def shape(self) -> tuple[int, int]:
        return self._upright(self.description.height, self.description.width)

    @property
    def span(self) -> Span | None:
        return span_of(self.description) if self.description.is_measured else None

    def _upright(self, rows: int, columns: int) -> tuple[int, int]:
        return (columns, rows) if is_sideways(self.description.orientation) else (rows, columns)

    def slabs(self, pixels: int) -> Layout:
        """Whole strips or tiles of the file, so that each is decoded once."""
        stored = self.description
        rows, columns = stored.piece or (stored.height, stored.width)
        columns = min(stored.width, columns * max(1, pixels // (rows * columns)))
        rows *= max(1, pixels // (rows * columns))
        return Layout(*self.shape, *self._upright(rows, columns))

    def requests(self, slabs: Layout) -> list[Box]:
        return slabs.blocks(slabs.whole)

    def read(self, request: Box, pool: ThreadPool) -> Part:
        if not self.description.is_measured:
            return Part.of(self.picture(request, pool))
        with open_picture(self.path, self.plane, self.description) as opened:
            raster = opened.raster(self.stored(request), pool)
            return Part(band_values(raster, pool), alpha_of(raster, pool))

    def picture(self, box: Box, pool: ThreadPool, ranges: Doubles | None = None) -> Picture:
        with open_picture(self.path, self.plane, self.description) as opened:
            return opened.window(self.stored(box), pool, self.bands, ranges)

    def stored(self, box: Box) -> Window:
        stored = self.description
        return stored_window(box.slices(), stored.height, stored.width, stored.orientation)


@dataclass(frozen=True)
class ArraySource:
    """8-bit grey or RGB is colour, and all else is bands."""

    array: Any  # None in the copy that workers get
    shape: tuple[int, int]
    corner: Picture

    @classmethod
    def of(cls, array: Any, bands: BandChoice | None) -> "ArraySource":
        import dask.array

        if getattr(array, "ndim", 0) not in (2, 3) or not math.prod(array.shape) > 0:
            raise InputError(
                "A scene must be a path, or an array of a known shape (H, W) or (H, W, bands), "
                f"not {getattr(array, 'shape', type(array).__name__)}."
            )
        try:
            _check_size(*array.shape[:2])
        except Refusal as error:
            raise InputError(f"Can't use the array: {error}.") from error
        corner = _as_picture(np.zeros((1, 1, *array.shape[2:]), array.dtype))
        corner = corner if bands is None else corner.choosing(bands)
        return cls(dask.array.asanyarray(array), array.shape[:2], corner)

    def __reduce__(self) -> tuple[Any, ...]:
        return ArraySource, (None, self.shape, self.corner)

    @property
    def span(self) -> Span | None:
        return None if _is_colour(self.array) else type_span(self.corner.bands.dtype)

    def slabs(self, pixels: int) -> Layout:
        rows, columns = self.array.chunksize[:2]
        scale = math.sqrt(pixels / (rows * columns))
        scale = math.floor(scale) or scale
        return Layout(*self.shape, math.ceil(rows * scale), math.ceil(columns * scale))

    def requests(self, slabs: Layout) -> list[Any]:
        chunks = (slabs.block_height, slabs.block_width, -1)[: self.array.ndim]
        return list(self.array.rechunk(chunks).to_delayed().ravel())

    def read(self, request: NDArray[Any], pool: ThreadPool) -> Part:
        return Part.of(_as_picture(request))


def _is_colour(array: NDArray[Any]) -> bool:
    return array.dtype == np.uint8 and array.shape[2:] in ((), (1,), (3,))


def _as_picture(array: NDArray[Any]) -> Picture:
    return as_picture(array) if _is_colour(array) else Picture.from_bands(array)


def _check_size(height: int, width: int) -> None:
    if height * width > MAX_SCENE_PIXELS:
        raise Refusal(
            f"it is too large: {width} × {height} pixels, "
            f"and the limit is {MAX_SCENE_PIXELS // 10**9} gigapixels"
        )


def ranges_of_sample(
    shape: tuple[int, int],
    values: NDArray[Any],
    valid: Bools | None,
    find_extremes: Callable[[], Doubles],
    span: Span,
) -> Doubles:
    """As `default_ranges`, from the values at `sample_places`, where a pixel may come twice."""
    rows, columns = sample_places(*shape)
    once = np.unique(rows * shape[1] + columns, return_index=True)[1]
    once = once if valid is None else once[valid.ravel()[once]]
    return ranges_from(values.reshape(-1, values.shape[-1])[once], find_extremes, span)


def with_ranges(corner: Picture, ranges: Doubles) -> Picture:
    assert corner.measured
    return replace(corner, measured=replace(corner.measured, ranges=ranges))
