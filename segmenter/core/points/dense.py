"""Climbing in many dimensions, where a tree rules nothing out and every pair is measured.

A block of climbers is measured against all the points at once, as in a matrix product. Unlike a
BLAS product, it subtracts before it squares, and its rounding is the same in any block or thread.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from segmenter.arrays import Bytes, Doubles, Floats, Ints
from segmenter.core.points.tree import TILE
from segmenter.core.points.windows import FLAT_REACH, GAUSSIAN_REACH
from segmenter.core.runtime.jit import flat, inline, kernel
from segmenter.core.runtime.lanes import WIDTH, Lanes, aligned, load, splat, store
from segmenter.core.runtime.threads import ThreadPool

_BLOCK = 64
_REMOTE = 1e6  # bandwidths; a start is clipped to this, to fit float32

Tile = tuple[Lanes, Lanes, Lanes, Lanes]


class Panels(NamedTuple):
    """The points as float32, in panels that are one tile wide."""

    of_points: Floats  # (panels, dimensions, TILE)
    of_axes: Floats  # (panels, points, TILE)

    @classmethod
    def of(cls, points: Doubles) -> "Panels":
        return cls(_panels(points.T), _panels(points))


def _panels(matrix: Doubles) -> Floats:
    rows, count = len(matrix), -(-matrix.shape[1] // TILE)
    panels = aligned(count, rows, TILE)
    for number, panel in enumerate(panels):
        part = matrix[:, number * TILE : (number + 1) * TILE]
        panel[:, : part.shape[1]] = part
    return panels


@inline
def _add_squares(sums: Tile, tile: Tile, value: float) -> Tile:
    a, b, c, d = tile[0] - value, tile[1] - value, tile[2] - value, tile[3] - value
    return sums[0] + a * a, sums[1] + b * b, sums[2] + c * c, sums[3] + d * d


@inline
def _add_products(sums: Tile, tile: Tile, value: float) -> Tile:
    a, b, c, d = tile
    return sums[0] + a * value, sums[1] + b * value, sums[2] + c * value, sums[3] + d * value


@inline
def _store_tile(out: Floats, at: int, tile: Tile) -> None:
    store(out, at, tile[0])
    store(out, at + WIDTH, tile[1])
    store(out, at + 2 * WIDTH, tile[2])
    store(out, at + 3 * WIDTH, tile[3])


def _compile(
    name: str, add: Callable[[Tile, Tile, float], Tile]
) -> Callable[[Floats, Ints, Floats, Floats], None]:
    def combine(left: Floats, rows: Ints, panels: Floats, out: Floats) -> None:
        """Fill `rows` of `out` from those of `left`, four at a time to reuse each load."""
        value, depth, last = flat(left), panels.shape[1], len(rows) - 1
        for panel in range(len(panels)):
            for group in range(0, len(rows), 4):
                i, j = rows[group], rows[min(group + 1, last)]
                k, m = rows[min(group + 2, last)], rows[min(group + 3, last)]
                a = b = c = d = (splat(0), splat(0), splat(0), splat(0))
                for step in range(depth):
                    at = (panel * depth + step) * TILE
                    tile = (
                        load(panels, at),
                        load(panels, at + WIDTH),
                        load(panels, at + 2 * WIDTH),
                        load(panels, at + 3 * WIDTH),
                    )
                    a = add(a, tile, value[i * left.shape[1] + step])
                    b = add(b, tile, value[j * left.shape[1] + step])
                    c = add(c, tile, value[k * left.shape[1] + step])
                    d = add(d, tile, value[m * left.shape[1] + step])
                _store_tile(out, i * out.shape[1] + panel * TILE, a)
                _store_tile(out, j * out.shape[1] + panel * TILE, b)
                _store_tile(out, k * out.shape[1] + panel * TILE, c)
                _store_tile(out, m * out.shape[1] + panel * TILE, d)

    combine.__qualname__ = name
    return kernel(combine)


_measure = _compile("measure", _add_squares)
_multiply = _compile("multiply", _add_products)


@kernel
def _follow_windows(
    of_axes: Floats,
    rows: Ints,
    distances: Floats,
    inside: Bytes,
    sums: Doubles,
    means: Floats,
    masses: Doubles,
) -> None:
    """Update each flat window's sum by just the points that entered or left it."""
    count, width = of_axes.shape[1], sums.shape[1]
    for index in range(len(rows)):
        row = rows[index]
        distance, was_inside, total = flat(distances[row]), flat(inside[row]), flat(sums[row])
        reach = np.float32(FLAT_REACH)
        closest = np.float32(np.inf)  # an empty window takes in the nearest point
        for point in range(count):
            closest = min(closest, distance[point])
            if closest < reach:
                break
        for point in range(count):
            is_inside = distance[point] < reach or distance[point] == closest
            if is_inside != was_inside[point]:
                was_inside[point], sign = np.uint8(is_inside), 1.0 if is_inside else -1.0
                masses[row] += sign
                for panel in range(len(of_axes)):
                    at = (panel * count + point) * TILE
                    for i in range(TILE):
                        total[panel * TILE + i] += sign * flat(of_axes)[at + i]
        for axis in range(width):
            flat(means)[row * width + axis] = total[axis] / masses[row]


def _weigh(of_axes: Floats, rows: Ints, distances: Floats, means: Floats) -> Doubles:
    """Fill `rows` of `means` with Gaussian means, and return the windows' weights."""
    squares = distances[rows, : of_axes.shape[1]]
    floors = squares.min(axis=1)
    squares -= floors[:, None]
    weights = np.exp(-0.5 * squares.clip(max=GAUSSIAN_REACH)) * (squares < GAUSSIAN_REACH)
    totals = weights.sum(axis=1)
    distances[rows, : of_axes.shape[1]] = weights / totals[:, None]
    _multiply(distances, rows, of_axes, means)
    masses: Doubles = totals * np.exp(-0.5 * floors.astype(np.float64))
    return masses


def climb_densely(
    panels: Panels,
    starts: Doubles,
    pool: ThreadPool,
    *,
    is_gaussian: bool,
    stop: float,
    most_steps: int,
) -> tuple[Doubles, Doubles, int]:
    """Each start's end, the weight in the window there, and the steps of the longest climb."""
    of_points, of_axes = panels
    dimensions, width = starts.shape[1], len(of_axes) * TILE
    ends, densities = np.empty(starts.shape), np.zeros(len(starts))

    def climb_block(first: int, last: int) -> int:
        count, masses = last - first, densities[first:last]
        places, means = aligned(2, count, width)
        places[:, :dimensions] = starts[first:last].clip(-_REMOTE, _REMOTE)
        distances = aligned(count, len(of_points) * TILE)
        inside, sums = np.zeros(distances.shape, np.uint8), np.zeros(places.shape)
        rows, steps = np.arange(count, dtype=np.int32), 0
        while len(rows) and steps < most_steps:
            pool.progress.check()
            _measure(places, rows, of_points, distances)
            if is_gaussian:
                masses[rows] = _weigh(of_axes, rows, distances, means)
            else:
                _follow_windows(of_axes, rows, distances, inside, sums, means, masses)
            places -= means
            lengths = np.einsum("ij,ij->i", places, places)
            places[:] = means
            rows, steps = np.flatnonzero(lengths > stop * stop).astype(np.int32), steps + 1
        ends[first:last] = places[:, :dimensions]
        return steps

    return ends, densities, max(pool.spans(climb_block, len(starts), _BLOCK))
