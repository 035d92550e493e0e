"""The nodes of a smooth stretch of a border: lines, the arcs that join them, and free curves."""

from segmenter.core.runtime.jit import flat, inline, kernel
from segmenter.core.tracing.bezier import arc_handle, fit_cubic, tangent_at
from segmenter.core.tracing.fillets import fit_fillet
from segmenter.core.tracing.plane import (
    Chain,
    Points,
    Ray,
    cross,
    distance_to,
    dot,
    foot_on,
    length,
    meeting,
    straight_run,
    unit,
)

HANDLE_IN, POINT, HANDLE_OUT = range(3)
_SEED = 6  # points from which a straight run is grown
_LINE_PER_SLACK = 32  # the shortest line within a curve
_VEERING = 2  # times as fast as a circle, that a chain must leave a true line
_MOST_BOW = 0.4  # of the slack, by which points may lie to one side of a line on average
_WIDEST_ARC = -0.5  # the cosine of the turn that one cubic takes as a circle does


@inline
def _is_line(chain: Chain, first: int, last: int, start: complex, end: complex) -> bool:
    """Whether the points ripple about this line. Those of a shallow arc stay on one side of it."""
    direction, bow = unit(end - start), 0.0
    for i in range(first + 1, last):
        miss = cross(direction, chain.points[i] - start) / chain.slack[i]
        if abs(miss) > 1:
            return False
        bow += miss
    return start != end and abs(bow) <= _MOST_BOW * (last - first)


@kernel
def _next_line(chain: Chain, low: int, high: int) -> tuple[int, int, Ray]:
    """The first truly straight run from `low` on; one of no length at `high` if there is none."""
    point, slack, seed = flat(chain.points), flat(chain.slack), low + 1
    while seed + _SEED < high:
        first, last, line = straight_run(chain, seed, seed + _SEED, low, high)
        half, limit = (last - first) // 2, slack[(first + last) // 2]
        seed = max(seed + _SEED, last - half // 2)
        before, after = min(half, first - low), min(half, high - last)
        arc = _VEERING * limit / half**2
        veers_before = distance_to(line, point[first - before]) > arc * (half + before) ** 2
        veers_after = distance_to(line, point[last + after]) > arc * (half + after) ** 2
        if (
            last - first < _LINE_PER_SLACK * limit
            or not (veers_before or first <= low + 1)
            or not (veers_after or last >= high - 1)
        ):
            continue
        # The run has crept into the curves at its ends, which get those points back.
        inner_first, inner_last = first + half // 2, last - half // 2
        while low + 1 < first < inner_first and distance_to(line, point[first]) > limit / 4:
            first += 1
        while inner_last < last < high - 1 and distance_to(line, point[last]) > limit / 4:
            last -= 1
        if _is_line(chain, first, last, foot_on(line, point[first]), foot_on(line, point[last])):
            return first, last, line
    return high, high, Ray(0j, 0j)


@kernel
def fit_stretch(
    chain: Chain, low: int, high: int, start: Ray, end: Ray, nodes: Points, used: int
) -> int:
    """Add the nodes from one corner to the next. Returns the new number of nodes."""
    used, at, start = _fit_lines(chain, low, high, start, end, nodes, used)
    return _fit_curves(chain, at, high, start, end, nodes, used)


@kernel
def fit_smooth_loop(
    chain: Chain, low: int, high: int, final: int, opening: Ray, nodes: Points, used: int
) -> int:
    """Add the nodes of a loop without corners. It starts with a line if it has one."""
    first, last, line = _next_line(chain, low, high)
    if first == high:
        return _fit_curves(chain, low, high, opening, opening, nodes, used)
    sides, origin = high - low, used - 1
    if first + sides > final:
        first, last = first - sides, last - sides
    end = Ray(foot_on(line, chain.points[first]), line.direction)
    start = Ray(foot_on(line, chain.points[last]), line.direction)
    nodes[origin, POINT], nodes[used, POINT], high = end.point, start.point, first + sides
    used, at, start = _fit_lines(chain, last, high, start, end, nodes, used + 1)
    joined = _join_lines(chain, at, high, start, end, nodes[origin + 1, POINT], nodes, used)
    used = joined or _fit_curves(chain, at, high, start, end, nodes, used)
    nodes[origin, POINT] = nodes[used - 1, POINT]
    return used


@kernel
def _fit_lines(
    chain: Chain, at: int, high: int, start: Ray, end: Ray, nodes: Points, used: int
) -> tuple[int, int, Ray]:
    """Add the nodes up to the end of the last straight run, and return where that is.

    `start` has a direction if a line ends there.
    """
    point = flat(chain.points)
    if not start.direction and _is_line(chain, at, high, start.point, end.point):
        nodes[used, POINT] = end.point
        return used + 1, high, end
    while at < high:
        first, last, line = _next_line(chain, at, high)
        if first == high:
            break
        stop = foot_on(line, point[min(last, high - 1)])
        joined = _join_lines(chain, at, first, start, line, stop, nodes, used)
        if joined:
            used = joined
        elif first > at + 1 or distance_to(line, start.point) > chain.slack[first]:
            first = max(first, at + 1)
            opening = Ray(foot_on(line, point[first]), line.direction)
            used = _fit_curves(chain, at, first, start, opening, nodes, used)
        if last >= high - 1 and distance_to(line, end.point) <= chain.slack[high - 1]:
            at, start = high, end
        else:
            at, start = min(last, high - 1), Ray(stop, line.direction)
        nodes[used, POINT] = start.point
        used += 1
    return used, at, start


@kernel
def _join_lines(
    chain: Chain, at: int, to: int, one: Ray, other: Ray, stop: complex, nodes: Points, used: int
) -> int:
    """Join the last line to one that ends at `stop`, by a corner or an arc. 0 if neither fits."""
    if not one.direction or one.point == other.point:
        return 0
    corner = meeting(one, other)
    if to - at < 4 and length(corner - chain.points[(at + to) // 2]) < 1:
        nodes[used - 1, POINT] = corner
        return used
    fits, start, middle, end = fit_fillet(chain, at, to, one, other)
    before = dot(start.point - nodes[used - 2, POINT], one.direction)
    if not fits or to - at < 2 or min(before, dot(stop - end.point, other.direction)) <= 0:
        return 0
    nodes[used - 1, POINT] = start.point
    if dot(one.direction, other.direction) < _WIDEST_ARC:
        used, start = _add_arc(start, middle, nodes, used), middle
    return _add_arc(start, end, nodes, used)


@inline
def _add_arc(start: Ray, end: Ray, nodes: Points, used: int) -> int:
    nodes[used - 1, HANDLE_OUT] = arc_handle(start.direction, end.point - start.point)
    nodes[used, HANDLE_IN] = -arc_handle(end.direction, end.point - start.point)
    nodes[used, POINT] = end.point
    return used + 1


@kernel
def _try_curve(
    chain: Chain, at: int, to: int, high: int, start: Ray, end: Ray
) -> tuple[bool, Ray, complex, complex]:
    """Whether one curve gets to the point `to`, with its end and its handles."""
    if to < high:
        end = tangent_at(chain, to, max(1, min((to - at) // 4 + 1, high - to, 24)))
    fits, outward, inward = fit_cubic(chain, at, to, start, end)
    return fits and start.point != end.point, end, outward, inward


@kernel
def _fit_curves(
    chain: Chain, at: int, high: int, start: Ray, end: Ray, nodes: Points, used: int
) -> int:
    """Add curves, each as long as will fit, and the last few of even length."""
    guess = 24
    while at < high:
        good, bad, size = 0, high - at + 1, min(guess, high - at)
        best = False, end, 0j, 0j
        while bad - good > 1 + good // 6 or (good and bad > high - at > good):
            tried = _try_curve(chain, at, at + size, high, start, end)
            if tried[0] or size == 1:
                good, best = size, tried
            else:
                bad = size
            size = min(2 * size, high - at) if bad > high - at else (good + bad) // 2
        pieces = -(-(high - at) // good)
        even = -(-(high - at) // pieces)
        if pieces <= 4 and even < good:
            tried = _try_curve(chain, at, at + even, high, start, end)
            if tried[0]:
                good, best = even, tried
        _, start, nodes[used - 1, HANDLE_OUT], nodes[used, HANDLE_IN] = best
        nodes[used, POINT] = start.point
        at, used, guess = at + good, used + 1, max(good + good // 4, 8)
    return used
