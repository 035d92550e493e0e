"""The object's and the background's colours near each place, as two Gaussians.

A pixel's opacity is about its place on the line between the two means. Fisher's discriminant
measures that along the direction in which neither side's own shading and texture vary much.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from segmenter.arrays import Bytes, Floats
from segmenter.core.filters import gaussian_blur
from segmenter.core.runtime.jit import flat, frozen, inline, kernel
from segmenter.core.runtime.lanes import WIDTH, load, store

CELL, WIDE_CELL = 4, 16  # px
LEVEL = np.float32(1 / 32)  # colours are in units of 32 levels, counted from mid-grey

# A cell's moments. For each side: the weight, three sums of colours, and six of their products.
OBJECT_MOMENTS, BACKGROUND_MOMENTS, _OPACITY, _MOMENTS = 0, 10, 20, 24
# A cell's model. Means take 3 numbers, precisions 6, and discriminants 3 weights and an offset.
OBJECT_MEAN, BACKGROUND_MEAN, OBJECT_PRECISION, BACKGROUND_PRECISION = 0, 3, 6, 12
DISCRIMINANT, FAINT_DISCRIMINANT, SEPARATION, OPACITY, MOTTLE, MODEL = 18, 22, 26, 27, 28, 32

_NOISE = 0.004  # the least variance: of two levels
Number = Any  # a float of either width, in compiled code
Triple = tuple[Number, Number, Number]
Symmetric = tuple[float, float, float, float, float, float]  # rr, gg, bb, rg, rb, gb


class Models(NamedTuple):
    moments: Floats  # (H / CELL, W / CELL, ...): of each cell alone
    near: Floats  # the same shape, with MODEL numbers: from about 5 px round
    far: Floats  # (H / WIDE_CELL, W / WIDE_CELL, MODEL): from about 20 px round


@inline
def colour_at(rgb: Bytes, pixel: int) -> Triple:
    level, grey = flat(rgb), np.float32(128)
    return (
        (np.float32(level[3 * pixel]) - grey) * LEVEL,
        (np.float32(level[3 * pixel + 1]) - grey) * LEVEL,
        (np.float32(level[3 * pixel + 2]) - grey) * LEVEL,
    )


@kernel
def _sum_moments(
    rgb: Bytes, opacity: Floats, around: Floats, trust: Floats, strict: bool, moments: Floats
) -> None:
    """A pixel counts for a side as far as it and those around it are purely on that side."""
    width, total = opacity.shape[1], flat(moments)
    for row in range(moments.shape[0]):
        for column in range(moments.shape[1]):
            cell, first = (
                (row * moments.shape[1] + column) * _MOMENTS,
                CELL * (row * width + column),
            )
            for side in range(2):
                n = r = g = b = rr = gg = bb = rg = rb = gb = np.float32(0)
                for i in range(CELL * CELL):
                    at, other = first + i // CELL * width + i % CELL, np.float32(side)
                    purity = (flat(opacity)[at] - other) * (flat(around)[at] - other)
                    if purity > 0.05:
                        w = (purity**12 if strict else purity**4) * flat(trust)[at]
                        x, y, z = colour_at(rgb, at)
                        n, r, g, b = n + w, r + w * x, g + w * y, b + w * z
                        rr, gg, bb = rr + w * x * x, gg + w * y * y, bb + w * z * z
                        rg, rb, gb = rg + w * x * y, rb + w * x * z, gb + w * y * z
                for i, value in enumerate((n, r, g, b, rr, gg, bb, rg, rb, gb)):
                    total[cell + side * BACKGROUND_MOMENTS + i] = value / np.float32(CELL * CELL)
            total[cell + _OPACITY] = flat(around)[first + CELL // 2 * (width + 1)]


@inline
def _gaussian(moments: Floats, at: int) -> tuple[Triple, Symmetric]:
    m = flat(moments)
    n = np.float64(m[at])
    r, g, b = m[at + 1] / n, m[at + 2] / n, m[at + 3] / n
    return (r, g, b), (
        m[at + 4] / n - r * r + _NOISE,
        m[at + 5] / n - g * g + _NOISE,
        m[at + 6] / n - b * b + _NOISE,
        m[at + 7] / n - r * g,
        m[at + 8] / n - r * b,
        m[at + 9] / n - g * b,
    )


@inline
def _inverse(matrix: Symmetric) -> Symmetric:
    rr, gg, bb, rg, rb, gb = matrix
    a, b, c = gg * bb - gb * gb, rb * gb - rg * bb, rg * gb - rb * gg
    scale = 1 / (rr * a + rg * b + rb * c)
    d, e, f = rr * bb - rb * rb, rr * gg - rg * rg, rg * rb - rr * gb
    return a * scale, d * scale, e * scale, b * scale, c * scale, f * scale


@inline
def _discriminate(
    front: Triple, back: Triple, f: Symmetric, b: Symmetric, share: float, models: Floats, at: int
) -> float:
    """Store the discriminant that heeds `share` of the object's variance. Returns its power."""
    rr, gg, bb, rg, rb, gb = _inverse(
        (
            b[0] + share * f[0],
            b[1] + share * f[1],
            b[2] + share * f[2],
            b[3] + share * f[3],
            b[4] + share * f[4],
            b[5] + share * f[5],
        )
    )
    x, y, z = front[0] - back[0], front[1] - back[1], front[2] - back[2]
    u, v, w = rr * x + rg * y + rb * z, rg * x + gg * y + gb * z, rb * x + gb * y + bb * z
    separation = max(u * x + v * y + w * z, 0.0)
    halfway = u * (back[0] + x / 2) + v * (back[1] + y / 2) + w * (back[2] + z / 2)
    for i, value in enumerate((u, v, w, -halfway)):
        flat(models)[at + i] = value / (separation + 0.2)
    return separation


@kernel
def _fit(moments: Floats, models: Floats) -> None:
    model = flat(models)
    for cell in range(moments.shape[0] * moments.shape[1]):
        front, f = _gaussian(moments, cell * _MOMENTS + OBJECT_MOMENTS)
        back, b = _gaussian(moments, cell * _MOMENTS + BACKGROUND_MOMENTS)
        at = cell * MODEL
        for i, value in enumerate(front + back + _inverse(f) + _inverse(b)):
            model[at + i] = value
        separation = math.sqrt(_discriminate(front, back, f, b, 1.0, models, at + DISCRIMINANT))
        _discriminate(front, back, f, b, 0.05, models, at + FAINT_DISCRIMINANT)
        model[at + SEPARATION] = separation / (separation + 4)
        model[at + OPACITY] = flat(moments)[cell * _MOMENTS + _OPACITY]
        model[at + MOTTLE] = (b[0] + b[1] + b[2]) / (b[0] + b[1] + b[2] + f[0] + f[1] + f[2])


def models_of(rgb: Bytes, opacity: Floats, trust: Floats, *, strict: bool = False) -> Models:
    """From a block's pixels, a guess at their opacity, and how far each is to be learned from.

    With `strict`, pixels that are only nearly pure count for much less.
    """
    rows, columns = (side // CELL for side in opacity.shape)
    moments, group = np.zeros((rows, columns, _MOMENTS), np.float32), WIDE_CELL // CELL
    _sum_moments(frozen(rgb), opacity, gaussian_blur(opacity, 2, reach=2), trust, strict, moments)
    wide = moments.reshape(-1, group, columns, _MOMENTS).mean(axis=1)
    wide = wide.reshape(len(wide), -1, group, _MOMENTS).mean(axis=2)
    # Where a side has no pixels near, it takes those further off, and at last the other side's.
    overall = wide.mean(axis=(0, 1))
    overall[:_OPACITY] += 1e-5 * np.roll(overall[:_OPACITY], BACKGROUND_MOMENTS)
    overall[[OBJECT_MOMENTS, BACKGROUND_MOMENTS]] += 1e-12
    wide = gaussian_blur(wide, 1.1, reach=2) + np.float32(1e-3) * overall
    close = gaussian_blur(moments, 1.1, reach=2)
    close.reshape(len(wide), group, -1, _MOMENTS)[:] += 0.02 * wide.repeat(group, axis=1)[:, None]
    near, far = (np.zeros((*each.shape[:2], MODEL), np.float32) for each in (close, wide))
    _fit(close, near)
    _fit(wide, far)
    return Models(moments, near, far)


@inline
def model_at(models: Floats, cell: int, y: int, x: int, model: Floats) -> None:
    """Interpolate between the models of the four cells nearest to a pixel."""
    rows, columns, _ = models.shape
    down, across = max((y + 0.5) / cell - 0.5, 0.0), max((x + 0.5) / cell - 0.5, 0.0)
    row, column = int(down), int(across)
    at = (row * columns + column) * MODEL
    right, below = MODEL * (column + 1 < columns), MODEL * columns * (row + 1 < rows)
    for i in range(at, at + MODEL, WIDTH):
        upper, lower = load(models, i), load(models, i + below)
        upper += (load(models, i + right) - upper) * (across - column)
        lower += (load(models, i + below + right) - lower) * (across - column)
        store(model, i - at, upper + (lower - upper) * (down - row))
