"""The region graph: which segments touch, and along how long a border."""

from typing import NamedTuple

import numpy as np

from segmenter.arrays import Ints, Longs
from segmenter.core.runs import Runs, contacts_of
from segmenter.core.team import Team


class Graph(NamedTuple):
    pairs: Ints  # (m, 2): touching segments, the lower label first
    lengths: Longs  # (m,): shared pixel sides


def region_graph(runs: Runs, count: int, team: Team) -> Graph:
    contacts = contacts_of(runs, 0, len(runs.row_starts) - 1)
    one, other = runs.labels[contacts[:, 0]], runs.labels[contacts[:, 1]]
    differ = one != other
    keys = (np.minimum(one, other).astype(np.int64) * count + np.maximum(one, other))[differ]
    keys, edge = np.unique(keys, return_inverse=True)
    pairs = np.stack(np.divmod(keys, max(count, 1)), axis=1).astype(np.int32)
    return Graph(pairs, np.bincount(edge, contacts[differ, 2]).astype(np.int64))
