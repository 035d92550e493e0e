"""Smaller sets of points that stand in for a large one."""

import math
from dataclasses import replace

import numpy as np

from segmenter.arrays import Doubles
from segmenter.core.points.ascent import Density
from segmenter.core.points.dense import Panels
from segmenter.core.points.places import Places
from segmenter.core.points.pooling import move_to_means, pool_into_few
from segmenter.core.points.tree import Tree, build_tree
from segmenter.core.runtime.threads import ThreadPool

_EXACT_UP_TO = 5000  # points
_THINNING = 6  # from one sample to the next
_SMALLEST_SAMPLE = 2000
_DENSE_FROM, _DENSE_FROM_IF_LARGE = 16, 100  # dimensions
_MANY_VALUES = 1 << 22
_FLOAT32_SPAN = 64  # bandwidths
_BIN = 0.25  # bandwidths; in effect, the Gaussian kernel narrows by about a quarter of a percent
_BINNED_VALUES = 1 << 20  # beyond so many, bins must be few beside the points, to spare memory
_GATHERING_STEP = 0.25  # bandwidths
# Beyond a plane, fine cells stay too empty to pool anything, so many points get coarser ones.
_CROWDED = 100_000  # points
_COARSE_BIN = 0.5  # narrows the kernel by a percent
_COARSE_STEP = 2  # standard deviations of the kernel


def build_density(
    points: Places,
    weights: Doubles | None,
    pool: ThreadPool,
    *,
    is_gaussian: bool,
    exact: bool,
    stop: float,
    most_steps: int,
) -> Density:
    """The density of points that are given in bandwidths. Weights are above 0 and average 1."""
    exact = exact or len(points) <= _EXACT_UP_TO
    is_crowded = len(points) > _CROWDED and points.dimensions > 2
    deviation = 1 if is_gaussian else 1 / math.sqrt(points.dimensions + 2)
    side = _COARSE_BIN if is_crowded else _BIN
    binned = _binned(points, weights, side) if is_gaussian and not exact else None
    whole = build_tree(points, weights)
    sources, scales = [binned or whole], [1]
    random = np.random.default_rng(0)
    sample, scale = whole.order, 1
    while not exact and (size := len(sample) // _THINNING) >= _SMALLEST_SAMPLE:
        # One from each run of the tree's order covers the space more evenly than chance.
        picks = np.arange(size) * _THINNING + random.integers(_THINNING, size=size)
        if weights is not None and scale == 1:
            picks = np.searchsorted(np.cumsum(weights[sample])[:-1], picks + 0.5)
        sample = sample[picks]
        tree, scale = build_tree(replace(points, rows=points.rows[sample])), scale * _THINNING
        sample = sample[tree.order]
        if 2 * size < len(sources[0].order):
            sources.append(tree)
            scales.append(scale)
    is_dense = points.dimensions >= (_DENSE_FROM if exact else _DENSE_FROM_IF_LARGE)
    is_compact = np.linalg.norm(whole.highs[0] - whole.lows[0]) <= _FLOAT32_SPAN
    # Panels would take four times the text of a large table of single digits.
    is_dwarfed = points.rows.itemsize == 1 and (points.rows.size > _MANY_VALUES or not exact)
    has_panels = is_dense and is_compact and weights is None and not is_dwarfed
    panels = Panels.of(points, pool, is_gaussian=is_gaussian) if has_panels else None
    lightest = 1.0 if weights is None else float(weights.min())
    return Density(
        points,
        whole,
        sources,
        scales,
        is_gaussian=is_gaussian,
        exact=exact,
        stop=stop,
        most_steps=most_steps,
        gathering_step=_COARSE_STEP * deviation if is_crowded else _GATHERING_STEP,
        lightest=lightest,
        panels=panels,
    )


def _binned(points: Places, weights: Doubles | None, side: float) -> Tree | None:
    """The weighted mean of each bin, which a smooth kernel can't tell from its points."""
    affordable = max(len(points) // 4, _BINNED_VALUES // points.dimensions)
    if not (bins := pool_into_few(points, side, min(affordable, int(0.8 * len(points))))):
        return None
    centres, owners = bins
    return build_tree(centres, move_to_means(centres, points, owners, weights))
