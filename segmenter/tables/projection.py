"""Reducing points to their principal components."""

from typing import NamedTuple

import numpy as np
from sklearn.decomposition import PCA

from segmenter.arrays import Doubles


class Projection(NamedTuple):
    mean: Doubles
    axes: Doubles  # (components, dimensions)
    shares: Doubles  # of the variance

    def apply(self, points: Doubles) -> Doubles:
        return (points - self.mean) @ self.axes.T

    def undo(self, reduced: Doubles) -> Doubles:
        return reduced @ self.axes + self.mean


def principal_components(points: Doubles, count: int) -> Projection:
    mean = points.mean(axis=0)
    # PCA may square the points as they come, which loses a small spread about a large mean.
    centred = points - mean
    if not centred.any():
        return Projection(mean, np.eye(count, points.shape[1]), np.zeros(count))
    found = PCA(count, random_state=0).fit(centred / np.abs(centred).max())
    return Projection(mean, found.components_, found.explained_variance_ratio_)
