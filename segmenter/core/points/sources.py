"""Smaller sets of points that stand in for a large one."""

import numpy as np

from segmenter.arrays import Doubles
from segmenter.core.points.ascent import Terrain
from segmenter.core.points.dense import Panels
from segmenter.core.points.pooling import pool_points
from segmenter.core.points.tree import Tree, build_tree

_EXACT_UP_TO = 5000  # points
_THINNING = 6  # from one sample to the next
_SMALLEST_SAMPLE = 2000
_DENSE_FROM, _DENSE_FROM_IF_LARGE = 16, 100  # dimensions
_FLOAT32_SPAN = 64  # bandwidths
_BIN = 0.25  # bandwidths; in effect, the Gaussian kernel narrows by about a quarter of a percent


def build_terrain(
    points: Doubles, is_gaussian: bool, exact: bool, stop: float, most_steps: int
) -> Terrain:
    exact = exact or len(points) <= _EXACT_UP_TO
    whole = build_tree(points)
    sources, scales = [_binned(points, whole) if is_gaussian and not exact else whole], [1]
    random = np.random.default_rng(0)
    sample, tree, scale = points, whole, 1
    while not exact and (size := len(sample) // _THINNING) >= _SMALLEST_SAMPLE:
        # One from each run of the tree's order covers the space more evenly than chance.
        picks = np.arange(size) * _THINNING + random.integers(_THINNING, size=size)
        sample = sample.take(tree.order[picks], axis=0)
        tree, scale = build_tree(sample), scale * _THINNING
        if 2 * size < len(sources[0].order):
            sources.append(tree)
            scales.append(scale)
    is_dense = points.shape[1] >= (_DENSE_FROM if exact else _DENSE_FROM_IF_LARGE)
    is_compact = np.linalg.norm(whole.highs[0] - whole.lows[0]) <= _FLOAT32_SPAN
    panels = Panels.of(points) if is_dense and is_compact else None
    return Terrain(points, whole, sources, scales, is_gaussian, exact, stop, most_steps, panels)


def _binned(points: Doubles, whole: Tree) -> Tree:
    """The weighted mean of each bin, which a smooth kernel can't tell from its points."""
    centres, bins = pool_points(points, np.full(len(points), _BIN))
    if len(centres) > 0.8 * len(points):
        return whole
    counts = np.bincount(bins)
    offsets = points - centres.take(bins, axis=0)
    means = np.stack([np.bincount(bins, axis) / counts for axis in offsets.T], axis=1)
    return build_tree(centres + means, counts)
