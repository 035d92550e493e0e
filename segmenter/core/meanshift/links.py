"""Pairs neighbouring points, and ranks each pair by how alike its two modes are."""

from typing import NamedTuple

import numpy as np

from segmenter.arrays import Floats, Ints
from segmenter.core.meanshift.modes import Modes
from segmenter.core.meanshift.points import ON_PLATEAU, on_plateau
from segmenter.core.meanshift.summary import Summary
from segmenter.core.runtime.bitmasks import chosen
from segmenter.core.runtime.jit import flat, inline, kernel, routine
from segmenter.core.runtime.lanes import (
    WIDTH,
    Lanes,
    counting,
    load,
    splat,
    store,
    store_whole,
    where,
)
from segmenter.core.runtime.quads import gathered

RANKS, CERTAIN, SAME_BIN = 8, 0, 1  # certain: of one mode or one plateau
ONE, OTHER, RANK, LINK_SIZE = range(4)  # the columns of a link: a ranked pair of groups
_FARTHEST, _FARTHEST_IN_BIN = 0.5, 0.75  # range bandwidths between the modes of a link
_SAME_MODE = 1e-4
_CANDIDATES = 64  # a point looks for its closest among this many of its cell, the heavy first
_BATCH = 256  # pairs
_APART, _IN_BIN, _ON_PLATEAU = range(3)  # how two points' keys are related


class Members(NamedTuple):
    """Points, as ranking a pair of them needs them."""

    keys: Ints
    modes: Ints  # each one's row of `features`
    features: Floats
    groups: Ints


@inline
def _pair_along(
    owners: Ints, start: int, stop: int, step: int, back: int, pairs: Ints, count: int
) -> int:
    """Pair the points of some pixels with those `back` before them."""
    owner, pair, last = flat(owners), flat(pairs), -1
    for at in range(start, stop, step):
        one, other = owner[at - back], owner[at]
        pair[2 * count], pair[2 * count + 1], both = one, other, (np.int64(one) << 32) | other
        count, last = count + ((both >= 0) & (both != last)), both
    return count


@inline
def _distances(lanes: Floats, features: Floats, row: int) -> Lanes:
    """Squared, from the points in `lanes` to one row of features."""
    squares, size, i = splat(0), features.shape[1], 0
    while True:
        for j in range(4):
            apart = load(lanes, (i + j) * WIDTH) - flat(features)[row * size + i + j]
            squares += apart * apart
        i += 4
        if i == size:
            return squares


@inline
def _pair_closest(
    firsts: Ints, modes: Modes, lanes: Floats, closest: Ints, pairs: Ints, count: int
) -> int:
    """Pair each point with the closest of those before it in its cell, a vector at a time."""
    first, mode_of, pair = flat(firsts), flat(modes.of_point), flat(pairs)
    points, size, cell = len(modes.of_point), modes.features.shape[1], 0
    for start in range(0, points, WIDTH):
        stop = min(points, start + WIDTH)
        for i in range(WIDTH):
            flat(closest)[i] = mode_of[min(start + i, points - 1)]
        for i in range(0, size, 4):
            columns = gathered(modes.features, closest, 0, i)
            for j in range(4):
                store(lanes, (i + j) * WIDTH, columns[j])
        least, nearest, own = splat(_FARTHEST**2), splat(-1), counting(start)
        while True:
            in_cell = own < first[cell + 1]
            last = min(first[cell + 1] - 1, first[cell] + _CANDIDATES, stop - 1)
            for other in range(first[cell], last):
                distance = _distances(lanes, modes.features, mode_of[other])
                is_closer = in_cell & (splat(other) < own) & (distance < least)
                least, nearest = where(is_closer, distance, least), where(is_closer, other, nearest)
            if first[cell + 1] >= stop:
                break
            cell += 1
        store_whole(closest, 0, nearest)
        for point in range(start, stop):
            pair[2 * count], pair[2 * count + 1] = flat(closest)[point - start], point
            count += flat(closest)[point - start] >= 0
    return count


@kernel
def _pair_neighbours(
    summary: Summary, modes: Modes, cell: int, lanes: Floats, closest: Ints, pairs: Ints
) -> int:
    (height, width), owners, count = summary.owners.shape, summary.owners, 0
    for top in range(0, height, cell):
        start, stop = top * width, min(top + cell, height) * width
        count = _pair_along(owners, start, start + width * (top > 0), 1, width, pairs, count)
        for x in range(cell, width, cell):
            count = _pair_along(owners, start + x, stop, width, 1, pairs, count)
    if cell == 1:
        return count
    return _pair_closest(summary.cell_starts, modes, lanes, closest, pairs, count)


@routine
def neighbouring_pairs(summary: Summary, modes: Modes, cell: int) -> Ints:
    """Points that touch across a cell border, and each with its closest in its own cell."""
    height, width = summary.owners.shape
    most = height * (width // cell + 1) + width * (height // cell + 1)
    pairs = np.empty((most + len(modes.of_point) + 1, 2), np.int32)
    lanes = np.empty((modes.features.shape[1], WIDTH), np.float32)
    closest = np.empty(WIDTH, np.int32)
    return pairs[: _pair_neighbours(summary, modes, cell, lanes, closest, pairs)]


@inline
def _rank_batch(
    features: Floats, ones: Ints, others: Ints, count: int, relations: Floats, ranks: Ints
) -> None:
    for start in range(0, count, WIDTH):
        squared = splat(0)
        for i in range(0, features.shape[1], 4):
            one, other = gathered(features, ones, start, i), gathered(features, others, start, i)
            for j in range(4):
                squared += (one[j] - other[j]) * (one[j] - other[j])
        rank, relation = splat(RANKS), load(relations, start)
        for step in range(RANKS - 2, 0, -1):
            rank = where(squared < (_FARTHEST * step / (RANKS - 2)) ** 2, SAME_BIN + step, rank)
        in_bin = (squared < _FARTHEST_IN_BIN**2) & ~(relation < _IN_BIN)
        rank = where(in_bin, where(relation < _ON_PLATEAU, SAME_BIN, CERTAIN), rank)
        store_whole(ranks, start, where(squared < _SAME_MODE**2, CERTAIN, rank))


@kernel
def _rank_pairs(members: Members, pairs: Ints, batch: Ints, relations: Floats, links: Ints) -> int:
    pair, link, count = flat(pairs), flat(links), 0
    key, mode, group = flat(members.keys), flat(members.modes), flat(members.groups)
    ones, others, ranks = batch[0], batch[1], batch[2]
    for start in range(0, len(pairs), _BATCH):
        kept = 0
        for i in range(start, min(len(pairs), start + _BATCH)):
            one, other, at = pair[2 * i], pair[2 * i + 1], (count + kept) * LINK_SIZE
            flat(ones)[kept], flat(others)[kept] = mode[one], mode[other]
            in_bin = (key[one] ^ key[other]) & (ON_PLATEAU - 1) == 0
            flat(relations)[kept] = chosen(
                in_bin, _IN_BIN + on_plateau(key[one] & key[other]), _APART
            )
            link[at + ONE], link[at + OTHER] = group[one], group[other]
            kept += group[one] != group[other]
        _rank_batch(members.features, ones, others, kept, relations, ranks)
        first = count
        for i in range(kept):
            source, at = (first + i) * LINK_SIZE, count * LINK_SIZE
            link[at + ONE], link[at + OTHER] = link[source + ONE], link[source + OTHER]
            link[at + RANK] = flat(ranks)[i]
            count += flat(ranks)[i] < RANKS
    return count


@routine
def rank_pairs(members: Members, pairs: Ints, links: Ints) -> int:
    """Link the groups of each pair of points whose modes are alike. Returns how many."""
    batch, relations = np.zeros((3, _BATCH), np.int32), np.zeros(_BATCH, np.float32)
    return _rank_pairs(members, pairs, batch, relations, links)
