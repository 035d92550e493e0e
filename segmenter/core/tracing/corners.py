"""True corners in a chain of points, and the smoothing of what lies between them."""

import math

from segmenter.core.runtime.jit import flat, inline, kernel
from segmenter.core.tracing.fillets import fit_fillet
from segmenter.core.tracing.plane import (
    Chain,
    Points,
    Ray,
    cosine,
    length,
    line_through,
    meeting,
    straight_run,
    times,
)

_LEAST_TURN = math.radians(32)
_LEAST_STAIR_TURN = math.radians(48)  # stairs turn nearly this much on a straight line
_MOST_BEND = 0.33  # of the turn, in the straighter arm: a circle's arms bend twice as much
_BLUNTING = 0.45  # px that a pixel grid takes off a corner, square to its arms
_LONGEST_ARM = 64
_SMALL_ARC = 4  # points to each side of its middle
_HEADING = 12  # points from a hairline's tip, over which its heading is judged


@inline
def _angle(one: complex, other: complex) -> float:
    return math.acos(min(max(cosine(one, other), -1.0), 1.0))


@inline
def _arms(chain: Chain, i: int, near: int, far: int, last: int) -> tuple[complex, complex]:
    """The chords on both sides of the gap after point `i`, from `near` points away to `far`."""
    point = flat(chain.points)
    before = point[max(i - near, 0)] - point[max(i - far, 0)]
    return before, point[min(i + 1 + far, last)] - point[min(i + 1 + near, last)]


@kernel
def mark_corners(chain: Chain, last: int, reach: int, is_rough: bool) -> None:
    """Mark each point after which the chain turns most, with at least one straight arm."""
    straightness, is_corner = flat(chain.scratch), chain.is_corner
    for i in range(last + 1):
        before, after = _arms(chain, i, 0, reach, last)
        straightness[i], is_corner[i] = cosine(before, after) if 1 < i < last - 2 else 1.0, False
    bluntest = math.cos(_LEAST_STAIR_TURN if is_rough else _LEAST_TURN)
    for i in range(2, last - 2):
        if straightness[i] > bluntest:
            continue
        is_sharpest = True
        for j in range(max(i - reach, 0), min(i + reach, last) + 1):
            is_sharpest &= straightness[j] > straightness[i] or (
                j >= i and straightness[j] == straightness[i]
            )
        if is_sharpest:
            before, after = _arms(chain, i, 0, reach, last)
            earlier, later = _arms(chain, i, reach, 2 * reach + 1, last)
            bend = min(_angle(earlier, before), _angle(after, later))
            is_corner[i] = bend < _MOST_BEND * _angle(before, after)


@inline
def _is_pixel_corner(point: complex) -> bool:
    return point.real == math.floor(point.real) and point.imag == math.floor(point.imag)


@inline
def _corner_after(point: Points, i: int) -> complex:
    """Where the pixel sides with the midpoints `i` and `i + 1` meet at an angle."""
    middle = times(0.5, point[i] + point[i + 1])
    return complex(math.floor(middle.real + 0.5), math.floor(middle.imag + 0.5))


@inline
def _is_lone_turn(point: Points, i: int, last: int) -> bool:
    """Whether pixel sides turn after point `i`, other than as a step of a stair. The ends count."""
    if i < 1 or i > last - 2:
        return True
    step = point[i + 1] - point[i]
    is_stair = step == point[i] - point[i - 1] or step == point[i + 2] - point[i + 1]
    return bool(step.real * step.imag) and not is_stair


@inline
def _is_tip(point: Points, i: int, last: int) -> bool:
    """Whether the points around `i` are the sides of a pixel that hangs on by one corner."""
    return 1 < i < last - 2 and point[i + 2] - point[i - 1] == point[i + 1] - point[i]


@kernel
def _mark_pixel_corner(chain: Chain, i: int, last: int) -> None:
    """In place of any looser corner nearby. `chain.spare` has the sides' midpoints."""
    for j in range(max(i - 2, 0), min(i + 3, last)):
        chain.is_corner[j] &= _is_pixel_corner(chain.points[j])
    chain.points[i], chain.is_corner[i] = _corner_after(chain.spare, i), True


@kernel
def mark_square_corners(chain: Chain, last: int, keeps_ends: bool) -> None:
    """Among stairs, mark the right angles between two straight runs of three pixels or more.

    With `keeps_ends`, also those at the ends of lines one pixel wide. The marked points go to the
    pixels' corners.
    """
    point = chain.spare
    for i in range(last + 1):
        point[i] = chain.points[i]
    for i in range(1, last - 1):
        if not _is_lone_turn(point, i, last):
            continue
        is_square = keeps_ends and (
            _is_lone_turn(point, i - 1, last) or _is_lone_turn(point, i + 1, last)
        )
        if 1 < i < last - 2:
            before, after = point[i] - point[i - 2], point[i + 3] - point[i + 1]
            is_square |= before.real * before.imag == 0 == after.real * after.imag
        if is_square:
            _mark_pixel_corner(chain, i, last)
        elif keeps_ends and _is_tip(point, i, last):
            # Two corners keep the line's width: those of the last pixel's side that faces ahead.
            ahead = (
                times(2, point[i]) - point[max(i - _HEADING, 0)] - point[min(i + _HEADING, last)]
            )
            is_upright = point[i].real == math.floor(point[i].real)
            _mark_pixel_corner(chain, i, last)
            _mark_pixel_corner(
                chain, i - 1 if is_upright == (abs(ahead.real) > abs(ahead.imag)) else i + 1, last
            )


@inline
def has_stairs(chain: Chain, last: int) -> bool:
    """Whether the pixel sides ever take a step of one pixel. Enlarged pixel art takes none."""
    for i in range(1, last - 1):
        step = chain.points[i + 1] - chain.points[i]
        if step.real * step.imag and not _is_lone_turn(chain.points, i, last):
            return True
    return False


@inline
def mark_every_turn(chain: Chain, last: int) -> None:
    """Among pixel sides, so that the outline is that of the pixels."""
    chain.is_corner[0] = chain.is_corner[last - 1] = chain.is_corner[last] = False
    for i in range(1, last - 1):
        step = chain.points[i + 1] - chain.points[i]
        chain.is_corner[i] = step.real * step.imag != 0
        if chain.is_corner[i]:
            chain.points[i] = _corner_after(chain.points, i)


@inline
def _blunting(before: Ray, after: Ray, tip: complex) -> float:
    """How far a tip falls short of where two arms meet, square to them."""
    half_sine = math.sqrt(max((1 + cosine(before.direction, after.direction)) / 2, 0.09))
    return length(meeting(before, after) - tip) * half_sine


@kernel
def _is_rounded(chain: Chain, i: int, low: int, high: int, most: float) -> bool:
    """Whether a small arc joins two lines here. Its own halves would pass for a corner's arms."""
    end, start = i - _SMALL_ARC, i + 1 + _SMALL_ARC
    if end - _SMALL_ARC < low or start + _SMALL_ARC > high:
        return False
    first = straight_run(chain, end - _SMALL_ARC, end, low, end)[0]
    final = straight_run(chain, start, start + _SMALL_ARC, start, high)[1]
    before = line_through(chain.points, first + (end - first) // 4, end)
    after = line_through(chain.points, start, final - (final - start) // 4)
    fillet = fit_fillet(chain, end, start, before, after)
    return fillet.fits and _blunting(before, after, fillet.middle.point) > most


@kernel
def sharpen_corners(chain: Chain, last: int, blur: float) -> None:
    """Move each marked point to where its arms meet. If that is far off, it is only a bend."""
    point, slack, is_corner = flat(chain.points), flat(chain.slack), chain.is_corner
    previous = 0
    for i in range(2, last - 2):
        if not is_corner[i]:
            continue
        if _is_pixel_corner(point[i]):
            chain.spare[i], previous = point[i], i
            continue
        following = i + 2
        while following < min(last, i + _LONGEST_ARM) and not is_corner[following]:
            following += 1
        low, high = max(previous + 1, i - _LONGEST_ARM), max(following - 1, i + 2)
        # The points beside the corner are rounded off, so long arms do without them.
        end, start = i - (i - low > 3), i + 1 + (high - i > 4)
        first = straight_run(chain, max(end - 2, min(low, end - 1)), end, low, end)[0]
        final = straight_run(chain, start, min(start + 2, high), start, high)[1]
        before = line_through(chain.points, first + (end - first) // 4, end)
        after = line_through(chain.points, start, final - (final - start) // 4)
        most = _BLUNTING + 0.7 * max(blur, slack[i])
        is_corner[i] = _blunting(before, after, times(0.5, point[i] + point[i + 1])) < most
        is_corner[i] = is_corner[i] and not _is_rounded(chain, i, low, high, most)
        if is_corner[i]:
            chain.spare[i], previous = meeting(before, after), i
    for i in range(2, last - 2):
        if is_corner[i]:
            point[i] = chain.spare[i]
            slack[i - 1], slack[i + 1] = slack[i - 1] + 0.15, slack[i + 1] + 0.3


@kernel
def smooth(chain: Chain, last: int, rounds: int) -> None:
    """Even out the stairs between corners, by Taubin's filter, which shrinks nothing."""
    point, is_corner = flat(chain.points), chain.is_corner
    for sweep in range(2 * rounds):
        pull = -0.27 if sweep % 2 else 0.27
        previous = point[0]
        for i in range(1, last):
            here = point[i]
            if not is_corner[i]:
                point[i] = here + times(pull, previous + point[i + 1] - here - here)
            previous = here
