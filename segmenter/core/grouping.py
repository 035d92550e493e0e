"""Decides which summary points reached the same mode.

Neighbouring points join, the most alike first, while the mean mode colours of their two groups
stay close. Comparing groups stops a chain of small steps from fusing unlike objects. Points of
one colour bin join across cell borders early, so a sky is cut along its colours, not along cells.
"""

from typing import NamedTuple

import numpy as np

from segmenter.arrays import Floats, Ints
from segmenter.core.colour import nearest
from segmenter.core.jit import flat, inline, kernel
from segmenter.core.lanes import WIDTH
from segmenter.core.sets import find, number_sets
from segmenter.core.summary import Summary, band_rows
from segmenter.core.team import Team
from segmenter.core.tune import T

_IDENTICAL, _SAME_BIN, _RANKS = 0, 1, 8


@inline
def _distance(modes: Floats, one: int, other: int) -> float:
    mode = flat(modes)
    luma = mode[5 * one + 2] - mode[5 * other + 2]
    u = mode[5 * one + 3] - mode[5 * other + 3]
    v = mode[5 * one + 4] - mode[5 * other + 4]
    squared: float = luma * luma + u * u + v * v
    return squared


@kernel
def _pair_neighbours(
    summary: Summary, modes: Floats, top: int, bottom: int, palette: Floats, pairs: Ints
) -> int:
    """Pair points that touch across a cell border, and each with its closest in its own cell."""
    width, cell = summary.owners.shape[1], summary.cell
    owner, pair, mode = flat(summary.owners), flat(pairs), flat(modes)
    count = 0
    for y in range(top, bottom):
        base = summary.row_bases[y]
        for x in range(cell, width, cell):
            one, other = owner[y * width + x - 1], owner[y * width + x]
            pair[2 * count], pair[2 * count + 1] = base + one, base + other
            seen = False
            if y % cell:
                seen = (owner[(y - 1) * width + x - 1] == one) & (
                    owner[(y - 1) * width + x] == other
                )
            count += (min(one, other) >= 0) & (not seen)
        if y % cell == 0 and y > 0:
            base_above = summary.row_bases[y - 1]
            last_one = last_other = -1
            for x in range(width):
                one, other = owner[(y - 1) * width + x], owner[y * width + x]
                pair[2 * count], pair[2 * count + 1] = base_above + one, base + other
                count += (min(one, other) >= 0) & ((one != last_one) | (other != last_other))
                last_one, last_other = one, other
    columns, colour, stride = -(-width // cell), flat(palette), palette.shape[1]
    for at in range(top // cell * columns, -(-bottom // cell) * columns):
        start = summary.cell_starts[at]
        points = summary.cell_starts[at + 1] - start
        for i in range(points):
            for channel in range(3):
                colour[channel * stride + i] = mode[5 * (start + i) + 2 + channel]
        for i in range(1, points):
            closest, _ = nearest(palette, i, colour[i], colour[stride + i], colour[2 * stride + i])
            pair[2 * count], pair[2 * count + 1] = start + closest, start + i
            count += 1
    return count


@kernel
def _rank_pairs(
    pairs: Ints,
    keys: Ints,
    modes: Floats,
    cap: float,
    same_cap: float,
    ranks: Ints,
    starts: Ints,
    ranked: Ints,
) -> None:
    """Sort pairs by how alike their modes are. The last rank holds those too unlike to join."""
    pair, key, rank_of, start, out = (
        flat(pairs),
        flat(keys),
        flat(ranks),
        flat(starts),
        flat(ranked),
    )
    for i in range(len(pairs)):
        one, other = pair[2 * i], pair[2 * i + 1]
        distance = np.sqrt(_distance(modes, one, other))
        rank = min(_RANKS, 2 + int(distance / cap * (_RANKS - 2)))
        rank = (
            _SAME_BIN
            if ((key[one] ^ key[other]) & ~(1 << 29) == 0) & (distance < same_cap)
            else rank
        )
        rank_of[i] = rank = (
            _IDENTICAL
            if (distance < 1e-3)
            | ((key[one] == key[other]) & (key[one] & 1 << 29 != 0) & (distance < same_cap))
            else rank
        )
        start[rank + 2] += 1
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


def group_modes(summary: Summary, modes: Floats, bandwidth: float, team: Team) -> Ints:
    """The number of each point's group."""
    height, width = summary.owners.shape
    cell, columns = summary.cell, -(-width // summary.cell)
    groups = np.empty((len(modes), 4), np.float32)

    def rank_band(top: int, bottom: int) -> list[Ints]:
        cells = summary.cell_starts[top // cell * columns : -(-bottom // cell) * columns + 1]
        points = slice(cells[0], cells[-1])
        groups[points] = summary.points[points, 2:]
        groups[points, :3] = modes[points, 2:]
        pairs = np.empty((2 * cell * len(cells) + cells[-1] - cells[0], 2), np.int32)
        palette = np.zeros((3, min(cell * cell, cells[-1] - cells[0]) + WIDTH), np.float32)
        pairs = pairs[: _pair_neighbours(summary, modes, top, bottom, palette, pairs)]
        starts, ranked = np.zeros(_RANKS + 3, np.int32), np.empty_like(pairs)
        ranks = np.empty(len(pairs), np.int32)
        _rank_pairs(
            pairs,
            summary.keys,
            modes,
            T.cap * bandwidth,
            T.samecap * bandwidth,
            ranks,
            starts,
            ranked,
        )
        return [ranked[starts[rank] : starts[rank + 1]] for rank in range(_RANKS)]

    bands = team.part(0, 0.5).spans(rank_band, height, band_rows(height, width, cell))
    parents = np.arange(len(modes), dtype=np.int32)
    tolerances = [np.inf, T.tolsame, *np.linspace(T.tolweak, T.tol, _RANKS - 2)]
    for rank, tolerance in enumerate(tolerances):
        for band in bands:
            team.progress.check()
            _join_close(band[rank], tolerance * bandwidth, groups, parents)
    number_sets(parents)
    return parents
