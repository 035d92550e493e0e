"""One cubic Bézier curve through a stretch of points, by least squares.

The method is Schneider's (Graphics Gems, 1990): solve for the handles, move each point's parameter
to its foot on the curve, and repeat.
"""

from segmenter.core.runtime.jit import flat, inline, kernel
from segmenter.core.tracing.plane import Chain, Ray, cosine, cross, dot, length, times, unit

_ROUNDS = 5
_HOPELESS = 5.0  # times the slack: a first fit that misses by this much won't get there
_PRIOR = 0.003  # the pull towards an arc's handles, which decides where points are too few


@inline
def arc_handle(direction: complex, chord: complex) -> complex:
    """The handle of a circular arc that leaves in this direction, or of a line."""
    if direction == 0:
        return times(1 / 3, chord)
    return times(2 * length(chord) / (3 + 3 * max(cosine(direction, chord), 0.0)), direction)


@inline
def _along(direction: complex, handle: complex) -> complex:
    return handle if direction == 0 else times(dot(handle, direction), direction)


@inline
def _handles(chain: Chain, first: int, last: int, start: Ray, end: Ray) -> tuple[complex, complex]:
    """The best handles, each from its own end, for the points' present parameters."""
    point, parameter, chord = flat(chain.points), flat(chain.scratch), end.point - start.point
    usual_out, usual_in = arc_handle(start.direction, chord), -arc_handle(end.direction, chord)
    outs, ins, both = _PRIOR, _PRIOR, 0.0
    pull_out, pull_in = times(_PRIOR, usual_out), times(_PRIOR, usual_in)
    for i in range(first + 1, last):
        t = parameter[i]
        weight_out, weight_in = 3 * t * (1 - t) * (1 - t), 3 * t * t * (1 - t)
        rest = point[i] - start.point - times(weight_in + t * t * t, chord)
        outs, ins = outs + weight_out * weight_out, ins + weight_in * weight_in
        both += weight_out * weight_in
        pull_out, pull_in = pull_out + times(weight_out, rest), pull_in + times(weight_in, rest)
    if start.direction == 0:
        free = times(1 / (ins * outs - both * both), times(outs, pull_in) - times(both, pull_out))
        inward = _along(end.direction, free)
        outward = times(1 / outs, pull_out - times(both, inward))
    elif end.direction == 0:
        free = times(1 / (ins * outs - both * both), times(ins, pull_out) - times(both, pull_in))
        outward = _along(start.direction, free)
        inward = times(1 / ins, pull_in - times(both, outward))
    else:
        both *= dot(start.direction, end.direction)
        ahead, behind = dot(pull_out, start.direction), dot(pull_in, end.direction)
        scale = 1 / (ins * outs - both * both)
        outward = times(scale * (ins * ahead - both * behind), start.direction)
        inward = times(scale * (outs * behind - both * ahead), end.direction)
    span = chain.along[last] - chain.along[first]
    is_backward = dot(outward, start.direction) < 0 or dot(inward, end.direction) > 0
    if is_backward or max(length(outward), length(inward)) > 0.9 * span:
        return usual_out, usual_in
    return outward, inward


@kernel
def fit_cubic(
    chain: Chain, first: int, last: int, start: Ray, end: Ray
) -> tuple[bool, complex, complex]:
    """Whether a curve from `start` to `end` passes all points between, and its two handles."""
    point, slack = flat(chain.points), flat(chain.slack)
    along, parameter = flat(chain.along), flat(chain.scratch)
    scale, chord = 1 / (along[last] - along[first] + 1e-9), end.point - start.point
    for i in range(first + 1, last):
        parameter[i] = (along[i] - along[first]) * scale
    outward = inward = 0j
    for attempt in range(_ROUNDS):
        outward, inward = _handles(chain, first, last, start, end)
        linear = times(3, outward)
        square = times(3, chord + inward - outward - outward)
        cubic = chord - linear - square
        worst = 0.0
        for i in range(first + 1, last):
            t = parameter[i]
            miss = point[i] - start.point - times(t, linear + times(t, square + times(t, cubic)))
            speed = linear + times(t, times(2, square) + times(3 * t, cubic))
            slowness = 1 / (dot(speed, speed) + 1e-9)
            # A miss along the curve counts for little, since the new parameter will mend it.
            error = cross(miss, speed) ** 2 * slowness + 0.1 * dot(miss, miss)
            worst = max(worst, error / (slack[i] * slack[i]))
            parameter[i] = min(max(t + 1.5 * dot(miss, speed) * slowness, 0.0), 1.0)
        if worst < 0.4 or (worst < 1 and attempt > 1):
            return True, outward, inward
        if worst > (_HOPELESS - attempt) ** 2:
            break
    return False, outward, inward


@kernel
def tangent_at(chain: Chain, i: int, reach: int) -> Ray:
    """The place and heading at a point, from a parabola through `reach` points on each side."""
    point, along = flat(chain.points), flat(chain.along)
    while True:
        count = s1 = s2 = s3 = s4 = 0.0
        p0 = p1 = p2 = 0j
        for j in range(i - reach, i + reach + 1):
            s, offset = along[j] - along[i], point[j] - point[i]
            count, s1, s2, s3, s4 = count + 1, s1 + s, s2 + s * s, s3 + s**3, s4 + s**4
            p0, p1, p2 = p0 + offset, p1 + times(s, offset), p2 + times(s * s, offset)
        c00, c01, c02 = s2 * s4 - s3 * s3, s2 * s3 - s1 * s4, s1 * s3 - s2 * s2
        c11, c12 = count * s4 - s2 * s2, s1 * s2 - count * s3
        scale = 1 / (count * c00 + s1 * c01 + s2 * c02 + 1e-12)
        shift = times(scale, times(c00, p0) + times(c01, p1) + times(c02, p2))
        if reach == 1 or length(shift) < 0.5 * chain.slack[i]:
            return Ray(point[i] + shift, unit(times(c01, p0) + times(c11, p1) + times(c12, p2)))
        reach = (reach + 1) // 2
