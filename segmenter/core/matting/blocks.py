"""A band along an outline, cut into tiles, and those grouped into blocks that threads can share."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from segmenter.arrays import Bools, Ints
from segmenter.core.regions.windows import Window
from segmenter.core.runtime.jit import Scalar, kernel

TILE = 16  # px
_MOST_TILES, _LARGEST_AREA = 176, 450  # of a block, and of the box round it
_FEW_TILES = 40  # which aren't worth a second thread
_CONTEXT = 2  # tiles round a block's, from which colours are learned


class Block(NamedTuple):
    window: Window  # in whole tiles, so it may reach past the picture
    corners: Ints  # (n, 2): the row and column of each tile's first pixel, in the window
    neighbours: Ints  # (n, 3, 3): the tiles round each, or -1
    owned: Bools  # (n,): false for tiles of the next block, which only neighbours read


def blocks_of(active: Bools) -> list[Block]:
    """`active` has a truth value for each tile of the picture."""
    whole, blocks = Window.whole(active.shape), []
    for core in _shares(active, whole, _FEW_TILES):
        window, read = (core.widened(margin).within(whole) for margin in (_CONTEXT, 1))
        count = np.count_nonzero(active[read.slices])
        corners, neighbours = np.empty((count, 2), np.int32), np.empty((count, 3, 3), np.int32)
        block = Block(window.scaled(TILE), corners, neighbours, np.empty(count, np.bool_))
        _list_tiles(active, core, read, np.full(np.add(read.shape, 2), -1, np.int32), block)
        blocks.append(block)
    return sorted(blocks, key=lambda block: -len(block.corners))  # so that threads end together


@kernel
def _list_tiles(active: Bools, core: Window, read: Window, numbers: Ints, block: Block) -> None:
    """Fill the block with the active tiles of `read`. `numbers` has a margin round those."""
    tile = 0
    for row in range(read.top, read.bottom):
        for column in range(read.left, read.right):
            if active[row, column]:
                numbers[row - read.top + 1, column - read.left + 1] = tile
                block.corners[tile, 0] = row * TILE - block.window.top
                block.corners[tile, 1] = column * TILE - block.window.left
                block.owned[tile] = (
                    core.top <= row < core.bottom and core.left <= column < core.right
                )
                tile += 1
    for tile in range(len(block.corners)):
        row = (block.corners[tile, 0] + block.window.top) // TILE - read.top
        column = (block.corners[tile, 1] + block.window.left) // TILE - read.left
        for down in range(3):
            for across in range(3):
                block.neighbours[tile, down, across] = numbers[row + down, column + across]


def _shares(active: Bools, part: Window, most: int = _MOST_TILES) -> list[Window]:
    """Halve the part's tiles across their longer side, until each share is small and compact."""
    rows, columns = active[part.slices].nonzero()
    if not len(rows):
        return []
    rows, columns = rows + part.top, np.sort(columns) + part.left
    box = Window(int(columns[0]), int(rows[0]), int(columns[-1]) + 1, int(rows[-1]) + 1)
    height, width = box.shape
    if len(rows) <= most and height * width <= _LARGEST_AREA:
        return [box]
    if height >= width:
        middle = max(int(rows[len(rows) // 2]), box.top + 1)
        first, second = box._replace(bottom=middle), box._replace(top=middle)
    else:
        middle = max(int(columns[len(rows) // 2]), box.left + 1)
        first, second = box._replace(right=middle), box._replace(left=middle)
    return _shares(active, first) + _shares(active, second)


def padded(image: NDArray[Scalar], window: Window) -> NDArray[Scalar]:
    """The part of a block's window that is in the picture, with its edges repeated to fill it."""
    if image.shape[:2] == window.shape:
        return np.ascontiguousarray(image)
    # np.pad takes several times as long, and no other thread runs meanwhile.
    (height, width), full = image.shape[:2], np.empty(window.shape + image.shape[2:], image.dtype)
    full[:height, :width] = image
    full[:height, width:] = image[:, -1:]
    full[height:] = full[height - 1]
    return full
