"""The views of a result."""

import numpy as np

from segmenter.arrays import Bytes
from segmenter.core.regions.runs import draw_boundaries
from segmenter.core.runtime.jit import frozen
from segmenter.core.runtime.threads import ThreadPool
from segmenter.segmentation.result import Result
from segmenter.settings import check_view

_BOUNDARY_COLOUR = (255, 230, 0)
_PIXELS_PER_LINE_WIDTH = 1200  # lines stay visible when a large picture is fitted to a screen


def render(result: Result, view: str = "colors") -> Bytes:
    """One of `settings.VIEWS` at full resolution: RGB, or RGBA if the picture has alpha."""
    check_view(view)
    match view:
        case "colors":
            return result.image()
        case "boundaries":
            return _boundaries(result)
        case "distinct":
            return result.image(distinct_colors(result.count + 1))
        case _:
            return result.filtered()


def distinct_colors(count: int) -> Bytes:
    """Colours spread evenly over the RGB cube, close labels far apart (Roberts' R3 sequence)."""
    steps = 1.2207440846 ** -np.arange(1, 4)
    return (40 + 215 * ((0.5 + np.arange(count)[:, None] * steps) % 1)).astype(np.uint8)


def _boundaries(result: Result) -> Bytes:
    picture = result.picture
    image = picture.rgb.copy() if picture.alpha is None else picture.pixels()
    thickness = max(1, round(max(picture.width, picture.height) / _PIXELS_PER_LINE_WIDTH))
    colour = frozen(np.array(_BOUNDARY_COLOUR, np.uint8))
    draw_boundaries(result.runs, colour, thickness, image, ThreadPool())
    return image
