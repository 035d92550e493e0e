"""Counting, and the features that classes are learned from."""

import numpy as np

import segmenter
from segmenter.ahead.exercises import Need, exercise, segmented
from segmenter.classes.features import features_of
from segmenter.classes.outlines import outlined


@exercise(Need.LATER)
def counting() -> None:
    y, x = np.ogrid[:300, :400]
    pair = (np.hypot(x - 140, y - 150) < 70) | (np.hypot(x - 260, y - 150) < 70)
    outlined(segmenter.count_objects(pair * np.uint8(200)))  # wide enough for a reduced copy


@exercise(Need.LATER)
def classifying() -> None:
    features_of(segmented())
