"""Anti-aliased artwork whose true shapes and colours are known."""

from io import BytesIO

import numpy as np
from PIL import Image, ImageDraw, ImageFont

WHITE, NAVY, RED, GREY = (255, 255, 255), (18, 53, 91), (230, 57, 70), (128, 128, 128)


def drawn(draw, size=(200, 120), ground=WHITE, zoom=8):
    """`draw(pen, z)` paints on a canvas `z` times as large, which is then averaged down."""
    canvas = Image.new("RGBA" if len(ground) == 4 else "RGB", [zoom * x for x in size], ground)
    draw(ImageDraw.Draw(canvas), zoom)
    return np.asarray(canvas.reduce(zoom))


def badge(pen, z):
    """A navy disc of radius 40 at (50.5, 50.25), a red box, a grey one, and small lettering."""
    pen.ellipse([10.5 * z, 10.25 * z, 90.5 * z - 1, 90.25 * z - 1], NAVY)
    pen.rectangle([110.25 * z, 10.5 * z, 180.75 * z - 1, 45.375 * z - 1], RED)
    pen.rectangle([110 * z, 55 * z, 180 * z - 1, 90 * z - 1], GREY)
    pen.text((10 * z, 96 * z), "Little illicit jigs, 1987", NAVY, ImageFont.load_default(17 * z))


def as_jpeg(pixels, quality=80, subsampling=2):
    Image.fromarray(pixels).save(
        file := BytesIO(), "JPEG", quality=quality, subsampling=subsampling
    )
    return np.asarray(Image.open(file))
