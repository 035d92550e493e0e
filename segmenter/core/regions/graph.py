"""The region graph: which segments touch, and along how long a border."""

from typing import NamedTuple

import numpy as np

from segmenter.arrays import Ints, Longs
from segmenter.core.regions.runs import Runs, contacts_of
from segmenter.core.runtime.jit import flat, inline, kernel
from segmenter.core.runtime.threads import ThreadPool

_STRIP_RUNS = 1 << 16


class Graph(NamedTuple):
    pairs: Ints  # (m, 2): touching segments, the lower label first
    lengths: Longs  # (m,): shared pixel sides
    table: Ints  # hash table of pair numbers; -1 where free


@inline
def slot_of(graph: Graph, one: int, other: int) -> int:
    """Where `graph.table` holds this pair's number, or would."""
    low, high = min(one, other), max(one, other)
    table, pair, mask = flat(graph.table), flat(graph.pairs), len(graph.table) - 1
    slot = (low * 0x2545F4914F6CDD1D + high * 0x1E3779B97F4A7C15) >> 32 & mask
    while table[slot] >= 0 and (pair[2 * table[slot]] != low or pair[2 * table[slot] + 1] != high):
        slot = slot + 1 & mask
    return slot


@kernel
def _add_contacts(contacts: Ints, labels: Ints, graph: Graph, count: int) -> int:
    contact, label, table = flat(contacts), flat(labels), flat(graph.table)
    for i in range(len(contacts)):
        one, other = label[contact[3 * i]], label[contact[3 * i + 1]]
        if one != other:
            slot = slot_of(graph, one, other)
            if table[slot] < 0:
                table[slot] = count
                graph.pairs[count, 0], graph.pairs[count, 1] = min(one, other), max(one, other)
                count += 1
            flat(graph.lengths)[table[slot]] += contact[3 * i + 2]
    return count


def region_graph(runs: Runs, count: int, pool: ThreadPool) -> Graph:
    """The graph of `count` connected segments."""
    most = 3 * count  # the graph is planar
    table = np.full(2 << most.bit_length(), -1, np.int32)
    graph = Graph(np.empty((most, 2), np.int32), np.zeros(most, np.int64), table)
    height, pairs = len(runs.row_starts) - 1, 0
    rows = max(1, height * _STRIP_RUNS // len(runs.ends))
    for top in range(0, height, rows):
        pool.progress.check()
        contacts = contacts_of(runs, top, min(height, top + rows))
        pairs = _add_contacts(contacts, runs.indices, graph, pairs)
    return Graph(graph.pairs[:pairs], graph.lengths[:pairs], table)
