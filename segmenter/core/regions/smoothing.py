"""Smooths the borders that no contrast holds in place.

A pixel goes over to the segment that holds most of its neighbourhood, unless its features are much
closer to its own segment's mean. How much closer depends on how mottled the two segments are.
So skies and fur flow, while real corners and thin lines stay.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from segmenter.arrays import Floats, Ints, Real
from segmenter.core.blocks import Box
from segmenter.core.features import (
    Window,
    pixel_at,
    prefetch_pixels,
)
from segmenter.core.regions.fit import (
    FEATURES,
    SECONDS,
    WINNERS,
    Models,
    lay_out_features,
    misfit,
    unblend,
)
from segmenter.core.regions.runs import Runs, paint_indices
from segmenter.core.regions.sewing import Patchwork
from segmenter.core.regions.teeth import MOST_REACH, trim_teeth
from segmenter.core.regions.votes import (
    GAPS,
    NO_PLANE,
    NODES,
    Votes,
    blur_counts,
    count_pixels,
    new_votes,
    plane_of,
    share_at,
    start_rows,
)
from segmenter.core.runtime.bitmasks import lowest
from segmenter.core.runtime.jit import flat, inline, kernel, routine
from segmenter.core.runtime.lanes import (
    WIDTH,
    Lanes,
    bits,
    counting,
    equal_to,
    fill_where,
    first,
    lane_stack,
    splat,
    store,
    where,
)
from segmenter.core.runtime.prefetch import prefetch
from segmenter.core.runtime.scratch import Scratch

_LARGEST_STEP = 85  # a pixel hears nodes up to three steps away, which must lie in the next block
_PLIANCY = 8
_LEAST_SPECK = 3  # pixels
_AHEAD = 24  # pixels
_MOST_RIVALS = 2 * NODES
_node_stack, _rival_stack = lane_stack(NODES), lane_stack(_MOST_RIVALS)


class Smoothing(NamedTuple):
    step: int  # between the lattice's nodes, in pixels
    side_weight: float  # of a node's neighbours in the blur
    pliancy: float  # how readily contrast gives way
    tooth_reach: int  # of the square that wears teeth down
    speck_size: int  # a smaller region stays only if it stands out

    @property
    def reach(self) -> int:
        return 3 * self.step


class _Chunk(NamedTuple):
    """Up to WIDTH columns of the rows between two rows of nodes."""

    node_row: int
    first_node: int
    nodes: int
    tents: Any  # each node's weight in each column
    rivals: Ints  # the planes that win at one of its nodes
    tops: Any  # their shares in each column, at the upper and lower nodes
    bottoms: Any


def smoothing_for(radius: float, boldness: float) -> Smoothing:
    """The neighbourhood is a bell whose standard deviation is `radius`."""
    step = min(_LARGEST_STEP, math.ceil(radius / 0.95))
    # Counting in boxes and interpolating between nodes give a variance of a quarter step².
    side_weight = min(1 / 3, max(0.0, ((radius / step) ** 2 - 0.25) / 2))
    tooth_reach = min(MOST_REACH, int(radius / 2))
    speck_size = max(_LEAST_SPECK, round(radius**2 / 8))
    return Smoothing(step, side_weight, _PLIANCY * boldness, tooth_reach, speck_size)


@inline
def _is_within(new_misfit: Lanes, own_misfit: Lanes, leeway: Lanes) -> Lanes:
    """√new_misfit < √own_misfit + √leeway, without the roots."""
    excess = new_misfit - own_misfit - leeway
    return (excess < 0) | (excess * excess < 4 * leeway * own_misfit)


@inline
def _shares_along(votes: Votes, plane: int, node_row: int, chunk: _Chunk) -> Lanes:
    shares = splat(0)
    for i in range(chunk.nodes):
        shares += chunk.tents[i] * share_at(votes, plane, node_row, chunk.first_node + i)
    return shares


@inline
def _smooth_pixels(
    window: Window,
    pixel: int,
    image: Ints,
    at: int,
    count: int,
    down: Real,
    chunk: _Chunk,
    votes: Votes,
    models: Models,
    smoothing: Smoothing,
    lanes: Floats,
) -> None:
    """Decide `count` pixels of one row, which lies `down` of the way to the lower nodes."""
    segment_of, rivals, spread = flat(votes.segments), flat(chunk.rivals), flat(models.spreads)
    largest = second = own_share = splat(0)
    winner = runner_up = splat(-1)
    is_known = first(0)
    for k in range(len(chunk.rivals)):
        share = chunk.tops[k] + (chunk.bottoms[k] - chunk.tops[k]) * down
        is_own, wins = equal_to(image, at, segment_of[rivals[k]]), largest < share
        own_share, is_known = where(is_own, share, own_share), is_known | is_own
        runner_up = where(wins, winner, where(second < share, k, runner_up))
        second = where(wins, largest, where(second < share, share, second))
        winner, largest = where(wins, k, winner), where(wins, share, largest)
    outvoted = first(count) & ~equal_to(image, at, -1) & (own_share < largest)
    if not bits(outvoted):
        return
    lay_out_features(window, pixel, count, lanes)
    own_misfit = own_spread = new_misfit = new_spread = splat(0)
    for k in range(len(chunk.rivals)):
        segment = segment_of[rivals[k]]
        apart, is_own = misfit(window, lanes, models, segment), equal_to(image, at, segment)
        wins = (winner - k) * (winner - k) < 1
        own_misfit, new_misfit = where(is_own, apart, own_misfit), where(wins, apart, new_misfit)
        own_spread = where(is_own, spread[segment], own_spread)
        new_spread = where(wins, spread[segment], new_spread)
    unknown = bits(outvoted & ~is_known)
    while unknown:
        segment = flat(image)[at + lowest(unknown)]
        is_own, plane = equal_to(image, at, segment), plane_of(votes, segment)
        unknown &= ~bits(is_own)
        top = _shares_along(votes, plane, chunk.node_row, chunk)
        share = top + (_shares_along(votes, plane, chunk.node_row + 1, chunk) - top) * down
        own_share = where(is_own, share, own_share)
        own_misfit = where(is_own, misfit(window, lanes, models, segment), own_misfit)
        own_spread = where(is_own, spread[segment], own_spread)
    outvoted &= own_share < largest
    gives_way = outvoted & _is_within(
        new_misfit, own_misfit, own_spread * new_spread * smoothing.pliancy
    )
    for k in range(len(chunk.rivals)):
        fill_where(image, at, gives_way & ((winner - k) * (winner - k) < 1), segment_of[rivals[k]])

    slivers = bits(outvoted & ~gives_way & (own_share < second))
    store(lanes, WINNERS * WIDTH, winner)
    store(lanes, SECONDS * WIDTH, runner_up)
    while slivers:
        lane = lowest(slivers)
        slivers &= slivers - 1
        one = segment_of[rivals[int(flat(lanes)[WINNERS * WIDTH + lane])]]
        other = segment_of[rivals[int(flat(lanes)[SECONDS * WIDTH + lane])]]
        flat(image)[at + lane] = unblend(lanes, lane, models, flat(image)[at + lane], one, other)


@inline
def _list_rivals(votes: Votes, node_row: int, first_node: int, nodes: int, rivals: Ints) -> int:
    count, last = 0, NO_PLANE
    for row in range(node_row, node_row + 2):
        for node in range(first_node, first_node + nodes):
            plane = int(flat(votes.winners)[row * NODES + node])
            if plane != last and plane != NO_PLANE:
                flat(rivals)[count], last, earlier = plane, plane, 0
                while flat(rivals)[earlier] != plane:
                    earlier += 1
                count += earlier == count
    return count


@kernel
def _smooth_block(
    window: Window,
    runs: Runs,
    area: Box,
    block: Box,
    seen: Box,
    models: Models,
    smoothing: Smoothing,
    votes: Votes,
    rivals: Ints,
    lanes: Floats,
    image: Ints,
) -> None:
    """The boxes lie in the picture: `runs` cover `area`, `image` the block, and votes `seen`."""
    step, half = smoothing.step, smoothing.step // 2
    tents, tops, bottoms = _node_stack(), _rival_stack(), _rival_stack()
    per_step, full = np.float32(1 / step), np.float32(step * step * (1 - 1e-5))
    first_top, first_left = (
        ((block.top - half) // step - 1) * step,
        ((block.left - half) // step - 1) * step,
    )
    for top in range(first_top, block.bottom - step - half, GAPS * step):
        rows = max(top, seen.top) - area.top, min(top + NODES * step, seen.bottom) - area.top
        start_rows(votes, runs, rows[0], rows[1], max(first_left, seen.left) - area.left)
        for left in range(first_left, block.right - step - half, GAPS * step):
            tile = Box(top - area.top, 0, left - area.left, 0)
            columns = (
                max(left, seen.left) - area.left,
                min(left + NODES * step, seen.right) - area.left,
            )
            counted = Box(rows[0], rows[1], columns[0], columns[1])
            planes, is_plain = count_pixels(votes, runs, models.sizes, tile, counted, step)
            if is_plain:
                continue
            blur_counts(votes, planes, np.float32(smoothing.side_weight))
            right = min(block.right, left + (GAPS + 1) * step + half)
            for x in range(max(block.left, left + step + half), right, WIDTH):
                count = min(WIDTH, right - x)
                first_node = (x - left - half) // step
                nodes = (x + count - 1 - left - half) // step + 2 - first_node
                across = (counting(x - left) + 0.5) * per_step - 0.5
                for i in range(nodes):
                    apart = across - (first_node + i)
                    tent = 1 - where(apart < 0, 0 - apart, apart)
                    tents[i] = where(tent < 0, 0, tent)
                for node_row in range(1, GAPS + 1):
                    y_from = max(block.top, top + node_row * step + half)
                    y_to = min(block.bottom, top + (node_row + 1) * step + half)
                    if y_from >= y_to:
                        continue
                    for y in range(y_from - block.top, y_to - block.top):  # for the next chunks
                        prefetch(image, y * image.shape[1] + x - block.left + _AHEAD, 0)
                        prefetch_pixels(window, x - block.left + _AHEAD, y, 0)
                    found = _list_rivals(votes, node_row, first_node, nodes, rivals)
                    chunk = _Chunk(
                        node_row, first_node, nodes, tents, rivals[:found], tops, bottoms
                    )
                    for k in range(found):
                        tops[k] = _shares_along(votes, flat(rivals)[k], node_row, chunk)
                        bottoms[k] = _shares_along(votes, flat(rivals)[k], node_row + 1, chunk)
                    if found == 1 and not bits(
                        first(count) & ((tops[0] < full) | (bottoms[0] < full))
                    ):
                        continue
                    sole = flat(votes.segments)[flat(rivals)[0]]
                    for y in range(y_from, y_to if found else y_from):
                        at = (y - block.top) * image.shape[1] + x - block.left
                        if found == 1 and not bits(first(count) & ~equal_to(image, at, sole)):
                            continue
                        pixel = pixel_at(window, x - block.left, y - block.top)
                        down = np.float32(y - top + 0.5) * per_step - np.float32(node_row + 0.5)
                        _smooth_pixels(
                            window,
                            pixel,
                            image,
                            at,
                            count,
                            down,
                            chunk,
                            votes,
                            models,
                            smoothing,
                            lanes,
                        )


@routine
def _smoothed(
    window: Window,
    runs: Runs,
    area: Box,
    block: Box,
    within: Box,
    seen: Box,
    models: Models,
    smoothing: Smoothing,
    room: Scratch,
) -> Ints:
    image, votes = paint_indices(runs, within, room), new_votes(smoothing.step, room)
    rivals = np.zeros(_MOST_RIVALS + 1, np.int32)
    lanes = np.zeros((FEATURES + window.row_size, WIDTH), np.float32)
    _smooth_block(window, runs, area, block, seen, models, smoothing, votes, rivals, lanes, image)
    return image


def smoothed_block(
    window: Window,
    patchwork: Patchwork,
    models: Models,
    block: Box,
    smoothing: Smoothing,
    room: Scratch,
) -> Ints:
    """The patchwork's index for each of the block's pixels, in padded rows."""
    area = patchwork.area
    within, seen = block.within(area), block.grown(smoothing.reach).clipped(area)
    image = _smoothed(window, patchwork.runs, area, block, within, seen, models, smoothing, room)
    if smoothing.tooth_reach > 1:
        trim_teeth(window, image, block.width, models, smoothing.tooth_reach)
    return image
