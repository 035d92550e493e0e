"""What the optional pretrained models can be asked about a picture. `models/` answers."""

from typing import NamedTuple, Protocol

from segmenter.arrays import Floats
from segmenter.progress import Progress

LAYERS = 2, 4, 6, 8, 10, 12  # those of DINOv2 that are kept, counted from 1
MASK_SIDE = 256  # cells of a mask, which is stretched over the whole picture
ON_BACKGROUND, ON_OBJECT, TOP_LEFT, BOTTOM_RIGHT = range(4)  # what a cue says of its place


class Patches(NamedTuple):
    """DINOv2's view of a grid of about 800 patches over the picture."""

    features: Floats  # (rows, columns, 7, 384): the last layer's keys, and then each of LAYERS
    attention: Floats  # (rows, columns, heads): each patch's share in the picture's summary


class Cue(NamedTuple):
    """A point on the object or off it, or a corner of a box round it."""

    x: float  # as a share of the picture's width
    y: float
    kind: int


class Masks(NamedTuple):
    """SAM's answers to what object is meant."""

    logits: Floats  # (answers, MASK_SIDE, MASK_SIDE), above 0 on the object
    scores: Floats  # the overlap with the true object that it expects of each


class Pretrained(Protocol):
    """Each model reads the picture once, when it is first asked. Safe from any thread."""

    def patches(self, progress: Progress) -> Patches: ...

    def masks(
        self, cues: list[Cue], before: Floats | None, progress: Progress, *, several: bool = False
    ) -> Masks:
        """One answer, or `several` of different extents. `before` is logits to start from."""
