"""Lone pixels join their closest neighbours at once, which spares most of the work of absorbing."""

from segmenter.arrays import Ints
from segmenter.core.features import Window, pixel_at, prefetch_pixels, row_size, values_at
from segmenter.core.regions.absorb import NEIGHBOUR, NO_CHOICE, as_choice
from segmenter.core.runtime.bitmasks import WORD, chosen, differing, lowest
from segmenter.core.runtime.jit import flat, inline
from segmenter.core.runtime.quads import quad, quad_total


@inline
def _distance(window: Window, one: int, other: int) -> float:
    """Squared, and for colours in RGB, which ranks pixels side by side much as YUV does."""
    squares = quad(0, 0, 0, 0)
    for i in range(0, row_size(window), 4):
        apart = values_at(window, one, i) - values_at(window, other, i)
        squares += apart * apart
    summed: float = quad_total(squares)
    return summed


@inline
def join_lone_pixels(
    window: Window, y: int, width: int, groups: Ints, above: int, here: int, below: int
) -> None:
    """Of row `y`, but for its ends. `groups` has it and the rows beside it at these indices."""
    group, pitch = flat(groups), window.values.shape[1]
    prefetch_pixels(window, 0, y + 3, width)
    for left in range(1, width - 1, WORD):
        at, lone = here + left, -1 if width - 1 - left >= WORD else (1 << (width - 1 - left)) - 1
        lone &= differing(groups, at, groups, at - 1) & differing(groups, at, groups, above + left)
        lone &= differing(groups, at, groups, at + 1) & differing(groups, at, groups, below + left)
        while lone:
            x, lone = left + lowest(lone), lone & (lone - 1)
            own, pixel = group[here + x], pixel_at(window, x, y)
            best = NO_CHOICE
            for other, step in (
                (group[here + x - 1], -1),
                (group[here + x + 1], 1),
                (group[above + x], -pitch),
                (group[below + x], pitch),
            ):
                choice = as_choice(_distance(window, pixel, pixel + step), other)
                best = min(best, chosen(other < 0, NO_CHOICE, choice))
            is_joined = group[here + x - 1] == own  # by the one before
            is_kept = (own < 0) | (best == NO_CHOICE) | is_joined
            group[here + x] = chosen(is_kept, own, best & NEIGHBOUR)
