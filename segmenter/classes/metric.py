"""How much a difference in each feature counts.

The numbers for photographs were chosen on the training set of BSDS500, by teaching regions in one
half of a photograph and finding them in the other half under another light.
"""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from segmenter.arrays import Doubles
from segmenter.classes.features import MEASURED, PRETRAINED

# What all the features of a group count for together. Any other group counts for 1.
_WEIGHTS = {"context": 3, "place": 1.5, PRETRAINED: 12, f"{MEASURED}/std": 0.25}
_CIRCUMSTANTIAL = "context", "place"
_FEW = 10  # examples
_LEAST_SPREAD, _LEAST_DETAIL = 0.02, 0.4  # barely visible, in a photograph's logarithms
_DOUBT, _LEAST_DOUBT = 0.3, 0.02  # in examples; as a share
_LEAST_RELEVANCE = 0.05  # of a feature in which the classes' means are all the same
_NEVER = 1e100
_WHITENING, _WHITENING_OF_BANDS = 10, 50  # a spectrum's bands vary together far more


def knees_for(names: Sequence[str], values: Doubles) -> Doubles:
    """The value from which each feature is `compressed`.

    Bands without negative values hold amounts of light, in which ratios tell materials apart, as
    in every spectral index. Nothing else is compressed.
    """
    is_amount = np.char.startswith(names, f"{MEASURED}/") & (values.min(axis=0) > 0)
    knees: Doubles = np.where(is_amount, values.mean(axis=0) / 10, _NEVER)
    return knees


def compressed(values: Doubles, knees: Doubles) -> Doubles:
    """Unchanged near 0, and logarithmic far beyond the knees."""
    return knees * np.arcsinh(values / knees)


def metric_for(
    names: Sequence[str], values: Doubles, shares: Doubles, spreads: Doubles, pictures: float
) -> Doubles:
    """The matrix that takes features to where plain distance says how unlike two segments are.

    What varies within the classes counts for less, as in a regularised discriminant analysis:
    first each feature by itself, and then the directions in which they vary together.

    Parameters
    ----------
    names : the features'
    values : (examples, features)
    shares : (examples, classes)
        Each example's part in its class. Each column sums to 1.
    spreads : each feature's, over the pictures
    pictures : in how many a class is marked, on average
    """
    is_measured = names[0].startswith(f"{MEASURED}/")
    groups = [name.partition("_" if is_measured else "/")[0] for name in names]
    sizes = Counter(groups)
    weights = np.array([_WEIGHTS.get(group, 1) / sizes[group] for group in groups])
    means = shares.T @ values
    deviations = values - means[shares.argmax(axis=1)]
    deviations *= np.sqrt(shares.sum(axis=1, keepdims=True) / len(means))
    least = np.array(
        [_LEAST_DETAIL if "detail" in name or "lines" in name else _LEAST_SPREAD for name in names]
    )
    # A picture that is all one class says nothing of how far apart the classes are.
    spreads = np.maximum(spreads, means.std(axis=0)) + (0 if is_measured else least)
    # A few examples may agree by chance, so the spread has a say until there are many.
    spare = len(values) - len(means)
    doubt = max(_DOUBT / (_DOUBT + spare), _LEAST_DOUBT)
    # One stroke hardly varies in its place and surroundings, so for these it takes more pictures.
    is_circumstantial = np.isin(groups, _CIRCUMSTANTIAL)
    doubts = np.where(is_circumstantial, max(doubt, 1 / pictures**2), doubt)
    weights[is_circumstantial] *= spare / (spare + _FEW) * pictures / (pictures + 1)
    variances = (1 - doubts) * (deviations**2).sum(axis=0) + doubts * spreads**2
    between = means.var(axis=0)
    weights *= between / (between + variances + np.finfo(float).tiny) + _LEAST_RELEVANCE
    scales = np.sqrt(weights / weights.sum() / np.where(variances, variances, np.inf))
    deviations *= scales
    together, directions = np.linalg.eigh(deviations.T @ deviations)
    whitening = _WHITENING_OF_BANDS if is_measured else _WHITENING
    metric: Doubles = scales[:, None] * directions / np.sqrt(1 + whitening * together)
    return metric
