"""Reduced copies of an image, so that drawing it costs the same at any size and zoom."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from PIL import Image

from segmenter.arrays import Bytes
from segmenter.core.runtime.threads import ThreadPool
from segmenter.progress import Progress

_SMALLEST_SIDE = 768
_BAND_PIXELS = 1 << 19


def reduced(image: Bytes, factor: int, progress: Progress) -> Bytes:
    """The mean of each square of `factor` pixels a side. RGBA is weighed by its alpha."""
    height, width, channels = image.shape
    out = np.empty((-(-height // factor), -(-width // factor), channels), np.uint8)

    def reduce_band(top: int, bottom: int) -> None:
        out[top:bottom] = Image.fromarray(image[top * factor : bottom * factor]).reduce(factor)

    ThreadPool(progress=progress).spans(
        reduce_band, len(out), max(1, _BAND_PIXELS // (width * factor))
    )
    return out


@dataclass(frozen=True, eq=False)
class Pyramid:
    """RGB or RGBA images, each half the size of the one before."""

    levels: tuple[Bytes, ...]
    step: int = 1  # how many of the picture's pixels a side each pixel of the first level covers

    @property
    def complete(self) -> bool:
        return bool(max(self.levels[-1].shape[:2]) <= _SMALLEST_SIDE)

    def completed(self, progress: Progress) -> "Pyramid":
        if self.complete:
            return self
        levels = (*self.levels, reduced(self.levels[-1], 2, progress))
        return Pyramid(levels, self.step).completed(progress)

    def level_for(self, zoom: float) -> tuple[Bytes, int]:
        """The smallest image that still has a pixel for each of the screen's, and its step."""
        index = 0
        while index + 1 < len(self.levels) and zoom * (self.step << (index + 1)) <= 1:
            index += 1
        return self.levels[index], self.step << index


class Closer(NamedTuple):
    """What is in view of a scene, as finely as the screen shows it."""

    pyramid: Pyramid
    size: tuple[int, int]  # in the scene's pixels
    corner: tuple[int, int]
