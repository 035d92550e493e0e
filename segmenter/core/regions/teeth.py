"""Takes off the teeth that noise and texture leave where contrast holds a border in place.

This is a second vote, among a pixel's nearest few. Between calm segments it overrules less
contrast than the first, so corners and lines stay. Between mottled ones it overrules more.
"""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from segmenter.arrays import Floats, Ints, Longs
from segmenter.core.features import Window, features_at, pixel_at, row_size, squared_distance
from segmenter.core.regions.fit import Models
from segmenter.core.runtime.bitmasks import lowest, matching
from segmenter.core.runtime.jit import flat, inline, kernel
from segmenter.core.runtime.lanes import WIDTH, aligned, bits, equal_to, load, splat, store, where
from segmenter.core.runtime.quads import store_quad

MOST_REACH = 4
_SIDE = 16  # of a tile
_HEARD = _SIDE + 2 * MOST_REACH  # pixels each way that vote in it
_PIECE = 6  # pixels of a row, whose votes are looked up together
_LEAST_SIZE = 256  # a smaller segment, such as a letter, is all teeth
_PLIANCY = 6
_matching = matching(_HEARD)


class _Bell(NamedTuple):
    weights: Floats  # of pixels up to MOST_REACH away
    across: Floats  # (pieces, 2 ** PIECE, SIDE): what a piece's set bits give each column


class _Tile(NamedTuple):
    unheard: Longs  # for each row, a bit for each pixel whose segment is yet to be counted
    across: Floats  # (HEARD, SIDE): one segment's votes, blurred along the rows
    own_shares: Floats  # (SIDE, SIDE)
    shares: Floats  # the winners'
    winners: Floats  # as places in `segments`
    segments: Ints  # those that were counted
    features: Floats  # (1, row size): of one pixel


@cache
def _bell(reach: int) -> _Bell:
    def weight(apart: Longs) -> Floats:
        return np.array(np.maximum(0, reach + 1 - np.abs(apart)), np.float32)

    given = weight(np.arange(_HEARD)[:, None] - MOST_REACH - np.arange(_SIDE))
    is_set = np.arange(1 << _PIECE)[:, None] >> np.arange(_PIECE) & 1
    across = aligned(_HEARD // _PIECE, 1 << _PIECE, _SIDE)
    across[:] = is_set @ given.reshape(-1, _PIECE, _SIDE)
    return _Bell(weight(np.arange(-MOST_REACH, MOST_REACH + 1)), across)


@inline
def _is_plain(image: Ints, top: int, left: int, rows: int, columns: int) -> bool:
    corner, unlike = top * image.shape[1] + left, 0
    for y in range(rows):
        for x in range(0, _SIDE, WIDTH):
            unlike |= (
                bits(~equal_to(image, corner + y * image.shape[1] + x, flat(image)[corner])) << x
            )
    return unlike & (1 << columns) - 1 == 0


@inline
def _count_across(
    image: Ints, width: int, top: int, left: int, segment: int, bell: _Bell, tile: _Tile
) -> None:
    """Pixels beyond the block have no vote."""
    start = min(max(0, left - MOST_REACH), image.shape[1] - _HEARD)
    within = (1 << min(_HEARD, width - start)) - 1
    for row in range(_HEARD):
        y, members = top + row - MOST_REACH, 0
        if 0 <= y < len(image):
            members = _matching(image, y * image.shape[1] + start, segment) & within
        members = members << MOST_REACH >> left - start
        flat(tile.unheard)[row] &= ~members >> MOST_REACH
        for x in range(0, _SIDE, WIDTH):
            votes = splat(0)
            for piece in range(_HEARD // _PIECE):
                entry = piece << _PIECE | members >> piece * _PIECE & (1 << _PIECE) - 1
                votes += load(bell.across, entry * _SIDE + x)
            store(tile.across, row * _SIDE + x, votes)


@inline
def _count_down(
    image: Ints, corner: int, rows: int, segment: int, place: int, bell: _Bell, tile: _Tile
) -> None:
    for y in range(rows):
        for x in range(0, _SIDE, WIDTH):
            at, share = y * _SIDE + x, splat(0)
            for i in range(2 * MOST_REACH + 1):
                share += load(tile.across, at + i * _SIDE) * flat(bell.weights)[i]
            is_own = equal_to(image, corner + y * image.shape[1] + x, segment)
            largest = load(tile.shares, at)
            store(tile.own_shares, at, where(is_own, share, load(tile.own_shares, at)))
            store(tile.winners, at, where(largest < share, place, load(tile.winners, at)))
            store(tile.shares, at, where(largest < share, share, largest))


@inline
def _gives_way(
    window: Window, pixel: int, own: int, winner: int, models: Models, row: Floats
) -> bool:
    for i in range(0, row_size(window), 4):
        store_quad(row, i, features_at(window, pixel, i))
    to_own = math.sqrt(squared_distance(row, 0, models.means, own))
    to_winner = math.sqrt(squared_distance(row, 0, models.means, winner))
    leeway = _PLIANCY * flat(models.spreads)[own] * flat(models.spreads)[winner]
    return bool(to_winner - to_own < leeway)


@kernel
def _trim(
    window: Window, image: Ints, width: int, models: Models, bell: _Bell, tile: _Tile
) -> None:
    segment_at, unheard, pitch = flat(image), flat(tile.unheard), image.shape[1]
    for top in range(0, len(image), _SIDE):
        for left in range(0, width, _SIDE):
            rows, columns = min(_SIDE, len(image) - top), min(_SIDE, width - left)
            if _is_plain(image, top, left, rows, columns):
                continue
            corner, rivals = top * pitch + left, 0
            for y in range(rows):
                unheard[MOST_REACH + y] = (1 << columns) - 1
            for at in range(0, _SIDE * _SIDE, WIDTH):
                store(tile.own_shares, at, np.inf)
                store(tile.shares, at, 0)
            for y in range(rows):
                while unheard[MOST_REACH + y]:
                    segment = segment_at[corner + y * pitch + lowest(unheard[MOST_REACH + y])]
                    _count_across(image, width, top, left, segment, bell, tile)
                    if segment >= 0 and flat(models.sizes)[segment] >= _LEAST_SIZE:
                        _count_down(image, corner, rows, segment, rivals, bell, tile)
                        flat(tile.segments)[rivals], rivals = segment, rivals + 1
            for at in range(0, rows * _SIDE, WIDTH):
                outvoted = bits(load(tile.own_shares, at) < load(tile.shares, at))
                while outvoted:
                    place, outvoted = at + lowest(outvoted), outvoted & (outvoted - 1)
                    x, y = left + place % _SIDE, top + place // _SIDE
                    own = segment_at[y * pitch + x]
                    winner = flat(tile.segments)[int(flat(tile.winners)[place])]
                    if x < width and _gives_way(
                        window, pixel_at(window, x, y), own, winner, models, tile.features
                    ):
                        segment_at[y * pitch + x] = winner


def trim_teeth(window: Window, image: Ints, width: int, models: Models, reach: int) -> None:
    """Of a block's padded `image` of segments, in place. Pixels up to `reach` away vote."""
    if image.shape[1] < _HEARD:
        return
    across, own_shares, shares, winners = aligned(4, _HEARD, _SIDE)
    unheard, segments = np.zeros(_HEARD, np.int64), np.zeros(_SIDE * _SIDE, np.int32)
    features = np.zeros((1, window.row_size), np.float32)
    tile = _Tile(unheard, across, own_shares, shares, winners, segments, features)
    _trim(window, image, width, models, _bell(reach), tile)
