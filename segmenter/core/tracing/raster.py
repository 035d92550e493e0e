"""Curves painted with exact anti-aliasing.

Each border adds the difference between the colours on its two sides to the pixels that it passes,
by the area to its right. A running sum along each row then gives every pixel its true mix, so no
background shows through where two regions meet.
"""

import math

import numpy as np

from segmenter.arrays import Bytes, Floats, Longs
from segmenter.core.runtime.jit import flat, inline, kernel
from segmenter.core.runtime.threads import ThreadPool
from segmenter.core.tracing.curves import Curves
from segmenter.core.tracing.plane import length, times
from segmenter.core.tracing.stretches import HANDLE_IN, HANDLE_OUT, POINT

_BAND_PIXELS = 1 << 17
_FLATNESS = 0.02  # px by which the lines that stand for a curve may miss it


def rasterise(curves: Curves, colours: Bytes, height: int, width: int, pool: ThreadPool) -> Bytes:
    """The RGBA picture with each label in its row of an RGBA table."""
    table = np.zeros((len(colours) + 1, 4), np.float32)  # the last row is for the outside
    table[:-1] = colours
    table[:, :3] *= table[:, 3:] / 255
    steps = table[curves.sides[:, 1]] - table[curves.sides[:, 0]]
    ys = curves.nodes.imag + curves.nodes.imag[:, POINT, None] * [1, 0, 1]
    tops = np.minimum.reduceat(ys.min(axis=1), curves.starts[:-1])
    bottoms = np.maximum.reduceat(ys.max(axis=1), curves.starts[:-1])
    out = np.empty((height, width, 4), np.uint8)

    def paint(top: int, bottom: int) -> None:
        changes = np.zeros((bottom - top, width + 2, 4), np.float32)
        _add_borders(curves, np.flatnonzero((tops < bottom) & (bottoms > top)), steps, top, changes)
        _sum_rows(changes, out[top:bottom])

    pool.spans(paint, height, max(16, _BAND_PIXELS // width))
    return out


@inline
def _add_line(start: complex, end: complex, steps: Floats, border: int, changes: Floats) -> None:
    rows, width = changes.shape[0], changes.shape[1] - 2
    sign = 1.0
    if start.imag > end.imag:
        start, end, sign = end, start, -1.0
    slope = (end.real - start.real) / (end.imag - start.imag + 1e-12)
    for row in range(max(0, math.floor(start.imag)), min(rows, math.ceil(end.imag))):
        above, below = max(start.imag, row), min(end.imag, row + 1)
        one = min(max(start.real + slope * (above - start.imag), 0), width)
        other = min(max(start.real + slope * (below - start.imag), 0), width)
        left, right = min(one, other), max(one, other) + 1e-9
        for column in range(int(left), int(right) + 1):
            enters, leaves = max(left, column), min(right, column + 1)
            drop = sign * (below - above) * (leaves - enters) / (right - left)
            beyond = (enters + leaves) / 2 - column
            for channel in range(4):
                changes[row, column, channel] += drop * (1 - beyond) * steps[border, channel]
                changes[row, column + 1, channel] += drop * beyond * steps[border, channel]


@kernel
def _add_borders(curves: Curves, chosen: Longs, steps: Floats, top: int, changes: Floats) -> None:
    nodes = curves.nodes
    for border in chosen:
        for i in range(curves.starts[border], curves.starts[border + 1] - 1):
            p0, p3 = nodes[i, POINT] - 1j * top, nodes[i + 1, POINT] - 1j * top
            p1, p2 = p0 + nodes[i, HANDLE_OUT], p3 + nodes[i + 1, HANDLE_IN]
            highest = min(p0.imag, p1.imag, p2.imag, p3.imag)
            if highest > len(changes) or max(p0.imag, p1.imag, p2.imag, p3.imag) < 0:
                continue
            bend = max(length(p0 - p1 - p1 + p2), length(p1 - p2 - p2 + p3))
            lines = 1 if p0 == p1 and p2 == p3 else 1 + int(math.sqrt(0.75 * bend / _FLATNESS))
            start = p0
            for line in range(1, lines + 1):
                t, s = line / lines, 1 - line / lines
                end = times(s * s, times(s, p0) + times(3 * t, p1))
                end += times(t * t, times(3 * s, p2) + times(t, p3))
                _add_line(start, end, steps, border, changes)
                start = end


@inline
def _level(value: float) -> float:
    return min(max(value + 0.5, 0.0), 255.0)


@kernel
def _sum_rows(changes: Floats, out: Bytes) -> None:
    change, level = flat(changes), flat(out)
    rows, width = out.shape[:2]
    for row in range(rows):
        red = green = blue = alpha = 0.0
        for x in range(width):
            at, to = 4 * (row * (width + 2) + x), 4 * (row * width + x)
            red, green = red + change[at], green + change[at + 1]
            blue, alpha = blue + change[at + 2], alpha + change[at + 3]
            scale = 255 / alpha if alpha >= 0.5 else 0.0
            level[to], level[to + 1] = _level(scale * red), _level(scale * green)
            level[to + 2], level[to + 3] = _level(scale * blue), _level(alpha)
