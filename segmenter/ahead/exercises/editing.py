"""Selecting, cutting out and blurring."""

import segmenter
from segmenter.ahead.exercises import Need, exercise, segmented


@exercise(Need.SOON)
def selecting() -> None:
    segmenter.Selection.at(segmented(), 40, 40).with_similar(segmented()).mask()


@exercise(Need.LATER)
def strokes() -> None:
    segmenter.select_object(segmented(), [(40, 40)], [(100, 70)]).mask()


@exercise(Need.LATER)
def backgrounds() -> None:
    selection = segmenter.Selection.at(segmented(), 40, 40)
    segmenter.remove_background(segmented(), selection)
    segmenter.blur_background(segmented(), selection)
