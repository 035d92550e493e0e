"""Where three borders meet. The pixels there mix three colours, so the borders' headings tell."""

from typing import NamedTuple

import numpy as np

from segmenter.arrays import Bools, Doubles, Longs
from segmenter.core.runtime.jit import flat, kernel
from segmenter.core.tracing.borders import Borders
from segmenter.core.tracing.plane import (
    Points,
    Ray,
    distance_to,
    foot_on,
    length,
    line_through,
    times,
    unit,
)
from segmenter.core.tracing.subpixel import Evidence, Samples

_NEAR, _FAR = 2, 5  # points from a junction, between which a border's heading is judged
_SMEAR = 3  # px round a junction, in which a JPEG's hues run together
_ARM = 8  # points beyond that, which must be straight to stand in for those within it
_MOST_MISS = 0.5  # px by which an arm that heads for a junction may miss it
_MOST_SHIFT = 1.5  # px
_KNOT = 0.02  # the share of its size that a knot keeps, so that its borders have directions


class _Ends(NamedTuple):
    """The starts of the borders that aren't loops, and then their finishes."""

    places: Longs  # among the samples
    inwards: Longs  # the step from there along the border
    sizes: Longs  # the border's points
    clear: Longs  # the steps to a straight arm beyond a JPEG's smear; 0 if there is none


class _Arms(NamedTuple):
    """For each end, the line along which its border arrives."""

    points: Points
    normals: Points  # 0 where that is unknown


def place_junctions(borders: Borders, samples: Samples, evidence: Evidence) -> None:
    """Move each junction to where its borders point."""
    count, points, shape = borders.first_loop, samples.points, evidence.rgb.shape
    starts = borders.starts[: count + 1] + np.arange(count + 1)
    places, sizes = np.append(starts[:-1], starts[1:] - 1), np.tile(np.diff(starts), 2)
    ends = _Ends(places, np.repeat([1, -1], count), sizes, np.zeros_like(places))
    if evidence.noise:
        _find_arms(samples, ends)
    junctions, which = np.unique(points[places], return_inverse=True)
    steps = np.where(ends.clear, [ends.clear, ends.clear + _ARM], [[_NEAR], [_FAR]])
    near, far = points.take(places + steps * ends.inwards, mode="clip")
    # Stairs point nowhere, but a border that runs along the pixels' sides is where it seems.
    is_on_axis = (far.real == points[places].real) | (far.imag == points[places].imag)
    is_sure = (sizes > _FAR + _NEAR) & (~np.tile(samples.is_rough[:count], 2) | is_on_axis)
    ends.clear[~is_sure] = 0
    arms = _Arms(near, is_sure * 1j * (far - near) / (np.abs(far - near) + 1e-9))
    shifts = _shifts(junctions, which, arms, shape)
    points[places] += (shifts / np.maximum(1, np.abs(shifts) / _MOST_SHIFT))[which]
    if ends.clear.any():
        is_fixed = samples.is_thin[:count] | (borders.sides[:count].min(axis=1) < 0)
        _tighten_knots(points, ends, arms, junctions, which, is_fixed, shape)
        _bridge(points, ends)


def _shifts(junctions: Points, which: Longs, arms: _Arms, shape: tuple[int, ...]) -> Points:
    """From each junction to the point that is closest to its arms, by least squares."""
    normals = arms.normals
    offsets = ((arms.points - junctions[which]) * normals.conj()).real

    def total(values: Doubles) -> Doubles:
        return np.bincount(which, values, len(junctions)).astype(np.float64)

    # A weak pull to the pixel corner decides where the borders don't. The frame doesn't give way.
    xx = total(normals.real**2) + np.where(junctions.real % shape[1] == 0, 1e12, 0.05)
    yy = total(normals.imag**2) + np.where(junctions.imag % shape[0] == 0, 1e12, 0.05)
    xy = total(normals.real * normals.imag)
    x, y = total(normals.real * offsets), total(normals.imag * offsets)
    return np.asarray(
        (yy * x - xy * y + 1j * (xx * y - xy * x)) / (xx * yy - xy * xy), np.complex128
    )


def _tighten_knots(
    points: Points,
    ends: _Ends,
    arms: _Arms,
    junctions: Points,
    which: Longs,
    is_fixed: Bools,
    shape: tuple[int, ...],
) -> None:
    """Where four shapes or more meet in a point, JPEG leaves a knot of short borders."""
    is_short, firsts = ends.sizes <= 3 * _SMEAR, np.arange(len(junctions))
    links = which[is_short].reshape(2, -1)
    while (firsts[links[0]] != firsts[links[1]]).any():
        np.minimum.at(firsts, links, firsts[links[::-1]])
    knots, arms = firsts[which], arms._replace(normals=arms.normals * ~is_short)
    centres = (junctions + _shifts(junctions, knots, arms, shape))[knots]
    is_astray = np.where(
        is_short,
        np.abs(points[ends.places] - centres) > _SMEAR,
        (np.abs(((arms.points - centres) * arms.normals.conj()).real) > _MOST_MISS)
        | (ends.clear == 0)
        | np.tile(is_fixed, 2),
    )
    ties, members = np.bincount(knots, is_short)[knots] / 2, np.bincount(firsts)[knots]
    # With as many ties as junctions, they would go round a small shape.
    is_tight = (np.bincount(knots, is_astray)[knots] == 0) & (ties > 0) & (ties < members)
    points[ends.places] += is_tight * (1 - _KNOT) * (centres - points[ends.places])
    for first, last in ends.places[is_tight & is_short].reshape(2, -1).T:
        shares = np.linspace(0, 1, last + 1 - first)
        points[first : last + 1] = points[first] + shares * (points[last] - points[first])


@kernel
def _find_arms(samples: Samples, ends: _Ends) -> None:
    """Fill in `ends.clear`, and put each arm's first and last point on its line."""
    point, slack = flat(samples.points), flat(samples.slack)
    for i, end in enumerate(ends.places):
        clear, step, half = 1, ends.inwards[i], ends.sizes[i] // 2
        while clear < half and length(point[end + clear * step] - point[end]) < _SMEAR:
            clear += 1
        if clear >= half or clear + _ARM >= ends.sizes[i] - 1:
            continue
        near, far = end + clear * step, end + (clear + _ARM) * step
        arm, is_straight = line_through(samples.points, min(near, far), max(near, far)), True
        for at in range(near, far + step, step):
            is_straight &= distance_to(arm, point[at]) < slack[at]
        if is_straight:
            point[near], point[far] = foot_on(arm, point[near]), foot_on(arm, point[far])
            ends.clear[i] = clear


@kernel
def _bridge(points: Points, ends: _Ends) -> None:
    """Continue each straight arm through the smear to its junction, if it heads there."""
    point = flat(points)
    for i, end in enumerate(ends.places):
        clear, step = ends.clear[i], ends.inwards[i]
        if not clear:
            continue
        near, far = point[end + clear * step], point[end + (clear + _ARM) * step]
        if distance_to(Ray(near, unit(far - near)), point[end]) < _MOST_MISS:
            for at in range(1, clear):
                point[end + at * step] = point[end] + times(at / clear, near - point[end])
