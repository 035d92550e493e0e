"""The object's and the background's colours near each place, as two Gaussians.

A pixel's opacity is about its place on the line between the two means. Fisher's discriminant
measures that along the direction in which neither side's own shading and texture vary much.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from segmenter.arrays import Bytes, Floats, Ints
from segmenter.core.filters import blurred_by, gaussian_weights
from segmenter.core.matting.blocks import TILE
from segmenter.core.runtime.jit import flat, inline, kernel, routine
from segmenter.core.runtime.lanes import WIDTH, Lanes, load, splat, store

# Models stand at nodes CELL px apart, on the corners of cells. Wide ones are a tile apart.
CELL = 4
_CELLS = TILE // CELL  # each way, in a tile
WIDE_OFFSET = (TILE - CELL) / 2  # px from a tile's corner to its wide node
LEVEL = np.float32(1 / 32)  # colours are in units of 32 levels, counted from mid-grey

# A node's moments. For each side: the weight, three sums of colours, and six of their products.
OBJECT_MOMENTS, BACKGROUND_MOMENTS, _OPACITY, _MOMENTS = 0, 10, 20, 32
# Then 4 numbers a side, whose dot product with (colour, 1) is DISTANT + |colour|², less the squared
# distance to the side's mean. So zeros stand for a side that is absent.
LIKENESS, DISTANT = 24, np.float32(32)
# A node's model. Means take 3 numbers, precisions 6, and discriminants 3 weights and an offset.
OBJECT_MEAN, BACKGROUND_MEAN, OBJECT_PRECISION, BACKGROUND_PRECISION = 0, 3, 6, 12
DISCRIMINANT, FAINT_DISCRIMINANT, SEPARATION, OPACITY, MOTTLE, MODEL = 18, 22, 26, 27, 28, 32

_REACH = 2  # nodes, of the blur that pools moments
_TAPS, _AROUND_TAPS = gaussian_weights(1.1, _REACH), gaussian_weights(2, 2)
_NOISE = 0.004  # the least variance: of two levels
_HUE_NOISE = 0.1  # the variance of a strand's hue: of ten levels
Number = Any  # a float of either width, in compiled code
Triple = tuple[Number, Number, Number]
Symmetric = tuple[float, float, float, float, float, float]  # rr, gg, bb, rg, rb, gb


class _Pixels(NamedTuple):
    rgb: Bytes
    opacity: Floats
    around: Floats  # the opacity, blurred
    trust: Floats
    strict: bool


class Models(NamedTuple):
    moments: Floats  # (H / CELL, W / CELL, ...): of the pixels nearest to each node
    near: Floats  # the same shape, with MODEL numbers: from about 5 px round, in the tiles
    far: Floats  # (H / TILE, W / TILE, MODEL): from about 20 px round


@inline
def colour_at(rgb: Bytes, pixel: int) -> Triple:
    level, grey = flat(rgb), np.float32(128)
    return (
        (np.float32(level[3 * pixel]) - grey) * LEVEL,
        (np.float32(level[3 * pixel + 1]) - grey) * LEVEL,
        (np.float32(level[3 * pixel + 2]) - grey) * LEVEL,
    )


@inline
def _sum_node(pixels: _Pixels, top: int, left: int, step: int, moments: Floats, node: int) -> None:
    """A pixel counts for a side as far as it and those around it are purely on that side."""
    height, width = pixels.opacity.shape
    opacity, around, total = flat(pixels.opacity), flat(pixels.around), flat(moments)
    middle = around[top * width + left]
    total[node + _OPACITY] = middle
    for side in range(2):
        other = np.float32(side)
        n = r = g = b = rr = gg = bb = rg = rb = gb = np.float32(0)
        for y in range(top - CELL // 2, top + CELL // 2 if middle != other else -CELL, step):
            for x in range(left - CELL // 2, left + CELL // 2, step):
                at = min(max(y, 0), height - 1) * width + min(max(x, 0), width - 1)
                purity = (opacity[at] - other) * (around[at] - other)
                if purity > 0.05:
                    w = (purity**12 if pixels.strict else purity**4) * flat(pixels.trust)[at]
                    u, v, z = colour_at(pixels.rgb, at)
                    n, r, g, b = n + w, r + w * u, g + w * v, b + w * z
                    rr, gg, bb = rr + w * u * u, gg + w * v * v, bb + w * z * z
                    rg, rb, gb = rg + w * u * v, rb + w * u * z, gb + w * v * z
        at, share = node + side * BACKGROUND_MOMENTS, np.float32(step * step / CELL**2)
        total[at], total[at + 1], total[at + 2] = share * n, share * r, share * g
        total[at + 3], total[at + 4], total[at + 5] = share * b, share * rr, share * gg
        total[at + 6], total[at + 7], total[at + 8] = share * bb, share * rg, share * rb
        total[at + 9] = share * gb
        if share * n > 0.03:
            at, r, g, b = node + LIKENESS + 4 * side, r / n, g / n, b / n
            total[at], total[at + 1], total[at + 2] = 2 * r, 2 * g, 2 * b
            total[at + 3] = DISTANT - r * r - g * g - b * b


@kernel
def _sum_moments(
    pixels: _Pixels, corners: Ints, steps: Bytes, moments: Floats, wide: Floats
) -> None:
    """Read every pixel in the tiles, every other one in those beside them, and none further off."""
    rows, columns = steps.shape
    for step in range(2, 0, -1):
        for tile in range(len(corners)):
            row, column = corners[tile, 0] // TILE, corners[tile, 1] // TILE
            for y in range(max(row - step + 1, 0), min(row + step, rows)):
                for x in range(max(column - step + 1, 0), min(column + step, columns)):
                    steps[y, x] = 2 if pixels.strict else step
    for row in range(rows * _CELLS):
        for column in range(columns * _CELLS):
            stride = np.int64(steps[row // _CELLS, column // _CELLS])
            if stride > 0:
                node = (row * columns * _CELLS + column) * _MOMENTS
                _sum_node(pixels, row * CELL, column * CELL, int(stride), moments, node)
                at = (row // _CELLS * columns + column // _CELLS) * _MOMENTS
                for i in range(_MOMENTS):
                    flat(wide)[at + i] += flat(moments)[node + i] / np.float32(_CELLS**2)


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
    model, scale = flat(models), 1 / (separation + 0.2)
    model[at], model[at + 1], model[at + 2] = u * scale, v * scale, w * scale
    model[at + 3] = -halfway * scale
    return separation


@inline
def _fit(moments: Floats, fitted: Floats, strict: bool) -> None:
    front, f = _gaussian(moments, OBJECT_MOMENTS)
    back, b = _gaussian(moments, BACKGROUND_MOMENTS)
    model, precisions = flat(fitted), (_inverse(f), _inverse(b))
    for i in range(3):
        model[OBJECT_MEAN + i], model[BACKGROUND_MEAN + i] = front[i], back[i]
    for i in range(6):
        model[OBJECT_PRECISION + i] = precisions[0][i]
        model[BACKGROUND_PRECISION + i] = precisions[1][i]
    if strict:
        for i in range(DISCRIMINANT, OPACITY):
            model[i] = 0
    else:
        separation = math.sqrt(_discriminate(front, back, f, b, 1.0, fitted, DISCRIMINANT))
        _discriminate(front, back, f, b, 0.05, fitted, FAINT_DISCRIMINANT)
        model[SEPARATION] = separation / (separation + 4)
    model[OPACITY] = flat(moments)[_OPACITY]
    model[MOTTLE] = (b[0] + b[1] + b[2]) / (b[0] + b[1] + b[2] + f[0] + f[1] + f[2])
    for i in range(MOTTLE + 1, MODEL):
        model[i] = 0


@inline
def _blurred_at(moments: Floats, row: int, column: int, first: int) -> Lanes:
    """A vector of moments, averaged round a node. Those at the edge stand for those beyond."""
    (rows, columns, _), total = moments.shape, splat(0)
    for down in range(-_REACH, _REACH + 1):
        y, line = min(max(row + down, 0), rows - 1), splat(0)
        for across in range(-_REACH, _REACH + 1):
            x = min(max(column + across, 0), columns - 1)
            line += _TAPS[across + _REACH] * load(moments, (y * columns + x) * _MOMENTS + first)
        total += _TAPS[down + _REACH] * line
    return total


@inline
def _doubt_hue(moments: Floats, share: float) -> None:
    """Add variance at right angles to the greys."""
    for side in OBJECT_MOMENTS, BACKGROUND_MOMENTS:
        variance = share * moments[side] * _HUE_NOISE / 3
        for i in range(side + 4, side + 7):
            moments[i] += 2 * variance
            moments[i + 3] -= variance


@inline
def _fit_pooled(
    moments: Floats,
    row: int,
    column: int,
    pooled: Floats,
    strands: float,
    strict: bool,
    models: Floats,
) -> None:
    """Add the moments round a node to `pooled`, and fit the node to them, in its second row."""
    for i in range(0, _OPACITY + 1, WIDTH):
        total = load(pooled, i) + _blurred_at(moments, row, column, i)
        store(pooled, i, total)
        store(pooled, _MOMENTS + i, total)
    _doubt_hue(pooled[1], strands)
    _fit(pooled[1], models[row, column], strict)


@routine
def _fit_far(wide: Floats, strands: Floats, strict: bool, far: Floats) -> Floats:
    """Returns the pooled moments of each node.

    Where a side has no pixels near, it takes those further off, and at last the other side's.
    """
    rows, columns, _ = wide.shape
    overall = np.zeros(_MOMENTS, np.float32)
    for node in range(rows * columns):
        for i in range(_MOMENTS):
            flat(overall)[i] += flat(wide)[node * _MOMENTS + i] * (1e-3 / (rows * columns))
    for i in range(BACKGROUND_MOMENTS):
        front, back = overall[OBJECT_MOMENTS + i], overall[BACKGROUND_MOMENTS + i]
        overall[OBJECT_MOMENTS + i] = front + 1e-5 * back + 1e-15 * (i == 0)
        overall[BACKGROUND_MOMENTS + i] = back + 1e-5 * front + 1e-15 * (i == 0)
    pooled = np.empty((rows, columns, 2, _MOMENTS), np.float32)
    for row in range(rows):
        for column in range(columns):
            for i in range(0, _MOMENTS, WIDTH):
                store(pooled[row, column], i, load(overall, i))
            middle = strands[row * TILE + TILE // 2, column * TILE + TILE // 2]
            _fit_pooled(wide, row, column, pooled[row, column], middle, strict, far)
    return pooled


@routine
def _fit_near(
    moments: Floats, wide: Floats, corners: Ints, strands: Floats, strict: bool, near: Floats
) -> None:
    """Fit the nodes in and round the tiles, with a little of the `wide` pooled moments."""
    rows, columns, _ = moments.shape
    done, pooled = np.zeros((rows, columns), np.bool_), np.empty((2, _MOMENTS), np.float32)
    for tile in range(len(corners)):
        top, left = corners[tile, 0] // CELL, corners[tile, 1] // CELL
        for row in range(top, min(top + _CELLS + 1, rows)):
            for column in range(left, min(left + _CELLS + 1, columns)):
                if not done[row, column]:
                    for i in range(0, _OPACITY + 1, WIDTH):
                        store(pooled, i, load(wide[row // _CELLS, column // _CELLS], i) * 0.02)
                    _fit_pooled(
                        moments,
                        row,
                        column,
                        pooled,
                        strands[row * CELL, column * CELL],
                        strict,
                        near,
                    )
                    done[row, column] = True


@routine
def models_of(
    rgb: Bytes, opacity: Floats, trust: Floats, strands: Floats, corners: Ints, strict: bool
) -> Models:
    """From a block's pixels, a guess at their opacity, and how far each is to be learned from.

    If `strict`, pixels that are only nearly pure count for much less, and the models are only for
    unmixing: they come from every other pixel, and have no discriminants. Where `strands` is 1, hue
    counts for less: JPEG and cameras keep it too coarsely to show a single hair.
    """
    height, width = opacity.shape
    rows, columns = height // TILE, width // TILE
    moments = np.zeros((rows * _CELLS, columns * _CELLS, _MOMENTS), np.float32)
    wide = np.zeros((rows, columns, _MOMENTS), np.float32)
    around = blurred_by(opacity.reshape(height, width, 1), _AROUND_TAPS, True)
    pixels = _Pixels(rgb, opacity, around, trust, strict)
    _sum_moments(pixels, corners, np.zeros((rows, columns), np.uint8), moments, wide)
    near = np.empty((rows * _CELLS, columns * _CELLS, MODEL), np.float32)
    far = np.empty((rows, columns, MODEL), np.float32)
    _fit_near(moments, _fit_far(wide, strands, strict, far), corners, strands, strict, near)
    return Models(moments, near, far)


@inline
def model_at(near: Floats, y: int, x: int, model: Floats) -> None:
    """Interpolate between the four nodes round a pixel."""
    rows, columns, _ = near.shape
    row, column, down, across = (
        y // CELL,
        x // CELL,
        (y % CELL + 0.5) / CELL,
        (x % CELL + 0.5) / CELL,
    )
    at = (row * columns + column) * MODEL
    right, below = MODEL * (column + 1 < columns), MODEL * columns * (row + 1 < rows)
    for i in range(at, at + MODEL, WIDTH):
        upper, lower = load(near, i), load(near, i + below)
        upper += (load(near, i + right) - upper) * across
        lower += (load(near, i + below + right) - lower) * across
        store(model, i - at, upper + (lower - upper) * down)
