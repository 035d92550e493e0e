"""Following the modes of a small sample as a Gaussian kernel widens.

At each bandwidth only the modes of the last one climb, so a whole sweep costs little more than its
first climb (Leung, Zhang and Xu, "Clustering by scale-space filtering", 2000).
"""

from typing import NamedTuple

import numpy as np

from segmenter.arrays import Doubles, Floats, Ints
from segmenter.core.distances import squared_distances
from segmenter.core.runtime.jit import flat, inline, kernel
from segmenter.core.runtime.lanes import WIDTH, aligned, first, load, splat, store, total, where
from segmenter.core.weights import gaussian

_MOST_STEPS = 200
_STRIDE = 1.6  # times the mean shift; anything under 2 still climbs
_LAST_STEP = 0.002  # bandwidths
_CAPTURE = 0.5  # bandwidths; a climb that comes this near a known mode ends there
_STOPS = 8  # at which the density is measured between two modes
_RIVALS = 3  # the nearest denser modes, to each of which a valley must lie


class Sample(NamedTuple):
    axes: Floats  # (dimensions, points), padded for vector loads
    size: int

    @classmethod
    def of(cls, points: Doubles) -> "Sample":
        count, dimensions = points.shape
        axes = aligned(dimensions, count + -count % WIDTH)
        axes[:, :count] = points.T
        return cls(axes, count)


@inline
def _weigh(sample: Sample, place: Floats, bandwidth: float, weights: Floats) -> float:
    """Fill in each point's weight in the window at `place`, and return their sum."""
    stride, mass = sample.axes.shape[1], splat(0)
    for at in range(0, stride, WIDTH):
        squared = squared_distances(sample.axes, at, stride, place, 0, len(place))
        squared = squared * (1 / bandwidth**2)
        weight = where(first(sample.size - at) & (squared < 100), gaussian(squared), 0)
        store(weights, at, weight)
        mass += weight
    summed: float = total(mass)
    return summed


@inline
def _step(sample: Sample, place: Floats, bandwidth: float, weights: Floats) -> tuple[float, float]:
    """Move `place` uphill. Return the squared mean shift, and the density before it."""
    stride, squared = sample.axes.shape[1], 0.0
    mass = _weigh(sample, place, bandwidth, weights)
    for axis in range(len(place)):
        pull = splat(0)
        for at in range(0, stride, WIDTH):
            pull += load(weights, at) * (load(sample.axes, axis * stride + at) - flat(place)[axis])
        shift = total(pull) / mass if mass else 0.0
        flat(place)[axis] += _STRIDE * shift
        squared += shift * shift
    return squared, mass


@inline
def _mode_within(modes: Floats, count: int, place: Floats, reach: float) -> int:
    """The first of `count` modes that is within reach of `place`, or else `count`."""
    for mode in range(count):
        squared = 0.0
        for axis in range(len(place)):
            squared += (flat(modes)[mode * len(place) + axis] - flat(place)[axis]) ** 2
        if squared < reach**2:
            return mode
    return count


@kernel
def _climb(
    sample: Sample,
    places: Floats,
    bandwidth: float,
    densities: Doubles,
    owners: Ints,
    weights: Floats,
) -> int:
    """Climb from each of `places`, whose first rows become the modes. Return their count."""
    count = 0
    for start in range(len(places)):
        place, mode, density = places[start], count, 0.0
        for _ in range(_MOST_STEPS):
            squared, density = _step(sample, place, bandwidth, weights)
            has_stopped = squared < (_LAST_STEP * bandwidth) ** 2
            mode = _mode_within(places, count, place, bandwidth * (1 if has_stopped else _CAPTURE))
            if has_stopped or mode < count:
                break
        owners[start] = mode
        if mode == count:
            for axis in range(len(place)):
                places[count, axis] = place[axis]
            densities[count] = density
            count += 1
    return count


def climb_sample(sample: Sample, starts: Floats, bandwidth: float) -> tuple[Floats, Doubles, Ints]:
    """The modes that `starts` climb to, the density at each, and the mode of each start."""
    places = np.array(starts, np.float32, order="C")
    densities, owners = np.empty(len(starts)), np.empty(len(starts), np.int32)
    count = _climb(sample, places, bandwidth, densities, owners, aligned(sample.axes.shape[1]))
    return places[:count], densities[:count], owners


@kernel
def _measure_dips(
    sample: Sample, tops: Floats, paths: Floats, bandwidth: float, dips: Doubles, weights: Floats
) -> None:
    at_top, at_valley = weights[0], weights[1]
    for path in range(len(paths)):
        valley, lowest = 0, np.inf
        for stop in range(paths.shape[1]):
            density = _weigh(sample, paths[path, stop], bandwidth, at_valley)
            if density < lowest:
                valley, lowest = stop, density
        drop = _weigh(sample, tops[path], bandwidth, at_top) - lowest
        _weigh(sample, paths[path, valley], bandwidth, at_valley)
        variance = splat(0)
        for at in range(0, len(at_top), WIDTH):
            difference = load(at_top, at) - load(at_valley, at)
            variance += difference * difference
        dips[path] = drop / np.sqrt(total(variance) + 1e-30)


def prominences(sample: Sample, modes: Floats, bandwidth: float) -> Doubles:
    """How far the density falls from each mode on the way to a denser one, in standard errors.

    `modes` come densest first. The first has no denser one, and gets infinity.
    """
    ranks, apart = np.arange(len(modes)), np.square(modes[:, None] - modes).sum(axis=2)
    apart[ranks >= ranks[:, None]] = np.inf
    rivals = np.argsort(apart, axis=1, kind="stable")[:, :_RIVALS]
    lower, rank = np.nonzero(rivals < ranks[:, None])
    tops, ways = modes[lower], modes[rivals[lower, rank]] - modes[lower]
    shares = np.arange(1, _STOPS + 1, dtype=np.float32)[:, None] / np.float32(_STOPS + 1)
    paths = tops[:, None] + shares * ways[:, None]
    dips, least = np.empty(len(paths)), np.full(len(modes), np.inf)
    _measure_dips(sample, tops, paths, bandwidth, dips, aligned(2, sample.axes.shape[1]))
    np.minimum.at(least, lower, dips)
    return least
