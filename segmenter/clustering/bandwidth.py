"""The bandwidth: estimated from the points, or given and checked."""

import numpy as np
from numpy.typing import ArrayLike

from segmenter.arrays import Doubles
from segmenter.core.points.spacing import neighbour_distances
from segmenter.core.runtime.threads import ThreadPool
from segmenter.errors import InputError, SettingError
from segmenter.settings import Kernel

_QUANTILE = 0.3
_SAMPLE = 2000
_WIDEST = 1e304  # the sum of the radii must stay finite
_OUTLYING = 10  # times the typical radius; a few far points must not widen everyone's window


def estimate_bandwidth(points: Doubles, kernel: Kernel, pool: ThreadPool) -> float:
    """The mean radius that holds 30% of the points, as in scikit-learn, but never 0.

    The Gaussian kernel gets half of it, which gives the flat window's variance in a plane.
    """
    sample = points
    if len(points) > _SAMPLE:
        sample = points[np.random.default_rng(0).choice(len(points), _SAMPLE, replace=False)]
    # A power of two scales exactly, and keeps the squares of any unit within range.
    with np.errstate(over="ignore"):
        spreads = np.abs(sample - np.quantile(sample[::7], 0.5, axis=0, method="lower")).max(axis=1)
        if spreads.max() > _WIDEST:
            raise InputError(f"The points lie more than {_WIDEST:g} apart.")
        unit = np.ldexp(1.0, np.frexp(_typical(spreads))[1] - 1) if spreads.any() else 1.0
        scaled = np.ascontiguousarray(sample / unit)
    rank = min(max(1, int(len(sample) * _QUANTILE) - 1), len(sample) - 1)
    radii = neighbour_distances(scaled, scaled, rank, pool) * unit
    if radii.any():
        radius = radii[radii <= _OUTLYING * _typical(radii)].mean()
    else:
        radius = _smallest_gap(points, np.unique(sample, axis=0)) / 4
    return float(radius / 2 if kernel == "gaussian" else radius)


def _typical(lengths: Doubles) -> float:
    return float(np.quantile(lengths[lengths > 0], 0.9, method="lower"))


def _smallest_gap(points: Doubles, repeated: Doubles) -> float:
    """From the few rows that make up nearly all the points to any other. 4 if all are equal."""
    gaps = np.concatenate([np.abs(points - row).max(axis=1) for row in repeated])
    return float(gaps[gaps > 0].min()) if gaps.any() else 4.0


def check_bandwidth(bandwidth: ArrayLike, dimensions: int) -> float | Doubles:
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
