"""What the network that adds detail to SAM's answer is told about each pixel."""

import math
from typing import NamedTuple

import numpy as np
from PIL import Image

from segmenter.arrays import Bools, Bytes, Floats, Ints
from segmenter.core.filters import gaussian_blur
from segmenter.core.matting import cues as matte
from segmenter.core.matting.blocks import TILE, padded
from segmenter.core.regions import spans
from segmenter.core.regions.spans import Shape
from segmenter.core.regions.windows import Window, colours_in, shares_in
from segmenter.core.runtime.jit import flat, inline, kernel
from segmenter.core.selection.scene import Request, Scene

_LOGIT, _CHANCE, _SIGN, _ON_MARK, _NEAR_MARK, _LIKE_MARK, _EARLIER, _CONTRAST = range(8)
_OWN_CUES = _CONTRAST + 3
CUES = matte.CUES + _OWN_CUES
_MOST_POINTS = 6  # that stand for a stroke


class View(NamedTuple):
    """A window of the picture on a grid of pixels, or a part of that."""

    rgb: Bytes
    logits: Floats  # SAM's, above 0 on the object
    selected: Floats  # so far. This and the next two are shares of a pixel.
    visible: Floats
    marked: Floats  # under earlier strokes; negative for those on the background
    points: Floats  # (n, 5): the row, column and colour of places along the new stroke
    sign: float  # 1 if the mark adds, and -1 if it removes

    def part(self, window: Window) -> "View":
        """The window may reach past the bottom and the right."""
        points = self.points - np.array([window.top, window.left, 0, 0, 0], np.float32)
        rgb = padded(self.rgb[window.slices], window)
        logits, selected, visible, marked = (padded(p[window.slices], window) for p in self[1:5])
        return View(rgb, logits, selected, visible, marked, points, self.sign)


def view_of(scene: Scene, request: Request, logits: Floats, window: Window, grid: Shape) -> View:
    """`logits` covers the whole picture."""
    width, sign = scene.shape[1], -1.0 if request.removes else 1.0
    visible, own, own_marks, other_marks = (
        shares_in(pixels, width, window, grid)
        for pixels in (scene.visible, request.own, request.own_marks, request.other_marks)
    )
    rgb = colours_in(scene.guide, window, grid)
    if spans.area(scene.visible) < math.prod(scene.shape):
        rgb = rgb * (visible > 0.99)[:, :, None]  # hidden colours have no part
    claimed = spans.difference(request.mark, request.own)[: 0 if request.is_box else None]
    middles = claimed[:: len(claimed) // _MOST_POINTS + 1].sum(axis=1, dtype=np.int64) // 2
    y, x = np.divmod(middles, width + 1)
    places = (np.stack([y, x], axis=1) + 0.5 - window[1::-1]) * grid / window.shape - 0.5
    return View(
        rgb,
        enlarged(logits, scene.shape, window, grid),
        visible - own if request.removes else own,
        visible,
        sign * (own_marks - other_marks),
        np.hstack([places, scene.guide[y, x]]).astype(np.float32),
        sign,
    )


def enlarged(cells: Floats | Bools, shape: Shape, window: Window, grid: Shape) -> Floats:
    """A window's part of the cells that cover a picture of this shape, interpolated on a grid."""
    left, top, right, bottom = np.multiply(window, cells.shape[::-1] * 2) / (shape[::-1] * 2)
    image = Image.fromarray(cells.astype(np.float32))
    return np.array(image.resize(grid[::-1], Image.Resampling.BILINEAR, (left, top, right, bottom)))


@inline
def _squashed(value: float, half: float) -> float:
    """From -2 to 2."""
    return 2 * value / (abs(value) + half)


@kernel
def _describe(view: View, smooth: Floats, corners: Ints, colour_cues: Floats, cues: Floats) -> None:
    """`view.marked` is blurred, and `smooth` is the blurred picture."""
    level, mean, given, cue = flat(view.rgb), flat(smooth), flat(colour_cues), flat(cues)
    point, width = flat(view.points), view.logits.shape[1]
    for number in range(len(corners) * TILE * TILE):
        tile, at = number // (TILE * TILE), number * CUES
        y, x = corners[tile, 0] + number // TILE % TILE, corners[tile, 1] + number % TILE
        pixel = y * width + x
        for i in range(matte.CUES):
            cue[at + _OWN_CUES + i] = given[number * matte.CUES + i]
        red, green = np.float32(level[3 * pixel]), np.float32(level[3 * pixel + 1])
        blue = np.float32(level[3 * pixel + 2])
        gap = unlikeness = np.float32(1e12)  # both are squared
        for i in range(0, 5 * len(view.points), 5):
            gap = min(gap, (np.float32(y) - point[i]) ** 2 + (np.float32(x) - point[i + 1]) ** 2)
            r, g, b = red - point[i + 2], green - point[i + 3], blue - point[i + 4]
            unlikeness = min(unlikeness, r * r + g * g + b * b)
        logit = flat(view.logits)[pixel]
        cue[at + _LOGIT], cue[at + _CHANCE] = min(max(logit, -14), 14) / 4, _squashed(logit, 1)
        cue[at + _SIGN] = view.sign
        cue[at + _ON_MARK] = view.sign * 40 / (gap + 10)
        cue[at + _NEAR_MARK] = view.sign * 1200 / (gap + 600)
        cue[at + _LIKE_MARK] = view.sign * 1000 / (unlikeness + 500)
        cue[at + _EARLIER] = _squashed(flat(view.marked)[pixel], 0.005)
        r, g = red - mean[3 * pixel], green - mean[3 * pixel + 1]
        b = blue - mean[3 * pixel + 2]
        cue[at + _CONTRAST] = _squashed(r + 2 * g + b, 40)
        cue[at + _CONTRAST + 1] = _squashed(r - g, 10)
        cue[at + _CONTRAST + 2] = _squashed(b - g, 10)


def cues_of(view: View, corners: Ints) -> Floats:
    """(tiles, TILE, TILE, CUES): SAM's answer, the marks, fine contrast and the matte's cues."""
    chances = (1 + np.tanh(view.logits * np.float32(0.5))) * np.float32(0.5)
    guess = (np.maximum if view.sign > 0 else np.minimum)(view.selected, chances)
    crop = matte.Crop(
        view.rgb, view.selected, guess, np.zeros_like(guess), view.visible, 0.0, False
    )
    smooth = gaussian_blur(view.rgb.astype(np.float32), 2, reach=3)
    view = view._replace(marked=gaussian_blur(view.marked, 3, reach=6))
    cues = np.empty((len(corners), TILE, TILE, CUES), np.float32)
    _describe(view, smooth, corners, matte.cues_of(crop, corners), cues)
    return cues
