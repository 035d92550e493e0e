"""Joins blocks' regions across the seams into segments, and puts the blocks together.

Segments are numbered block by block, in the block where each first appears.
"""

from operator import itemgetter
from typing import NamedTuple

import numpy as np

from segmenter.arrays import Bools, Ints, each_column
from segmenter.core.blocks import Box, Layout, bases_of, facing_pairs
from segmenter.core.regions.absorb import FINISHED, Moments, Regions, absorb_small, joined_sets
from segmenter.core.regions.components import BlockRegions, Seam
from segmenter.core.regions.runs import Runs, side_by_side
from segmenter.core.runtime.scratch import Scratch
from segmenter.core.union_find import join_pairs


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


def _concatenated(moments: list[Moments]) -> Moments:
    return Moments(*(np.concatenate(column) for column in zip(*moments, strict=True)))


def sew(seams: list[Seam], layout: Layout, min_size: int) -> list[Stitches]:
    """From the seams of all the picture's blocks, in order."""
    bases = bases_of([len(seam.places) for seam in seams])
    groups = np.concatenate([seam.regions.open_groups for seam in seams])
    facing = facing_pairs([seam.edges for seam in seams], bases, layout)
    goes_on = groups.take(facing[:, 0]) == groups.take(facing[:, 1])
    contacts = [seam.regions.contacts + bases[i] for i, seam in enumerate(seams)]
    regions = Regions(
        _concatenated([seam.regions.moments for seam in seams]),
        np.full_like(groups, FINISHED),
        np.concatenate([*contacts, facing[~goes_on]]),
    )
    pieces = np.arange(len(groups), dtype=np.int32)
    join_pairs(pieces, facing[goes_on])
    regions, numbers = absorb_small(joined_sets(regions, pieces), pieces, min_size, Scratch())
    numbers = numbers.take(pieces)

    is_new = np.ones(len(numbers), np.bool_)
    is_new[1:] = numbers[1:] > np.maximum.accumulate(numbers)[:-1]
    repeats = np.append(0, np.cumsum(~is_new))  # regions so far that are no segment of their own
    starts = np.cumsum([0, *(seam.total for seam in seams)])
    places = np.concatenate([seam.places + starts[i] for i, seam in enumerate(seams)])
    segments = (places - repeats[:-1])[is_new].astype(np.int32).take(numbers)
    firsts, moments = (starts - repeats[bases]).tolist(), regions.moments.taken(numbers)
    return [
        Stitches(
            firsts[i],
            firsts[i + 1],
            segments[own],
            is_new[own],
            each_column(moments, itemgetter(own)),
        )
        for i, own in enumerate(map(slice, bases[:-1], bases[1:]))
    ]


def sewn(block: BlockRegions, stitches: Stitches) -> SewnBlock:
    """Uses up the block."""
    places, is_new = block.seam.places, np.ones(block.seam.total, np.bool_)
    is_new[places] = stitches.is_new
    segments = is_new.cumsum(dtype=np.int32) + np.int32(stitches.start - 1)
    segments[places] = stitches.segments
    sizes, sums, squares = block.moments
    sizes[places], sums[places], squares[places] = stitches.moments
    return SewnBlock(block.runs, segments, block.moments)


def patchwork(blocks: list[SewnBlock], area: Box, layout: Layout) -> Patchwork:
    """From the whole blocks that make up an area, row by row."""
    indices = np.concatenate([block.segments for block in blocks])
    if area == layout.whole:
        segments = np.arange(indices.max(initial=-1) + 1, dtype=np.int32)
    else:
        segments, indices = np.unique(indices, return_inverse=True)
    samples = np.empty(len(segments), np.int32)  # a region of each
    samples[indices] = np.arange(len(indices), dtype=np.int32)
    moments = _concatenated([block.moments for block in blocks]).taken(samples)
    bases = bases_of([len(block.segments) for block in blocks])
    parts, columns = [block.runs for block in blocks], layout.columns(area)
    runs = side_by_side(parts, columns, bases, indices.astype(np.int32, copy=False))
    return Patchwork(area, runs, segments, moments)
