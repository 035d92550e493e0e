"""Looking at a scene without reading all of it: its survey, any part, and a small copy."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from segmenter.arrays import Bools, Doubles, Longs
from segmenter.core.blocks import Box
from segmenter.core.runtime.threads import ThreadPool
from segmenter.picture import Picture, Plane
from segmenter.picture.ranges import extremes
from segmenter.picture.sampling import PATCH_SIDE, PATCHES, sample_places
from segmenter.reading.conversion import alpha_of, band_values, to_picture
from segmenter.reading.files import open_picture
from segmenter.reading.orientation import is_sideways, stored_window
from segmenter.reading.raster import Description, Raster, size_of
from segmenter.scenes.sources import FileSource, ranges_of_sample
from segmenter.segmentation.survey import Survey, Units, segmented_values

_PIECES_AT_ONCE = 25  # GDAL keeps what it has decoded until the file is closed
_OVERVIEW_SIDE = 1536  # px, at most
_OVERVIEW_ROWS = 128  # that are read between two showings

_Places = tuple[Longs, Longs]  # rows and columns


@dataclass(frozen=True, eq=False)
class BrowsedScene:
    source: FileSource
    survey: Survey
    ranges: Doubles | None  # of a measured scene's bands
    middle: tuple[int, int]  # the x and y, near its middle, of a place that has data

    @classmethod
    def open(cls, path: Path, plane: Plane | None, pool: ThreadPool) -> Self:
        """Only the survey's patches are read, unless none has data.

        They also settle what the header leaves open.
        """
        with open_picture(path, plane) as opened:
            raster = _patches(path, plane, opened.header, pool)
            described = opened.description = opened.settled(raster.samples)
            source = FileSource.of(opened, path, plane, None)
        raster.description, ranges = replace(described, orientation=1), None
        alpha = alpha_of(raster, pool.part(1, 1))
        valid = None if alpha is None else alpha > 0
        seen, has_data, places = raster, valid, sample_places(*source.shape)
        if valid is not None and not valid.any():
            seen, has_data, places = _searched(source, pool)
        if span := source.span:
            values, others = (band_values(each, pool.part(1, 1)) for each in (raster, seen))
            ranges = ranges_of_sample(
                source.shape, values, valid, lambda: extremes(others, has_data), span
            )
        sample = to_picture(raster, path, pool.part(1, 1), None, ranges)
        shape = PATCHES, PATCH_SIDE, PATCH_SIDE
        patches = segmented_values(sample).reshape(*shape, -1)
        mask = None if valid is None else valid.reshape(shape)
        survey = Survey(*source.shape, Units.of(sample), patches, mask)
        return cls(source, survey, ranges, _nearest_to_middle(source.shape, places, has_data))

    @property
    def whole(self) -> Box:
        return Box(0, self.survey.height, 0, self.survey.width)

    def part(self, box: Box, pool: ThreadPool) -> Picture:
        """Shown as it would be in the whole scene."""
        return self.source.picture(box, pool, self.ranges)

    @property
    def overview_step(self) -> int:
        return _overview_step(self.source)

    def reduced(self, box: Box, step: int, pool: ThreadPool) -> Iterator[Picture]:
        """A part, `step` times smaller, as it fills in. The rest is transparent."""
        for raster in _thinned(self.source, box, step, pool):
            yield to_picture(raster, self.source.path, pool, None, self.ranges)


def _overview_step(source: FileSource) -> int:
    return math.ceil(max(source.shape) / _OVERVIEW_SIDE)


def _thinned(source: FileSource, box: Box, step: int, pool: ThreadPool) -> Iterator[Raster]:
    """One raster, again and again as it fills in."""
    stored, (down, across) = source.description, source.stored(box)
    size = size_of((down, across), step)
    samples, valid = np.zeros((*size, stored.count), stored.dtype), np.zeros(size, np.bool_)
    for first in range(0, size[0], _OVERVIEW_ROWS):
        rows, top = slice(first, first + _OVERVIEW_ROWS), down.start + first * step
        window = slice(top, min(top + _OVERVIEW_ROWS * step, down.stop)), across
        with open_picture(source.path, source.plane, stored) as opened:
            samples[rows], mask = opened.thinned(window, step, pool)
        valid[rows] = True if mask is None else mask
        yield Raster(samples, stored, valid)


def _searched(source: FileSource, pool: ThreadPool) -> tuple[Raster, Bools | None, _Places]:
    """A small copy of it all, which of that has data, and where its pixels lie in the scene."""
    (height, width), step = source.shape, _overview_step(source)
    *_, small = _thinned(source, Box(0, height, 0, width), step, pool)
    alpha, (rows, columns) = alpha_of(small, pool), np.ogrid[:height:step, :width:step]
    return small, None if alpha is None else alpha > 0, (rows, columns)


def _nearest_to_middle(
    shape: tuple[int, int], places: _Places, has_data: Bools | None
) -> tuple[int, int]:
    rows, columns = (each.ravel() for each in np.broadcast_arrays(*places))
    distances = np.hypot(rows - shape[0] / 2, columns - shape[1] / 2)
    if has_data is not None:
        distances[~has_data.ravel()] += sum(shape)
    return int(columns[distances.argmin()]), int(rows[distances.argmin()])


def _patches(path: Path, plane: Plane | None, stored: Description, pool: ThreadPool) -> Raster:
    """Upright, one below another. Those in one strip or tile of the file are read together."""
    size = stored.height, stored.width
    rows, columns = sample_places(*(size[::-1] if is_sideways(stored.orientation) else size))
    samples = np.empty((PATCHES, PATCH_SIDE, PATCH_SIDE, stored.count), stored.dtype)
    valid = np.ones(samples.shape[:3], np.bool_)
    rows, columns = _stored_places(rows, columns, stored)
    tall, wide = stored.piece or size
    pieces = rows.min(axis=(1, 2)) // tall * stored.width + columns.min(axis=(1, 2)) // wide
    together = [pieces == piece for piece in np.unique(pieces)]

    def read(start: int, stop: int) -> None:
        with open_picture(path, plane, stored) as opened:
            for patches in together[start:stop]:
                pool.progress.check()
                down, across = rows[patches], columns[patches]
                box = Box(*map(int, (down.min(), down.max() + 1, across.min(), across.max() + 1)))
                raster = opened.raster(box.slices(), ThreadPool(1))
                within = down - box.top, across - box.left
                samples[patches] = raster.samples[within]
                valid[patches] = True if raster.valid is None else raster.valid[within]

    pool.spans(read, len(together), _PIECES_AT_ONCE)
    shape = PATCHES * PATCH_SIDE, PATCH_SIDE
    return Raster(samples.reshape(*shape, -1), stored, valid.reshape(shape))


def _stored_places(rows: Longs, columns: Longs, stored: Description) -> tuple[Longs, Longs]:
    """Where these pixels of the upright picture lie in the file."""
    pixels = slice(rows, rows + 1), slice(columns, columns + 1)
    down, across = stored_window(pixels, stored.height, stored.width, stored.orientation)
    return down.start, across.start
