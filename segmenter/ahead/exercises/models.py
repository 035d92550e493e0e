"""What is made of the pretrained models' answers. It needs no model."""

import numpy as np

from segmenter.ahead.exercises import Need, exercise, segmented
from segmenter.editing.corrections import selection_of_logits


@exercise(Need.RARELY)
def detailing() -> None:
    selection_of_logits(segmented(), np.zeros((16, 16), np.float32))
