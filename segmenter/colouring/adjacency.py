"""Which regions touch."""

import numpy as np

from segmenter.arrays import Bools, Doubles, Ints, Longs
from segmenter.core.regions.runs import Runs, contacts_of
from segmenter.core.tracing.joining import join_alike
from segmenter.core.union_find import number_sets


def neighbours_of(runs: Runs, is_wanted: Bools) -> tuple[Longs, Longs, Doubles]:
    """Each pair of touching regions, both ways round, and the pixel sides between them.

    Pairs without a wanted region are left out.
    """
    contacts, count = contacts_of(runs, 0, len(runs.row_starts) - 1), max(1, len(is_wanted))
    one, other = (runs.indices.take(contacts[:, side]) for side in (0, 1))
    kept = np.flatnonzero((one != other) & (is_wanted.take(one) | is_wanted.take(other)))
    one, other = one[kept].astype(np.int64), other[kept]
    pairs = np.minimum(one, other) * count + np.maximum(one, other)
    pairs, which = np.unique(pairs, return_inverse=True)
    sides = np.bincount(which, contacts[kept, 2], len(pairs)).astype(np.float64)
    lower, higher = np.divmod(pairs, count)
    return np.append(lower, higher), np.append(higher, lower), np.tile(sides, 2)


def joined_alike(runs: Runs, kinds: Ints, *, at_corners: bool) -> Ints:
    """New numbers for regions, by which those of one kind that touch are one."""
    numbers = np.arange(len(kinds), dtype=np.int32)
    join_alike(runs, kinds, int(at_corners), numbers)
    number_sets(numbers)
    return numbers
