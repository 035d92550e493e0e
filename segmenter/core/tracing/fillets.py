"""Rounded corners: the arc of a circle that touches two lines and passes the points between."""

from typing import NamedTuple

from segmenter.core.runtime.jit import flat, inline, kernel
from segmenter.core.tracing.plane import (
    Chain,
    Ray,
    cross,
    distance_to,
    dot,
    foot_on,
    length,
    times,
    unit,
)

_ROUNDS = 4


class Fillet(NamedTuple):
    fits: bool
    start: Ray
    middle: Ray
    end: Ray


@inline
def _is_on_arc(offset: complex, one: Ray, other: Ray) -> bool:
    """Whether a point at this offset from the centre is beside the arc, and not beside a line."""
    return (dot(offset, one.direction) > 0) & (dot(offset, other.direction) < 0)


@kernel
def fit_fillet(chain: Chain, first: int, last: int, one: Ray, other: Ray) -> Fillet:
    """From the line `one` to `other`, by least squares. They may be parallel, as a pill's are."""
    point, slack = flat(chain.points), flat(chain.slack)
    turn = 1j if cross(one.direction, point[last] - point[first]) > 0 else -1j
    inward, onward = turn * one.direction, turn * other.direction
    # The one unknown is where the arc starts. As that slides along its line, so does the centre.
    start, scale = foot_on(one, point[first]), 1 / (1 - dot(inward, onward) + 1e-9)
    radius, growth = dot(onward, start - other.point) * scale, dot(onward, one.direction) * scale
    centre, drift = start + times(radius, inward), one.direction + times(growth, inward)
    for _ in range(_ROUNDS):
        pull, weight = 0.0, 1e-9
        for i in range(first, last + 1):
            offset = point[i] - centre
            if _is_on_arc(offset, one, other):
                slope = dot(unit(offset), drift) + growth
                pull, weight = pull + slope * (length(offset) - radius), weight + slope * slope
        centre, radius = centre + times(pull / weight, drift), radius + growth * pull / weight
    fits = radius > 0
    for i in range(first, last + 1):
        offset = point[i] - centre
        if _is_on_arc(offset, one, other):
            fits &= abs(length(offset) - radius) < slack[i]
        else:
            fits &= min(distance_to(one, point[i]), distance_to(other, point[i])) < slack[i]
    start, end = centre - times(radius, inward), centre - times(radius, onward)
    heading = unit(end - start)
    middle = Ray(centre - times(radius, turn * heading), heading)
    return Fillet(fits, Ray(start, one.direction), middle, Ray(end, other.direction))
