"""Each region's outline as SVG path data, put together from its borders."""

import math
from typing import NamedTuple

import numpy as np

from segmenter.arrays import Bytes, Ints, Longs
from segmenter.core.runtime.jit import flat, inline, kernel
from segmenter.core.runtime.threads import ThreadPool
from segmenter.core.tracing.curves import Curves
from segmenter.core.tracing.plane import Points
from segmenter.core.tracing.stretches import HANDLE_IN, HANDLE_OUT, POINT

_BYTES_PER_NODE = 96  # a curve with the longest numbers
_SPAN = 256
_MOVE, _LINE, _ACROSS, _DOWN, _CURVE, _CLOSE, _SPACE, _MINUS, _DOT, _ZERO = b"Mlhvcz -.0"


class _Tour(NamedTuple):
    """Each border twice, once for each side, directed so that this side lies to its right."""

    firsts: Longs  # nodes
    lasts: Longs
    successors: Longs  # -1 once written
    label_starts: Longs


def path_data(
    curves: Curves, sides: Ints, count: int, decimals: int, pool: ThreadPool
) -> list[bytes]:
    """The closed outlines of each label from 0 to `count`.

    `sides` is (storeys, borders, 2): `curves.sides` for each storey of shapes that lie on others.
    """
    storeys, borders = np.nonzero(sides[:, :, 0] != sides[:, :, 1])
    ends = np.column_stack([curves.starts[borders], curves.starts[borders + 1] - 1])
    firsts, lasts, labels = ends.ravel(), ends[:, ::-1].ravel(), sides[storeys, borders].ravel()
    places = curves.ends[borders].ravel()
    # At each junction, as many borders of a region leave as arrive. Any pairing of them will do.
    order = np.lexsort((places, labels))
    arrivals = np.lexsort((places[order ^ 1], labels[order]))
    successors = np.empty_like(arrivals)
    successors[arrivals] = np.arange(len(order))
    label_starts = np.searchsorted(labels[order], np.arange(count + 2))
    tour = _Tour(firsts[order], lasts[order], successors, label_starts)

    def write(first: int, last: int) -> list[bytes]:
        part = slice(label_starts[first], label_starts[last])
        nodes = (np.abs(tour.lasts[part] - tour.firsts[part]) + 1).sum()
        text = np.empty(nodes * _BYTES_PER_NODE, np.uint8)
        stops = np.zeros(last - first + 1, np.int64)
        _write(curves.nodes, tour, first, 10**decimals, text, stops)
        return [text[stops[i] : stops[i + 1]].tobytes() for i in range(last - first)]

    return [path for paths in pool.spans(write, count + 1, _SPAN) for path in paths]


@kernel
def _write_number(text: Bytes, at: int, value: int, scale: int) -> int:
    """Append `value / scale`, without a needless zero or space."""
    byte = flat(text)
    whole, fraction = abs(value) // scale, abs(value) % scale
    mark = at - 1  # what precedes the last number's final digits
    while _ZERO <= byte[mark] <= _ZERO + 9:
        mark -= 1
    has_second_dot = whole == 0 and fraction > 0 and byte[mark] == _DOT
    if value < 0 or (mark < at - 1 and not has_second_dot):
        byte[at] = _MINUS if value < 0 else _SPACE
        at += 1
    digits, rest = int(whole > 0 or fraction == 0), whole // 10
    while rest:
        digits, rest = digits + 1, rest // 10
    for place in range(digits):
        byte[at + digits - 1 - place], whole = _ZERO + whole % 10, whole // 10
    at += digits
    if fraction:
        byte[at] = _DOT
        at += 1
    while fraction:
        byte[at], fraction = _ZERO + 10 * fraction // scale, 10 * fraction % scale
        at += 1
    return at


@inline
def _rounded(point: complex, scale: int) -> tuple[int, int]:
    return math.floor(scale * point.real + 0.5), math.floor(scale * point.imag + 0.5)


@inline
def _write_piece(nodes: Points, i: int, step: int, scale: int, text: Bytes, at: int) -> int:
    """Append the line or curve from node `i` to its neighbour."""
    outward = nodes[i, HANDLE_OUT if step > 0 else HANDLE_IN]
    inward = nodes[i + step, HANDLE_IN if step > 0 else HANDLE_OUT]
    start, end = nodes[i, POINT], nodes[i + step, POINT]
    (pen_x, pen_y), (x, y) = _rounded(start, scale), _rounded(end, scale)
    is_curve = outward != 0 or inward != 0
    if x == pen_x and y == pen_y and not is_curve:
        return at
    command = _CURVE if is_curve else _ACROSS if y == pen_y else _DOWN if x == pen_x else _LINE
    text[at] = command
    at += 1
    for place in range(0 if is_curve else 2, 3):
        x, y = _rounded((start + outward, end + inward, end)[place], scale)
        if command != _DOWN:
            at = _write_number(text, at, x - pen_x, scale)
        if command != _ACROSS:
            at = _write_number(text, at, y - pen_y, scale)
    return at


@kernel
def _write(nodes: Points, tour: _Tour, first: int, scale: int, text: Bytes, stops: Longs) -> None:
    at = np.int64(0).item()
    for label in range(first, first + len(stops) - 1):
        for side in range(tour.label_starts[label], tour.label_starts[label + 1]):
            if tour.successors[side] < 0:
                continue
            x, y = _rounded(nodes[tour.firsts[side], POINT], scale)
            text[at] = _MOVE
            at = _write_number(text, _write_number(text, at + 1, x, scale), y, scale)
            while tour.successors[side] >= 0:
                step = 1 if tour.lasts[side] > tour.firsts[side] else -1
                for i in range(tour.firsts[side], tour.lasts[side], step):
                    at = _write_piece(nodes, i, step, scale, text, at)
                following = tour.successors[side]
                tour.successors[side], side = -1, following
            text[at] = _CLOSE
            at += 1
        stops[label - first + 1] = at
