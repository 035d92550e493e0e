"""Comparing clusters with known classes."""

from typing import Any, NamedTuple

import numpy as np
import polars as pl
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score
from sklearn.metrics.cluster import contingency_matrix

from segmenter.arrays import Longs


class Agreement(NamedTuple):
    classes: list[str]
    counts: Any  # a sparse (clusters, classes) matrix
    purity: float
    adjusted_rand: float
    mutual_information: float


def compare(labels: Longs, classes: pl.Series) -> Agreement:
    """Score `labels`, which run from 0, against each row's class."""
    classes = classes.str.strip_chars()
    distinct = classes.unique().sort()
    values = distinct.cast(pl.Float64, strict=False).to_numpy()  # numbers first, in their order
    names = distinct.gather(np.argsort(values, kind="stable")).to_list()
    truth = classes.cast(pl.Enum(names)).to_physical().to_numpy()
    counts = contingency_matrix(labels, truth, sparse=True)
    return Agreement(
        names,
        counts,
        float(counts.max(axis=1).sum() / len(labels)),
        float(adjusted_rand_score(truth, labels)),
        float(normalized_mutual_info_score(truth, labels)),
    )
