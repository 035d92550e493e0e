"""How alike regions are in a pretrained model's eyes, as sums that merging adds up.

Each patch of the picture has a unit vector in each of several spaces. A region's vector is the sum
of those under it, and only the products of these sums are kept: joining two regions then adds two
rows and two columns, however long the vectors are.
"""

import math
from typing import NamedTuple

import numpy as np

from segmenter.arrays import Floats, Ints
from segmenter.core.regions.runs import Runs, sample_labels
from segmenter.core.runtime.jit import inline

_SAMPLES = 8  # of the label image, each way in a patch
_PER_SPACE, _PER_TRAIT = 6, 3  # features


class Meaning(NamedTuple):
    """What a model makes of a grid of patches over the picture."""

    spaces: tuple[Floats, ...]  # each (rows, columns, any length), of unit vectors
    traits: Floats  # (rows, columns, traits): plain numbers, such as how much a patch stands out


class Likeness(NamedTuple):
    patches: Floats  # (n,): each region's area, in patches
    products: Floats  # (n, n, spaces): of the regions' summed vectors
    traits: Floats  # (n, traits), summed
    contrasts: Floats  # (m, spaces): 1 − cosine of the first regions along a border, by its length

    @property
    def feature_count(self) -> int:
        return int(_PER_SPACE * self.products.shape[2] + _PER_TRAIT * self.traits.shape[1])


NO_LIKENESS = Likeness(*(np.empty((0,) * axes, np.float32) for axes in (1, 3, 2, 2)))


def likeness_of(meaning: Meaning, runs: Runs, count: int, pairs: Ints, lengths: Floats) -> Likeness:
    """Of `count` regions, whose borders lie between these pairs and have these lengths."""
    rows, columns, _ = meaning.traits.shape
    labels = sample_labels(runs, _SAMPLES * rows, _SAMPLES * columns)
    patches = np.arange(rows * columns).reshape(rows, columns).repeat(_SAMPLES, 0)
    cells = (labels + 1) * (rows * columns) + patches.repeat(_SAMPLES, 1)
    counts = np.bincount(cells.ravel(), minlength=(count + 1) * rows * columns)
    shares = counts.reshape(count + 1, -1)[1:].astype(np.float32) / _SAMPLES**2
    sums = [shares @ space.reshape(rows * columns, -1) for space in meaning.spaces]
    products = np.stack([each @ each.T for each in sums], axis=2)
    (one, other), norms = pairs.T, np.sqrt(np.einsum("iik->ik", products)) + 1e-6
    contrasts = (1 - products[one, other] / (norms[one] * norms[other])) * lengths[:, None]
    traits = shares @ meaning.traits.reshape(rows * columns, -1)
    parts = shares.sum(axis=1), products, traits, contrasts
    return Likeness(*(np.ascontiguousarray(part, np.float32) for part in parts))


@inline
def compare(
    likeness: Likeness, small: int, large: int, border: int, length: float, out: Floats, at: int
) -> None:
    """Write the features of a border into `out`, from `at` on."""
    products, traits = likeness.products, likeness.traits
    if len(products) == 0:
        return
    per_small, per_large = (
        1 / (likeness.patches[small] + 1e-3),
        1 / (likeness.patches[large] + 1e-3),
    )
    for space in range(products.shape[2]):
        # A mean vector is the shorter, the more its region varies.
        one = math.sqrt(products[small, small, space]) * per_small
        other = math.sqrt(products[large, large, space]) * per_large
        product = products[small, large, space] * per_small * per_large
        cosine = min(1.0, product / (one * other + 1e-6))
        out[at] = cosine
        out[at + 1] = math.log(1.01 - cosine)
        out[at + 2] = math.log(abs(one * one + other * other - 2 * product) + 0.01)
        out[at + 3] = math.log(abs(likeness.contrasts[border, space]) / length + 0.01)
        out[at + 4], out[at + 5] = one, other
        at += _PER_SPACE
    for trait in range(traits.shape[1]):
        one, other = traits[small, trait] * per_small, traits[large, trait] * per_large
        out[at], out[at + 1], out[at + 2] = one, other, abs(one - other)
        at += _PER_TRAIT


@inline
def join_regions(likeness: Likeness, kept: int, gone: int) -> None:
    products = likeness.products
    if len(products) == 0:
        return
    likeness.patches[kept] += likeness.patches[gone]
    for trait in range(likeness.traits.shape[1]):
        likeness.traits[kept, trait] += likeness.traits[gone, trait]
    for space in range(products.shape[2]):
        for region in range(len(products)):
            products[kept, region, space] += products[gone, region, space]
        for region in range(len(products)):
            products[region, kept, space] += products[region, gone, space]


@inline
def join_borders(likeness: Likeness, kept: int, gone: int) -> None:
    for space in range(likeness.contrasts.shape[1]):
        likeness.contrasts[kept, space] += likeness.contrasts[gone, space]
