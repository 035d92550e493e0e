"""The borders between regions, along the sides of pixels.

A border runs from one junction to the next, or in a loop that meets none. The regions on its two
sides share it, so whatever is done to its shape opens no gap between them.
"""

from typing import NamedTuple

import numpy as np

from segmenter.arrays import Bytes, Ints, Longs
from segmenter.core.runtime.jit import flat, inline, kernel
from segmenter.core.runtime.threads import ThreadPool

OUTSIDE = -1  # the label of what lies beyond the picture

# A pixel corner has a bit for each heading in which a border leaves it: east, south, west, north.
_SIDES, _JUNCTION = 15, 16
# Where a region touches itself across a corner, two borders pass without meeting. The region lies
# on the diagonal that falls to the right, or on the one that rises.
_FALLING, _RISING = 32, 64
_BAND_PIXELS = 1 << 17


class Borders(NamedTuple):
    corners: Ints  # (n, 2): x and y, from the picture's top left corner
    starts: Longs  # (borders + 1,): each border's first corner
    sides: Ints  # (borders, 2): the labels to its right and left
    first_loop: int  # the borders from this one on meet no junction


def find_borders(framed: Ints, pool: ThreadPool) -> Borders:
    """The borders of a label image that has a frame of `OUTSIDE`, one pixel wide."""
    height, width = framed.shape[0] - 2, framed.shape[1] - 2
    marks = np.empty((height + 1, width + 1), np.uint8)
    rows = max(1, _BAND_PIXELS // width)
    most = sum(
        pool.part(0, 0.4).spans(
            lambda top, bottom: _mark(framed, top, bottom, marks), height + 1, rows
        )
    )
    marks[::height, ::width] |= _JUNCTION
    found = Borders(
        np.empty((2 * most, 2), np.int32),
        np.zeros(most + 1, np.int64),
        np.empty((most, 2), np.int32),
        0,
    )
    origins = np.flatnonzero(marks != 0)
    first_loop = _follow(framed, marks, origins[marks.ravel()[origins] & _JUNCTION > 0], found, 0)
    pool.progress.report(0.8)
    count = _follow(framed, marks, origins, found, first_loop)
    corners, starts = found.corners[: found.starts[count]], found.starts[: count + 1]
    return Borders(corners, starts, found.sides[:count], first_loop)


@kernel
def _mark(framed: Ints, top: int, bottom: int, marks: Bytes) -> int:
    """Mark these rows of corners, and count the pixel sides that are borders."""
    label, mark, stride = flat(framed), flat(marks), framed.shape[1]
    sides = 0
    for y in range(top, bottom):
        row, crossings = y * (stride - 1), 0
        for x in range(stride - 1):
            at = y * stride + x
            east = int(label[at + 1] != label[at + stride + 1])
            south = int(label[at + stride] != label[at + stride + 1])
            west = int(label[at] != label[at + stride])
            north = int(label[at] != label[at + 1])
            junction = _JUNCTION * (east + south + west + north > 2)
            mark[row + x] = east + 2 * south + 4 * west + 8 * north + junction
            sides, crossings = sides + east + south, crossings | east & south & west & north
        for x in range((stride - 1) * crossings):
            if mark[row + x] == _SIDES | _JUNCTION:
                mark[row + x] = _SIDES | _crossing(framed, x, y)
    return sides


@inline
def _crossing(framed: Ints, x: int, y: int) -> int:
    """What four borders do at a corner. Of two diagonals, the thinner region's stays whole."""
    falls, rises = framed[y, x] == framed[y + 1, x + 1], framed[y + 1, x] == framed[y, x + 1]
    if falls and rises:
        excess = 0
        for row in range(y - 1, y + 3):
            for column in range(x - 1, x + 3):
                excess += int(framed[row, column] == framed[y, x])
                excess -= int(framed[row, column] == framed[y + 1, x])
        return _FALLING if excess <= 0 else _RISING
    return _FALLING if falls else _RISING if rises else _JUNCTION


@inline
def _label_to_the_right(framed: Ints, x: int, y: int, heading: int) -> int:
    label: int = framed[y + (heading < 2), x + (heading == 0 or heading == 3)]
    return label


@inline
def _first_heading(mark: int) -> int:
    return 0 if mark & 1 else 1 if mark & 2 else 2 if mark & 4 else 3


@kernel
def _follow(framed: Ints, marks: Bytes, origins: Longs, out: Borders, count: int) -> int:
    """Follow and erase the borders that leave these corners. Returns the new count of borders."""
    mark, corner, stride = flat(marks), flat(out.corners), marks.shape[1]
    used = out.starts[count]
    for origin in origins:
        while mark[origin] & _SIDES:
            mark[origin] |= _JUNCTION
            at, x, y = origin, origin % stride, origin // stride
            heading = _first_heading(mark[at])
            out.sides[count, 0] = _label_to_the_right(framed, x, y, heading)
            out.sides[count, 1] = _label_to_the_right(framed, x, y, (heading + 3) % 4)
            corner[2 * used], corner[2 * used + 1] = x, y
            used += 1
            while True:
                mark[at] ^= 1 << heading
                x, y = x + (heading == 0) - (heading == 2), y + (heading == 1) - (heading == 3)
                at, back = y * stride + x, heading ^ 2
                mark[at] ^= 1 << back
                corner[2 * used], corner[2 * used + 1] = x, y
                used += 1
                if mark[at] & _JUNCTION:
                    break
                if mark[at] & (_FALLING | _RISING):
                    heading = back ^ (3 if mark[at] & _FALLING else 1)
                else:
                    heading = _first_heading(mark[at])
            count += 1
            out.starts[count] = used
    return count
