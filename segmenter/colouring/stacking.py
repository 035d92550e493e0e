"""Shapes that lie on their ground, so that it needs no holes for them.

Their outlines are then written once, and no seam can show round them.
"""

import numpy as np

from segmenter.arrays import Ints, Longs
from segmenter.core.tracing.borders import OUTSIDE
from segmenter.core.union_find import join_pairs, number_sets

SEE_THROUGH = 1 << 30  # the turn of a shape that hides nothing


def stacked(sides: Ints, turns: Longs) -> Ints:
    """(2, borders, 2): the labels beside each border, in the lower storey and in the upper.

    `turns` says when each label's colour is painted. A shape is in the upper storey if all its
    neighbours have one earlier colour. Beneath it, they become one shape.
    """
    inner = sides[sides.min(axis=1) != OUTSIDE]
    own, around = inner.ravel(), turns[inner[:, ::-1].ravel()]
    earliest, latest = np.full(len(turns), SEE_THROUGH), np.zeros_like(turns)
    np.minimum.at(earliest, own, around)
    np.maximum.at(latest, own, around)
    is_upper = (earliest == latest) & (latest < turns) & (turns < SEE_THROUGH)
    labels = np.arange(len(turns), dtype=np.int32)
    sheets = labels.copy()
    join_pairs(sheets, inner[is_upper[inner].any(axis=1)])
    grounds = np.empty(number_sets(sheets), np.int32)
    grounds[sheets[~is_upper]] = labels[~is_upper]
    storeys = np.full((2, len(turns) + 1), OUTSIDE, np.int32)  # the last column is the outside's
    storeys[:, :-1] = grounds[sheets], np.where(is_upper, labels, OUTSIDE)
    return storeys[:, sides]
