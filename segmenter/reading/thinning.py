"""Reading only some rows and columns of a large file, in little memory."""

from collections.abc import Callable

import numpy as np

from segmenter.arrays import Bools, Longs
from segmenter.reading.raster import Samples, Window

_PIXELS_AT_ONCE = 1 << 22


def picked(
    read: Callable[[Window], tuple[Samples, Bools | None]],
    rows: Longs,
    columns: Longs,
    piece: tuple[int, int] | None,
) -> tuple[Samples, Bools]:
    """The samples and the mask where these rows and columns cross. No piece is decoded twice."""
    tall, wide = piece or (int(rows[-1]) + 1, int(columns[-1]) + 1)
    wide *= max(1, _PIXELS_AT_ONCE // (tall * wide))
    strips, masks = [], []
    for down in _by_piece(rows, tall):
        parts = [_crossings(read, down, across) for across in _by_piece(columns, wide)]
        strips.append(np.hstack([samples for samples, _ in parts]))
        masks.append(np.hstack([valid for _, valid in parts]))
    return np.vstack(strips), np.vstack(masks)


def _by_piece(places: Longs, side: int) -> list[Longs]:
    return np.split(places, np.flatnonzero(np.diff(places // side)) + 1)


def _crossings(
    read: Callable[[Window], tuple[Samples, Bools | None]], rows: Longs, columns: Longs
) -> tuple[Samples, Bools]:
    down, across = (slice(int(each[0]), int(each[-1]) + 1) for each in (rows, columns))
    samples, valid = read((down, across))
    places = np.ix_(rows - down.start, columns - across.start)
    return samples[places], np.full((len(rows), len(columns)), valid is None or valid[places])
