"""Small patches that stand for a whole picture.

Their places depend on the picture's size alone, so a scene that is read tile by tile gives the
same sample, and so the same display range and automatic settings, as one held in memory.
"""

from functools import cache
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from segmenter.arrays import Doubles, Longs

Scalar = TypeVar("Scalar", bound=np.generic)

PATCHES, PATCH_SIDE = 600, 8


@cache
def _places() -> Doubles:
    """Points spread evenly over a unit square, on no grid (Roberts' R2 sequence)."""
    places: Doubles = (0.5 + np.arange(PATCHES) * 1.3247179572 ** -np.array([[1.0], [2.0]])) % 1
    return places


def sample_places(height: int, width: int) -> tuple[Longs, Longs]:
    """Rows and columns that broadcast to (PATCHES, PATCH_SIDE, PATCH_SIDE)."""
    top, left = (_places() * [[height], [width]]).astype(np.int64)[:, :, None, None]
    # Pixels of a patch are two apart, since cameras and JPEG blur noise between neighbours.
    steps = 2 * np.arange(PATCH_SIDE)
    return np.minimum(top + steps[:, None], height - 1), np.minimum(left + steps, width - 1)


def sample_of(array: NDArray[Scalar]) -> NDArray[Scalar]:
    """The patches of a contiguous (H, W) or (H, W, B) array."""
    height, width = array.shape[:2]
    rows, columns = sample_places(height, width)
    pixels: NDArray[Scalar] = array.reshape(-1, *array.shape[2:])
    return np.asarray(pixels.take(rows * width + columns, axis=0))
