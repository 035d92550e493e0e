"""Exports and measurements."""

import numpy as np

import segmenter
from segmenter.ahead.exercises import Need, exercise, segmented
from segmenter.core.regions.rings import rings_of


@exercise(Need.SOON)
def png() -> None:
    segmenter.png_bytes(segmented())


@exercise(Need.SOON)
def measurements() -> None:
    segmenter.measure(segmented())
    segmenter.measure(segmenter.segment(segmented().picture.rgb[..., 0].astype(np.uint16), 4))


@exercise(Need.SOON)
def polygons() -> None:
    result = segmented()
    rings_of(result.runs, np.ones(result.count, bool))
