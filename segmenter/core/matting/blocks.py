"""A band along an outline, cut into tiles, and those grouped into blocks that threads can share."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from segmenter.arrays import Bools, Ints, Longs
from segmenter.core.regions.windows import Window
from segmenter.core.runtime.jit import Scalar

TILE = 16  # px
_MOST_TILES, _LARGEST_AREA = 128, 500  # of a block, and of the box round it
_CONTEXT = 2  # tiles round a block's, from which colours are learned


class Block(NamedTuple):
    window: Window  # in whole tiles, so it may reach past the picture
    corners: Ints  # (n, 2): the row and column of each tile's first pixel, in the window
    neighbours: Ints  # (n, 3, 3): the tiles round each, or -1
    owned: Bools  # (n,): false for tiles of the next block, which only neighbours read


def blocks_of(active: Bools) -> list[Block]:
    """`active` has a truth value for each tile of the picture."""
    whole, blocks = Window.whole(active.shape), []
    for own in _shares(np.argwhere(active)):
        core = Window(*own.min(axis=0)[::-1].tolist(), *(own.max(axis=0)[::-1] + 1).tolist())
        window, read = (core.widened(margin).within(whole) for margin in (_CONTEXT, 1))
        tiles = np.argwhere(active[read.slices]) + np.array([read.top, read.left])
        owned = ((tiles >= core[1::-1]) & (tiles < core[:1:-1])).all(axis=1)
        tiles -= np.array([window.top, window.left])
        numbers = np.full(np.add(window.shape, 2), -1, np.int32)
        numbers[tuple(tiles.T + 1)] = np.arange(len(tiles))
        rows, columns = tiles.T[:, :, None] + np.arange(3)
        around = numbers[rows[:, :, None], columns[:, None]]
        corners = np.ascontiguousarray(TILE * tiles, np.int32)
        blocks.append(Block(window.scaled(TILE), corners, np.ascontiguousarray(around), owned))
    return blocks


def _shares(places: Longs) -> list[Longs]:
    """Halve the tiles across their longer side, until each share is small and compact."""
    if not len(places):
        return []
    extent = np.ptp(places, axis=0) + 1
    if len(places) <= _MOST_TILES and extent.prod() <= _LARGEST_AREA:
        return [places]
    along = places[:, extent.argmax()]
    first = along < max(np.median(along), along.min() + 1)
    return _shares(places[first]) + _shares(places[~first])


def padded(image: NDArray[Scalar], window: Window) -> NDArray[Scalar]:
    """The part of a block's window that is in the picture, with its edges repeated to fill it."""
    missing = [(0, full - size) for full, size in zip(window.shape, image.shape[:2], strict=True)]
    if image.shape[:2] == window.shape:
        return np.ascontiguousarray(image)
    return np.pad(image, missing + [(0, 0)] * (image.ndim - 2), "edge")
