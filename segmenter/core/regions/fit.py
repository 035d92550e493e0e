"""How well pixels fit segments, which decides whether a border may be smoothed."""

import math
from typing import NamedTuple

import numpy as np

from segmenter.arrays import Floats, Longs
from segmenter.core.distances import squared_distances
from segmenter.core.features import (
    Window,
    holds_bytes,
    set_row,
    squared_distance,
)
from segmenter.core.regions.absorb import Moments
from segmenter.core.runtime.jit import flat, inline, routine
from segmenter.core.runtime.lanes import (
    WIDTH,
    Lanes,
    load,
    load_triples,
    store,
)
from segmenter.core.scale import BLUE, GREEN, RED

_CALM, _MOST_MOTTLED = 0.12, 2  # the least and greatest variance of a segment, in bandwidths²
_BLEND = 0.04  # a blend is this close to the line between two means, in their distance²
# The rows of the scratch space in which a vector's pixels stand side by side.
WINNERS, SECONDS, FEATURES = range(3)


class Models(NamedTuple):
    """What each segment's pixels are like."""

    sizes: Longs
    means: Floats
    spreads: Floats


@routine
def models_of(moments: Moments) -> Models:
    sizes, sums, squares = moments
    means, spreads = np.empty(sums.shape, np.float32), np.empty(len(sizes), np.float32)
    for i in range(len(sizes)):
        share = np.float32(1 / sizes[i])
        set_row(means, i, sums, i, share)
        variance = np.float64(squares[i] * share)
        for feature in range(sums.shape[1]):
            variance -= means[i, feature] * means[i, feature]
        spreads[i] = math.sqrt(min(max(variance, 0), _MOST_MOTTLED) + _CALM)
    return Models(sizes, means, spreads)


@inline
def lay_out_features(window: Window, pixel: int, count: int, lanes: Floats) -> None:
    value, lane, size = flat(window.values), flat(lanes), window.values.shape[2]
    if holds_bytes(window.values) and 3 * (pixel + WIDTH) <= window.values.size:
        red, green, blue = load_triples(window.values, 3 * pixel)
    else:
        for i in range(size):
            for j in range(count):
                lane[(FEATURES + i) * WIDTH + j] = value[(pixel + j) * size + i]
        red, green = load(lanes, FEATURES * WIDTH), load(lanes, (FEATURES + 1) * WIDTH)
        blue = load(lanes, (FEATURES + 2) * WIDTH)
    if holds_bytes(window.values):
        for i in range(3):
            mixed = red * RED[i] + green * GREEN[i] + blue * BLUE[i]
            store(lanes, (FEATURES + i) * WIDTH, mixed * window.scale)


@inline
def misfit(window: Window, lanes: Floats, models: Models, segment: int) -> Lanes:
    """The pixels' squared distance from a segment's mean."""
    size = models.means.shape[1]
    used = 3 if holds_bytes(window.values) else size
    return squared_distances(lanes, FEATURES * WIDTH, WIDTH, models.means, segment * size, used)


@inline
def unblend(lanes: Floats, lane: int, models: Models, own: int, one: int, other: int) -> int:
    """The nearer of two segments if the pixel is a blend of them, as on an edge; else its own."""
    size, mean = models.means.shape[1], flat(models.means)
    to_one = to_other = 0.0
    for i in range(size):
        feature = flat(lanes)[(FEATURES + i) * WIDTH + lane]
        to_one += (feature - mean[one * size + i]) * (feature - mean[one * size + i])
        to_other += (feature - mean[other * size + i]) * (feature - mean[other * size + i])
    between = squared_distance(models.means, one, models.means, other)
    along = min(1.0, max(0.0, (to_one - to_other + between) / (2 * between)))
    off_line = (1 - along) * to_one + along * to_other - along * (1 - along) * between
    is_blend = off_line < _CALM + _BLEND * between
    return (one if along < 0.5 else other) if is_blend else own
