"""A rectangle of the picture, seen on a grid of cells. The cost follows the grid, not the area."""

import math
from typing import NamedTuple

import numpy as np

from segmenter.arrays import Bools, Bytes, Floats, Ints, Longs
from segmenter.core.regions import spans
from segmenter.core.regions.spans import Shape
from segmenter.core.runtime.jit import flat, frozen, kernel

_MOST_TAPS = 3  # each way, of the pixels that are averaged into a cell


class Window(NamedTuple):
    """In whole pixels. The right and bottom are just outside."""

    left: int
    top: int
    right: int
    bottom: int

    @classmethod
    def whole(cls, shape: Shape) -> "Window":
        return cls(0, 0, shape[1], shape[0])

    @classmethod
    def round(cls, pixels: Ints, width: int) -> "Window":
        """The least window that holds a set of spans, which must not be empty."""
        rows, lefts, rights = spans.rows_of(pixels, width)
        return cls(int(lefts.min()), int(rows[0]), int(rights.max()), int(rows[-1]) + 1)

    @property
    def shape(self) -> Shape:
        return self.bottom - self.top, self.right - self.left

    @property
    def side(self) -> float:
        """Of a square of the same area."""
        return math.sqrt(math.prod(self.shape))

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.top, self.bottom), slice(self.left, self.right)

    def scaled(self, factor: int) -> "Window":
        return Window(*(factor * side for side in self))

    def widened(self, margin: float) -> "Window":
        by = math.ceil(margin)
        return Window(self.left - by, self.top - by, self.right + by, self.bottom + by)

    def joined(self, other: "Window") -> "Window":
        return Window(*map(min, self[:2], other[:2]), *map(max, self[2:], other[2:]))

    def within(self, other: "Window") -> "Window":
        return Window(*map(max, self[:2], other[:2]), *map(min, self[2:], other[2:]))

    def pixels(self, shape: Shape) -> Ints:
        """Its spans in a picture of this shape."""
        rows = np.arange(self.top, self.bottom)
        return spans.in_rows(rows, np.array(self.left), np.array(self.right), shape)

    def placed(self, mask: Bools, shape: Shape) -> Ints:
        """The spans, in a picture of this shape, of a mask of the window's pixels."""
        rows, lefts, rights = spans.rows_of(spans.of_mask(mask), mask.shape[1])
        return spans.in_rows(rows + self.top, lefts + self.left, rights + self.left, shape)

    def part_with(self, cells: Bools) -> "Window":
        """The least window that holds the true cells of a grid over this one."""
        rows, columns = np.nonzero(cells)
        down, across = np.divide(self.shape, cells.shape)
        left, top = self.left + int(columns.min() * across), self.top + int(rows.min() * down)
        right, bottom = (columns.max() + 1) * across, (rows.max() + 1) * down
        return Window(left, top, self.left + math.ceil(right), self.top + math.ceil(bottom)).within(
            self
        )

    def sides(self, grid: Shape, whole: "Window", *, on_frame: bool) -> Bools:
        """The outermost cells, of the sides that are on the picture's frame, or of the others."""
        cells = np.zeros(grid, np.bool_)
        for side, at, end in zip(
            (cells.T[0], cells[0], cells.T[-1], cells[-1]), self, whole, strict=True
        ):
            side |= (at == end) == on_frame
        return cells

    def places(self, grid: Shape, taps: int = 1) -> tuple[Longs, Longs]:
        """The rows and columns of `taps` pixels spread over each cell, or over a pixel's width."""
        found = []
        for start, length, cells in zip((self.top, self.left), self.shape, grid, strict=True):
            spread = ((np.arange(taps) + 0.5) / taps - 0.5) * max(1, length / cells)
            centres = (np.arange(cells)[:, None] + 0.5) * length / cells
            found.append(start + (centres + spread).clip(0, length - 1).astype(np.int64))
        return found[0], found[1]


@kernel
def _average(rgb: Bytes, rows: Longs, columns: Longs, out: Bytes) -> None:
    colour, taps = flat(rgb), rows.shape[1]
    for y in range(len(rows)):
        for x in range(len(columns)):
            red = green = blue = 0
            for i in range(taps):
                for j in range(taps):
                    at = 3 * (flat(rows)[y * taps + i] * rgb.shape[1] + flat(columns)[x * taps + j])
                    red, green, blue = (
                        red + colour[at],
                        green + colour[at + 1],
                        blue + colour[at + 2],
                    )
            for channel, total in enumerate((red, green, blue)):
                out[y, x, channel] = total / taps**2 + 0.5


@kernel
def _halve(rgb: Bytes, window: Window, out: Bytes) -> None:
    for y in range(len(out)):
        upper, lower = flat(rgb[window.top + 2 * y]), flat(rgb[window.top + 2 * y + 1])
        mean = flat(out[y])
        for x in range(out.shape[1]):
            for channel in range(3):
                at = 3 * (window.left + 2 * x) + channel
                total = np.int32(upper[at]) + upper[at + 3] + lower[at] + lower[at + 3]
                mean[3 * x + channel] = (total + 2) // 4


def colours_in(rgb: Bytes, window: Window, grid: Shape) -> Bytes:
    """The mean colour of each cell."""
    if grid == window.shape:
        return rgb[window.slices].copy()
    out = np.empty((*grid, 3), np.uint8)
    if window.shape == (2 * grid[0], 2 * grid[1]):
        _halve(frozen(rgb), window, out)
        return out
    taps = min(max(2, round(window.side / math.sqrt(math.prod(grid)))), _MOST_TAPS)
    _average(frozen(rgb), *window.places(grid, taps), out)
    return out


@kernel
def _cover(pixels: Ints, width: int, window: Window, shares: Floats) -> None:
    rows, columns = shares.shape
    down, across = rows / (window.bottom - window.top), columns / (window.right - window.left)
    for i in range(len(pixels)):
        y, x = divmod(pixels[i, 0], width + 1)
        top, bottom = (y - window.top) * down, (y + 1 - window.top) * down
        left = max(x - window.left, 0) * across
        right = (min(x + pixels[i, 1] - pixels[i, 0], window.right) - window.left) * across
        if left < right:
            for row in range(int(top), min(math.ceil(bottom), rows)):
                height = min(bottom, row + 1) - max(top, row)
                line, first, last = flat(shares[row]), int(left), min(math.ceil(right), columns) - 1
                for column in range(first + 1, last):
                    line[column] += np.float32(height)
                line[first] += height * (min(right, first + 1) - left)
                line[last] += height * (right - last) * (last > first)


def shares_in(pixels: Ints, width: int, window: Window, grid: Shape) -> Floats:
    """How much of each cell a set of spans covers, from 0 to 1."""
    shares = np.zeros(grid, np.float32)
    first, last = np.searchsorted(pixels[:, 0], (width + 1) * np.array(window[1::2], np.int32))
    _cover(frozen(pixels[first:last]), width, window, shares)
    return shares


@kernel
def _trace(field: Floats, window: Window, width: int, line: Floats, ends: Ints) -> int:
    rows, columns = field.shape
    down, across = rows / (window.bottom - window.top), (window.right - window.left) / columns
    value, level, count = flat(field), flat(line), 0
    for y in range(window.top, window.bottom):
        place = max((y + 0.5 - window.top) * down - 0.5, 0.0)
        upper, lower = int(place) * columns, min(int(place) + 1, rows - 1) * columns
        share = np.float32(place - int(place))
        for x in range(columns):
            level[x] = value[upper + x] + share * (value[lower + x] - value[upper + x])
        if count + columns + 2 > len(ends):
            return -1
        origin = y * (width + 1) + window.left
        ends[count] = origin
        count += level[0] > 0
        for x in range(columns - 1):
            if (level[x] > 0) != (level[x + 1] > 0):
                crossing = x + 0.5 + level[x] / (level[x] - level[x + 1])
                ends[count] = origin + int(crossing * across + 0.5)
                count += 1
        ends[count] = origin + window.right - window.left
        count += level[columns - 1] > 0
    return count


def positive_pixels(field: Floats, window: Window, width: int) -> Ints:
    """The spans where a field over the window, interpolated between its cells, is above 0."""
    field, line = np.ascontiguousarray(field, np.float32), np.empty(field.shape[1], np.float32)
    ends = np.empty(16 * window.shape[0] + len(line), np.int32)
    while (count := _trace(field, window, width, line, ends)) < 0:
        ends = np.empty(8 * len(ends), np.int32)
    return spans.joined(ends[:count:2], ends[1:count:2])
