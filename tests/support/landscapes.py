"""Pictures of four classes in squares of 20 px."""

import numpy as np

from segmenter import Picture

COLOURS = np.array(
    [(0, 0, 0), (40, 90, 200), (50, 150, 60), (200, 180, 120), (120, 120, 120)], np.uint8
)
# The classes 3 and 4 differ only in the last band, whose values are the smallest.
_SPECTRA = np.array(
    [
        (0, 0, 0, 0, 0),
        (300, 900, 200, 500, 5),
        (800, 300, 700, 900, 5),
        (1500, 1600, 1700, 100, 2),
        (1500, 1600, 1700, 100, 9),
    ]
)


def layout(seed):
    return np.random.default_rng(seed).integers(1, 5, (6, 8)).repeat(20, 0).repeat(20, 1)


def photograph(truth, seed=0):
    return COLOURS[truth] + np.random.default_rng(seed).integers(0, 5, (*truth.shape, 3), np.uint8)


def scene(truth, seed=0):
    noise = np.random.default_rng(seed).normal(size=(*truth.shape, 5)) * (8, 8, 8, 8, 0.05)
    return Picture.from_bands((_SPECTRA[truth] + noise).astype(np.float32))


def dots(truth):
    """The middles of three squares of each class."""
    marks, middles = np.zeros_like(truth), truth[10::20, 10::20]
    for number in np.unique(truth):
        rows, columns = np.argwhere(middles == number)[:3].T
        marks[10 + 20 * rows, 10 + 20 * columns] = number
    return marks
