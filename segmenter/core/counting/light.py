"""Smooth surfaces through a grid of samples: the light on a picture, and its ground."""

from functools import lru_cache

import numpy as np
from numpy.polynomial.legendre import legvander

from segmenter.arrays import Bools, Doubles, Floats

Shape = tuple[int, int]

_DEGREE = 6  # enough for a ramp, a vignette or a lamp's pool
_LIGHT_SAMPLES = 40  # along each side
_REWEIGHTINGS = 6
_KNOTS = 24  # of the ground, along each side


def spread_over(length: int, most: int) -> slice:
    """At most `most` evenly spaced places along a side."""
    stride = -(-length // most)
    return slice((length - 1) % stride // 2, None, stride)


@lru_cache(16)
def _polynomials(length: int) -> Floats:
    degree = min(_DEGREE, length // 16)  # a short side has no room for both light and objects
    return legvander(np.linspace(-1, 1, length), degree).astype(np.float32)


def _differences(grid: Floats) -> Floats:
    """Between neighbours in a (rows, columns, n) grid, as (pairs, n)."""
    return np.concatenate([np.diff(grid, axis=axis).reshape(-1, grid.shape[2]) for axis in (0, 1)])


@lru_cache(4)
def _terms(shape: Shape) -> tuple[Bools, Floats]:
    """Which products of two polynomials are used, and their differences between samples."""
    down, across = (_polynomials(side)[spread_over(side, _LIGHT_SAMPLES)] for side in shape)
    used = np.add.outer(np.arange(down.shape[1]), np.arange(across.shape[1])) <= _DEGREE
    return used, _differences(np.einsum("yi,xj->yxij", down, across)[:, :, used])


def light_on(image: Floats, valid: Bools | None) -> Floats:
    """The slow changes of brightness, up to a constant.

    A polynomial is fitted to the differences between neighbouring samples, and those across an
    edge are outliers. So it doesn't matter what is ground, nor how much of it is covered.
    """
    height, width = image.shape
    grid = spread_over(height, _LIGHT_SAMPLES), spread_over(width, _LIGHT_SAMPLES)
    used, terms = _terms((height, width))
    samples = image[grid] if valid is None else np.where(valid[grid], image[grid], np.nan)
    steps = _differences(samples[:, :, None])[:, 0]
    if valid is not None:
        terms, steps = terms[np.isfinite(steps)], steps[np.isfinite(steps)]
    factors, misfits = np.zeros(used.shape, np.float32), np.abs(steps)
    for _ in range(_REWEIGHTINGS if misfits.any() else 0):
        usual = np.partition(misfits, len(misfits) // 3)[len(misfits) // 3]
        scale = 4 * usual + 1e-3 * misfits.max() + np.finfo(np.float32).tiny
        weighted = terms.T / (1 + (misfits / scale) ** 2)
        ridge = 1e-4 * np.eye(len(weighted))
        factors[used] = np.linalg.solve(weighted @ terms + ridge, weighted @ steps)
        misfits = np.abs(steps - terms @ factors[used])
    light: Floats = _polynomials(height) @ factors @ _polynomials(width).T
    return light


@lru_cache(32)
def _bells(length: int, width: float) -> Floats:
    """(length, knots): how much each place has to do with each knot, `width` knots being near."""
    apart = np.subtract.outer(np.linspace(0, _KNOTS - 1, length), np.arange(_KNOTS))
    bells: Doubles = np.exp(-0.5 * (apart / width) ** 2) + 1e-9
    return (bells / bells.sum(axis=1, keepdims=True)).astype(np.float32)


def knots_through(samples: Floats, known: Bools) -> Floats:
    """Local means of the known samples. Where there are none nearby, wider means fill in."""
    weights = known.astype(np.float32)
    values = samples * weights
    knots = np.full((_KNOTS, _KNOTS), values.sum() / max(weights.sum(), 1), np.float32)
    trust = 0.05 * known.size / _KNOTS**2  # in the wider mean, as a number of samples
    for width in 3, 0.7:
        down, across = (_bells(side, width) for side in known.shape)
        knots = (down.T @ values @ across + trust * knots) / (down.T @ weights @ across + trust)
    return knots


def surface(knots: Floats, shape: Shape) -> Floats:
    """The smooth surface that the knots describe, at any size."""
    return _bells(shape[0], 0.6) @ knots @ _bells(shape[1], 0.6).T
