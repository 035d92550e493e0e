"""The sample on which bandwidths and spreads are estimated."""

import numpy as np

from segmenter.arrays import Doubles, Numbers

SAMPLE_SIZE = 2000


def sample_of(points: Numbers, weights: Doubles | None, size: int = SAMPLE_SIZE) -> Numbers:
    """Up to `size` points, shuffled, each as often as its weight says. It is always the same.

    Where all the points fit, it doesn't depend on their order either.
    """
    random = np.random.default_rng(0)
    if weights is not None:
        ends = np.cumsum(weights)
        count = int(min(size, max(round(ends[-1]), len(points))))
        marks = (np.arange(count) + 0.5) / count * ends[-1]
        points = points[np.searchsorted(ends, marks)]
    if len(points) <= size:
        points = points[np.lexsort(points.T)]
    chosen = random.choice(len(points), min(size, len(points)), replace=False)
    return points[chosen]
