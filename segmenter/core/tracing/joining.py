"""Joining touching regions of one kind, such as those that were given one colour."""

from segmenter.arrays import Ints
from segmenter.core.regions.runs import Runs
from segmenter.core.runtime.jit import flat, inline, kernel
from segmenter.core.union_find import join


@inline
def _join_if_alike(kinds: Ints, one: int, other: int, parents: Ints) -> None:
    if min(one, other) >= 0 and one != other and flat(kinds)[one] == flat(kinds)[other]:
        join(parents, one, other)


@kernel
def join_alike(runs: Runs, kinds: Ints, reach: int, parents: Ints) -> None:
    """Join their sets in a union-find. With a `reach` of 1, touching at a corner counts too."""
    end, region, row_start = flat(runs.ends), flat(runs.indices), flat(runs.row_starts)
    for y in range(len(runs.row_starts) - 1):
        above, left = row_start[max(y - 1, 0)], 0
        for run in range(row_start[y], row_start[y + 1]):
            if left:
                _join_if_alike(kinds, region[run - 1], region[run], parents)
            while y and end[above] + reach <= left:
                above += 1
            for other in range(above, row_start[y]):
                _join_if_alike(kinds, region[other], region[run], parents)
                if end[other] >= end[run] + reach:
                    break
            left = end[run]
