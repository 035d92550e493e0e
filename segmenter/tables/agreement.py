"""Comparing clusters with known classes."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score
from sklearn.metrics.cluster import contingency_matrix

from segmenter.arrays import Longs
from segmenter.tables.numerals import value_of


class Agreement(NamedTuple):
    classes: list[str]
    counts: Any  # a sparse (clusters, classes) matrix
    purity: float
    adjusted_rand: float
    mutual_information: float


def compare(labels: Longs, classes: Sequence[str]) -> Agreement:
    """`labels` run from 0 without gaps."""

    def natural(name: str) -> tuple[float, str]:
        return float(np.nan_to_num(value_of(name, "."), nan=np.inf)), name

    names = sorted({name.strip() for name in set(classes)}, key=natural)
    numbers = {name: number for number, name in enumerate(names)}
    truth = np.array([numbers[name.strip()] for name in classes])
    counts = contingency_matrix(labels, truth, sparse=True)
    return Agreement(
        names,
        counts,
        float(counts.max(axis=1).sum() / len(labels)),
        float(adjusted_rand_score(truth, labels)),
        float(normalized_mutual_info_score(truth, labels)),
    )
