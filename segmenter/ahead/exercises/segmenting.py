"""Segmenting, merging and the views."""

import segmenter
from segmenter.ahead.exercises import Need, exercise, photograph, segmented


@exercise(Need.AT_ONCE)
def segments() -> None:
    segmented().image()
    segmented().labels.max()


@exercise(Need.SOON)
def merging() -> None:
    segmented().merged(count=5).image()


@exercise(Need.SOON)
def views() -> None:
    for view in "boundaries", "distinct", "filtered":
        segmenter.png_bytes(segmented(), view=view)


@exercise(Need.RARELY)
def other_climbs() -> None:
    segmenter.segment(photograph(), kernel="gaussian")
    segmenter.find_modes(photograph(), exact=True)
