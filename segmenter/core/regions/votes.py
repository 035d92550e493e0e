"""How much of the neighbourhood each segment holds, at the nodes of a coarse lattice.

A node counts each segment's pixels in a square box, and the counts are blurred. The lattice starts
at the picture's corner, and is worked on in tiles of `NODES` nodes a side.
"""

from typing import Any, NamedTuple

import numpy as np

from segmenter.arrays import Floats, Ints, Longs, Real
from segmenter.core.blocks import Box
from segmenter.core.regions.runs import Runs, run_at
from segmenter.core.runtime.jit import flat, inline, routine
from segmenter.core.runtime.scratch import Scratch, empty
from segmenter.core.runtime.vectors import Instructions

NODES = 16
GAPS = NODES - 3  # between the nodes of a tile that have all their neighbours
NO_PLANE = 0  # one of zeros, for segments too small to win anywhere
_PLANE = NODES * NODES
_MOST_PLANES, _SLOTS = 512, 1024

_row = Instructions(NODES)
_load, _store, _where, _splat, _counting = (
    _row.load,
    _row.store,
    _row.where,
    _row.splat,
    _row.counting,
)


class Votes(NamedTuple):
    """Of one tile. Each segment in it has a plane of nodes."""

    counts: Floats  # (planes + 1, NODES, NODES)
    shares: Floats  # the same, blurred
    winners: Floats  # (NODES, NODES): the plane with the largest share
    segments: Ints  # each plane's
    slots: Ints  # hash table of planes; NO_PLANE where free
    cursors: Ints  # for each row of pixels, a run that does not begin right of the tile


@routine
def new_votes(step: int, room: Scratch) -> Votes:
    counts = empty(room, (_MOST_PLANES + 1, NODES, NODES), np.float32)
    shares = empty(room, (_MOST_PLANES + 1, NODES, NODES), np.float32)
    for at in range(NO_PLANE * _PLANE, (NO_PLANE + 1) * _PLANE):
        flat(counts)[at] = flat(shares)[at] = 0
    winners, segments = np.zeros((NODES, NODES), np.float32), np.zeros(_MOST_PLANES, np.int32)
    slots, cursors = np.zeros(_SLOTS, np.int32), np.empty(NODES * step, np.int32)
    return Votes(counts, shares, winners, segments, slots, cursors)


@inline
def _slot_of(votes: Votes, segment: int) -> int:
    slots, slot = flat(votes.slots), (segment * 0x9E3779B1 >> 16) & (_SLOTS - 1)
    while slots[slot] != NO_PLANE and flat(votes.segments)[slots[slot]] != segment:
        slot = (slot + 1) & (_SLOTS - 1)
    return slot


@inline
def plane_of(votes: Votes, segment: int) -> int:
    plane: int = flat(votes.slots)[_slot_of(votes, segment)]
    return plane


@inline
def share_at(votes: Votes, plane: int, row: int, column: int) -> float:
    share: float = flat(votes.shares)[plane * _PLANE + row * NODES + column]
    return share


@inline
def start_rows(votes: Votes, runs: Runs, top: int, bottom: int, left: int) -> None:
    """Before the first of a row of tiles, which covers these rows of `runs` from `left` on."""
    for y in range(top, bottom):
        flat(votes.cursors)[y - top] = run_at(runs, left, y)


@inline
def count_pixels(
    votes: Votes, runs: Runs, sizes: Longs, tile: Box, seen: Box, step: int
) -> tuple[int, bool]:
    """Count what lies in `seen`. Returns the number of planes, and whether one fills the tile."""
    end, slots = flat(runs.ends), flat(votes.slots)
    for slot in range(_SLOTS):
        slots[slot] = NO_PLANE
    planes, has_specks, edges = 1, False, _counting(0) * step
    for y in range(seen.top, seen.bottom):
        run, node_row = np.int64(flat(votes.cursors)[y - seen.top]), (y - tile.top) // step * NODES
        while end[run] <= seen.left:
            run += 1
        flat(votes.cursors)[y - seen.top] = run
        covered = (seen.left - tile.left) - edges
        covered = _where(covered < 0, 0, _where(covered < step, covered, step))
        stop = seen.left
        while stop < seen.right:
            stop, segment = min(seen.right, end[run]), flat(runs.indices)[run]
            run += 1
            before, covered = covered, (stop - tile.left) - edges
            covered = _where(covered < 0, 0, _where(covered < step, covered, step))
            if segment < 0:
                continue
            slot = _slot_of(votes, segment)
            if slots[slot] == NO_PLANE:
                if 4 * flat(sizes)[segment] < step * step or planes == _MOST_PLANES:
                    has_specks = True
                    continue
                slots[slot], flat(votes.segments)[planes] = planes, segment
                for at in range(planes * _PLANE, (planes + 1) * _PLANE, NODES):
                    _store(votes.counts, at, 0)
                planes += 1
            at = slots[slot] * _PLANE + node_row
            _store(votes.counts, at, _load(votes.counts, at) + covered - before)
    return planes, planes <= 2 and not has_specks


@inline
def _blurred_across(counts: Floats, at: int, side_weight: Real) -> Any:
    """The first and last node take in those of other rows, and are never used."""
    sides = _load(counts, at - 1) + _load(counts, at + 1)
    return _load(counts, at) * (1 - 2 * side_weight) + sides * side_weight


@inline
def blur_counts(votes: Votes, planes: int, side_weight: Real) -> None:
    for row in range(1, NODES - 1):
        largest = winner = _splat(0)
        for plane in range(1, planes):
            at = plane * _PLANE + row * NODES
            above = _blurred_across(votes.counts, at - NODES, side_weight)
            below = _blurred_across(votes.counts, at + NODES, side_weight)
            share = _blurred_across(votes.counts, at, side_weight) * (1 - 2 * side_weight)
            share += (above + below) * side_weight
            _store(votes.shares, at, share)
            winner = _where(largest < share, plane, winner)
            largest = _where(largest < share, share, largest)
        _store(votes.winners, row * NODES, winner)
