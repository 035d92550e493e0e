"""Smooth surfaces through a grid of samples: the light on a picture, and its ground."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.polynomial.legendre import legvander
from numpy.typing import NDArray

from segmenter.arrays import Bools, Doubles, Floats
from segmenter.core.runtime.jit import flat, kernel

_DEGREE = 6  # enough for a ramp, a vignette or a lamp's pool
_LIGHT_SAMPLES = 36  # along each side
_REWEIGHTINGS = 5
_NEGLIGIBLE = 1e-5
_KNOTS = 24  # of the ground, along each side


def spread_over(length: int, most: int) -> slice:
    """At most `most` evenly spaced places along a side."""
    stride = -(-length // most)
    return slice((length - 1) % stride // 2, None, stride)


@lru_cache(16)
def _polynomials(length: int) -> Floats:
    degree = min(_DEGREE, length // 16)  # a short side has no room for both light and objects
    return legvander(np.linspace(-1, 1, length), degree).astype(np.float32, "C")


@kernel
def _subtract_product(image: Floats, down: Floats, across: Floats) -> None:
    """image -= down @ across. BLAS would wake threads that then spin for longer than all this."""
    for y in range(len(image)):
        row = flat(image[y])
        for term in range(len(across)):
            weight, values = down[y, term], flat(across[term])
            if abs(weight) > _NEGLIGIBLE:
                for x in range(image.shape[1]):
                    row[x] -= weight * values[x]


def _with_steps(values: Doubles, axis: int) -> Doubles:
    """The differences between neighbours along an axis. The last, which has none, gets 0."""
    return np.diff(values, axis=axis, append=values.take([-1], axis=axis))


@lru_cache(16)
def _terms(length: int) -> tuple[Doubles, Doubles]:
    """The polynomials' steps and values at a side's samples, and the products of their pairs."""
    values = _polynomials(length)[spread_over(length, _LIGHT_SAMPLES)].astype(np.float64)
    terms = np.stack([_with_steps(values, 0), values])
    return terms, (terms[..., None] * terms[..., None, :]).reshape(2, len(values), -1)


def remove_light(image: Floats, valid: Bools | None) -> float:
    """Take the slow changes of brightness out of an image, and return their finest part's range.

    A polynomial is fitted to the steps between neighbouring samples, and those across an edge are
    outliers. So it doesn't matter what is ground, nor how much of it is covered.
    """
    height, width = image.shape
    grid = spread_over(height, _LIGHT_SAMPLES), spread_over(width, _LIGHT_SAMPLES)
    samples = image[grid].astype(np.float64)
    if valid is not None:
        samples[~valid[grid]] = np.nan
    steps = np.stack([_with_steps(samples, 0), _with_steps(samples, 1)])  # down, and across
    is_known, steps = np.isfinite(steps), np.nan_to_num(steps)
    if not steps.any():
        return 0
    (down, down_pairs), (across, across_pairs) = _terms(height), _terms(width)
    across, across_pairs = across[::-1], across_pairs[::-1]
    rows, columns = down.shape[2], across.shape[2]
    degrees = np.add.outer(np.arange(rows), np.arange(columns))
    i, j = np.nonzero(degrees <= _DEGREE)
    pairs = np.add.outer(i * rows, i) * columns**2 + np.add.outer(j * columns, j)
    factors, misfits, ridge = np.zeros((rows, columns)), steps, 1e-4 * np.eye(len(i))
    least_scale = 1e-3 * np.abs(steps).max()
    for _ in range(_REWEIGHTINGS):
        sizes = np.sort(np.abs(misfits[is_known]))
        weights = is_known / (1 + (misfits / (4 * sizes[len(sizes) // 3] + least_scale)) ** 2)
        # The normal equations, summed one axis at a time.
        matrix = (down_pairs.mT @ weights @ across_pairs).sum(axis=0).take(pairs)
        targets = (down.mT @ (weights * steps) @ across).sum(axis=0)[i, j]
        factors[i, j] = np.linalg.solve(matrix + ridge, targets)
        misfits = steps - down @ factors @ across.mT
    _subtract_product(
        image, _polynomials(height), (factors @ _polynomials(width).T).astype(np.float32)
    )
    finest = down[1] @ (factors * (degrees > _DEGREE - 2)) @ across[0].T
    return float(np.ptp(finest[np.isfinite(samples)]))


@lru_cache(32)
def _bells(length: int, width: float) -> Floats:
    """(length, knots): how much each place has to do with each knot, `width` knots being near."""
    apart = np.subtract.outer(np.linspace(0, _KNOTS - 1, length), np.arange(_KNOTS))
    bells: Doubles = np.exp(-0.5 * (apart / width) ** 2) + 1e-9
    return np.asarray(bells / bells.sum(axis=1, keepdims=True), np.float32)


def knots_through(samples: Floats, known: Bools) -> Floats:
    """Local means of the known samples. Where there are none nearby, wider means fill in."""
    weights = known.astype(np.float32)
    values = samples * weights
    knots: NDArray[Any] = np.full(
        (_KNOTS, _KNOTS), values.sum() / max(weights.sum(), 1), np.float32
    )
    trust = 0.05 * known.size / _KNOTS**2  # in the wider mean, as a number of samples
    for width in 3, 0.7:
        down, across = (_bells(side, width) for side in known.shape)
        knots = (down.T @ values @ across + trust * knots) / (down.T @ weights @ across + trust)
    return knots


def subtract_surface(image: Floats, knots: Floats) -> None:
    """Take away the smooth surface that the knots describe, whatever the image's size."""
    height, width = image.shape
    across = np.zeros((_KNOTS, width), np.float32)
    _subtract_product(across, -knots, np.ascontiguousarray(_bells(width, 0.6).T))
    _subtract_product(image, _bells(height, 0.6), across)
