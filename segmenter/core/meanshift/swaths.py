"""Lays a density's points out so that those near any place follow each other in memory.

The area is cut into rows. A row's *swath* holds every point that a window in that row can reach,
from left to right, side by side in vectors. So each point is in several swaths.
"""

from typing import NamedTuple

import numpy as np

from segmenter.arrays import Floats, Ints
from segmenter.core.blocks import Box
from segmenter.core.meanshift.points import MASS, PLACE_SIZE, Points, X, Y
from segmenter.core.runtime.bitmasks import opaque
from segmenter.core.runtime.jit import flat, inline, kernel, routine
from segmenter.core.runtime.lanes import WIDTH, store
from segmenter.core.runtime.quads import (
    clamped,
    gathered,
    load_quad,
    quad,
    store_quad,
    store_whole_quad,
)
from segmenter.core.runtime.scratch import Scratch, empty

XS, YS, MASSES, FEATURES = range(4)
"""The rows of a vector of points."""
_COLUMNS_A_REACH = 8
_CROWDED = 64  # points in a square of one reach; from here on, lower rows repay their memory
_LEFT, _MIDDLE, _RIGHT, _SWATH, SPOT_SIZE = range(5)  # of a spot: a window's columns and swath
_GAINS, _OFFSETS, _LOWS, _HIGHS = range(0, 4 * SPOT_SIZE, SPOT_SIZE)


class Swaths(NamedTuple):
    vectors: Floats  # (n, FEATURES + features, WIDTH); a swath's last is filled up with no mass
    starts: Ints  # (columns + 1, swaths): the first point of each column in each swath
    grid: Floats  # (4, SPOT_SIZE): the gains and offsets that give a place's spot, and its limits
    rows_a_reach: int  # so many swaths above and below the area are filled but never read


@inline
def locate(swaths: Swaths, places: Floats, point: int, spots: Ints, row: int) -> None:
    """Write where a point's window lies in a row of `spots`."""
    x, y = flat(places)[point * PLACE_SIZE + X], flat(places)[point * PLACE_SIZE + Y]
    spot = quad(x, x, x, y) * load_quad(swaths.grid, _GAINS) + load_quad(swaths.grid, _OFFSETS)
    within = clamped(spot, load_quad(swaths.grid, _LOWS), load_quad(swaths.grid, _HIGHS))
    store_whole_quad(spots, row * SPOT_SIZE, within)


@inline
def vectors_at(swaths: Swaths, spots: Ints, row: int) -> tuple[int, int]:
    """The range of vectors, never empty, that holds every point of a located window."""
    start, count, spot, at = (
        flat(swaths.starts),
        swaths.starts.shape[1],
        flat(spots),
        row * SPOT_SIZE,
    )
    first = start[spot[at + _LEFT] * count + spot[at + _SWATH]] + 0
    stop = start[(spot[at + _RIGHT] + 1) * count + spot[at + _SWATH]]
    return first // WIDTH, (stop + WIDTH - 1) // WIDTH


class _Sorting(NamedTuple):
    """Scratch space."""

    spots: Ints  # each point's
    by_column: Ints  # the points
    stops: Ints  # of each column among those
    in_rows: Ints  # how many points each has
    ends: Ints  # of each swath, as it is filled
    members: Ints  # the points of all swaths


@inline
def _sort_by_column(places: Floats, swaths: Swaths, sorting: _Sorting) -> None:
    """Also counts each row's points."""
    spot, stop, count = flat(sorting.spots), flat(sorting.stops), len(sorting.by_column)
    for point in range(count):
        locate(swaths, places, point, sorting.spots, point)
    for at in range(0, count * SPOT_SIZE, SPOT_SIZE):
        stop[spot[at + _MIDDLE] + 1] += 1
        flat(sorting.in_rows)[spot[at + _SWATH]] += 1
    for column in range(1, len(sorting.stops)):
        stop[column] += stop[column - 1]
    for point in range(count):
        column = spot[point * SPOT_SIZE + _MIDDLE]
        flat(sorting.by_column)[stop[column]] = point
        stop[column] += 1


@inline
def _list_members(swaths: Swaths, sorting: _Sorting) -> int:
    """Returns the number of vectors. The point after the last stands for none."""
    end, member, count = flat(sorting.ends), flat(sorting.members), swaths.starts.shape[1]
    vectors, done, reach = 0, 0, swaths.rows_a_reach
    for swath in range(count):
        held, end[swath] = 0, vectors * WIDTH
        for row in range(max(0, swath - reach), min(count, swath + reach + 1)):
            held += flat(sorting.in_rows)[row]
        vectors += held // WIDTH + 1
        for lane in range(WIDTH):
            member[(vectors - 1) * WIDTH + lane] = len(sorting.by_column)
    for column in range(len(sorting.stops)):
        for swath in range(count):
            flat(swaths.starts)[column * count + swath] = end[swath]
        for i in range(done, flat(sorting.stops)[column]):
            point = flat(sorting.by_column)[i]
            own = flat(sorting.spots)[point * SPOT_SIZE + _SWATH]
            swath = own - reach
            while swath <= own + reach:
                member[end[swath]], end[swath] = point, end[swath] + 1
                swath = opaque(swath + 1)
        done = flat(sorting.stops)[column]
    return vectors


@kernel
def _fill(sources: Points, sorting: _Sorting, swaths: Swaths) -> None:
    store_quad(sources.places, len(sorting.by_column) * PLACE_SIZE, 0)
    for i in range(sources.features.shape[1]):
        sources.features[len(sorting.by_column), i] = 0
    _sort_by_column(sources.places, swaths, sorting)
    features = swaths.vectors.shape[1] - FEATURES
    for vector in range(_list_members(swaths, sorting)):
        at = vector * swaths.vectors.shape[1] * WIDTH
        place = gathered(sources.places, sorting.members, vector * WIDTH, 0)
        store(swaths.vectors, at + XS * WIDTH, place[X])
        store(swaths.vectors, at + YS * WIDTH, place[Y])
        store(swaths.vectors, at + MASSES * WIDTH, place[MASS])
        for first in range(0, features, 4):
            feature = gathered(sources.features, sorting.members, vector * WIDTH, first)
            for i in range(4):
                if first + i < features:
                    store(swaths.vectors, at + (FEATURES + first + i) * WIDTH, feature[i])


@routine
def swaths_of(
    sources: Points, count: int, features: int, area: Box, reach: float, room: Scratch
) -> Swaths:
    """Of the first `count` sources, which lie in an area. The one after them is overwritten."""
    height, width = area.bottom - area.top, area.right - area.left
    rows_a_reach = 1 if count * reach * reach < _CROWDED * height * width else 2
    per_x, per_y = min(1.0, _COLUMNS_A_REACH / reach), rows_a_reach / reach
    columns, rows = int(width * per_x) + 1, int(height * per_y) + 1 + 2 * rows_a_reach
    grid = np.empty((4, SPOT_SIZE), np.float32)
    gains, corner = (
        quad(per_x, per_x, per_x, per_y),
        quad(area.left + reach, area.left, area.left - reach, area.top - reach),
    )
    store_quad(grid, _GAINS, gains)
    store_quad(grid, _OFFSETS, 0 - corner * gains)
    store_quad(grid, _LOWS, quad(0, 0, 0, rows_a_reach))
    store_quad(grid, _HIGHS, quad(columns, columns, columns, rows - rows_a_reach) - 1)
    vectors = (2 * rows_a_reach + 1) * count // WIDTH + rows
    swaths = Swaths(
        empty(room, (vectors, FEATURES + max(3, features), WIDTH), np.float32),
        empty(room, (columns + 1, rows), np.int32),
        grid,
        rows_a_reach,
    )
    sorting = _Sorting(
        empty(room, (count, SPOT_SIZE), np.int32),
        empty(room, (count,), np.int32),
        np.zeros(columns + 1, np.int32),
        np.zeros(rows, np.int32),
        np.empty(rows, np.int32),
        empty(room, (vectors * WIDTH,), np.int32),
    )
    _fill(sources, sorting, swaths)
    return swaths
