"""Selecting, cutting out and blurring."""

import segmenter
from segmenter.ahead.exercises import Need, exercise, segmented
from segmenter.editing.freehand import lassoed


@exercise(Need.SOON)
def selecting() -> None:
    segmenter.Selection.at(segmented(), 40, 40).with_similar(segmented()).mask()


@exercise(Need.LATER)
def strokes() -> None:
    segmenter.select_object(segmented(), [(40, 40)], [(100, 70)]).smoothed(2).mask()
    marks = segmenter.Box(10, 10, 70, 70), segmenter.Stroke([(20, 20), (60, 60)], background=True)
    segmenter.fill_strokes(segmented(), marks)


@exercise(Need.LATER)
def backgrounds() -> None:
    selection = segmenter.Selection.at(segmented(), 40, 40)
    segmenter.remove_background(segmented(), selection, feather=2, exact=selection.shrunk(3))
    segmenter.remove_background(segmented(), selection, color="white")
    segmenter.remove_background(segmented(), selection, color="white", crop=True)
    segmenter.blur_background(segmented(), selection)
    segmenter.blur_background(segmented(), selection, lens=True, fade=50)


@exercise(Need.LATER)
def retouch_by_hand() -> None:
    loop = lassoed(segmented(), [(10, 10), (70, 10), (70, 70), (10, 70)], 1)
    segmenter.remove_background(segmented(), loop, heal=loop.of_path(loop.shape, [(40, 40)], 3))
