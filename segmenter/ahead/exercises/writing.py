"""Exports and measurements."""

import segmenter
from segmenter.ahead.exercises import Need, exercise, segmented


@exercise(Need.SOON)
def png() -> None:
    segmenter.png_bytes(segmented())


@exercise(Need.SOON)
def measurements() -> None:
    segmenter.measure(segmented())
