"""The borders between segments, as smooth lines.

A border runs along pixel edges from one junction to the next. The segments on its two sides share
it, so whatever is done to its shape opens no gap between them.
"""

from typing import NamedTuple

import numpy as np

from segmenter.arrays import Bytes, Doubles, Ints, Longs
from segmenter.core.runtime.jit import flat, inline, kernel
from segmenter.core.runtime.threads import ThreadPool

OUTSIDE = -2

# A pixel corner has a bit for each border edge that leaves it: east, south, west and north.
_EDGES, _JUNCTION = 15, 16
_BAND_PIXELS = 1 << 19
_PASSES = 4
_FREEDOM = 0.35  # px that smoothing may move a point: under a half, so thin lines keep a width
_REACH = 4  # edges in a straight line that make a turn a true corner


class Borders(NamedTuple):
    points: Doubles  # (N, 2): x and y, from the picture's top left corner
    starts: Longs  # (borders + 1,): each border's first point
    sides: Ints  # (borders, 2): the labels to its right and left


def find_borders(labels: Ints, pool: ThreadPool) -> Borders:
    height, width = labels.shape
    framed = np.pad(labels, 1, constant_values=OUTSIDE)
    corners = np.empty((height + 1, width + 1), np.uint8)
    rows = max(1, _BAND_PIXELS // width)
    edges = pool.part(0, 0.4).spans(
        lambda top, bottom: _mark(framed, top, bottom, corners),
        height + 1,
        rows,
    )
    corners[::height, ::width] |= _JUNCTION
    most = sum(edges)
    found = Borders(
        np.empty((2 * most, 2)), np.zeros(most + 1, np.int64), np.empty((most, 2), np.int32)
    )
    count = 0
    for wanted, done in ((_JUNCTION, 0.8), (_EDGES, 0.9)):  # then the loops that meet no junction
        for top in range(0, height + 1, rows):
            count = _trace(framed, corners, wanted, top, min(top + rows, height + 1), found, count)
            pool.progress.report(done)
    found = Borders(
        found.points[: found.starts[count]], found.starts[: count + 1], found.sides[:count]
    )
    smooth = found.points.copy()
    pool.part(0.9, 1).spans(lambda first, last: _smooth(found, first, last, smooth), count, 4096)
    return found._replace(points=smooth)


@kernel
def _mark(framed: Ints, top: int, bottom: int, corners: Bytes) -> int:
    """Fill in these rows of corners, and count their edges."""
    label, corner, stride = flat(framed), flat(corners), framed.shape[1]
    edges = 0
    for y in range(top, bottom):
        for x in range(stride - 1):
            at = y * stride + x
            east = int(label[at + 1] != label[at + stride + 1])
            south = int(label[at + stride] != label[at + stride + 1])
            west = int(label[at] != label[at + stride])
            north = int(label[at] != label[at + 1])
            junction = _JUNCTION * (east + south + west + north > 2)
            corner[at - y] = east + 2 * south + 4 * west + 8 * north + junction
            edges += east + south
    return edges


@inline
def _label_to_the_right(framed: Ints, x: int, y: int, heading: int) -> int:
    label: int = framed[y + (heading < 2), x + (heading == 0 or heading == 3)]
    return label


@kernel
def _trace(
    framed: Ints, corners: Bytes, wanted: int, top: int, bottom: int, out: Borders, count: int
) -> int:
    """Follow and erase the borders that leave the wanted corners of these rows."""
    corner, point, stride = flat(corners), flat(out.points), corners.shape[1]
    used = out.starts[count]
    for origin in range(top * stride, bottom * stride):
        while corner[origin] & wanted and corner[origin] & _EDGES:
            corner[origin] |= _JUNCTION
            at, x, y = origin, origin % stride, origin // stride
            while True:
                point[2 * used], point[2 * used + 1] = x, y
                begun = used > out.starts[count]
                used += 1
                if begun and corner[at] & _JUNCTION:
                    break
                heading = np.int64(0).item()
                while not corner[at] >> heading & 1:
                    heading += 1
                if not begun:
                    out.sides[count, 0] = _label_to_the_right(framed, x, y, heading)
                    out.sides[count, 1] = _label_to_the_right(framed, x, y, (heading + 3) % 4)
                corner[at] ^= 1 << heading
                x, y = x + (heading == 0) - (heading == 2), y + (heading == 1) - (heading == 3)
                at = y * stride + x
                corner[at] ^= 1 << (heading ^ 2)
            count += 1
            out.starts[count] = used
    return count


@inline
def _is_corner(points: Doubles, i: int, start: int, stop: int) -> bool:
    """Whether a straight stretch ends at this point in a right angle or a hairpin."""
    before, after = max(i - _REACH, start), min(i + _REACH, stop - 1)
    back_x, back_y = points[i, 0] - points[before, 0], points[i, 1] - points[before, 1]
    on_x, on_y = points[after, 0] - points[i, 0], points[after, 1] - points[i, 1]
    straight = max(max(abs(back_x), abs(back_y)), max(abs(on_x), abs(on_y))) == _REACH
    corner: bool = straight and back_x * on_x + back_y * on_y <= 0
    return corner


@kernel
def _smooth(borders: Borders, first: int, last: int, out: Doubles) -> None:
    """Even out the stairs between each border's ends and true corners."""
    raw, point = flat(borders.points), flat(out)
    for border in range(first, last):
        start, stop = borders.starts[border], borders.starts[border + 1]
        if stop - start <= _REACH + 1:  # it would lose a pixel-sized segment its area
            continue
        pinned = start
        for end in range(start + 1, stop):
            if end < stop - 1 and not _is_corner(borders.points, end, start, stop):
                continue
            for sweep in range(2 * _PASSES):
                axis = sweep % 2
                previous = point[2 * pinned + axis]
                for at in range(2 * pinned + 2 + axis, 2 * end, 2):
                    mean = (previous + 2 * point[at] + point[at + 2]) / 4
                    previous = point[at]
                    point[at] = min(max(mean, raw[at] - _FREEDOM), raw[at] + _FREEDOM)
            pinned = end
