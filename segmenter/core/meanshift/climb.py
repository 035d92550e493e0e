"""Mean shift itself: each point moves to the weighted mean of its window until it stops.

A vector holds several neighbouring points, and meets each point of the density near them in turn.
So every point's sums are added in the same order whichever others share its vector.
"""

import math
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from segmenter.arrays import Bytes, Floats, Ints, Real
from segmenter.core.meanshift.batches import Batches, new_batches, sort_by_place
from segmenter.core.meanshift.density import Density
from segmenter.core.meanshift.points import MASS, PLACE_SIZE, WEIGHT, Points, X, Y, on_plateau
from segmenter.core.meanshift.trails import Trails, follow_trails, new_trails
from segmenter.core.runtime.jit import flat, inline, kernel
from segmenter.core.runtime.lanes import WIDTH, bits, lane_stack, load, splat, store, where
from segmenter.core.scale import MOST_FEATURES
from segmenter.core.union_find import find
from segmenter.core.weights import gaussian

GAUSSIAN_REACH = 3  # bandwidths
# A whole step would give the bins of a cell on a plateau one mode, and so chain a whole sky.
_HELD_BACK = 0.1
_ANY = 0  # number of features
# The rows of the scratch space in which a batch's points stand side by side.
_XS, _YS, _PLATEAUS, _FEATURES = range(4)


class Climb(NamedTuple):
    spatial: float  # the bandwidths, in pixels
    range: float  # and in features' units
    stop: float  # a shorter step, in bandwidths, is the last
    most_steps: int
    stride: float = 1.0  # each step but the last is lengthened by this factor
    trail_width: float = 0.0  # in bandwidths; 0 makes each point climb by itself
    least_weight: float = 0.0  # a lighter point stays where it is


class _Extent(NamedTuple):
    left: float
    right: float
    top: float
    bottom: float


@inline
def _take_batch(
    points: Points, order: Ints, features: int, widest: Real, batch: Floats
) -> tuple[int, _Extent]:
    """Lay out as many of the first points as fit a vector and stand close. Returns how many."""
    place, feature, lane = flat(points.places), flat(points.features), flat(batch)
    left = right = place[order[0] * PLACE_SIZE + X]
    top = bottom = place[order[0] * PLACE_SIZE + Y]
    taken = 0
    while taken < min(WIDTH, len(order)):
        point = flat(order)[taken]
        x, y = place[point * PLACE_SIZE + X], place[point * PLACE_SIZE + Y]
        if max(right, x) - min(left, x) > widest:
            break
        left, right, top, bottom = min(left, x), max(right, x), min(top, y), max(bottom, y)
        lane[_XS * WIDTH + taken], lane[_YS * WIDTH + taken] = x, y
        lane[_PLATEAUS * WIDTH + taken] = on_plateau(flat(points.keys)[point])
        for i in range(features):
            lane[(_FEATURES + i) * WIDTH + taken] = feature[point * points.features.shape[1] + i]
        taken += 1
    return taken, _Extent(left, right, top, bottom)


@inline
def _cell_at(position: Real, per_pixel: Real, cells: int) -> int:
    """Pixel i covers i ± 0.5 here, which leaves room for rounding."""
    return max(0, min(cells - 1, int((position + np.float32(0.5)) * per_pixel)))


@inline
def _sources_in_row(density: Density, row: int, near: _Extent, reach: Real) -> tuple[int, int]:
    """The points of a row of cells that can be within reach of any place in the extent."""
    top = np.float32(density.top + row * density.cell)
    gap = max(np.float32(0), top - near.bottom, near.top - top - np.float32(density.cell - 1))
    across = math.sqrt(max(np.float32(0), reach * reach - gap * gap))
    per_pixel, columns = np.float32(1) / np.float32(density.cell), density.starts.shape[1] - 1
    left = _cell_at(near.left - across - np.float32(density.left), per_pixel, columns)
    right = _cell_at(near.right + across - np.float32(density.left), per_pixel, columns)
    start = flat(density.starts)
    return start[row * (columns + 1) + left], start[row * (columns + 1) + right + 1]


@cache
def _climber(is_gaussian: bool, fixed_features: int) -> Callable[..., None]:
    """The kernel for a number of features, which then stay in registers, or for `_ANY`."""
    bandwidths = GAUSSIAN_REACH if is_gaussian else 1
    feature_stack = lane_stack(MOST_FEATURES if fixed_features == _ANY else fixed_features)

    def step(density: Density, climb: Climb, near: _Extent, batch: Floats) -> int:
        """Move a batch of points once. Returns a bit for each that goes on."""
        features = len(batch) - _FEATURES if fixed_features == _ANY else fixed_features
        place, feature = flat(density.places), flat(density.features)
        row_size = density.features.shape[1] if fixed_features == _ANY else 4
        rows = len(density.starts)
        spatial_squared = np.float32(climb.spatial * climb.spatial)
        range_squared = np.float32(climb.range * climb.range)
        per_spatial, per_range = np.float32(1) / spatial_squared, np.float32(1) / range_squared
        reach, per_pixel = np.float32(climb.spatial * bandwidths), 1 / np.float32(density.cell)
        x, y = load(batch, _XS * WIDTH), load(batch, _YS * WIDTH)
        own, offsets, sums = feature_stack(), feature_stack(), feature_stack()
        mass = sum_x = sum_y = splat(0)
        for i in range(features):
            own[i], sums[i] = load(batch, (_FEATURES + i) * WIDTH), splat(0)
        first_row = _cell_at(near.top - reach - np.float32(density.top), per_pixel, rows)
        last_row = _cell_at(near.bottom + reach - np.float32(density.top), per_pixel, rows)
        for row in range(first_row, last_row + 1):
            start, stop = _sources_in_row(density, row, near, reach)
            for source in range(start, stop):
                d_x, d_y = x - place[source * PLACE_SIZE + X], y - place[source * PLACE_SIZE + Y]
                apart, unlike = d_x * d_x + d_y * d_y, splat(0)
                for i in range(features):
                    offsets[i] = own[i] - feature[source * row_size + i]
                    unlike += offsets[i] * offsets[i]
                distance, weight = apart, splat(place[source * PLACE_SIZE + MASS])
                if is_gaussian:
                    distance = apart * per_spatial + unlike * per_range
                    inside = distance < GAUSSIAN_REACH * GAUSSIAN_REACH
                else:
                    inside = (apart < spatial_squared) & (unlike < range_squared)
                if (is_gaussian or fixed_features == _ANY) and not bits(inside):
                    continue  # which spares more than a wrong guess of the processor's costs
                if is_gaussian:
                    weight = weight * gaussian(distance)
                weight = where(inside, weight, 0)
                mass += weight
                sum_x -= weight * d_x
                sum_y -= weight * d_y
                for i in range(features):
                    sums[i] = sums[i] - weight * offsets[i]
        share = 1 / where(mass < 1e-9, 1e-9, mass)  # a point with an empty window stays
        sum_x, sum_y, unlike = sum_x * share, sum_y * share, splat(0)
        for i in range(features):
            sums[i] = sums[i] * share
            unlike += sums[i] * sums[i]
        length = (sum_x * sum_x + sum_y * sum_y) * per_spatial + unlike * per_range
        plateau = load(batch, _PLATEAUS * WIDTH)
        goes_on = ~(length < climb.stop * climb.stop) & (plateau < 1)
        stride = where(goes_on, climb.stride, 1 - plateau * _HELD_BACK)
        store(batch, _XS * WIDTH, x + sum_x * stride)
        store(batch, _YS * WIDTH, y + sum_y * stride)
        for i in range(features):
            store(batch, (_FEATURES + i) * WIDTH, own[i] + sums[i] * stride)
        going: int = bits(goes_on)
        return going

    step_batch = inline(step)

    def climb_points(
        density: Density,
        climb: Climb,
        points: Points,
        trails: Trails,
        moving: Ints,
        goes_on: Bytes,
        batches: Batches,
        batch: Floats,
    ) -> None:
        features = len(batch) - _FEATURES if fixed_features == _ANY else fixed_features
        place, feature, lane = flat(points.places), flat(points.features), flat(batch)
        widest = np.float32(4 * bandwidths * climb.spatial + 2 * density.cell)
        queue, count = flat(moving), 0
        for point in range(len(moving)):
            queue[count] = point
            count += place[point * PLACE_SIZE + WEIGHT] >= climb.least_weight
        # Points step together, so that they can share vectors and trails.
        for steps in range(climb.most_steps):
            if climb.trail_width:
                count = follow_trails(trails, points, features, moving, count, steps > 0)
            if count == 0:
                break
            sort_by_place(points.places, moving, count, batches)
            done = 0
            while done < count:
                taken, near = _take_batch(
                    points, batches.order[done:count], features, widest, batch
                )
                going = step_batch(density, climb, near, batch)
                for j in range(taken):
                    point = flat(batches.order)[done + j]
                    place[point * PLACE_SIZE + X] = lane[_XS * WIDTH + j]
                    place[point * PLACE_SIZE + Y] = lane[_YS * WIDTH + j]
                    row = point * points.features.shape[1]
                    for i in range(features):
                        feature[row + i] = lane[(_FEATURES + i) * WIDTH + j]
                    flat(goes_on)[point] = (going >> j) & 1
                done += taken
            count = 0
            for i in range(done):
                queue[count] = queue[i]
                count += flat(goes_on)[queue[i]]
        for point in range(len(moving)):
            flat(trails.leaders)[point] = find(trails.leaders, point)

    return kernel(climb_points)


def climb_to_modes(
    density: Density, climb: Climb, points: Points, *, features: int, is_gaussian: bool
) -> Ints:
    """Move the points. Returns the one that climbed to each one's mode, which may be itself."""
    count, features = len(points.keys), max(3, features)
    trails = new_trails(count, climb.spatial, climb.range, climb.trail_width)
    climb_points = _climber(is_gaussian, features if features <= 4 else _ANY)
    batch = np.zeros((_FEATURES + features, WIDTH), np.float32)
    moving, goes_on = np.empty(count, np.int32), np.empty(count, np.uint8)
    climb_points(density, climb, points, trails, moving, goes_on, new_batches(count), batch)
    return trails.leaders
