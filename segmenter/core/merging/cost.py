"""The cost of merging across a border: learned odds that people would draw it, times its size.

training/fit_cost.py fits the weights of the one hidden layer: one set for the picture alone, and
one that also has the features of `likeness`.
"""

import math
from functools import cache
from pathlib import Path

import numpy as np

from segmenter.arrays import Floats
from segmenter.core.merging import evidence as column
from segmenter.core.merging.cues import DESCRIPTOR_SIZE
from segmenter.core.merging.evidence import Evidence
from segmenter.core.merging.likeness import compare
from segmenter.core.runtime.jit import flat, inline
from segmenter.core.runtime.lanes import WIDTH, load, splat, total, where

WEIGHTS_FILE = Path(__file__).with_name("cost.npy")
MODELS_WEIGHTS_FILE = Path(__file__).with_name("cost_with_models.npy")
FEATURES = 32
# The weights have a column for each hidden unit, a row for each feature, and then these.
BIASES, OUTPUTS, COST_AT_DETAIL = -3, -2, -1
_PER_REGION = 18  # where the features of the smaller and then the larger region begin


@cache
def cost_weights(file: Path = WEIGHTS_FILE) -> Floats:
    weights: Floats = np.load(file).astype(np.float32)
    return weights


@inline
def _log(value: float) -> float:
    return math.log(np.float32(value))


@inline
def describe(evidence: Evidence, border: int, features: Floats) -> None:
    region, edge, out = flat(evidence.regions), flat(evidence.borders), flat(features)
    small = flat(evidence.pairs)[2 * border] * column.REGION_COLUMNS
    large = flat(evidence.pairs)[2 * border + 1] * column.REGION_COLUMNS
    if region[small + column.AREA] > region[large + column.AREA]:
        small, large = large, small
    at = border * column.BORDER_COLUMNS
    sides = edge[at + column.SIDES] + 0.5  # the reduced copy can miss a border or region
    per_side = 1 / sides
    per_small = 1 / (region[small + column.CELLS] + 0.01)
    per_large = 1 / (region[large + column.CELLS] + 0.01)
    area_small, area_large = region[small + column.AREA], region[large + column.AREA]
    luma = region[small + column.LUMA] / area_small - region[large + column.LUMA] / area_large
    u = region[small + column.CHROMA_U] / area_small - region[large + column.CHROMA_U] / area_large
    v = region[small + column.CHROMA_V] / area_small - region[large + column.CHROMA_V] / area_large
    chi_squared = splat(0)
    for i in range(column.HISTOGRAM, column.HISTOGRAM + column.BINS, WIDTH):
        one = load(evidence.regions, small + i) * per_small
        other = load(evidence.regions, large + i) * per_large
        chi_squared += (one - other) * (one - other) / (one + other + 1e-4)
    unlike = norm_small = norm_large = 0.0
    for i in range(column.DESCRIPTOR, column.DESCRIPTOR + DESCRIPTOR_SIZE):
        one, other = region[small + i] * per_small, region[large + i] * per_large
        unlike += (one - other) * (one - other)
        norm_small, norm_large = norm_small + one * one, norm_large + other * other
    out[0] = _log(area_small * area_large / (area_small + area_large) + 1e-7)
    out[1] = _log(sides / evidence.side)
    out[2] = edge[at + column.LEVEL_SIDES] * per_side
    out[3] = edge[at + column.OUTLINE] * per_side
    out[4] = math.sqrt(edge[at + column.OUTLINE_SQUARED] * per_side)
    out[5] = min(8.0, max(-8.0, edge[at + column.OUTLINE_LOGIT] * per_side))
    out[6] = _log((edge[at + column.STEP] * per_side + 2) / evidence.contrast)
    out[7] = _log((abs(luma) + 3) / evidence.contrast)
    out[8] = _log((math.sqrt(u * u + v * v) + 1) / evidence.contrast)
    out[9] = _log(evidence.contrast)
    out[10] = total(chi_squared)
    out[11] = _log(out[10] + 0.01)
    out[12] = min(10.0, math.sqrt(unlike))
    out[13] = _log(out[12] + 0.05)
    out[14] = abs(region[small + column.X] * per_small - region[large + column.X] * per_large)
    out[15] = abs(region[small + column.Y] * per_small - region[large + column.Y] * per_large)
    out[16] = region[small + column.LUMA] / area_small / 255
    out[17] = region[large + column.LUMA] / area_large / 255
    for first, row, per_cell, norm in (
        (_PER_REGION, small, per_small, norm_small),
        (_PER_REGION + 7, large, per_large, norm_large),
    ):
        perimeter = region[row + column.PERIMETER] + region[row + column.FRAME] + 1
        out[first] = _log(region[row + column.AREA] + 1e-5)
        out[first + 1] = math.sqrt(sides / perimeter)
        out[first + 2] = _log(perimeter / evidence.side)
        out[first + 3] = math.sqrt(region[row + column.FRAME] / perimeter)
        out[first + 4] = region[row + column.Y] * per_cell
        out[first + 5] = math.sqrt(region[row + column.OUTLINE_INSIDE] * per_cell)
        spread = region[row + column.DESCRIPTOR_SQUARED] * per_cell - norm
        out[first + 6] = min(6.0, math.sqrt(max(0.0, spread)))
    small, large = small // column.REGION_COLUMNS, large // column.REGION_COLUMNS
    compare(evidence.likeness, small, large, border, sides, features, FEATURES)


@inline
def merge_cost(evidence: Evidence, border: int, weights: Floats, features: Floats) -> float:
    describe(evidence, border, features)
    cost, (rows, units) = splat(0), weights.shape
    for unit in range(0, units, WIDTH):
        hidden = load(weights, (rows + BIASES) * units + unit)
        for i in range(len(features)):
            hidden += flat(features)[i] * load(weights, i * units + unit)
        cost += where(hidden < 0, 0, hidden) * load(weights, (rows + OUTPUTS) * units + unit)
    summed: float = total(cost)
    return summed
