"""From examples to classes: kernel ridge regression on each class's indicator.

It is solved in one step and has no random part, so a stroke repaints at once and the same examples
always give the same classes. On a few dozen examples it also does better than a forest.
"""

from collections.abc import Sequence
from importlib import import_module
from typing import Any

import numpy as np

from segmenter.arrays import Doubles, Floats
from segmenter.classes.examples import Examples, thinned
from segmenter.classes.features import MEASURED, renamed_like
from segmenter.classes.metric import compressed, knees_for, metric_for
from segmenter.errors import InputError, MissingExtraError
from segmenter.progress import Progress

_REACH = 4  # spreads, over which likeness falls to 1/e
_FAR = 10  # reaches
_RIDGE = 0.05
_MOST_EXAMPLES = 1000  # the time to fit grows with their cube
_BLOCK = 512  # segments whose distances stay in the cache


def regression() -> Any:
    """scikit-learn's estimator, which takes a second to import."""
    try:
        return import_module("sklearn.kernel_ridge").KernelRidge
    except ImportError as error:
        raise MissingExtraError.of("Classifying", "classes") from error


class Model:
    """Fitted to the features that all the examples have."""

    def __init__(self, taught: Sequence[Examples]) -> None:
        taught = sorted(taught, key=lambda each: each.digest)  # whichever picture came first
        self.names, values, spreads = _pooled(taught)
        classes = np.concatenate([each.classes for each in taught])
        weights = np.concatenate([each.weights for each in taught])
        self.classes = np.unique(classes)
        most = max(10, _MOST_EXAMPLES // len(self.classes))
        kept = np.concatenate([thinned(np.flatnonzero(classes == c), most) for c in self.classes])
        values, members = values[kept], classes[kept, None] == self.classes
        shares = members * weights[kept, None]
        shares /= shares.sum(axis=0)  # each class counts the same, however much of it is marked
        self._knees = knees_for(self.names, values)
        spreads /= np.hypot(1, values.mean(axis=0) / self._knees)  # the compression's slope
        values = compressed(values, self._knees)
        self._origin = values.mean(axis=0)
        pictures = sum(len(np.unique(each.classes)) for each in taught) / len(self.classes)
        self._metric = metric_for(self.names, values, shares, spreads, pictures) / _REACH
        self._points = self._placed(values)
        # In double precision, or rounding could leave the matrix without a Cholesky factor.
        points = self._points.astype(np.float64)
        fitted = regression()(alpha=_RIDGE, kernel="precomputed").fit(
            np.exp(-_distances(points, points)),
            members.astype(np.float64),
            sample_weight=shares.sum(axis=1) * len(kept) / len(self.classes),
        )
        self._factors = fitted.dual_coef_.astype(np.float32)

    @property
    def is_measured(self) -> bool:
        return self.names[0].startswith(f"{MEASURED}/")

    def scores_of(self, values: Doubles, progress: Progress) -> Floats:
        """For each row of features, how like each of `classes` it is: about 0 to 1."""
        scores = np.empty((len(values), len(self.classes)), np.float32)
        for start in range(0, len(values), _BLOCK):
            progress.report(start / len(values))
            rows = slice(start, start + _BLOCK)
            apart = _distances(self._placed(compressed(values[rows], self._knees)), self._points)
            # Far from all examples, this keeps the scores in order where they would round to 0.
            excess = np.maximum(apart.min(axis=1, keepdims=True) - _FAR, 0)
            scores[rows] = np.exp(np.subtract(excess, apart, out=apart), out=apart) @ self._factors
        return scores

    def _placed(self, values: Doubles) -> Floats:
        return np.asarray((values - self._origin) @ self._metric, np.float32)


def _pooled(taught: Sequence[Examples]) -> tuple[tuple[str, ...], Doubles, Doubles]:
    """The common features' names, every example's values, and the features' spreads."""
    own_names = [renamed_like(each.names, taught[0].names) for each in taught]
    names = tuple(name for name in own_names[0] if all(name in each for each in own_names))
    if not names:
        raise InputError("The classes were marked on pictures that have no band in common.")
    columns = [[each.index(name) for name in names] for each in own_names]
    values = np.vstack([each.values[:, at] for each, at in zip(taught, columns, strict=True)])
    spreads = np.mean([each.spreads[at] for each, at in zip(taught, columns, strict=True)], axis=0)
    return names, values, spreads


def _distances(points: Any, others: Any) -> Any:
    pairs = points @ (-2 * others.T)
    pairs += np.einsum("ij,ij->i", points, points)[:, None]
    pairs += np.einsum("ij,ij->i", others, others)
    return np.sqrt(np.abs(pairs, out=pairs), out=pairs)
