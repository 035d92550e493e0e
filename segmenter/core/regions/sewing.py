"""Joins blocks' regions across the seams into segments, and puts the blocks together.

Segments are numbered block by block, in the block where each first appears.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from segmenter.arrays import Bools, Ints
from segmenter.core.blocks import Box, Layout, bases_of, facing_pairs
from segmenter.core.regions.absorb import (
    FINISHED,
    Minimum,
    Moments,
    Regions,
    absorb_small,
    copy_moments,
    joined_sets,
    moments_at,
    new_moments,
)
from segmenter.core.regions.components import BlockRegions, Seam
from segmenter.core.regions.runs import Runs, side_by_side
from segmenter.core.runtime.copies import counting_up, taken
from segmenter.core.runtime.jit import flat, kernel, routine
from segmenter.core.runtime.scratch import Scratch, new_scratch
from segmenter.core.union_find import join


class Stitches(NamedTuple):
    """What a block needs to know to number its segments."""

    start: int  # the index of the first segment that appears in it,
    stop: int  # and in the next block
    segments: Ints  # for each region of its seam: the segment's index,
    is_new: Bools  # whether the segment first appears as this region,
    moments: Moments  # and the whole segment's moments


class SewnBlock(NamedTuple):
    runs: Runs  # of its regions
    segments: Ints  # each region's
    moments: Moments  # those of each region's whole segment


class Patchwork(NamedTuple):
    """Some blocks, put together."""

    area: Box
    runs: Runs  # whose indices count the segments of this area,
    segments: Ints  # and each one's index in the picture
    moments: Moments


def _concatenated(moments: Sequence[Moments]) -> Moments:
    return Moments(*map(np.concatenate, zip(*moments, strict=True)))


@kernel
def _stitch(regions: Regions, counts: Ints, bases: Ints, facing: Ints, parents: Ints) -> int:
    """Join what goes on across a seam. What only touches follows the blocks' `counts` contacts."""
    contacts, groups, count = regions.contacts, regions.open_groups, 0
    for block in range(len(counts)):
        for _ in range(counts[block]):
            contacts[count, 0] += bases[block]
            contacts[count, 1] += bases[block]
            count += 1
    for i in range(len(facing)):
        one, other = facing[i, 0], facing[i, 1]
        if groups[one] == groups[other]:
            join(parents, one, other)
        else:
            contacts[count, 0], contacts[count, 1] = one, other
            count += 1
    for i in range(len(groups)):
        groups[i] = FINISHED
    return count


@kernel
def _number_segments(
    numbers: Ints, places: Ints, totals: Ints, bases: Ints, found: Stitches, starts: Ints
) -> None:
    """Count on through each block's regions, but for those of a segment that came before."""
    first_regions, seen = places, 0  # each is overwritten only after it was read
    starts[0] = 0
    for block in range(len(totals)):
        repeats = 0
        for i in range(bases[block], bases[block + 1]):
            found.is_new[i] = numbers[i] == seen
            if found.is_new[i]:
                found.segments[i] = starts[block] + places[i] - repeats
                first_regions[seen], seen = i, seen + 1
            else:
                found.segments[i] = found.segments[first_regions[numbers[i]]]
                repeats += 1
        starts[block + 1] = starts[block] + totals[block] - repeats


@routine
def _sew(
    seams: Seam,
    counts: Ints,
    totals: Ints,
    bases: Ints,
    layout: Layout,
    minimum: Minimum,
    room: Scratch,
) -> tuple[Stitches, Ints]:
    """All blocks' seams as one give their stitches as one, and each block's `start`."""
    facing, pieces = facing_pairs(seams.edges, bases, layout), counting_up(len(seams.places))
    moments, groups, within = seams.regions
    contacts = np.empty((len(within) + len(facing), 2), np.int32)
    for i in range(within.size):
        flat(contacts)[i] = flat(within)[i]
    touching = _stitch(Regions(moments, groups, contacts), counts, bases, facing, pieces)
    joined = joined_sets(Regions(moments, groups, contacts[:touching]), pieces, minimum.plain_size)
    regions, absorbed = absorb_small(joined, minimum, room)
    numbers, starts = taken(absorbed, pieces), np.empty(len(bases), np.int32)
    is_new = np.empty(len(numbers), np.bool_)
    found = Stitches(0, 0, pieces, is_new, moments_at(regions.moments, numbers))
    _number_segments(numbers, seams.places, totals, bases, found, starts)
    return found, starts


def sew(seams: list[Seam], layout: Layout, minimum: Minimum) -> list[Stitches]:
    """From the seams of all the picture's blocks, in order."""
    parts, edges, places, totals = zip(*seams, strict=True)
    moments, groups, contacts = zip(*parts, strict=True)
    regions = Regions(_concatenated(moments), np.concatenate(groups), np.concatenate(contacts))
    joined = Seam(regions, np.concatenate(edges), np.concatenate(places), sum(totals))
    counts, bases = np.array([*map(len, contacts)], np.int32), bases_of([*map(len, places)])
    found, starts = _sew(
        joined, counts, np.array(totals, np.int32), bases, layout, minimum, new_scratch()
    )
    _, _, segments, is_new, (sizes, sums, squares) = found
    owns = [slice(*ends) for ends in pairwise(bases.tolist())]
    return [
        Stitches(*ends, segments[own], is_new[own], Moments(sizes[own], sums[own], squares[own]))
        for ends, own in zip(pairwise(starts.tolist()), owns, strict=True)
    ]


@kernel
def _apply_stitches(stitches: Stitches, places: Ints, moments: Moments, segments: Ints) -> None:
    i, count = 0, stitches.start
    for region in range(len(segments)):
        if i < len(places) and places[i] == region:
            copy_moments(moments, region, stitches.moments, i)
            segments[region] = stitches.segments[i]
            i, count = i + 1, count + stitches.is_new[i]
        else:
            segments[region], count = count, count + 1


def sewn(block: BlockRegions, stitches: Stitches) -> SewnBlock:
    """Uses up the block."""
    segments = np.empty(block.seam.total, np.int32)
    _apply_stitches(stitches, block.seam.places, block.moments, segments)
    return SewnBlock(block.runs, segments, block.moments)


@routine
def _by_segment(moments: Moments, indices: Ints) -> Moments:
    """From those of regions that each hold their whole segment's."""
    count = 0
    for index in indices:
        count = max(count, index + 1)
    found = new_moments(count, moments.sums.shape[1])
    for region in range(len(indices)):
        copy_moments(found, indices[region], moments, region)
    return found


def patchwork(blocks: list[SewnBlock], area: Box, layout: Layout) -> Patchwork:
    """From the whole blocks that make up an area, row by row."""
    parts, of_regions, moments = zip(*blocks, strict=True)
    segments, indices = None, np.concatenate(of_regions)
    if area != layout.whole:
        segments, inverse = np.unique(indices, return_inverse=True)
        indices = inverse.astype(np.int32)
    found = _by_segment(_concatenated(moments), indices)
    if segments is None:
        segments = np.arange(len(found.sizes), dtype=np.int32)
    runs = side_by_side(parts, layout.columns(area), bases_of([*map(len, of_regions)]), indices)
    return Patchwork(area, runs, segments, found)
