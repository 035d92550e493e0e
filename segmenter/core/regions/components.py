"""A block's regions: the connected pieces of its groups, with the small ones absorbed."""

from typing import NamedTuple

import numpy as np

from segmenter.arrays import Ints, Longs
from segmenter.core.blocks import BOTTOM, LEFT, RIGHT, TOP, Box, Layout, new_edges, seams_of
from segmenter.core.features import (
    Window,
    features_at,
    holds_bytes,
    pixel_at,
    prefetch_pixels,
    row_size,
)
from segmenter.core.regions.absorb import (
    FINISHED,
    Minimum,
    Moments,
    Regions,
    absorb_small,
    moments_at,
)
from segmenter.core.regions.runs import Runs, relabelled
from segmenter.core.regions.specks import join_lone_pixels
from segmenter.core.runtime.bitmasks import WORD, bit_count, chosen, differing, lowest
from segmenter.core.runtime.copies import taken
from segmenter.core.runtime.jit import flat, inline, kernel, routine
from segmenter.core.runtime.quads import load_quad, quad, quad_total, store_quad
from segmenter.core.runtime.scratch import Scratch, empty
from segmenter.core.union_find import join

AS_THEY_ARE = np.empty(0, np.int32)
"""In place of a table of groups, for an image that holds the groups themselves."""
_BEFORE_ROW = -2  # unlike any group, so that each row begins a run


class Seam(NamedTuple):
    """The regions of a block that others may join: the open ones, and small ones' neighbours."""

    regions: Regions
    edges: Ints  # of those regions
    places: Ints  # of each among all the block's regions
    total: int  # of all the block's regions


class BlockRegions(NamedTuple):
    runs: Runs
    moments: Moments
    seam: Seam


class _Rows(NamedTuple):
    """Scratch space. Neighbouring rows take turns in it."""

    groups: Ints  # (3, 1 + width + padding)
    starts: Longs  # 2 × words: a bit for each pixel that begins a run
    forks: Ints  # pairs of runs that a later one joins


@inline
def _run_at(first_run: int, starts: int, place: int) -> int:
    """The run at a place in a word, given the one that the word before ended in."""
    run: int = first_run + bit_count(starts << (WORD - 1 - place))
    return run


@inline
def _number_pieces(runs: Runs, count: int, parents: Ints) -> int:
    """As `number_sets`, but transparent pieces get -1."""
    parent, group, pieces = flat(parents), flat(runs.indices), 0
    for run in range(count):
        is_root, is_opaque = parent[run] == run, group[run] >= 0
        parent[run] = chosen(is_opaque, chosen(is_root, pieces, parent[parent[run]]), -1)
        pieces += is_root & is_opaque
    return pieces


@inline
def _read_row(image: Ints, y: int, width: int, groups: Ints, out: Ints, start: int) -> None:
    pixel, table, group, source = flat(image), flat(groups), flat(out), y * image.shape[1]
    if len(groups):
        for x in range(width):
            group[start + x] = table[pixel[source + x] + 1]
    else:
        for x in range(width):
            group[start + x] = pixel[source + x]


@kernel
def _find_pieces(
    window: Window,
    joins_lone: bool,
    image: Ints,
    width: int,
    groups: Ints,
    rows: _Rows,
    runs: Runs,
    pieces: Ints,
    contacts: Ints,
) -> tuple[int, int, int]:
    """Split rows into runs of one group. Returns the numbers of runs, pieces and contacts."""
    group, starts = flat(rows.groups), flat(rows.starts)
    end, run_group, parent, contact = (
        flat(runs.ends),
        flat(runs.indices),
        flat(pieces),
        flat(contacts),
    )
    pitch, words = rows.groups.shape[1], len(rows.starts) // 2
    fork, count, touching, forked = flat(rows.forks), 0, 0, 0
    group[0] = group[pitch] = group[2 * pitch] = _BEFORE_ROW
    above, here, below = 1, 1 + pitch, 1 + 2 * pitch
    _read_row(image, 0, width, groups, rows.groups, below)
    for y in range(len(image)):
        above, here, below = here, below, above
        if y + 1 < len(image):
            _read_row(image, y + 1, width, groups, rows.groups, below)
            if y and joins_lone:
                join_lone_pixels(window, y, width, rows.groups, above, here, below)
        runs.row_starts[y] = count
        run_above, unlike_before = int(runs.row_starts[max(0, y - 1)]) - 1, 0
        for word in range(words):
            left, run_here = word * WORD, count - 1
            within = -1 if width - left >= WORD else (1 << (width - left)) - 1
            changes = differing(rows.groups, here + left, rows.groups, here + left - 1) & within
            changes_above = starts[(~y & 1) * words + word]
            unlike = differing(rows.groups, here + left, rows.groups, above + left) if y else -1
            unlike_left, unlike_before = (unlike << 1) | unlike_before, (unlike >> (WORD - 1)) & 1
            # Where a border only goes on, or turns a corner, its two pieces are already in contact.
            is_new = unlike | (unlike_left & changes_above)
            starts[(y & 1) * words + word] = todo = changes
            while todo:
                place = lowest(todo)
                todo, x = todo & (todo - 1), left + place
                end[count - (x > 0)], run_group[count], parent[count] = x, group[here + x], count
                contact[2 * touching], contact[2 * touching + 1] = count - 1, count
                touching += (min(group[here + x - 1], group[here + x]) >= 0) & (is_new >> place)
                count += 1
            if y == 0:
                continue
            todo = (changes | changes_above) & ~unlike
            while todo:
                place = lowest(todo)
                todo &= todo - 1
                # Most runs go on from one above, and simply take its parent.
                run, theirs = (
                    _run_at(run_here, changes, place),
                    parent[_run_at(run_above, changes_above, place)],
                )
                own, parent[run] = parent[run], min(parent[run], theirs)
                fork[2 * forked], fork[2 * forked + 1] = own, theirs
                forked += (own != run) & (own != theirs)
            todo = ((changes & changes_above) | ((changes | changes_above) & unlike_left)) & unlike
            while todo:
                place = lowest(todo)
                todo &= todo - 1
                contact[2 * touching] = _run_at(run_above, changes_above, place)
                contact[2 * touching + 1] = _run_at(run_here, changes, place)
                touching += min(group[here + left + place], group[above + left + place]) >= 0
            run_above += bit_count(changes_above)
        end[count - 1] = width
    runs.row_starts[len(image)] = count
    for i in range(forked):
        join(pieces, fork[2 * i], fork[2 * i + 1])
    piece_count = _number_pieces(runs, count, pieces)
    for i in range(2 * touching):
        contact[i] = parent[contact[i]]
    return count, piece_count, touching


@kernel
def _estimate_moments(window: Window, runs: Runs, pieces: Ints, moments: Moments) -> None:
    """A run's pixels are much alike, so its middle one stands for them."""
    end, size, features = flat(runs.ends), flat(moments.sizes), row_size(window)
    for piece in range(len(moments.sizes)):
        size[piece] = flat(moments.squares)[piece] = 0
    for i in range(moments.sums.size):
        flat(moments.sums)[i] = 0
    for y in range(len(runs.row_starts) - 1):
        stop = 0
        if holds_bytes(window.values):
            prefetch_pixels(window, 0, y + 2, end[len(runs.ends) - 1])
        for run in range(runs.row_starts[y], runs.row_starts[y + 1]):
            start, stop, piece = stop, end[run], flat(pieces)[run]
            if piece < 0:
                continue
            pixel, length = pixel_at(window, (start + stop) >> 1, y), np.float32(stop - start)
            squares = quad(0, 0, 0, 0)
            for i in range(0, features, 4):
                own, at = features_at(window, pixel, i), piece * features + i
                store_quad(moments.sums, at, load_quad(moments.sums, at) + own * length)
                squares += own * own
            flat(moments.squares)[piece] += quad_total(squares) * length
            size[piece] += stop - start


@kernel
def _mark_edges(
    runs: Runs, pieces: Ints, seams: tuple[bool, bool, bool, bool], edges: Ints, open_groups: Ints
) -> None:
    height = len(runs.row_starts) - 1
    for piece in range(len(open_groups)):
        flat(open_groups)[piece] = FINISHED
    for edge in TOP, BOTTOM, LEFT, RIGHT:
        if not seams[edge]:
            continue
        is_row = edge <= BOTTOM
        run = np.int64(runs.row_starts[0 if edge == TOP else height - 1])
        for i in range(runs.ends[len(runs.ends) - 1] if is_row else height):
            if is_row:
                run += i == flat(runs.ends)[run]
            else:
                run = runs.row_starts[i] + 0 if edge == LEFT else runs.row_starts[i + 1] - 1
            flat(edges)[edge * edges.shape[1] + i] = piece = flat(pieces)[run]
            if piece >= 0:
                flat(open_groups)[piece] = flat(runs.indices)[run]


@kernel
def _find_seam(regions: Regions, numbers: Ints, edges: Ints, ranks: Ints, places: Ints) -> int:
    """Count the involved regions, and renumber the contacts and the edges' pieces to them."""
    contact, edge, rank, involved = flat(regions.contacts), flat(edges), flat(ranks), 0
    for i in range(len(ranks)):
        rank[i] = flat(regions.open_groups)[i] != FINISHED
    for i in range(regions.contacts.size):
        rank[contact[i]] = 1
    for i in range(len(ranks)):
        flat(places)[involved] = i
        rank[i], involved = involved, involved + rank[i]
    for i in range(regions.contacts.size):
        contact[i] = rank[contact[i]]
    for i in range(edges.size):
        edge[i] = rank[flat(numbers)[edge[i]]] if edge[i] >= 0 else -1
    return involved


@routine
def _seam(regions: Regions, numbers: Ints, edges: Ints) -> Seam:
    """`edges` are of pieces, and `numbers` has each piece's region."""
    count = len(regions.open_groups)
    places = np.empty(count + 1, np.int32)
    places = places[: _find_seam(regions, numbers, edges, np.empty(count, np.int32), places)].copy()
    groups = taken(regions.open_groups, places)
    involved = Regions(moments_at(regions.moments, places), groups, regions.contacts.copy())
    return Seam(involved, edges, places, count)


@routine
def block_regions(
    window: Window,
    image: Ints,
    groups: Ints,
    block: Box,
    layout: Layout,
    minimum: Minimum,
    joins_lone: bool,
    room: Scratch,
) -> BlockRegions:
    """`groups[value + 1]` is the group of a value of the image, or -1. Rows may be padded."""
    height, width = block.bottom - block.top, block.right - block.left
    most, words = height * width + 1, -(-width // WORD)
    rows = _Rows(
        empty(room, (3, 3 + words * WORD), np.int32),
        np.empty(2 * words, np.int64),
        empty(room, (most, 2), np.int32),
    )
    ends, indices = empty(room, (most,), np.int32), empty(room, (most,), np.int32)
    pieces, contacts = empty(room, (most,), np.int32), empty(room, (2 * most, 2), np.int32)
    runs = Runs(ends, indices, np.empty(height + 1, np.int32))
    count, piece_count, touching = _find_pieces(
        window, joins_lone, image, width, groups, rows, runs, pieces, contacts
    )
    runs, pieces = Runs(ends[:count], indices[:count], runs.row_starts), pieces[:count]

    moments = Moments(
        empty(room, (piece_count,), np.int64),
        empty(room, (piece_count, window.row_size), np.float32),
        empty(room, (piece_count,), np.float32),
    )
    open_groups, edges = empty(room, (piece_count,), np.int32), new_edges(layout)
    _estimate_moments(window, runs, pieces, moments)
    _mark_edges(runs, pieces, seams_of(block, layout), edges, open_groups)
    regions, numbers = absorb_small(
        Regions(moments, open_groups, contacts[:touching]), minimum, room
    )
    sizes, sums, squares = regions.moments
    return BlockRegions(
        relabelled(Runs(runs.ends, pieces, runs.row_starts), numbers),
        Moments(sizes.copy(), sums.copy(), squares.copy()),
        _seam(regions, numbers, edges),
    )
