"""Joins regions under the minimum size to their closest neighbours, in a few linear rounds."""

from typing import NamedTuple

import numpy as np

from segmenter.arrays import Floats, Ints, Longs
from segmenter.core.features import mix_row, set_row, squared_distance
from segmenter.core.runtime.copies import counting_up
from segmenter.core.runtime.jit import flat, inline, kernel, routine
from segmenter.core.runtime.scratch import Scratch, empty, new_scratch
from segmenter.core.union_find import join, number_sets

NO_CHOICE = (1 << 63) - 1
FINISHED = -1
# A minimum size up to this is meant to keep dots and spots, which is worth a few more rounds.
FEW_PIXELS = 8
NEIGHBOUR = 0xFFFFFFFF
_ON_EDGE, _FOLLOWED = 1, 2  # flags of a region
_RECENT = 2048  # contacts remembered, to drop most repeats


class Minimum(NamedTuple):
    """The least sizes of regions."""

    size: int = 1
    plain_size: int = 1  # of one that doesn't stand out; no less than `size`
    contrast: float = 0.0  # by which it must, in bandwidths


class Moments(NamedTuple):
    """Of regions' features. Joining two regions adds theirs."""

    sizes: Longs
    sums: Floats  # (n, row size)
    squares: Floats  # (n,): sums of squared lengths


class Regions(NamedTuple):
    moments: Moments
    # A region at a seam may go on beyond it, so it must wait. This is its group; else FINISHED.
    open_groups: Ints
    contacts: Ints  # (m, 2): two touching regions, repeats allowed


class _Rounds(NamedTuple):
    """Scratch space."""

    means: Floats
    choices: Longs
    parents: Ints
    seen: Longs


@routine
def new_moments(count: int, row_size: int) -> Moments:
    sums = np.empty((count, row_size), np.float32)
    return Moments(np.empty(count, np.int64), sums, np.empty(count, np.float32))


@inline
def copy_moments(moments: Moments, row: int, source: Moments, source_row: int) -> None:
    flat(moments.sizes)[row] = flat(source.sizes)[source_row]
    flat(moments.squares)[row] = flat(source.squares)[source_row]
    set_row(moments.sums, row, source.sums, source_row, 1)


@routine
def moments_at(moments: Moments, rows: Ints) -> Moments:
    taken = new_moments(len(rows), moments.sums.shape[1])
    for i in range(len(rows)):
        copy_moments(taken, i, moments, rows[i])
    return taken


@inline
def _keep_contacts(
    regions: Regions, contacts: int, numbers: Ints, min_size: int, seen: Longs
) -> int:
    """Renumber the first `contacts`, keep those of small regions, and count them."""
    contact, size = flat(regions.contacts), flat(regions.moments.sizes)
    number, recent, kept = flat(numbers), flat(seen), 0
    for slot in range(_RECENT if contacts else 0):
        recent[slot] = 0
    for i in range(contacts):
        one, other = number[contact[2 * i]], number[contact[2 * i + 1]]
        one, other = min(one, other), max(one, other)
        contact[2 * kept], contact[2 * kept + 1] = one, other
        pair, slot = (np.int64(one) << 32) | other, (one * 37 + other) & (_RECENT - 1)
        is_needed = (one != other) & (min(size[one], size[other]) < min_size)
        kept += is_needed & (recent[slot] != pair)
        recent[slot] = pair
    return kept


@inline
def _add_up(regions: Regions, count: int, numbers: Ints) -> None:
    """Renumber the first `count` regions in place. New numbers never run ahead of old ones."""
    size, squares = flat(regions.moments.sizes), flat(regions.moments.squares)
    sums, group, filled = regions.moments.sums, flat(regions.open_groups), 0
    for old in range(count):
        new = flat(numbers)[old]
        adds = new < filled  # else the row is still that of an old region
        filled += not adds
        size[new] = size[new] * adds + size[old]
        squares[new] = squares[new] * np.float32(adds) + squares[old]
        group[new] = max((group[new] + 1) * adds - 1, group[old])
        mix_row(sums, new, np.float32(adds), sums, old, 1)


@inline
def as_choice(distance: float, neighbour: int) -> int:
    """Positive floats order as their bits do. With those above the neighbour, `min` chooses."""
    return int(np.int64(np.float32(distance).view(np.int32)) << 32 | neighbour)


@kernel
def _choose_closest(regions: Regions, count: int, contacts: int, scratch: _Rounds) -> None:
    contact, choice, moments = flat(regions.contacts), flat(scratch.choices), regions.moments
    for i in range(count):
        set_row(scratch.means, i, moments.sums, i, 1 / np.float32(flat(moments.sizes)[i]))
        choice[i] = NO_CHOICE
    for i in range(contacts):
        one, other = contact[2 * i], contact[2 * i + 1]
        squared = squared_distance(scratch.means, one, scratch.means, other)
        choice[one] = min(choice[one], as_choice(squared, other))
        choice[other] = min(choice[other], as_choice(squared, one))


@kernel
def _absorb(regions: Regions, minimum: Minimum, scratch: _Rounds, numbers: Ints) -> tuple[int, int]:
    """Returns how many regions and contacts are left."""
    size, choice, parent = flat(regions.moments.sizes), flat(scratch.choices), flat(scratch.parents)
    min_size = minimum.plain_size
    count, contacts = len(numbers), len(regions.contacts) if min_size > 1 else 0
    while contacts:
        _choose_closest(regions, count, contacts, scratch)
        if minimum.size < min_size:
            _spare_peaks(regions, scratch, count, contacts, minimum)
        for i in range(count):
            is_small = (size[i] < min_size) & (flat(regions.open_groups)[i] == FINISHED)
            choice[i] = choice[i] & NEIGHBOUR if is_small & (choice[i] != NO_CHOICE) else i
        if minimum.size <= FEW_PIXELS:
            _wait_for_followers(regions, scratch, count, contacts, min_size)
        _join_choices(scratch, count)
        before = count
        count, contacts = _join_sets(
            regions, count, contacts, scratch.parents, min_size, scratch.seen
        )
        if count == before:
            break
        for i in range(len(numbers)):
            flat(numbers)[i] = parent[flat(numbers)[i]]
    return count, contacts


@inline
def _spare_peaks(
    regions: Regions, scratch: _Rounds, count: int, contacts: int, minimum: Minimum
) -> None:
    """Take back the choice of a region that stands out, such as a dot or a piece of a hairline.

    It lies on a ground, is far from its closest neighbour, and doesn't lie between that and
    another, as a tint does.
    """
    size, choice, flags = flat(regions.moments.sizes), flat(scratch.choices), flat(scratch.parents)
    far, means = as_choice(minimum.contrast**2, 0), scratch.means
    for i in range(count):
        flags[i] = 0
    for i in range(2 * contacts):
        own, other = flat(regions.contacts)[i], flat(regions.contacts)[i ^ 1]
        flags[own] |= size[other] >= minimum.plain_size
    for i in range(count):
        flags[i] &= (size[i] >= minimum.size) & (choice[i] > far)
    for i in range(2 * contacts):
        own, other = flat(regions.contacts)[i], flat(regions.contacts)[i ^ 1]
        if flags[own]:
            closest = choice[own] & NEIGHBOUR
            legs = squared_distance(means, own, means, closest)
            legs += squared_distance(means, own, means, other)
            flags[own] = squared_distance(means, closest, means, other) <= legs
    for i in range(count):
        choice[i] = NO_CHOICE if flags[i] else choice[i]


@inline
def _wait_for_followers(
    regions: Regions, scratch: _Rounds, count: int, contacts: int, min_size: int
) -> None:
    """A region that others chose joins no large one yet: together they may be a dot or a spot.

    A follower that touches another large region doesn't count, being the tint of an edge.
    """
    size, choice, flags = flat(regions.moments.sizes), flat(scratch.choices), flat(scratch.parents)
    for i in range(count):
        flags[i] = 0
    for i in range(2 * contacts):
        own, other = flat(regions.contacts)[i], flat(regions.contacts)[i ^ 1]
        flags[own] |= _ON_EDGE * ((size[other] >= min_size) & (other != choice[choice[own]]))
    for i in range(count):
        flags[choice[i]] |= _FOLLOWED * ((choice[i] != i) & (flags[i] & _ON_EDGE == 0))
    for i in range(count):
        waits = (flags[i] & _FOLLOWED != 0) & (size[choice[i]] >= min_size)
        choice[i] = i if waits else choice[i]


@inline
def _join_choices(scratch: _Rounds, count: int) -> None:
    for i in range(count):
        flat(scratch.parents)[i] = i
    for i in range(count):
        join(scratch.parents, i, flat(scratch.choices)[i])


@routine
def _rounds_for(regions: Regions, room: Scratch) -> _Rounds:
    count, row_size = regions.moments.sums.shape
    return _Rounds(
        empty(room, (count, row_size), np.float32),
        empty(room, (count,), np.int64),
        empty(room, (count,), np.int32),
        empty(room, (_RECENT,), np.int64),
    )


@routine
def _first(regions: Regions, count: int, contacts: int) -> Regions:
    sizes, sums, squares = regions.moments
    moments = Moments(sizes[:count], sums[:count], squares[:count])
    return Regions(moments, regions.open_groups[:count], regions.contacts[:contacts])


@routine
def absorb_small(regions: Regions, minimum: Minimum, room: Scratch) -> tuple[Regions, Ints]:
    """What is left of the regions, in their own arrays, and each old region's new number.

    No contact may be of a region with itself.
    """
    numbers = counting_up(len(regions.open_groups))
    count, contacts = _absorb(regions, minimum, _rounds_for(regions, room), numbers)
    return _first(regions, count, contacts), numbers


@kernel
def _join_sets(
    regions: Regions, count: int, contacts: int, parents: Ints, min_size: int, seen: Longs
) -> tuple[int, int]:
    """Of the first `count` regions and `contacts`. Returns how many of each are left."""
    left = number_sets(parents[:count])
    _add_up(regions, count, parents)
    return left, _keep_contacts(regions, contacts, parents, min_size, seen)


@routine
def joined_sets(regions: Regions, parents: Ints, min_size: int) -> Regions:
    """Make each set one region, and keep small ones' contacts. `parents` become new numbers."""
    seen = np.empty(_RECENT, np.int64)
    count, contacts = _join_sets(
        regions, len(parents), len(regions.contacts), parents, min_size, seen
    )
    return _first(regions, count, contacts)


def closest_neighbours(regions: Regions) -> tuple[Longs, Floats]:
    """Each region's closest neighbour, or -1, and its distance²."""
    scratch = _rounds_for(regions, new_scratch())
    _choose_closest(regions, len(scratch.choices), len(regions.contacts), scratch)
    choices = scratch.choices
    closest = np.where(choices == NO_CHOICE, -1, choices & NEIGHBOUR)
    return closest, (choices >> 32).astype(np.int32).view(np.float32)
