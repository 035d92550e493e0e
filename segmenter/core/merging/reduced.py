"""The reduced copy that merging looks at, so that its cues mean the same at any resolution."""

import math

import numpy as np
from PIL import Image

from segmenter.arrays import Bytes, Floats
from segmenter.core.colour import to_yuv
from segmenter.core.runtime.jit import flat, frozen, kernel

_MOST_CELLS = 240 * 160  # a cell is 2×2 pixels of the copy
_CONTRAST_FLOOR = 12  # levels; keeps the noise in a blank picture from being stretched


def reduce(rgb: Bytes, alpha: Bytes | None) -> Bytes:
    """An RGB or RGBA copy with even sides, in which hidden colours have no part."""
    height, width = rgb.shape[:2]
    scale = min(1, math.sqrt(_MOST_CELLS / (height * width)))
    columns, rows = (2 * min(4096, max(1, int(side * scale + 0.5))) for side in (width, height))
    if alpha is None and 0 <= width - columns <= 1 and 0 <= height - rows <= 1:
        return rgb[:rows, :columns]
    skip = np.s_[:: max(1, height // (3 * rows)), :: max(1, width // (3 * columns))]
    pixels = rgb[skip]
    if alpha is not None:
        shown = alpha[skip][:, :, None] > 0
        pixels = np.dstack([pixels * shown, shown * np.uint8(255)])
    return np.asarray(Image.fromarray(pixels).resize((columns, rows), Image.Resampling.HAMMING))


@kernel
def _fill_planes(pixels: Bytes, planes: Floats) -> None:
    _, rows, columns = planes.shape
    step, source, plane = pixels.shape[2], flat(pixels), flat(planes)
    for y in range(rows):
        for x in range(columns):
            luma = u = v = across = down = diagonal = 0.0
            shown = True
            for corner in range(4):
                at = step * ((2 * y + corner // 2) * 2 * columns + 2 * x + corner % 2)
                here, here_u, here_v = to_yuv(source[at], source[at + 1], source[at + 2])
                right, low = corner % 2 * 2 - 1, corner // 2 * 2 - 1
                luma, u, v = luma + here / 4, u + here_u / 4, v + here_v / 4
                across, down = across + right * here, down + low * here
                diagonal += right * low * here
                shown &= step == 3 or source[at + 3] > 0
            for i, value in enumerate((luma, u, v, across, down, diagonal, 1.0)):
                plane[(i * rows + y) * columns + x] = value * shown


def cell_planes(pixels: Bytes) -> tuple[Floats, float]:
    """Each cell's Y, U, V and three luma differences, in units of contrast; and that contrast."""
    planes = np.empty((7, pixels.shape[0] // 2, pixels.shape[1] // 2), np.float32)
    _fill_planes(frozen(pixels), planes)
    colour, shown = planes[:3], planes[6]
    cells = max(1.0, float(shown.sum()))
    colour -= colour.sum(axis=(1, 2), keepdims=True) / cells * shown
    contrast = math.sqrt(float(np.square(colour).sum()) / cells) + _CONTRAST_FLOOR
    gains = np.array([1, 4, 4, 1, 1, 2], np.float32) / contrast
    return planes[:6] * gains[:, None, None], contrast
