"""The features that are segmented: YUV for colour, or any number of bands.

Features are float32 and measured in range bandwidths, so that no later step needs to know a file's
type, gain or offset. A row of them is padded with zeros to a whole number of quads.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from segmenter.arrays import Bytes, Doubles, Floats, Ints, Real
from segmenter.core.blocks import Box
from segmenter.core.runtime.jit import flat, frozen, inline, kernel
from segmenter.core.runtime.prefetch import prefetch
from segmenter.core.runtime.quads import (
    Quad,
    load_quad,
    load_triple,
    quad,
    quad_item,
    quad_total,
    store_quad,
)
from segmenter.core.runtime.scratch import Scratch, empty
from segmenter.core.scale import BLUE, GREEN, RED, Scale, level_of

_FARTHEST = 1e15  # bandwidths; sums of the squares of these still fit float32
_FINEST_FOR_BYTES = 1.0  # levels; a narrower bandwidth has more colour bins than a key can number
_READ_AS_THEY_ARE = (np.uint8, np.uint16, np.float32)


class Window(NamedTuple):
    """A block's pixels, within 8-bit colours or within rows of features."""

    values: NDArray[Any]  # (H, W, 3) uint8, or (H, W, 4k) float32
    corner: int  # the flat index of the block's first pixel
    scale: np.float32  # of 8-bit colours: bandwidths for each level
    row_size: int  # of features


@dataclass(frozen=True)
class Pixels:
    """A picture's values, or those of a part of it."""

    values: NDArray[Any]  # (H, W, B)
    alpha: Bytes | None  # 0 where a pixel is in no segment
    area: Box  # where they lie in the picture
    scale: Scale

    def window(self, block: Box, room: Scratch) -> Window:
        block, scale, values = block.within(self.area), self.scale, self.values
        corner = block.top * values.shape[1] + block.left
        if scale.is_colour and values.dtype == np.uint8:
            if scale.bandwidths[0] >= _FINEST_FOR_BYTES:
                return Window(frozen(values), corner, np.float32(1 / scale.bandwidths[0]), 4)
        elif values.dtype not in _READ_AS_THEY_ARE:
            values, corner = values[block.slices()].astype(np.float64), 0
        rows = empty(room, (block.height, block.width, scale.row_size), np.float32)
        gains = 1 / (scale.bandwidths * (level_of(self.values.dtype) if scale.is_colour else 1))
        _convert(frozen(values), corner, scale.chosen, scale.origins, gains, scale.is_colour, rows)
        return Window(rows, 0, np.float32(1), scale.row_size)

    def opacity(self, block: Box) -> Bytes:
        """The block's alpha, which has no rows if the picture has none."""
        if self.alpha is None:
            return frozen(np.empty((0, 0), np.uint8))
        return frozen(self.alpha[block.within(self.area).slices()])


@inline
def _yuv(rgb: Quad) -> Quad:
    return (
        quad(RED[0], RED[1], RED[2], 0) * quad_item(rgb, 0)
        + quad(GREEN[0], GREEN[1], GREEN[2], 0) * quad_item(rgb, 1)
        + quad(BLUE[0], BLUE[1], BLUE[2], 0) * quad_item(rgb, 2)
    )


@kernel
def _convert(
    values: NDArray[Any],
    corner: int,
    chosen: Ints,
    origins: Doubles,
    gains: Doubles,
    is_colour: bool,
    rows: Floats,
) -> None:
    height, width, row_size = rows.shape
    value, feature, bands = flat(values), flat(rows), values.shape[2]
    for y in range(height):
        source, target = (corner + y * values.shape[1]) * bands, y * width * row_size
        for at in range(target + row_size - 4, target + width * row_size, row_size):
            store_quad(rows, at, 0)  # the padding
        for i in range(len(chosen)):
            band, origin, gain = chosen[i], origins[i], gains[i]
            for x in range(width):
                scaled = (value[source + x * bands + band] - origin) * gain
                within = min(max(scaled, -_FARTHEST), _FARTHEST)
                feature[target + x * row_size + i] = within if scaled == scaled else 0
        for at in range(target, target + width * 4 * is_colour, 4):
            store_quad(rows, at, _yuv(load_quad(rows, at)))


def _holds_bytes(_: Any, array: Any) -> Any:
    answer = array.dtype == types.uint8
    return types.boolean(array), lambda context, *_: context.get_constant(types.boolean, answer)


holds_bytes = intrinsic(_holds_bytes)
"""holds_bytes(array): known when a kernel is compiled, which then leaves the other branch out."""


@inline
def floor(value: float) -> int:
    """`math.floor` would be a call into a library."""
    return int(np.floor(value))


@inline
def pixel_at(window: Window, x: int, y: int) -> int:
    return int(window.corner + y * window.values.shape[1] + x)


@inline
def prefetch_pixels(window: Window, x: int, y: int, count: int) -> None:
    size = window.values.shape[2]
    prefetch(window.values, pixel_at(window, x, y) * size, count * size)


@inline
def row_size(window: Window) -> int:
    return 4 if holds_bytes(window.values) else window.row_size


@inline
def values_at(window: Window, pixel: int, first_value: int) -> Quad:
    """Four of a pixel's values: its red, green and blue levels, or features."""
    if holds_bytes(window.values):
        return load_triple(window.values, 3 * pixel)
    return load_quad(window.values, pixel * window.row_size + first_value)


@inline
def as_features(window: Window, values: Quad) -> Quad:
    """The change is linear, so it also serves a mean of values."""
    return _yuv(values) * window.scale if holds_bytes(window.values) else values


@inline
def features_at(window: Window, pixel: int, first_feature: int) -> Quad:
    return as_features(window, values_at(window, pixel, first_feature))


@inline
def squared_distance(rows: Floats, one: int, other_rows: Floats, other: int) -> float:
    size = rows.shape[1]
    apart = load_quad(rows, one * size) - load_quad(other_rows, other * size)
    squares = apart * apart
    i = 4
    while i < size:  # colour has one quad, and so no loop
        apart = load_quad(rows, one * size + i) - load_quad(other_rows, other * size + i)
        squares += apart * apart
        i += 4
    summed: float = quad_total(squares)
    return summed


@inline
def set_row(rows: Floats, target: int, source_rows: Floats, source: int, factor: Real) -> None:
    """rows[target] = factor × source_rows[source]"""
    size = rows.shape[1]
    store_quad(rows, target * size, load_quad(source_rows, source * size) * factor)
    i = 4
    while i < size:
        store_quad(rows, target * size + i, load_quad(source_rows, source * size + i) * factor)
        i += 4


@inline
def mix_row(
    rows: Floats, target: int, kept: Real, source_rows: Floats, source: int, factor: Real
) -> None:
    """rows[target] = kept × rows[target] + factor × source_rows[source]"""
    size = rows.shape[1]
    at, source_at = target * size, source * size
    store_quad(rows, at, load_quad(rows, at) * kept + load_quad(source_rows, source_at) * factor)
    i = 4
    while i < size:
        added = load_quad(source_rows, source_at + i) * factor
        store_quad(rows, at + i, load_quad(rows, at + i) * kept + added)
        i += 4


@inline
def move_row(rows: Floats, target: int, source_rows: Floats, source: int, share: Real) -> None:
    """Move a row part of the way to another. Equal rows stay exactly as they are."""
    size = rows.shape[1]
    at, source_at = target * size, source * size
    own = load_quad(rows, at)
    store_quad(rows, at, own + (load_quad(source_rows, source_at) - own) * share)
    i = 4
    while i < size:
        own = load_quad(rows, at + i)
        store_quad(rows, at + i, own + (load_quad(source_rows, source_at + i) - own) * share)
        i += 4
