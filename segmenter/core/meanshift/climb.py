"""Mean shift itself: each point moves to the weighted mean of its window until it stops."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from segmenter.arrays import Floats, Ints
from segmenter.core.meanshift.points import MASS, PLACE_SIZE, WEIGHT, Points, X, Y, on_plateau
from segmenter.core.meanshift.swaths import (
    FEATURES,
    MASSES,
    SPOT_SIZE,
    XS,
    YS,
    Swaths,
    locate,
    vectors_at,
)
from segmenter.core.meanshift.trails import Trails, follow_trails, new_trails
from segmenter.core.runtime.bitmasks import opaque
from segmenter.core.runtime.jit import flat, inline, kernel
from segmenter.core.runtime.lanes import WIDTH, lane_stack, load, splat, totals, where
from segmenter.core.runtime.quads import load_quad, quad, quad_total, store_quad
from segmenter.core.runtime.scratch import Scratch, empty
from segmenter.core.scale import MOST_FEATURES
from segmenter.core.union_find import find
from segmenter.core.weights import near_gaussian

GAUSSIAN_REACH = 3  # bandwidths
# A whole step would give the bins of a cell on a plateau one mode, and so chain a whole sky.
_HELD_BACK = 0.1
_BATCH = 128  # points
_ANY = 0  # number of features


class Climb(NamedTuple):
    spatial: float  # the bandwidths, in pixels
    range: float  # and in features' units
    stop: float  # a shorter step, in bandwidths, is the last
    most_steps: int
    stride: float = 1.0  # each step but the last is lengthened by this factor
    trail_width: float = 0.0  # in bandwidths; 0 makes each point climb by itself
    least_weight: float = 0.0  # a lighter point stays where it is


class Work(NamedTuple):
    """Scratch space for a span of points."""

    moving: Ints  # those that still do
    trails: Trails
    spots: Ints  # of a batch's windows
    place_sums: Floats  # over each of those: the weighted offsets, and the mass
    feature_sums: Floats


def new_work(span: int, climb: Climb, points: Points, room: Scratch) -> Work:
    return Work(
        empty(room, (span,), np.int32),
        new_trails(span, climb.spatial, climb.range, climb.trail_width, room),
        np.empty((_BATCH, SPOT_SIZE), np.int32),
        np.empty((_BATCH, PLACE_SIZE), np.float32),
        np.empty((_BATCH, points.features.shape[1]), np.float32),
    )


@cache
def _climber(is_gaussian: bool, fixed_features: int) -> Callable[..., None]:
    """The kernel for a number of features, which then stay in registers, or for `_ANY`."""
    feature_stack = lane_stack(MOST_FEATURES if fixed_features == _ANY else 4)

    def sum_window(
        density: Swaths, climb: Climb, points: Points, work: Work, point: int, slot: int
    ) -> None:
        features = density.vectors.shape[1] - FEATURES if fixed_features == _ANY else fixed_features
        row_size = points.features.shape[1] if fixed_features == _ANY else 4
        place, feature, sources = flat(points.places), flat(points.features), density.vectors
        spatial_squared = np.float32(climb.spatial * climb.spatial)
        range_squared = np.float32(climb.range * climb.range)
        per_spatial, per_range = np.float32(1) / spatial_squared, np.float32(1) / range_squared
        x, y = place[point * PLACE_SIZE + X], place[point * PLACE_SIZE + Y]
        offsets, sums = feature_stack(), feature_stack()
        mass = sum_x = sum_y = splat(0)
        for i in range(row_size):
            sums[i] = splat(0)
        start, stop = vectors_at(density, work.spots, slot)
        size = (FEATURES + features) * WIDTH
        at, stop = start * size, stop * size
        while True:
            d_x, d_y = x - load(sources, at + XS * WIDTH), y - load(sources, at + YS * WIDTH)
            apart, unlike = d_x * d_x + d_y * d_y, splat(0)
            for i in range(features):
                theirs = load(sources, at + (FEATURES + i) * WIDTH)
                offsets[i] = feature[point * row_size + i] - theirs
                unlike += offsets[i] * offsets[i]
            weight = load(sources, at + MASSES * WIDTH)
            if is_gaussian:
                distance = apart * per_spatial + unlike * per_range
                inside = distance < GAUSSIAN_REACH * GAUSSIAN_REACH
                weight = weight * near_gaussian(distance)
            else:
                inside = (apart < spatial_squared) & (unlike < range_squared)
            weight = where(inside, weight, 0)
            mass += weight
            sum_x += weight * d_x
            sum_y += weight * d_y
            for i in range(features):
                sums[i] = sums[i] + weight * offsets[i]
            at = opaque(at + size)
            if at >= stop:
                break
        store_quad(work.place_sums, slot * PLACE_SIZE, totals(sum_x, sum_y, 0, mass))
        for i in range(0, row_size, 4):
            summed = totals(sums[i], sums[i + 1], sums[i + 2], sums[i + 3])
            store_quad(work.feature_sums, slot * row_size + i, summed)

    def move(climb: Climb, points: Points, work: Work, point: int, slot: int) -> bool:
        """To the mean of its window. Tells whether the point goes on."""
        row_size = points.features.shape[1] if fixed_features == _ANY else 4
        # A point with an empty window stays.
        share = np.float32(1) / (flat(work.place_sums)[slot * PLACE_SIZE + MASS] + np.float32(1e-9))
        shift = load_quad(work.place_sums, slot * PLACE_SIZE) * quad(1, 1, 0, 0) * share
        squares = shift * shift * np.float32(1 / climb.spatial**2)
        for i in range(0, row_size, 4):
            change = load_quad(work.feature_sums, slot * row_size + i) * share
            squares += change * change * np.float32(1 / climb.range**2)
        plateau = on_plateau(flat(points.keys)[point])
        goes_on: bool = (quad_total(squares) >= np.float32(climb.stop**2)) & (not plateau)
        stride = np.float32(1) + np.float32(climb.stride - 1) * np.float32(goes_on)
        stride -= np.float32(_HELD_BACK) * np.float32(plateau)
        at = point * PLACE_SIZE
        store_quad(points.places, at, load_quad(points.places, at) - shift * stride)
        for i in range(0, row_size, 4):
            at, change = (
                point * row_size + i,
                load_quad(work.feature_sums, slot * row_size + i) * share,
            )
            store_quad(points.features, at, load_quad(points.features, at) - change * stride)
        return goes_on

    sum_own_window, move_point = inline(sum_window), inline(move)

    def climb_points(
        density: Swaths, climb: Climb, points: Points, first: int, leaders: Ints, work: Work
    ) -> None:
        moving, count, stop = flat(work.moving), 0, min(len(leaders), first + len(work.moving))
        for point in range(first, stop):
            moving[count] = flat(leaders)[point] = point
            count += flat(points.places)[point * PLACE_SIZE + WEIGHT] >= climb.least_weight
        # Each loop does one part of a step for many points, so the processor can overlap them.
        for steps in range(climb.most_steps):
            if climb.trail_width:
                count = follow_trails(work.trails, points, leaders, work.moving, count, steps > 0)
            if count == 0:
                break
            stepping, count = count, 0
            for start in range(0, stepping, _BATCH):
                batch = min(_BATCH, stepping - start)
                for slot in range(batch):
                    locate(density, points.places, moving[start + slot], work.spots, slot)
                for slot in range(batch):
                    sum_own_window(density, climb, points, work, moving[start + slot], slot)
                for slot in range(batch):
                    moving[count] = point = moving[start + slot]
                    count += move_point(climb, points, work, point, slot)
        for point in range(first, stop):
            flat(leaders)[point] = find(leaders, point)

    return kernel(climb_points)


def climb_to_modes(
    density: Swaths,
    climb: Climb,
    points: Points,
    start: int,
    leaders: Ints,
    work: Work,
    *,
    is_gaussian: bool,
) -> None:
    """Move a span of points. Each one's leader is the one that climbed to its mode, or itself."""
    features = density.vectors.shape[1] - FEATURES
    _climber(is_gaussian, features if features <= 4 else _ANY)(
        density, climb, points, start, leaders, work
    )
