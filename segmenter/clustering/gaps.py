"""Whether the empty gaps between clusters are wider than chance would leave.

A valley among a few points is never many standard errors deep, even if it is empty. Its width
still tells.
"""

import math
from collections.abc import Iterator

import numpy as np

from segmenter.arrays import Doubles, Ints, Numbers

_THINNEST = 1e-3  # of the way between two clusters; neither counts as thinner


def gappiness(column: Numbers) -> float:
    """How unequal the gaps between a column's values are, its tails apart (Greenwood's statistic).

    It is 1 for counts, about 2 for noise, and more where the values come in clumps.
    """
    gaps = np.diff(np.unique(column).astype(np.float64))
    gaps = gaps[(tail := len(gaps) // 10) : len(gaps) - tail]
    return round(float(len(gaps) * np.square(gaps / gaps.sum()).sum()), 6)  # alike in any unit


def gap_evidence(points: Doubles, labels: Ints, step: float) -> list[float]:
    """The log odds against evenly spread points, of each gap between neighbouring clusters.

    Of all densities with one peak, an even one leaves gaps most readily. The points must be
    distinct, since repeats don't make a gap less likely, and are rounded to `step`.
    """
    clusters = [points[labels == label] for label in np.unique(labels)]
    centres = np.array([cluster.mean(axis=0) for cluster in clusters])
    return [_log_odds(clusters[a], clusters[b], step) for a, b in _spanning_tree(centres)]


def _log_odds(near: Doubles, far: Doubles, step: float) -> float:
    """That points which could fall anywhere along two clusters all miss the gap between them.

    Each counts as being as small and as wide as the worse of the two, or else the sparse tail of a
    skewed column would pass for a cluster.
    """
    way = far.mean(axis=0) - near.mean(axis=0)
    length, fewest = float(np.linalg.norm(way)), min(len(near), len(far))
    places_for_a_gap = math.log(len(near) + len(far))
    if fewest < 2 or not length:
        return -places_for_a_gap
    before, beyond = near @ way / length, far @ way / length
    gap = max(beyond.min() - before.max() - step, 0)
    variance = max(before.var(ddof=1), beyond.var(ddof=1))
    width = math.hypot(math.sqrt(12 * variance), step + _THINNEST * length)  # if spread evenly
    return 2 * (fewest - 1) * math.log1p(gap / (2 * width)) - places_for_a_gap


def _spanning_tree(centres: Doubles) -> Iterator[tuple[int, int]]:
    """The shortest links that join all the centres, by Prim's method. SciPy is slow to import."""
    apart = np.square(centres[:, None] - centres).sum(axis=2)
    joined = [0]
    while len(joined) < len(centres):
        apart[:, joined[-1]] = np.inf
        inside, outside = divmod(int(apart[joined].argmin()), len(centres))
        yield joined[inside], outside
        joined.append(outside)
