"""Decides which summary points reached the same mode.

Neighbouring points join, the most alike first, while the mean mode colours of their two groups
stay close. Comparing groups stops a chain of small steps from fusing unlike objects. Points of
one colour bin join across cell borders early, so a sky is cut along its colours, not along cells.
"""

import numpy as np

from segmenter.arrays import Floats, Ints
from segmenter.core.colour import nearest
from segmenter.core.meanshift.modes import Modes
from segmenter.core.meanshift.summary import ON_PLATEAU, band_rows
from segmenter.core.runtime.jit import flat, kernel
from segmenter.core.runtime.lanes import WIDTH
from segmenter.core.runtime.threads import ThreadPool
from segmenter.core.union_find import find, number_sets

# For each rank of pair, in range bandwidths: how far apart the means of its groups may be.
_TOLERANCES = (np.inf, 0.9, 0.4, 0.37, 0.34, 0.31, 0.28, 0.25)
_RANKS, _SAME_BIN = len(_TOLERANCES), 1  # rank 0 is for one mode or one plateau
_FARTHEST, _FARTHEST_IN_BIN = 0.5, 0.75  # and how far apart its own modes may be
_CANDIDATES = 128  # a point looks for its closest among this many of its cell, the heavy first


@kernel
def _pair_neighbours(found: Modes, top: int, bottom: int, palette: Floats, pairs: Ints) -> int:
    """Pair points that touch across a cell border, and each with its closest in its own cell."""
    summary = found.summary
    width, cell = summary.owners.shape[1], summary.cell
    owner, pair, mode = flat(summary.owners), flat(pairs), flat(found.modes)
    count = 0
    for y in range(top, bottom):
        base, row, is_inner = summary.row_bases[y], y * width, y % cell > 0
        for at in range(row + cell, row + width, cell):
            one, other = owner[at - 1], owner[at]
            pair[2 * count], pair[2 * count + 1] = base + one, base + other
            is_repeat = is_inner and (owner[at - width - 1] == one) & (owner[at - width] == other)
            count += (min(one, other) >= 0) & (not is_repeat)
        if y > 0 and not is_inner:
            base_above = summary.row_bases[y - 1]
            last_one = last_other = -1
            for at in range(row, row + width):
                one, other = owner[at - width], owner[at]
                pair[2 * count], pair[2 * count + 1] = base_above + one, base + other
                count += (min(one, other) >= 0) & ((one != last_one) | (other != last_other))
                last_one, last_other = one, other
    columns, colour, stride = -(-width // cell), flat(palette), palette.shape[1]
    for at in range(top // cell * columns, -(-bottom // cell) * columns):
        start, stop = summary.cell_starts[at], summary.cell_starts[at + 1]
        for i in range(min(stop - start, _CANDIDATES)):
            for channel in range(3):
                colour[channel * stride + i] = mode[5 * (start + i) + 2 + channel]
        for point in range(start + 1, stop):
            luma, u, v = mode[5 * point + 2], mode[5 * point + 3], mode[5 * point + 4]
            closest, _ = nearest(palette, min(point - start, _CANDIDATES), luma, u, v)
            pair[2 * count], pair[2 * count + 1] = start + closest, point
            pair[2 * count + 2], pair[2 * count + 3] = flat(found.leaders)[point], point
            count += 1 + (point - start >= _CANDIDATES)
    return count


@kernel
def _rank_pairs(found: Modes, pairs: Ints, ranks: Ints, starts: Ints, ranked: Ints) -> None:
    """Sort pairs by how alike their modes are. An extra last rank holds those too unlike."""
    pair, key, mode = flat(pairs), flat(found.summary.keys), flat(found.modes)
    rank_of, start, out = flat(ranks), flat(starts), flat(ranked)
    per_level = np.float32(1 / found.bandwidth)
    for i in range(len(pairs)):
        one, other = pair[2 * i], pair[2 * i + 1]
        luma = mode[5 * one + 2] - mode[5 * other + 2]
        u, v = mode[5 * one + 3] - mode[5 * other + 3], mode[5 * one + 4] - mode[5 * other + 4]
        levels = np.sqrt(luma * luma + u * u + v * v)
        distance = levels * per_level
        in_bin = ((key[one] ^ key[other]) & ~ON_PLATEAU == 0) & (distance < _FARTHEST_IN_BIN)
        is_certain = (levels < 1e-3) | in_bin & (key[one] & key[other] & ON_PLATEAU != 0)
        rank = min(_RANKS, 2 + int(distance * np.float32((_RANKS - 2) / _FARTHEST)))
        # Arithmetic in place of branches, which the CPU could not predict.
        rank_of[i] = (rank + in_bin * (_SAME_BIN - rank)) * (not is_certain)
    for i in range(len(pairs)):
        start[rank_of[i] + 2] += 1
    for rank in range(_RANKS + 1):
        start[rank + 2] += start[rank + 1]
    for i in range(len(pairs)):
        at = start[rank_of[i] + 1]
        start[rank_of[i] + 1] = at + 1
        out[2 * at], out[2 * at + 1] = pair[2 * i], pair[2 * i + 1]


@kernel
def _join_close(pairs: Ints, tolerance: float, groups: Floats, parents: Ints) -> None:
    """`groups` holds each root's mean mode colour and its weight."""
    pair, group, parent = flat(pairs), flat(groups), flat(parents)
    for i in range(len(pairs)):
        one, other = find(parents, pair[2 * i]), find(parents, pair[2 * i + 1])
        if one != other:
            kept, gone = 4 * min(one, other), 4 * max(one, other)
            luma = group[gone] - group[kept]
            u, v = group[gone + 1] - group[kept + 1], group[gone + 2] - group[kept + 2]
            if luma * luma + u * u + v * v < tolerance * tolerance:
                parent[max(one, other)] = min(one, other)
                group[kept + 3] += group[gone + 3]
                share = group[gone + 3] / group[kept + 3]
                group[kept] += luma * share
                group[kept + 1] += u * share
                group[kept + 2] += v * share


def group_modes(found: Modes, pool: ThreadPool) -> Ints:
    """The number of each point's group."""
    summary = found.summary
    height, width = summary.owners.shape
    cell, columns = summary.cell, -(-width // summary.cell)
    groups = np.empty((len(found.modes), 4), np.float32)

    def rank_band(top: int, bottom: int) -> list[Ints]:
        cells = summary.cell_starts[top // cell * columns : -(-bottom // cell) * columns + 1]
        points = slice(cells[0], cells[-1])
        for channel in range(3):  # NumPy copies long columns faster than short rows
            groups[points, channel] = found.modes[points, 2 + channel]
        groups[points, 3] = summary.points[points, 5]
        pairs = np.empty((2 * (cell * len(cells) + int(cells[-1] - cells[0])), 2), np.int32)
        palette = np.zeros((3, _CANDIDATES + WIDTH), np.float32)
        pairs = pairs[: _pair_neighbours(found, top, bottom, palette, pairs)]
        starts, ranked = np.zeros(_RANKS + 3, np.int32), np.empty_like(pairs)
        _rank_pairs(found, pairs, np.empty(len(pairs), np.int32), starts, ranked)
        return [ranked[starts[rank] : starts[rank + 1]] for rank in range(_RANKS)]

    bands = pool.part(0, 0.5).spans(rank_band, height, band_rows(height, width, cell))
    parents = np.arange(len(groups), dtype=np.int32)
    for rank, tolerance in enumerate(_TOLERANCES):
        for band in bands:
            pool.progress.check()
            _join_close(band[rank], tolerance * found.bandwidth, groups, parents)
    number_sets(parents)
    return parents
