"""Weighted points in the joint space of place and features."""

from typing import NamedTuple

import numpy as np

from segmenter.arrays import Floats, Ints
from segmenter.core.features import squared_distance
from segmenter.core.runtime.jit import flat, inline, jitable
from segmenter.core.runtime.quads import load_quad, quad, quad_total, store_quad
from segmenter.core.runtime.scratch import Scratch, empty

# The columns of a place. MASS is the weight that a point has in the density; 0 if it is left out.
X, Y, WEIGHT, MASS, PLACE_SIZE = range(5)
ON_PLATEAU = 1 << 31  # a flag in a key, as an int32's sign
_PLATEAU = 0.45  # range bandwidths
_SOURCES_A_CELL = 18  # at most
_SOURCE_SIDES = 0.6  # in a small cell, a source weighs at least this much of its side


class Points(NamedTuple):
    places: Floats  # (n, PLACE_SIZE)
    features: Floats  # (n, row size)
    keys: Ints  # (n,): each point's bin


@jitable
def new_points(count: int, row_size: int, room: Scratch) -> Points:
    places = empty(room, (count, PLACE_SIZE), np.float32)
    features = empty(room, (count, row_size), np.float32)
    return Points(places, features, empty(room, (count,), np.int32))


def most_sources(cells: int, cell: int) -> int:
    return cells * min(cell * cell, _SOURCES_A_CELL + 1)


@inline
def _sample_masses(points: Points, start: int, stop: int, area: int) -> int:
    """Let one in several light points stand for the others, which bounds the work in a window."""
    place = flat(points.places)
    least = np.float32(max(area / _SOURCES_A_CELL, min(area / 8, _SOURCE_SIDES * np.sqrt(area))))
    earned, paid, share = np.float32(0.5), np.float32(0), np.float32(1) / least
    for i in range(start, stop):
        weight = place[i * PLACE_SIZE + WEIGHT]
        earned += np.float32(1) if weight >= least else weight * share
        is_kept, paid = np.floor(earned) > paid, np.floor(earned)
        place[i * PLACE_SIZE + MASS] = max(least, weight) * np.float32(is_kept)
    return int(paid)


@inline
def _mark_plateau(points: Points, start: int, stop: int, spare: int) -> None:
    """If a cell's features hardly vary, flag those of its points that are near their mean.

    They take one step only. Wandering on, they would gather in basins with cell-shaped borders.
    Row `spare` is used for the mean.
    """
    place, features, size = flat(points.places), points.features, points.features.shape[1]
    variances = quad(0, 0, 0, 0)
    for column in range(0, size, 4):
        origin, mass = load_quad(features, start * size + column), np.float32(0)
        sums = squares = quad(0, 0, 0, 0)
        for i in range(start, stop):
            offset = load_quad(features, i * size + column) - origin
            weight = place[i * PLACE_SIZE + WEIGHT]
            mass += weight
            sums += offset * weight
            squares += offset * weight * offset
        mean = sums * (1 / mass)
        variances += squares * (1 / mass) - mean * mean
        store_quad(features, spare * size + column, origin + mean)
    if quad_total(variances) < _PLATEAU**2:
        for i in range(start, stop):
            is_near = squared_distance(features, i, features, spare) < (2 * _PLATEAU) ** 2
            flat(points.keys)[i] |= ON_PLATEAU * is_near


@inline
def finish_cell(
    points: Points, start: int, stop: int, spare: int, area: int, finds_plateau: bool
) -> int:
    """Returns how many of its points are sources, at most."""
    if finds_plateau and stop > start:
        _mark_plateau(points, start, stop, spare)
    return _sample_masses(points, start, stop, area)


@inline
def on_plateau(key: int) -> bool:
    return key < 0
