"""Clustering points."""

import numpy as np

from segmenter.ahead.exercises import Need, exercise
from segmenter.clustering.automatic import choose
from segmenter.clustering.clusters import cluster
from segmenter.clustering.parameters import ClusterSettings
from segmenter.core.runtime.threads import ThreadPool


@exercise(Need.LATER)
def narrow_tables() -> None:
    points = np.random.default_rng(0).normal(size=(300, 2))
    choose(points, None, ClusterSettings(), ThreadPool())
    cluster(points, ClusterSettings(kernel="flat", assign_labels="nearest"), ThreadPool())
    cluster(points, ClusterSettings(kernel="gaussian"), ThreadPool())


@exercise(Need.RARELY)
def wide_tables() -> None:
    points = np.random.default_rng(0).normal(size=(300, 64))
    cluster(points, ClusterSettings(kernel="flat"), ThreadPool())
    cluster(points[:100], ClusterSettings(kernel="flat"), ThreadPool())
    cluster(points, ClusterSettings(kernel="gaussian"), ThreadPool())
