"""A bandwidth by scikit-learn's rule, or given and checked."""

import numpy as np
from numpy.typing import ArrayLike

from segmenter.arrays import Doubles
from segmenter.clustering.sampling import SAMPLE_SIZE, sample_of
from segmenter.core.runtime.threads import ThreadPool
from segmenter.errors import InputError, SettingError

QUANTILE = 0.3
_BLOCK = 64  # points whose distances are held at once
_WIDEST = 1e304  # the sum of the radii must stay finite
_OUTLYING = 10  # times the typical radius; a few far points must not widen everyone's window


def neighbour_radius(
    points: Doubles,
    weights: Doubles | None,
    pool: ThreadPool,
    *,
    quantile: float = QUANTILE,
    sample_size: int = SAMPLE_SIZE,
) -> float:
    """The mean radius that holds a share of the points, as in scikit-learn, but never 0."""
    from scipy.spatial.distance import cdist

    sample = sample_of(points, weights, sample_size)
    # A power of two scales exactly, and keeps the squares of any unit within range.
    with np.errstate(over="ignore"):
        spreads = np.abs(sample - np.quantile(sample[::7], 0.5, axis=0, method="lower")).max(axis=1)
        if spreads.max() > _WIDEST:
            raise InputError(f"The points lie more than {_WIDEST:g} apart.")
        unit = np.ldexp(1.0, np.frexp(_typical(spreads))[1] - 1) if spreads.any() else 1.0
        scaled = np.ascontiguousarray(sample / unit)
    rank = min(max(1, int(len(sample) * quantile) - 1), len(sample) - 1)

    def squared_radii(start: int, stop: int) -> Doubles:
        squares: Doubles = cdist(scaled[start:stop], scaled, "sqeuclidean")
        squares.partition(rank)
        return squares[:, rank].copy()

    radii = np.sqrt(np.concatenate(pool.spans(squared_radii, len(sample), _BLOCK))) * unit
    if not radii.any():
        return _smallest_gap(points, np.unique(sample, axis=0)) / 4
    return float(radii[radii <= _OUTLYING * _typical(radii)].mean())


def _typical(lengths: Doubles) -> float:
    return float(np.quantile(lengths[lengths > 0], 0.9, method="lower"))


def _smallest_gap(points: Doubles, repeated: Doubles) -> float:
    """From the few rows that make up nearly all the points to any other. 4 if all are equal."""
    gaps = np.concatenate([np.abs(points - row).max(axis=1) for row in repeated])
    return float(gaps[gaps > 0].min()) if gaps.any() else 4.0


def check_bandwidth(bandwidth: ArrayLike, dimensions: int) -> float | Doubles:
    """One number above 0, or one for each dimension."""
    try:
        values = np.asarray(bandwidth)
    except ValueError:  # nested lists of unequal length
        values = np.array(np.nan)
    if values.dtype.kind not in "iuf" or not (np.isfinite(values) & (values > 0)).all():
        raise SettingError(f"The bandwidth must be a number above 0, not {bandwidth!r}.")
    if values.shape in ((), (1,)):
        return float(values.item())
    if values.shape != (dimensions,):
        raise SettingError(
            f"The bandwidth must be one number, or one for each of the {dimensions} dimensions, "
            f"not {values.size} numbers."
        )
    return values.astype(np.float64)
