"""Decides which summary points reached the same mode.

The modes of neighbouring points join, the most alike first, while the mean features of their two
groups stay close. Comparing groups stops a chain of small steps from fusing unlike objects. Points
of one bin join across cell borders early, so a sky is cut along its colours, not along cells.

A group that reaches a seam may go on in the next block, so its mean is not known yet. Pairs of two
such *open* groups wait, and are decided with the pairs across the seams.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from segmenter.arrays import Bytes, Floats, Ints
from segmenter.core.blocks import (
    BOTTOM,
    LEFT,
    RIGHT,
    TOP,
    Box,
    Layout,
    bases_of,
    facing_pairs,
    new_edges,
    seams_of,
)
from segmenter.core.features import move_row, squared_distance
from segmenter.core.meanshift.links import (
    CERTAIN,
    LINK_SIZE,
    ONE,
    OTHER,
    RANK,
    RANKS,
    Members,
    neighbouring_pairs,
    rank_pairs,
)
from segmenter.core.meanshift.modes import Modes
from segmenter.core.meanshift.points import WEIGHT
from segmenter.core.meanshift.summary import Summary
from segmenter.core.runtime.bitmasks import chosen
from segmenter.core.runtime.copies import counting_up, rows_taken, taken
from segmenter.core.runtime.jit import flat, inline, kernel, routine
from segmenter.core.union_find import find, number_sets

# For each rank of pair, in range bandwidths: how far apart the means of its groups may be.
_TOLERANCES = (np.inf, 0.9, 0.4, 0.37, 0.34, 0.31, 0.28, 0.25)
_RECENT = 1024  # waiting links remembered, to drop most repeats


class _Groups(NamedTuple):
    means: Floats
    weights: Floats
    is_open: Bytes


class OpenGroups(NamedTuple):
    """What a block leaves to be decided across the seams."""

    means: Floats
    weights: Floats
    links: Ints  # those that wait
    edges: Ints  # of `members`
    members: Members  # the points at the seams


class BlockGroups(NamedTuple):
    of_point: Ints  # the open groups come first
    open: OpenGroups


@inline
def _sort_by_rank(links: Ints, starts: Ints, ranked: Ints) -> None:
    link, start, out = flat(links), flat(starts), flat(ranked)
    for i in range(len(links)):
        start[link[i * LINK_SIZE + RANK] + 2] += 1
    for rank in range(RANKS):
        start[rank + 2] += start[rank + 1]
    for i in range(len(links)):
        rank = link[i * LINK_SIZE + RANK]
        at = start[rank + 1]
        start[rank + 1] = at + 1
        out[2 * at], out[2 * at + 1] = link[i * LINK_SIZE + ONE], link[i * LINK_SIZE + OTHER]


@kernel
def _join_close(
    groups: _Groups, links: Ints, starts: Ints, ranked: Ints, seen: Ints, parents: Ints
) -> int:
    """Each root gets its group's mean and weight. Keeps the links that wait, and counts them."""
    _sort_by_rank(links, starts, ranked)
    pair, link, recent = flat(ranked), flat(links), flat(seen)
    weight, is_open, waiting = flat(groups.weights), flat(groups.is_open), 0
    for rank in range(RANKS):
        limit = _TOLERANCES[rank] * _TOLERANCES[rank]
        for i in range(starts[rank], starts[rank + 1]):
            one, other = find(parents, pair[2 * i]), find(parents, pair[2 * i + 1])
            kept, gone = min(one, other), max(one, other)
            if kept == gone:
                continue
            if is_open[kept] & is_open[gone] & (rank != CERTAIN):
                slot, at = 2 * ((kept * 37 + gone) % _RECENT), waiting * LINK_SIZE
                link[at + ONE], link[at + OTHER], link[at + RANK] = kept, gone, rank
                waiting += (recent[slot] != kept) | (recent[slot + 1] != gone)
                recent[slot], recent[slot + 1] = kept, gone
            elif squared_distance(groups.means, kept, groups.means, gone) < limit:
                flat(parents)[gone] = kept
                is_open[kept] |= is_open[gone]
                weight[kept] += weight[gone]
                share = weight[gone] / weight[kept]
                move_row(groups.means, kept, groups.means, gone, share)
    return waiting


@routine
def _join(groups: _Groups, links: Ints) -> tuple[Ints, Ints]:
    """The groups' parents, and the links that wait."""
    parents = counting_up(len(groups.weights))
    starts, ranked = np.zeros(RANKS + 2, np.int32), np.empty((len(links), 2), np.int32)
    seen = np.zeros(2 * _RECENT, np.int32)
    return parents, links[: _join_close(groups, links, starts, ranked, seen, parents)]


@kernel
def _list_members(
    owners: Ints, seams: tuple[bool, bool, bool, bool], edges: Ints, points: Ints
) -> int:
    """Number the stretches of one point along the edges, and note the point of each."""
    (height, width), count = owners.shape, 0
    for edge, start, step, length in (
        (TOP, 0, 1, width),
        (BOTTOM, (height - 1) * width, 1, width),
        (LEFT, 0, width, height),
        (RIGHT, width - 1, width, height),
    ):
        last = -1
        for i in range(length if seams[edge] else 0):
            flat(points)[count] = point = flat(owners)[start + i * step]
            count += (point >= 0) & (point != last)
            edges[edge, i], last = count - 1 if point >= 0 else -1, point
    return count


@kernel
def _number_groups(parents: Ints, is_open: Bytes, roots: Ints) -> int:
    """Replace each parent by its group's number, and list the open groups, which come first."""
    parent, opened, closed = flat(parents), 0, 0
    for i in range(len(parents)):
        flat(roots)[opened] = i
        opened += (parent[i] == i) & flat(is_open)[i]
    numbered = 0
    for i in range(len(parents)):
        is_root, own_is_open = parent[i] == i, flat(is_open)[i]
        fresh = chosen(own_is_open, numbered, opened + closed)
        parent[i] = chosen(is_root, fresh, parent[parent[i]])
        numbered += is_root & own_is_open
        closed += is_root & (not own_is_open)
    return opened


@routine
def group_block(
    summary: Summary, modes: Modes, cell: int, block: Box, layout: Layout
) -> BlockGroups:
    keys, count, pairs = (
        summary.points.keys,
        len(modes.places),
        neighbouring_pairs(summary, modes, cell),
    )
    links = np.empty((len(pairs), LINK_SIZE), np.int32)
    links = links[
        : rank_pairs(Members(keys, modes.of_point, modes.features, modes.of_point), pairs, links)
    ]

    edges = new_edges(layout)
    points = np.empty(edges.size + 1, np.int32)
    points = points[: _list_members(summary.owners, seams_of(block, layout), edges, points)]
    at_seams = taken(modes.of_point, points)
    groups = _Groups(modes.features.copy(), np.empty(count, np.float32), np.zeros(count, np.uint8))
    for mode in range(count):
        groups.weights[mode] = modes.places[mode, WEIGHT]
    for mode in at_seams:
        groups.is_open[mode] = 1
    numbers, waiting = _join(groups, links)
    roots = np.empty(len(points) + 1, np.int32)
    opened = _number_groups(numbers, groups.is_open, roots)
    for i in range(len(waiting)):
        waiting[i, ONE], waiting[i, OTHER] = (
            numbers[waiting[i, ONE]],
            numbers[waiting[i, OTHER]],
        )
    features = rows_taken(modes.features, at_seams)
    members = Members(taken(keys, points), points, features, taken(numbers, at_seams))
    means, weights = rows_taken(groups.means, roots[:opened]), taken(groups.weights, roots[:opened])
    undecided = OpenGroups(means, weights, waiting.copy(), edges, members)
    return BlockGroups(taken(numbers, modes.of_point), undecided)


@routine
def _join_across(joined: OpenGroups, bases: Ints, layout: Layout) -> Ints:
    """From all blocks' as one. The rows of `bases` are for their groups, members and links."""
    keys, features, of_member = joined.members.keys, joined.members.features, joined.members.groups
    facing, waiting = facing_pairs(joined.edges, bases[1], layout), joined.links
    links = np.empty((len(facing) + len(waiting), LINK_SIZE), np.int32)
    for block in range(bases.shape[1] - 1):
        for member in range(bases[1, block], bases[1, block + 1]):
            of_member[member] += bases[0, block]
    count = rank_pairs(Members(keys, counting_up(len(keys)), features, of_member), facing, links)
    for block in range(bases.shape[1] - 1):
        for i in range(bases[2, block], bases[2, block + 1]):
            for column in range(LINK_SIZE):
                links[count, column] = waiting[i, column] + bases[0, block] * (column != RANK)
            count += 1
    groups = _Groups(joined.means, joined.weights, np.zeros(len(joined.weights), np.uint8))
    numbers = _join(groups, links[:count])[0]
    number_sets(numbers)
    return numbers


def join_open_groups(blocks: list[OpenGroups], layout: Layout) -> list[Ints]:
    """For each block of the picture, its open groups' numbers among all open groups."""
    means, weights, links, edges, members = zip(*blocks, strict=True)
    columns = [*zip(*members, strict=True)]
    bases = np.array([bases_of([*map(len, each)]) for each in (weights, columns[0], links)])
    all_members = Members(*map(np.concatenate, columns))
    joined = OpenGroups._make([*map(np.concatenate, (means, weights, links, edges)), all_members])
    numbers = _join_across(joined, bases, layout)
    return [numbers[start:stop] for start, stop in pairwise(bases[0].tolist())]


@routine
def final_groups(block: BlockGroups, joined: Ints) -> Ints:
    """Each point's group, after a first item of -1 for no point. Open ones keep their numbers."""
    groups, opened, unused = np.empty(len(block.of_point) + 1, np.int32), len(joined), 0
    for number in joined:
        unused = max(unused, number + 1)
    groups[0] = -1
    for point, own in enumerate(block.of_point):
        groups[point + 1] = joined[own] if own < opened else unused + own - opened
    return groups
