"""How a picture's values become features. Importing it does not load Numba."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from segmenter.arrays import Doubles, Ints

MOST_FEATURES = 512
U_LIMIT, V_LIMIT = 112, 157  # |U| and |V| stay under these


def yuv_of(red: float, green: float, blue: float) -> tuple[float, float, float]:
    luma = 0.299 * red + 0.587 * green + 0.114 * blue
    return luma, 0.492 * (blue - luma), 0.877 * (red - luma)


RED, GREEN, BLUE = yuv_of(1, 0, 0), yuv_of(0, 1, 0), yuv_of(0, 0, 1)
"""The Y, U and V of one level of each."""
TO_YUV = np.array([RED, GREEN, BLUE])  # for rows of colours
TO_RGB = np.linalg.inv(TO_YUV)


def level_of(kind: np.dtype[Any]) -> float:
    """An 8-bit level, in colours of this type."""
    return float(1 if kind.kind == "f" else np.iinfo(kind).max) / 255


@dataclass(frozen=True)
class Scale:
    """A feature is (value − origin) / bandwidth, for each chosen band. Colours then become YUV."""

    chosen: Ints
    origins: Doubles
    bandwidths: Doubles  # for colour, in 8-bit levels
    is_colour: bool

    @property
    def row_size(self) -> int:
        return -(-len(self.chosen) // 4) * 4
