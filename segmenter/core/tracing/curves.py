"""Borders as few straight lines and cubic curves, which join smoothly but at true corners."""

from typing import NamedTuple

import numpy as np

from segmenter.arrays import Ints, Longs
from segmenter.core.runtime.jit import flat, inline, kernel
from segmenter.core.runtime.threads import ThreadPool
from segmenter.core.tracing.bezier import tangent_at
from segmenter.core.tracing.borders import Borders, find_borders
from segmenter.core.tracing.corners import (
    has_stairs,
    mark_corners,
    mark_every_turn,
    mark_square_corners,
    sharpen_corners,
    smooth,
)
from segmenter.core.tracing.junctions import place_junctions
from segmenter.core.tracing.plane import (
    Chain,
    Points,
    Ray,
    cosine,
    length,
)
from segmenter.core.tracing.stretches import POINT, fit_smooth_loop, fit_stretch
from segmenter.core.tracing.subpixel import STAIR_SLACK, Evidence, Samples, sample_borders

_LEAST_OVERLAP, _OVERLAP = 16, 80  # points by which a loop is continued past its ends
_GLYPH = 90  # pixel sides round a letter of hairlines, which is too coarse to have curves
_LEAST_TASK, _MOST_TASKS = 1 << 11, 64  # points; and tasks


class Curves(NamedTuple):
    nodes: Points  # (n, 3): the handles are offsets from the point, and 0 beside a straight line
    starts: Longs  # (borders + 1,): each border's first node
    sides: Ints  # (borders, 2): the labels to its right and left
    ends: Longs  # (borders, 2): numbers for the junctions at its start and end


def trace(framed: Ints, evidence: Evidence, tolerance: float, pool: ThreadPool) -> Curves:
    """The outlines of a framed label image, within about `tolerance` px of the picture's edges."""
    borders = find_borders(framed, pool.part(0, 0.2))
    samples = sample_borders(borders, evidence, tolerance, pool.part(0.2, 0.4))
    place_junctions(borders, samples, *evidence.rgb.shape[:2])
    count = len(borders.sides)
    starts = np.zeros(count + 1, np.int64)
    task = max(_LEAST_TASK, len(borders.corners) // _MOST_TASKS)
    cuts = np.searchsorted(borders.starts, np.arange(0, len(borders.corners), task))
    cuts = np.unique(np.append(cuts, count))

    def fit(task: int) -> Points:
        first, last = int(cuts[task]), int(cuts[task + 1])
        sizes = np.diff(borders.starts[first : last + 1]) + 1
        room = 2 * sizes.max() + 2 * _OVERLAP
        points, spare = np.empty((2, room), np.complex128)
        slack, along, scratch = np.empty((3, room))
        chain = Chain(points, slack, np.empty(room, np.bool_), along, scratch, spare)
        nodes = np.zeros((sizes.sum(), 3), np.complex128)
        return nodes[: _fit(borders, samples, tolerance, first, last, chain, nodes, starts[1:])]

    nodes = np.concatenate(pool.part(0.4, 1).map(fit, len(cuts) - 1))
    corners = borders.corners[np.column_stack([borders.starts[:-1], borders.starts[1:] - 1])]
    ends = corners @ np.array([1, framed.shape[1]])
    ends[borders.first_loop :] = -1 - np.arange(count - borders.first_loop)[:, None]
    return Curves(nodes, starts.cumsum(), borders.sides, ends)


@kernel
def _fit(
    borders: Borders,
    samples: Samples,
    tolerance: float,
    first: int,
    last: int,
    chain: Chain,
    nodes: Points,
    counts: Longs,
) -> int:
    """Fit these borders. Returns the number of their nodes."""
    used = np.int64(0).item()
    for border in range(first, last):
        source = borders.starts[border] + border
        size = borders.starts[border + 1] - borders.starts[border]
        is_loop, is_rough = border >= borders.first_loop, samples.is_rough[border]
        # A loop is continued past both ends, and then goes round again, to be fitted from anywhere.
        sides, overlap = size - 1, min(_OVERLAP, size // 2 + _LEAST_OVERLAP)
        final = sides + 2 * overlap - 1 if is_loop else size
        for i in range(final + 1):
            at = source + (1 + i % sides if is_loop else i)
            chain.points[i], chain.slack[i] = samples.points[at], samples.slack[at]
        is_glyph = is_loop and sides <= _GLYPH and samples.is_thin[border]
        if is_rough and tolerance < STAIR_SLACK and (is_glyph or not has_stairs(chain, final)):
            mark_every_turn(chain, final)
        else:
            _prepare(chain, final, sides, tolerance, is_rough)
        if is_loop:
            final += sides
            for i in range(overlap + sides, final + 1):
                chain.points[i], chain.slack[i] = chain.points[i - sides], chain.slack[i - sides]
                chain.is_corner[i] = chain.is_corner[i - sides]
        chain.along[0] = 0
        for i in range(final):
            chain.along[i + 1] = chain.along[i] + length(chain.points[i + 1] - chain.points[i])
        low, high, opening = np.int64(0).item(), final, Ray(chain.points[0], 0j)
        if is_loop:
            low, opening = _opening(chain, overlap, sides)
            high = low + sides
        before = used
        nodes[used, POINT], start = opening.point, opening
        used += 1
        if is_loop and not chain.is_corner[low]:
            used = fit_smooth_loop(chain, low, high, final, opening, nodes, used)
        else:
            for i in range(low + 1, high + 1):
                if i == high or chain.is_corner[i]:
                    end = Ray(chain.points[i], 0j)
                    used = fit_stretch(chain, low, i, start, end, nodes, used)
                    low, start = i, end
        counts[border] = used - before
    return used


@kernel
def _prepare(chain: Chain, last: int, sides: int, tolerance: float, is_rough: bool) -> None:
    blur = max(tolerance, STAIR_SLACK) if is_rough else tolerance
    mark_corners(chain, last, int(3 + 3 * min(blur, 4.0)), is_rough)
    if is_rough and tolerance < 1:
        mark_square_corners(chain, last, tolerance < STAIR_SLACK)
    sharpen_corners(chain, last, blur)
    if is_rough:
        smooth(chain, last, min(sides // 6, 6))  # a speck would shrink


@inline
def _opening(chain: Chain, first: int, size: int) -> tuple[int, Ray]:
    """Where to open a loop: at a corner, or else where it bends most, so as to cut no line."""
    point, reach = flat(chain.points), max(1, min(size // 12, 16))
    best, straightest = first, 2.0
    for i in range(first, first + size):
        if chain.is_corner[i]:
            return i, Ray(point[i], 0j)
        straightness = cosine(point[i] - point[i - reach], point[i + reach] - point[i])
        if straightness < straightest:
            best, straightest = i, straightness
    return best, tangent_at(chain, best, reach)
