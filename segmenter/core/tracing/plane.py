"""Points and directions in the plane, as complex numbers x + iy, and lines through points."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from segmenter.arrays import Bools, Doubles
from segmenter.core.runtime.jit import flat, inline, kernel

Points = NDArray[np.complex128]


class Chain(NamedTuple):
    """Room for the points of one border, while it is fitted."""

    points: Points
    slack: Doubles  # px by which the outline may miss each point
    is_corner: Bools
    along: Doubles  # the distance to each point, along the chain
    scratch: Doubles  # a number for each point
    spare: Points


class Ray(NamedTuple):
    point: complex
    direction: complex  # of length 1, or 0 where any direction will do


@inline
def dot(one: complex, other: complex) -> float:
    return one.real * other.real + one.imag * other.imag


@inline
def cross(one: complex, other: complex) -> float:
    return one.real * other.imag - one.imag * other.real


@inline
def length(vector: complex) -> float:
    return math.sqrt(dot(vector, vector))


@inline
def times(factor: float, vector: complex) -> complex:
    """Half the work of `factor * vector`, which would make the factor complex first."""
    return complex(factor * vector.real, factor * vector.imag)


@inline
def unit(vector: complex) -> complex:
    return times(1 / (length(vector) + 1e-12), vector)


@inline
def cosine(one: complex, other: complex) -> float:
    return dot(one, other) / math.sqrt(dot(one, one) * dot(other, other) + 1e-18)


@inline
def distance_to(line: Ray, point: complex) -> float:
    return abs(cross(line.direction, point - line.point))


@inline
def foot_on(line: Ray, point: complex) -> complex:
    return line.point + times(dot(line.direction, point - line.point), line.direction)


@inline
def meeting(one: Ray, other: Ray) -> complex:
    """Where two lines cross; very far away if they are parallel."""
    sine = cross(one.direction, other.direction)
    reach = cross(other.point - one.point, other.direction) / sine if abs(sine) > 1e-6 else 1e9
    return one.point + times(reach, one.direction)


@kernel
def line_through(points: Points, first: int, last: int) -> Ray:
    """The least-squares line through these points, heading from the first to the last."""
    point = flat(points)
    total = squares = 0j
    for i in range(first, last + 1):
        offset = point[i] - point[first]
        total, squares = total + offset, squares + offset * offset
    mean = times(1 / (last + 1 - first), total)
    # Squaring doubles each angle, so the main axis halves the angle of the summed squares.
    doubled, chord = unit(squares - mean * total), unit(point[last] - point[first])
    return Ray(point[first] + mean, unit(chord + doubled * chord.conjugate()))


@kernel
def straight_run(chain: Chain, first: int, last: int, low: int, high: int) -> tuple[int, int, Ray]:
    """Grow a few points, within `low` to `high`, into all that lie on one line with them."""
    point, slack = flat(chain.points), flat(chain.slack)
    while True:
        margin = (last - first) // 6  # the ends may already bend away
        line = line_through(chain.points, first + margin, last - margin)
        before = last - first
        while first > low and distance_to(line, point[first - 1]) < slack[first - 1]:
            first -= 1
        while last < high and distance_to(line, point[last + 1]) < slack[last + 1]:
            last += 1
        if last - first <= before + before // 16:
            return first, last, line
