"""Squared distances from one place to a vector's worth of points at once."""

from segmenter.arrays import Floats
from segmenter.core.runtime.jit import flat, inline
from segmenter.core.runtime.lanes import Lanes, load, splat


@inline
def squared_distances(
    points: Floats, at: int, stride: int, places: Floats, start: int, dimensions: int
) -> Lanes:
    """The points lie from `at`, with `stride` between their axes. The place begins at `start`."""
    squares = splat(0)
    for axis in range(dimensions):
        apart = load(points, at + axis * stride) - flat(places)[start + axis]
        squares += apart * apart
    return squares
