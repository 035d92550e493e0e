"""Palettes and drawings."""

from pathlib import Path
from tempfile import TemporaryDirectory

import segmenter
from segmenter.ahead.exercises import Need, exercise, segmented


@exercise(Need.LATER)
def palette() -> None:
    segmenter.png_bytes(segmented(), colors=4)


@exercise(Need.LATER)
def drawing() -> None:
    with TemporaryDirectory() as folder:
        segmenter.save(segmented(), Path(folder, "drawing.svg"))
