"""Results with labels that a test chooses."""

from dataclasses import replace

import numpy as np

from segmenter import Picture, Result, Settings


def blotches(height, width, seed=0):
    """Blocks and specks of a few values, 0 among them: holes, islands and corners that touch."""
    random = np.random.default_rng(seed)
    side, kinds = random.integers(1, 6), random.integers(2, 5)
    blocks = random.integers(0, kinds, (height, width)).repeat(side, 0).repeat(side, 1)
    specks = random.random((height, width)) < random.choice([0, 0.05, 0.3])
    return np.where(specks, random.integers(0, kinds, specks.shape), blocks[:height, :width])


def result_of(labels, values=None, **facts):
    """Each connected area of `labels` as a segment of a measured picture."""
    picture = replace(Picture.from_bands(labels if values is None else values), **facts)
    return Result.from_labels(picture, labels, Settings(1, 1, 1))
