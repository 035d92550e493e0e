"""From DINOv2's patches to what merging, classes and the search for a subject look at.

Two small heads, which `training/fit_patches.py` fits, read each patch. One places it so that
patches which people put in one segment lie close. The other gives the odds that it is the subject.
"""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter
from scipy.spatial.distance import cdist

from segmenter.arrays import Floats
from segmenter.core.merging.likeness import Meaning
from segmenter.segmentation.pretrained import Patches

HEADS_FILE = Path(__file__).with_name("heads.npz")
_SHARPNESS = 10  # a cosine that is a tenth lower counts 1/e as much
_AGREEING, _NEARBY = 15, 0.1  # the same among neighbours; their reach, in sides of the picture
_COMMON = 0.5  # of the picture's mean feature, which is taken off since it tells nothing apart


class Heads(NamedTuple):
    grouping: Floats  # (inputs, length of a vector)
    subject: Floats  # (inputs,)


@cache
def fitted_heads() -> Heads:
    with np.load(HEADS_FILE) as stored:
        return Heads(*(stored[name].astype(np.float32) for name in Heads._fields))


def unit(vectors: Floats) -> Floats:
    lengths: Floats = np.sqrt(np.einsum("...i,...i", vectors, vectors))[..., None]
    return vectors / (lengths + np.float32(1e-6))


def distinct(features: Floats) -> Floats:
    """What sets each of a grid of patches apart in its picture."""
    apart: Floats = features - _COMMON * features.mean(axis=(0, 1))
    return apart


def prominence(patches: Patches) -> Floats:
    """(rows, columns, heads): the log of the attention, over that of an average patch."""
    shares = patches.attention * np.float32(patches.attention[:, :, 0].size)
    smooth: Floats = gaussian_filter(np.log(shares + np.float32(0.02)), (0.7, 0.7, 0))
    return smooth


def head_inputs(patches: Patches) -> Floats:
    """(rows, columns, inputs). All are about as large as an entry of a unit vector."""
    rows, columns, _ = patches.attention.shape
    y, x = np.meshgrid(np.linspace(-1, 1, rows), np.linspace(-1, 1, columns), indexing="ij")
    others = np.dstack([prominence(patches), x**2, y**2, y, np.ones_like(y)]) / 10
    layers = unit(distinct(patches.features)).reshape(rows, columns, -1)
    return np.concatenate([layers, others], axis=2, dtype=np.float32)


def subject_odds(patches: Patches) -> Floats:
    """(rows, columns): logits, each averaged over the patches that belong with it."""
    inputs, heads = head_inputs(patches), fitted_heads()
    flat = inputs.reshape(-1, inputs.shape[2])
    vectors = unit(flat @ heads.grouping)
    weights = np.exp(_SHARPNESS * (vectors @ vectors.T - 1))
    odds: Floats = weights @ (flat @ heads.subject) / weights.sum(axis=1)
    return odds.reshape(inputs.shape[:2])


def meaning_of(patches: Patches, heads: Heads | None = None) -> Meaning:
    inputs, heads = head_inputs(patches), heads or fitted_heads()
    layers = np.moveaxis(unit(distinct(patches.features[:, :, ::2])), 2, 0)
    grouped = unit(inputs @ heads.grouping)
    traits = np.dstack([np.tanh(inputs @ heads.subject / 2), prominence(patches).mean(axis=2)])
    return Meaning((*layers, grouped, _settled(grouped)), traits)


def _settled(vectors: Floats) -> Floats:
    """A step of mean shift: each unit vector becomes the mean of the like ones near it."""
    rows, columns, length = vectors.shape
    flat = vectors.reshape(-1, length)
    places = np.argwhere(np.ones((rows, columns))) / np.sqrt(rows * columns)
    apart = (cdist(places, places) / _NEARBY).astype(np.float32)
    return unit(np.exp(_AGREEING * (flat @ flat.T - 1) - apart) @ flat).reshape(vectors.shape)
