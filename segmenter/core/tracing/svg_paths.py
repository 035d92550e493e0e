"""Each segment's outline as SVG path data, put together from its borders."""

import math
from typing import Any, NamedTuple

import numpy as np

from segmenter.arrays import Bytes, Longs
from segmenter.core.runtime.jit import flat, inline, kernel
from segmenter.core.runtime.threads import ThreadPool
from segmenter.core.tracing.borders import Borders

_ROUNDING = 0.4  # px by which a curve may cut a vertex
_SHARP_EDGE = 3.5  # px: a right angle at the end of a longer edge is not rounded
_BYTES_PER_POINT = 80  # a line and a curve, with the longest numbers
_SPAN = 256
_MOVE, _LINE, _CURVE, _CLOSE, _SPACE, _MINUS, _POINT, _ZERO = b"Mlqz -.0"


class _Tour(NamedTuple):
    """Each border twice, once for each side, directed so that this side lies to its right."""

    firsts: Longs  # points
    lasts: Longs
    successors: Longs  # -1 once written
    label_starts: Longs


def path_data(borders: Borders, count: int, pool: ThreadPool) -> list[bytes]:
    """The outlines of the transparent area and then of each segment, for the even-odd rule."""
    ends = np.column_stack([borders.starts[:-1], borders.starts[1:] - 1])
    firsts, lasts, labels = ends.ravel(), ends[:, ::-1].ravel(), borders.sides.ravel()
    places = borders.points[firsts] @ [1, borders.points[:, 0].max() + 1]
    # At each junction, as many borders of a segment leave as arrive. Any pairing of them will do.
    order = np.lexsort((places, labels))
    arrivals = np.lexsort((places[order ^ 1], labels[order]))
    successors = np.empty_like(arrivals)
    successors[arrivals] = np.arange(len(order))
    label_starts = np.searchsorted(labels[order], np.arange(-1, count + 1))
    tour = _Tour(firsts[order], lasts[order], successors, label_starts)

    def write(first: int, last: int) -> list[bytes]:
        part = slice(label_starts[first], label_starts[last])
        points = (np.abs(tour.lasts[part] - tour.firsts[part]) + 1).sum()
        text = np.empty(points * _BYTES_PER_POINT, np.uint8)
        stops = np.zeros(last - first + 1, np.int64)
        _write(borders, tour, first, text, stops)
        return [text[stops[i] : stops[i + 1]].tobytes() for i in range(last - first)]

    return [path for paths in pool.spans(write, count + 1, _SPAN) for path in paths]


@kernel
def _write_step(text: Bytes, at: int, command: int, x: int, y: int) -> int:
    """Append a command and a pair of numbers, given in tenths."""
    byte = flat(text)
    byte[at] = command
    at += 1
    for axis in range(2):
        value = y if axis else x
        if value < 0 or axis:
            byte[at] = _MINUS if value < 0 else _SPACE
            at += 1
        whole, tenths = abs(value) // 10, abs(value) % 10
        digits, rest = int(whole > 0 or tenths == 0), whole // 10
        while rest:
            digits, rest = digits + 1, rest // 10
        for place in range(digits):
            byte[at + digits - 1 - place], whole = _ZERO + whole % 10, whole // 10
        at += digits
        if tenths:
            byte[at], byte[at + 1] = _POINT, _ZERO + tenths
            at += 2
    return at


@inline
def _tenths(value: float) -> int:
    return math.floor(10 * value + 0.5)


@inline
def _cuts(point: Any, i: int, step: int) -> tuple[float, float]:
    """The shares of the edges before and after a vertex that its curve takes."""
    back, on = 2 * (i - step), 2 * (i + step)
    back_x, back_y = point[2 * i] - point[back], point[2 * i + 1] - point[back + 1]
    on_x, on_y = point[on] - point[2 * i], point[on + 1] - point[2 * i + 1]
    before = math.sqrt(back_x * back_x + back_y * back_y) + 1e-9
    after = math.sqrt(on_x * on_x + on_y * on_y) + 1e-9
    cosine = (back_x * on_x + back_y * on_y) / (before * after)
    if cosine < 0.1 and max(before, after) > _SHARP_EDGE:
        return 0.0, 0.0
    reach = 2 * _ROUNDING / math.sqrt((1 - cosine) / 2 + 1e-9)
    return min(reach / before, 0.5), min(reach / after, 0.5)


@kernel
def _write(borders: Borders, tour: _Tour, first: int, text: Bytes, stops: Longs) -> None:
    point, at = flat(borders.points), np.int64(0).item()
    for label in range(len(stops) - 1):
        for opening in range(
            tour.label_starts[first + label], tour.label_starts[first + label + 1]
        ):
            if tour.successors[opening] < 0:
                continue
            side, i = opening, tour.firsts[opening]
            pen_x, pen_y = _tenths(point[2 * i]), _tenths(point[2 * i + 1])
            at = _write_step(text, at, np.int64(_MOVE).item(), pen_x, pen_y)
            while tour.successors[side] >= 0:
                i, last = tour.firsts[side], tour.lasts[side]
                step = 1 if last > i else -1
                while i != last:
                    i += step
                    before, after = _cuts(point, i, step) if i != last else (0.0, 0.0)
                    # A line to where the curve begins, then its control point and its end.
                    for leg in range(3 if before else 1):
                        other = 2 * (i + (leg - 1) * step)
                        share = before if leg == 0 else after
                        x = _tenths(point[2 * i] + share * (point[other] - point[2 * i]))
                        y = _tenths(
                            point[2 * i + 1] + share * (point[other + 1] - point[2 * i + 1])
                        )
                        command = _LINE if leg == 0 else _CURVE if leg == 1 else _SPACE
                        if leg or x != pen_x or y != pen_y:
                            at = _write_step(text, at, command, x - pen_x, y - pen_y)
                        if leg != 1:
                            pen_x, pen_y = x, y
                following = tour.successors[side]
                tour.successors[side], side = -1, following
            text[at] = _CLOSE
            at += 1
        stops[label + 1] = at
