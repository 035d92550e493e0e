"""Clustering points."""

import numpy as np

from segmenter.ahead.exercises import Need, exercise
from segmenter.clustering.clusters import cluster
from segmenter.clustering.parameters import Options
from segmenter.core.runtime.threads import ThreadPool


@exercise(Need.LATER)
def narrow_tables() -> None:
    points = np.random.default_rng(0).normal(size=(300, 2))
    cluster(points, Options(kernel="flat", assign_labels="nearest"), ThreadPool())
    cluster(points, Options(kernel="gaussian"), ThreadPool())


@exercise(Need.RARELY)
def wide_tables() -> None:
    points = np.random.default_rng(0).normal(size=(300, 64))
    cluster(points, Options(kernel="flat"), ThreadPool())
    cluster(points, Options(kernel="gaussian"), ThreadPool())
