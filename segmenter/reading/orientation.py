"""Turning a picture upright, as its EXIF orientation says."""

from collections.abc import Callable

import numpy as np

from segmenter.core.runtime.threads import ThreadPool
from segmenter.picture.ownership import sealed
from segmenter.reading.raster import Samples, Window

_TILE_PIXELS = 1 << 18

# For each orientation, the steps along stored rows and columns; 5 to 8 then swap the two.
_STEPS = {2: (1, -1), 3: (-1, -1), 4: (-1, 1), 6: (-1, 1), 7: (-1, -1), 8: (1, -1)}


def is_sideways(orientation: int) -> bool:
    return orientation in (5, 6, 7, 8)


def stored_window(window: Window, height: int, width: int, orientation: int) -> Window:
    """Where a window of the upright picture lies among the stored pixels, which have this size."""
    sides = window[::-1] if is_sideways(orientation) else window
    rows, columns = (
        side if step > 0 else slice(size - side.stop, size - side.start)
        for side, size, step in zip(
            sides, (height, width), _STEPS.get(orientation, (1, 1)), strict=True
        )
    )
    return rows, columns


def upright(
    samples: Samples,
    orientation: int,
    pool: ThreadPool,
    convert: Callable[[Samples], Samples] = lambda tile: tile,
) -> Samples:
    """A new array of the (H, W, S) samples, converted on the way in tiles that fit the cache."""
    height, width = samples.shape[:2]
    swapped, corner = is_sideways(orientation), convert(samples[:1, :1])
    channels = corner.shape[2]
    turned = np.empty((*((width, height) if swapped else (height, width)), channels), corner.dtype)
    down, across = _STEPS.get(orientation, (1, 1))
    stored = (turned.swapaxes(0, 1) if swapped else turned)[::down, ::across]
    rows = min(height, 512 if swapped else max(1, _TILE_PIXELS // width))
    columns = _TILE_PIXELS // rows
    tiles = [
        np.s_[top : top + rows, left : left + columns]
        for top in range(0, height, rows)
        for left in range(0, width, columns)
    ]

    def place(index: int) -> None:
        pixels, target = convert(samples[tiles[index]]), stored[tiles[index]]
        if not swapped and across == 1 and pixels.strides[2] == pixels.itemsize:
            target[...] = pixels
            return
        for channel in range(channels):  # NumPy is slow over a short last axis
            target[..., channel] = pixels[..., channel]

    pool.map(place, len(tiles))
    return sealed(turned)
