"""Which regions touch."""

import numpy as np

from segmenter.arrays import Doubles, Ints, Longs
from segmenter.core.regions.runs import Runs, contacts_of
from segmenter.core.tracing.joining import join_alike
from segmenter.core.union_find import number_sets


def neighbours_of(runs: Runs, count: int) -> tuple[Longs, Longs, Doubles]:
    """Each pair of touching regions, both ways round, and the pixel sides between them."""
    contacts = contacts_of(runs, 0, len(runs.row_starts) - 1)
    one, other = (runs.indices[contacts[:, side]].astype(np.int64) for side in (0, 1))
    is_outer = one != other
    one, other, lengths = one[is_outer], other[is_outer], contacts[:, 2][is_outer]
    keys, which = np.unique(np.append(one * count + other, other * count + one), False, True)
    sides = np.bincount(which, np.tile(lengths, 2), len(keys)).astype(np.float64)
    return keys // count, keys % count, sides


def joined_alike(runs: Runs, kinds: Ints, *, at_corners: bool) -> Ints:
    """New numbers for regions, by which those of one kind that touch are one."""
    numbers = np.arange(len(kinds), dtype=np.int32)
    join_alike(runs, kinds, int(at_corners), numbers)
    number_sets(numbers)
    return numbers
