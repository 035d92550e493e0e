"""What is made of SAM's answers. They are given here, so it runs without the models."""

from dataclasses import dataclass

import numpy as np

from segmenter import Progress, Selection, Stroke
from segmenter.editing.prompts import object_logits
from segmenter.segmentation.pretrained import Masks

SHAPE = 256, 256


@dataclass
class Answering:
    logits: list
    scores: tuple = (0.9,)

    def masks(self, cues, before, progress, several=False):
        return Masks(np.array(self.logits), np.array(self.scores))


def square(start, stop, logit=10):
    logits = np.full(SHAPE, -10, np.float32)
    logits[start:stop, start:stop] = logit
    return logits


def taken(models, mark, selected=None, earlier=()):
    selection = Selection.empty(SHAPE) if selected is None else Selection.from_mask(selected > 0)
    logits = object_logits(models, selection, (*earlier, mark), Progress())
    return None if logits is None else logits > 0


def test_a_first_click_takes_the_largest_clear_answer():
    vague, whole, part = square(10, 250, logit=0.5), square(50, 200), square(90, 110)
    found = taken(Answering([vague, whole, part], (0.3, 0.2, 0.9)), Stroke([(100, 100)]))
    assert np.array_equal(found, whole > 0)


def test_a_first_click_never_takes_the_whole_picture():
    everything, part, click = square(1, 255), square(90, 110), Stroke([(100, 100)])
    assert np.array_equal(taken(Answering([everything, part], (0.9, 0.2)), click), part > 0)
    assert taken(Answering([everything]), click) is None


def test_only_sure_holes_stay_and_the_object_reaches_the_frame():
    logits, expected = square(50, 255), square(50, 256) > 0
    logits[70:80, 70:80], logits[150:160, 150:160], expected[150:160, 150:160] = -1, -9, False
    assert np.array_equal(taken(Answering([logits]), Stroke([(100, 100)])), expected)


def test_a_vague_answer_far_from_the_selection_is_left_to_the_closer_look():
    click, selected = Stroke([(200, 200)]), square(10, 50)
    assert taken(Answering([square(150, 240, 0.5)]), click, selected) is None
    assert taken(Answering([square(150, 240)]), click, selected) is not None


def test_marks_that_are_too_fine_for_sam_are_left_to_the_closer_look():
    whole, part = square(50, 200), square(90, 110)
    assert taken(Answering([whole]), Stroke([(220, 220)]), whole) is None  # ruled out
    assert taken(Answering([square(50, 230, -2)]), Stroke([(220, 220)]), whole) is not None
    assert taken(Answering([whole]), Stroke([(60, 60)]), part) is not None
    assert taken(Answering([whole]), Stroke([(60, 60)], view=(40, 40, 80, 80)), part) is None


def test_most_of_a_selection_goes_only_for_a_deep_click_and_if_the_rest_was_pointed_at():
    whole, models = square(50, 200), Answering([square(90, 110)])
    deep, on_rim = (Stroke([place], background=True) for place in [(150, 150), (150, 198)])
    assert taken(models, deep, whole, earlier=[Stroke([(100, 100)])]) is not None
    assert taken(models, on_rim, whole, earlier=[Stroke([(100, 100)])]) is None
    assert taken(models, deep, whole, earlier=[Stroke([(60, 60)])]) is None
    assert taken(models, deep, whole) is None
