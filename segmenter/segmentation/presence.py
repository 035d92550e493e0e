"""Whether a picture has a subject at all. `training/fit_presence.py` fits the weights.

How far something stands out doesn't settle it: a skyline stands out, and a face that fills the
frame doesn't. So this also looks at what that something is.
"""

from functools import cache
from pathlib import Path

import numpy as np
from scipy.special import expit

from segmenter.arrays import Floats
from segmenter.segmentation.meaning import unit
from segmenter.segmentation.pretrained import Patches

PRESENCE_FILE = Path(__file__).with_name("presence.npz")
_PEAK_SCALE = 0.3  # makes the odds vary about as much as the features do
LEAST_ODDS = 0.3  # a senseless cut-out is worse than being asked for a click


def peak_of(odds: Floats) -> float:
    """The highest odds that two patches reach."""
    return float(np.sort(odds, axis=None)[-2])


def presence_inputs(patches: Patches, odds: Floats) -> Floats:
    """The mean features of what stands out by `subject_odds`, and how far it does."""
    features = unit(patches.features[:, :, -1])
    mean = np.average(features, axis=(0, 1), weights=expit(odds) ** 2)
    return np.append(mean, _PEAK_SCALE * peak_of(odds)).astype(np.float32)


def has_subject(patches: Patches, odds: Floats) -> bool:
    weights, bias = _fitted()
    return bool(presence_inputs(patches, odds) @ weights + bias > LEAST_ODDS)


@cache
def _fitted() -> tuple[Floats, float]:
    with np.load(PRESENCE_FILE) as stored:
        return stored["weights"], float(stored["bias"])
