"""Looking at a scene without reading all of it: its survey, any part, and a small copy."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from segmenter.arrays import Doubles, Longs
from segmenter.core.blocks import Box
from segmenter.core.runtime.threads import ThreadPool
from segmenter.picture import Picture, Plane
from segmenter.picture.ranges import extremes
from segmenter.picture.sampling import PATCH_SIDE, PATCHES, sample_places
from segmenter.reading.conversion import alpha_of, band_values, to_picture
from segmenter.reading.files import open_picture
from segmenter.reading.orientation import is_sideways, stored_window
from segmenter.reading.raster import Description, Raster
from segmenter.scenes.sources import FileSource, ranges_of_sample
from segmenter.segmentation.survey import Survey, Units, segmented_values

_PIECES_AT_ONCE = 25  # GDAL keeps what it has decoded until the file is closed
_OVERVIEW_SIDE = 1536  # px, at most
_OVERVIEW_ROWS = 128  # that are read between two showings


@dataclass(frozen=True, eq=False)
class BrowsedScene:
    source: FileSource
    survey: Survey
    ranges: Doubles | None  # of a measured scene's bands

    @classmethod
    def open(cls, path: Path, plane: Plane | None, pool: ThreadPool) -> Self:
        """Only the survey's patches are read. They also settle what the header leaves open."""
        with open_picture(path, plane) as opened:
            raster = _patches(path, plane, opened.header, pool)
            described = opened.description = opened.settled(raster.samples)
            source = FileSource.of(opened, path, plane, None)
        raster.description, ranges = replace(described, orientation=1), None
        alpha = alpha_of(raster, pool.part(1, 1))
        valid = None if alpha is None else alpha > 0
        if span := source.span:
            values = band_values(raster, pool.part(1, 1))
            ranges = ranges_of_sample(
                source.shape, values, valid, lambda: extremes(values, valid), span
            )
        sample = to_picture(raster, path, pool.part(1, 1), None, ranges)
        shape = PATCHES, PATCH_SIDE, PATCH_SIDE
        patches = segmented_values(sample).reshape(*shape, -1)
        mask = None if valid is None else valid.reshape(shape)
        return cls(source, Survey(*source.shape, Units.of(sample), patches, mask), ranges)

    @property
    def whole(self) -> Box:
        return Box(0, self.survey.height, 0, self.survey.width)

    @property
    def middle(self) -> tuple[int, int]:
        """The x and y, near its middle, of a place that has data."""
        height, width = self.source.shape
        rows, columns = (each[:, 0, 0] for each in sample_places(height, width))
        distances = np.hypot(rows - height / 2, columns - width / 2)
        if self.survey.valid is not None:
            distances[~self.survey.valid.all(axis=(1, 2))] += height + width
        return int(columns[distances.argmin()]), int(rows[distances.argmin()])

    def part(self, box: Box, pool: ThreadPool) -> Picture:
        """Shown as it would be in the whole scene."""
        return self.source.picture(box, pool, self.ranges)

    @property
    def overview_step(self) -> int:
        return math.ceil(max(self.source.shape) / _OVERVIEW_SIDE)

    def overviews(self, pool: ThreadPool) -> Iterator[Picture]:
        """A copy `overview_step` times smaller, as it fills in. The rest is transparent."""
        source, step = self.source, self.overview_step
        stored = source.description
        size = math.ceil(stored.height / step), math.ceil(stored.width / step)
        samples, valid = np.zeros((*size, stored.count), stored.dtype), np.zeros(size, np.bool_)
        for top in range(0, size[0], _OVERVIEW_ROWS):
            rows = slice(top, top + _OVERVIEW_ROWS)
            window = slice(top * step, min(rows.stop * step, stored.height)), stored.whole[1]
            with open_picture(source.path, source.plane, stored) as opened:
                samples[rows], mask = opened.thinned(window, step, pool)
            valid[rows] = True if mask is None else mask
            yield to_picture(Raster(samples, stored, valid), source.path, pool, None, self.ranges)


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
