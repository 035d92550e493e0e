"""The fixed blocks that a picture is worked on in.

Blocks count from the picture's top left corner and, but for small pictures, their size depends on
the settings alone. Each step of the engine is either local to a block or looks only at the seams
between blocks, so it gives the same result on any threads, and on any tiles of whole blocks.
"""

from itertools import accumulate
from typing import NamedTuple

import numpy as np

from segmenter.arrays import Ints
from segmenter.core.runtime.jit import flat, inline, kernel, routine

TOP, BOTTOM, LEFT, RIGHT = range(4)
"""The rows of a block's (4, side) *edges*: a number for each pixel at a seam, else -1."""


class Box(NamedTuple):
    """Rows and columns of a picture, up to but without `bottom` and `right`."""

    top: int
    bottom: int
    left: int
    right: int

    @property
    def height(self) -> int:
        return self.bottom - self.top

    @property
    def width(self) -> int:
        return self.right - self.left

    def grown(self, margin: int) -> "Box":
        return Box(self.top - margin, self.bottom + margin, self.left - margin, self.right + margin)

    def clipped(self, to: "Box") -> "Box":
        top, bottom = max(self.top, to.top), min(self.bottom, to.bottom)
        return Box(top, bottom, max(self.left, to.left), min(self.right, to.right))

    def within(self, outer: "Box") -> "Box":
        """This box, counted from the corner of another."""
        top, left = self.top - outer.top, self.left - outer.left
        return Box(top, top + self.height, left, left + self.width)

    def slices(self) -> tuple[slice, slice]:
        return slice(self.top, self.bottom), slice(self.left, self.right)


class Layout(NamedTuple):
    height: int
    width: int
    block_height: int
    block_width: int

    @property
    def side(self) -> int:
        return max(self.block_height, self.block_width)

    @property
    def whole(self) -> Box:
        return Box(0, self.height, 0, self.width)

    def columns(self, area: Box) -> int:
        """How many blocks lie side by side in an area."""
        return (area.right - 1) // self.block_width - area.left // self.block_width + 1

    def blocks(self, area: Box) -> list[Box]:
        """The blocks' parts that lie in an area, row by row."""
        high, wide = self.block_height, self.block_width
        return [
            Box(top, top + high, left, left + wide).clipped(area)
            for top in range(area.top // high * high, area.bottom, high)
            for left in range(area.left // wide * wide, area.right, wide)
        ]

    def block_of(self, part: Box) -> Box:
        """The whole block that a part lies in."""
        top, left = (
            part.top - part.top % self.block_height,
            part.left - part.left % self.block_width,
        )
        return Box(top, top + self.block_height, left, left + self.block_width).clipped(self.whole)

    def number(self, block: Box) -> int:
        """A block's place among those of the whole picture."""
        row, column = block.top // self.block_height, block.left // self.block_width
        return row * -(-self.width // self.block_width) + column


@inline
def seams_of(block: Box, layout: Layout) -> tuple[bool, bool, bool, bool]:
    """Which of a block's edges touch another block."""
    return block.top > 0, block.bottom < layout.height, block.left > 0, block.right < layout.width


@routine
def new_edges(layout: Layout) -> Ints:
    edges = np.empty((4, max(layout.block_height, layout.block_width)), np.int32)
    for i in range(edges.size):
        flat(edges)[i] = -1
    return edges


@kernel
def _pair_edges(edges: Ints, bases: Ints, columns: int, pairs: Ints) -> int:
    edge, pair, side = flat(edges), flat(pairs), edges.shape[1]
    count = 0
    for block in range(len(edges) // 4):
        for before, its_edge, own_edge in (block - 1, RIGHT, LEFT), (block - columns, BOTTOM, TOP):
            last_one = last_other = -1
            for i in range(side if before >= 0 else 0):
                one = edge[(4 * before + its_edge) * side + i]
                other = edge[(4 * block + own_edge) * side + i]
                pair[2 * count], pair[2 * count + 1] = bases[before] + one, bases[block] + other
                count += (min(one, other) >= 0) & ((one != last_one) | (other != last_other))
                last_one, last_other = one, other
    return count


@routine
def facing_pairs(edges: Ints, bases: Ints, layout: Layout) -> Ints:
    """The (n, 2) numbers that face each other across seams, each added to its block's base.

    `edges` are those of all the picture's blocks, one below the other.
    """
    pairs = np.empty((edges.size // 2 + 1, 2), np.int32)
    return pairs[: _pair_edges(edges, bases, -(-layout.width // layout.block_width), pairs)]


def bases_of(counts: list[int]) -> Ints:
    """Where each of several lists begins once they are joined, and where the last ends."""
    return np.array([0, *accumulate(counts)], np.int32)
