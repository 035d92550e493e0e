"""The picture with its objects outlined and numbered."""

import math
from functools import lru_cache

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from segmenter.arrays import Bytes, Doubles
from segmenter.core.regions import spans
from segmenter.core.regions.runs import draw_boundaries
from segmenter.core.runtime.jit import frozen
from segmenter.core.runtime.threads import ThreadPool
from segmenter.segmentation.result import Result
from segmenter.segmentation.views import distinct_colors

_OUTLINE = (255, 230, 0)
_LINES_IN_PICTURE, _LINES_IN_OBJECT = 500, 25  # across each, at least
_LEAST_LETTERS = 9  # pixels high


def outlined(result: Result) -> Bytes:
    """The picture with a line round each segment, also where it meets no other."""
    picture, runs = result.picture, result.runs
    image = picture.rgb.copy() if picture.alpha is None else picture.pixels()
    usual_width = np.sqrt(np.median(result.sizes[1:])) if result.count else 0
    in_sight = max(picture.width, picture.height) / _LINES_IN_PICTURE  # when all of it is shown
    thickness = max(1, round(min(in_sight, usual_width / _LINES_IN_OBJECT)))
    with_ground = runs._replace(indices=runs.indices + np.int32(1))
    draw_boundaries(
        with_ground, frozen(np.array(_OUTLINE, np.uint8)), thickness, image, ThreadPool()
    )
    return image


def filled(result: Result) -> Bytes:
    """Each segment in a colour of its own, on black."""
    colours = distinct_colors(result.count + 1)
    colours[0] = 0
    return result.image(colours)


def middles(result: Result) -> Doubles:
    """(count, 2): each segment's centroid (x, y), from the picture's top left corner."""
    runs = result.runs
    rows, lefts, rights = spans.rows_of(spans.of_runs(runs), result.picture.width)
    sums = [
        np.bincount(runs.indices + 1, (rights - lefts) * place, result.count + 1)[1:]
        for place in ((lefts + rights) / 2, rows + 0.5)
    ]
    return np.column_stack(sums) / result.sizes[1:, None]


def numbered(result: Result, pixels: Bytes | None = None) -> Bytes:
    """These pixels, or `outlined`, with each label on its object, or beside a small one."""
    image = Image.fromarray(outlined(result) if pixels is None else pixels)
    widths = np.sqrt(result.sizes[1:])
    size = max(_LEAST_LETTERS, round(np.median(widths) / 2.5) if result.count else 0)
    digits = _digits(size)
    advance, height = digits[0].width - 2 * _halo(size), digits[0].height
    for label, ((x, y), width) in enumerate(zip(middles(result), widths, strict=True), 1):
        text = str(label)
        length = advance * len(text) + 2 * _halo(size)
        left = x - length / 2 if length < 1.2 * width else x + 0.6 * width
        left = round(max(0, min(left, image.width - length)))
        top = round(max(0, min(y - height / 2, image.height - height)))
        for band, colour in ("A", "black"), ("L", "white"):  # every halo before any digit
            for place, digit in enumerate(text):
                mask = digits[int(digit)].getchannel(band)
                image.paste(colour, (left + place * advance, top), mask)
    return np.asarray(image)


def _halo(size: int) -> int:
    return max(1, size // 12)


@lru_cache(4)
def _digits(size: int) -> list[Image.Image]:
    """White digits with a black halo, drawn once since there may be thousands of objects."""
    font, halo = ImageFont.load_default(size), _halo(size)
    _, top, _, bottom = font.getbbox("0123456789")
    shape = math.ceil(font.getlength("0")) + 2 * halo, int(bottom - top) + 2 * halo
    digits = [Image.new("LA", shape) for _ in range(10)]
    for digit, image in enumerate(digits):
        ImageDraw.Draw(image).text(
            (halo, halo - top), str(digit), "white", font, stroke_width=halo, stroke_fill="black"
        )
    return digits
