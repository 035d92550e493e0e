"""Palettes and drawings."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image

import segmenter
from segmenter.ahead.exercises import Need, exercise, segmented


@exercise(Need.SOON)
def palette() -> None:
    artwork = np.full((40, 40, 4), 255, np.uint8)
    artwork[10:30, 10:30] = 0
    for result in (segmented(), segmenter.segment(artwork)):
        segmenter.png_bytes(result, colors=segmenter.Coloring(4).joined(result.labels < 3))


@exercise(Need.LATER)
def lossy_artwork() -> None:
    artwork = Image.new("RGB", (64, 64), "white")
    artwork.paste("red", (13, 13, 45, 30))
    artwork.paste("blue", (2, 50, 62, 52))  # a thin ink
    with TemporaryDirectory() as folder:
        artwork.save(path := Path(folder, "artwork.jpg"))
        segmenter.paint(segmenter.segment(path), 4)


@exercise(Need.LATER)
def drawing() -> None:
    with TemporaryDirectory() as folder:
        segmenter.save(segmented(), Path(folder, "drawing.svg"))
    segmenter.png_bytes(segmented(), style=segmenter.Style(antialias=True))
