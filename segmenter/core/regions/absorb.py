"""Joins regions under the minimum size to their neighbours, in a few linear rounds."""

from typing import NamedTuple

import numpy as np

from segmenter.arrays import Doubles, Floats, Ints, Longs
from segmenter.core.colour import to_yuv
from segmenter.core.runtime.jit import flat, kernel
from segmenter.core.union_find import join, number_sets

NO_CHOICE = 1 << 62
_RECENT = 2048  # contacts remembered, to drop most repeats


class Regions(NamedTuple):
    totals: Doubles  # (n, 4): pixels, and their sums of R, G and B
    contacts: Ints  # (m, 3): two touching regions, repeats allowed; the third column is unused
    unfinished: Ints  # (n,): 1 if the region may go on outside the rows seen, so it must wait


@kernel
def _contract(regions: Regions, numbers: Ints, min_size: int, seen: Longs) -> int:
    """Renumber regions in place. Keeps the contacts of small regions, and returns their count."""
    total, contact = flat(regions.totals), flat(regions.contacts)
    unfinished, number = flat(regions.unfinished), flat(numbers)
    for old in range(len(numbers)):
        new = number[old]
        # New numbers never run ahead of old ones, so a row is always emptied before it is refilled.
        for column in range(4):
            value, total[4 * old + column] = total[4 * old + column], 0.0
            total[4 * new + column] += value
        flag, unfinished[old] = unfinished[old], 0
        unfinished[new] |= flag
    kept, recent = 0, flat(seen)
    for i in range(len(regions.contacts)):
        one, other = number[contact[3 * i]], number[contact[3 * i + 1]]
        one, other = min(one, other), max(one, other)
        contact[3 * kept], contact[3 * kept + 1] = one, other
        pair, slot = np.int64(one) << 32 | other, one * 37 + other & _RECENT - 1
        is_needed = (one != other) & (min(total[4 * one], total[4 * other]) < min_size)
        kept += is_needed & (recent[slot] != pair)
        recent[slot] = pair
    return kept


@kernel
def _choose_closest(regions: Regions, colours: Floats, choices: Longs) -> None:
    total, contact = flat(regions.totals), flat(regions.contacts)
    colour, choice = flat(colours), flat(choices)
    for i in range(len(choices)):
        share = 1 / total[4 * i]
        colour[3 * i], colour[3 * i + 1], colour[3 * i + 2] = to_yuv(
            total[4 * i + 1] * share, total[4 * i + 2] * share, total[4 * i + 3] * share
        )
        choice[i] = NO_CHOICE
    for i in range(len(regions.contacts)):
        one, other = contact[3 * i], contact[3 * i + 1]
        luma = colour[3 * one] - colour[3 * other]
        u = colour[3 * one + 1] - colour[3 * other + 1]
        v = colour[3 * one + 2] - colour[3 * other + 2]
        # With the distance in the high bits and the neighbour in the low, `min` needs no branch.
        distance = np.int64((luma * luma + u * u + v * v) * np.float32(1024)) << 32
        choice[one] = min(choice[one], distance | other)
        choice[other] = min(choice[other], distance | one)


def closest_neighbours(regions: Regions) -> Longs:
    """For each region, 1024 × colour distance² << 32 | its closest neighbour; or NO_CHOICE."""
    choices = np.empty(len(regions.totals), np.int64)
    _choose_closest(regions, np.empty((len(choices), 3), np.float32), choices)
    return choices


@kernel
def _join_small(regions: Regions, min_size: int, choices: Longs, parents: Ints) -> int:
    total, choice, joined = flat(regions.totals), flat(choices), 0
    for i in range(len(parents)):
        if (total[4 * i] < min_size) & (choice[i] != NO_CHOICE) & (regions.unfinished[i] == 0):
            join(parents, i, choice[i] & 0xFFFFFFFF)
            joined += 1
    return joined


def contract(regions: Regions, parents: Ints, min_size: int) -> Regions:
    """Make each set of `parents` one region, reusing the arrays. `parents` becomes the numbers."""
    count = number_sets(parents)
    contacts = _contract(regions, parents, min_size, np.zeros(_RECENT, np.int64))
    return Regions(regions.totals[:count], regions.contacts[:contacts], regions.unfinished[:count])


def absorb_small(regions: Regions, parents: Ints, min_size: int) -> tuple[Regions, Ints]:
    """Contract the sets of `parents`, then absorb. Also returns each old region's new number."""
    regions = contract(regions, parents, min_size)
    rounds = [parents]
    while True:
        parents = np.arange(len(regions.totals), dtype=np.int32)
        if not _join_small(regions, min_size, closest_neighbours(regions), parents):
            break
        regions = contract(regions, parents, min_size)
        rounds.append(parents)
    numbers = rounds.pop()
    while rounds:
        numbers = numbers.take(rounds.pop())
    return regions, numbers
