"""Climbing in many dimensions, where a tree rules nothing out and every pair is measured.

A block of climbers is measured against all the points at once, as in a matrix product. Unlike a
BLAS product, it subtracts before it squares, and its rounding is the same in any block or thread.

Among few points, a flat window needs that only once. The squared distance from its mean to any
point is the mean of those from its members, less their own spread, so it follows from a table of
the pairs by just the points that entered or left.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from segmenter.arrays import Bytes, Doubles, Floats, Ints, Numbers
from segmenter.core.points.places import Places
from segmenter.core.points.tree import TILE
from segmenter.core.points.windows import FLAT_REACH, GAUSSIAN_REACH
from segmenter.core.runtime.jit import flat, inline, kernel
from segmenter.core.runtime.lanes import WIDTH, Lanes, aligned, load, splat, store
from segmenter.core.runtime.threads import ThreadPool

BLOCK = 64  # climbers that a thread takes at once
_FEW = 2  # points for each dimension, whose pairs take no more memory than their panels
_ENDLESS = 100_000  # steps among few points; only a circle of rounding errors takes so many
_REMOTE = 1e6  # bandwidths; a start is clipped to this, to fit float32

Tile = tuple[Lanes, Lanes, Lanes, Lanes]


class Panels(NamedTuple):
    """The points as float32, in panels that are one tile wide."""

    of_points: Floats  # (panels, dimensions, TILE)
    of_axes: Floats  # (panels, points, TILE)
    of_pairs: Floats | None  # (panels, points, TILE): their squared distances, if they are few

    @classmethod
    def of(cls, points: Places, pool: ThreadPool, *, is_gaussian: bool) -> "Panels":
        count, dimensions = len(points), points.dimensions
        of_points, of_axes = _panels(count, dimensions), _panels(dimensions, count)
        spans = [slice(start, start + TILE) for start in range(0, count, TILE)]
        for panel, span in zip(of_points, spans, strict=True):
            block = points[span]
            panel[:, : len(block)] = block.T
            _put(of_axes, span, block)
        if is_gaussian or count > _FEW * dimensions:
            return cls(of_points, of_axes, None)
        of_pairs = _panels(count, count)

        def measure(first: int, last: int) -> None:
            _put(of_pairs, slice(first, last), _distances(points[first:last], of_points))

        pool.spans(measure, count, BLOCK)
        return cls(of_points, of_axes, of_pairs)


def _panels(columns: int, rows: int) -> Floats:
    return aligned(-(-columns // TILE), rows, TILE)


def _put(panels: Floats, span: slice, rows: Numbers) -> None:
    for number, panel in enumerate(panels):
        part = rows[:, number * TILE : (number + 1) * TILE]
        panel[span, : part.shape[1]] = part


@inline
def _add_squares(sums: Tile, tile: Tile, value: float) -> Tile:
    a, b, c, d = tile[0] - value, tile[1] - value, tile[2] - value, tile[3] - value
    return sums[0] + a * a, sums[1] + b * b, sums[2] + c * c, sums[3] + d * d


@inline
def _add_products(sums: Tile, tile: Tile, value: float) -> Tile:
    a, b, c, d = tile
    return sums[0] + a * value, sums[1] + b * value, sums[2] + c * value, sums[3] + d * value


@inline
def _load_tile(values: Floats, at: int) -> Tile:
    a, b = load(values, at), load(values, at + WIDTH)
    return a, b, load(values, at + 2 * WIDTH), load(values, at + 3 * WIDTH)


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
                    tile = _load_tile(panels, (panel * depth + step) * TILE)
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


def _distances(places: Doubles, of_points: Floats) -> Floats:
    """Squared, from each place to each point."""
    distances = aligned(len(places), len(of_points) * TILE)
    rows = np.arange(len(places), dtype=np.int32)
    _measure(places.clip(-_REMOTE, _REMOTE).astype(np.float32), rows, of_points, distances)
    return distances


@inline
def _cross(distances: Floats, count: int, inside: Bytes, crossed: Ints) -> int:
    """Update a flat window's members, and list the points that entered or left it."""
    distance, was_inside, reach = flat(distances), flat(inside), np.float32(FLAT_REACH)
    closest = np.float32(np.inf)  # an empty window takes in the nearest point
    for point in range(count):
        closest = min(closest, distance[point])
        if closest < reach:
            break
    listed = 0
    for point in range(count):
        is_inside = np.uint8((distance[point] < reach) | (distance[point] == closest))
        flat(crossed)[listed] = point
        listed += is_inside != was_inside[point]
        was_inside[point] = is_inside
    return listed


@kernel
def _follow_windows(
    of_axes: Floats,
    rows: Ints,
    distances: Floats,
    inside: Bytes,
    crossed: Ints,
    sums: Doubles,
    means: Floats,
    masses: Doubles,
) -> None:
    """Update each flat window's sum by just the points that entered or left it."""
    count, width = of_axes.shape[1], sums.shape[1]
    for index in range(len(rows)):
        row = rows[index]
        total = flat(sums[row])
        for listed in range(_cross(distances[row], count, inside[row], crossed)):
            point = crossed[listed]
            sign = 1.0 if inside[row, point] else -1.0
            masses[row] += sign
            for panel in range(len(of_axes)):
                at = (panel * count + point) * TILE
                for i in range(TILE):
                    total[panel * TILE + i] += sign * flat(of_axes)[at + i]
        for axis in range(width):
            flat(means)[row * width + axis] = total[axis] / masses[row]


@inline
def _add_rows(panels: Floats, points: Ints, count: int, inside: Bytes, out: Floats) -> None:
    """Sum the rows of the first `count` points, with a minus for those that are outside."""
    for panel in range(len(panels)):
        sums = (splat(0), splat(0), splat(0), splat(0))
        for listed in range(count):
            point = flat(points)[listed]
            tile = _load_tile(panels, (panel * panels.shape[1] + point) * TILE)
            sums = _add_products(sums, tile, 1.0 if flat(inside)[point] else -1.0)
        _store_tile(out, panel * TILE, sums)


@kernel
def _climb_by_pairs(
    of_pairs: Floats,
    of_axes: Floats,
    distances: Floats,
    stop: float,
    most_steps: int,
    totals: Floats,
    masses: Doubles,
    inside: Bytes,
    crossed: Ints,
    change: Floats,
    sums: Doubles,
) -> int:
    """From the starts' distances, find the last windows' totals and masses, and the most steps."""
    count, longest = of_axes.shape[1], 0
    for row in range(len(distances)):
        distance, summed, members = flat(distances[row]), flat(sums[row]), inside[row]
        steps, squared_step = 0, np.inf
        while steps < most_steps and squared_step > stop * stop:
            steps += 1
            listed = _cross(distances[row], count, members, crossed)
            if not listed:
                break
            _add_rows(of_pairs, crossed, listed, members, change)
            for point in range(count):
                summed[point] += flat(change)[point]
            mass = before = within = 0.0
            for point in range(count):
                share = np.float64(flat(members)[point])
                mass, before = mass + share, before + share * distance[point]
                within += share * summed[point]
            spread = within / (2 * mass * mass)
            for point in range(count):
                distance[point] = summed[point] / mass - spread
            masses[row], squared_step = mass, before / mass - spread
        listed, longest = 0, max(longest, steps)
        for point in range(count):
            flat(crossed)[listed] = point
            listed += flat(members)[point]
        _add_rows(of_axes, crossed, listed, members, totals[row])
    return longest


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
    of_points, of_axes, of_pairs = panels
    dimensions, width = starts.shape[1], len(of_axes) * TILE
    ends, densities = np.empty(starts.shape), np.zeros(len(starts))

    def climb_block(first: int, last: int) -> int:
        count, masses = last - first, densities[first:last]
        places, means = aligned(2, count, width)
        places[:, :dimensions] = starts[first:last].clip(-_REMOTE, _REMOTE)
        distances = aligned(count, len(of_points) * TILE)
        crossed = np.empty(distances.shape[1], np.int32)
        inside, sums = np.zeros(distances.shape, np.uint8), np.zeros(places.shape)
        rows, steps = np.arange(count, dtype=np.int32), 0
        while len(rows) and steps < most_steps:
            pool.progress.check()
            _measure(places, rows, of_points, distances)
            if is_gaussian:
                masses[rows] = _weigh(of_axes, rows, distances, means)
            else:
                _follow_windows(of_axes, rows, distances, inside, crossed, sums, means, masses)
            places -= means
            lengths = np.einsum("ij,ij->i", places, places)
            places[:] = means
            rows, steps = np.flatnonzero(lengths > stop * stop).astype(np.int32), steps + 1
        ends[first:last] = places[:, :dimensions]
        return steps

    def climb_by_pairs(first: int, last: int) -> int:
        distances, masses = _distances(starts[first:last], of_points), densities[first:last]
        totals, (count, room) = aligned(last - first, width), distances.shape
        inside, sums = np.zeros((count, room), np.uint8), np.zeros((count, room))
        scratch = inside, np.empty(room, np.int32), aligned(room), sums
        assert of_pairs is not None
        most = min(most_steps, _ENDLESS)
        steps = _climb_by_pairs(
            of_pairs, of_axes, distances, float(stop), most, totals, masses, *scratch
        )
        ends[first:last] = totals[:, :dimensions] / masses[:, None]
        return steps

    climb = climb_block if of_pairs is None else climb_by_pairs
    return ends, densities, max(pool.spans(climb, len(starts), BLOCK))
