"""Choosing a palette by how colours look."""

import numpy as np
from PIL import Image

from segmenter.arrays import Bytes, Doubles, Longs

# Björn Ottosson's Oklab: linear sRGB to cone responses, and their cube roots to L, a and b.
_TO_CONES = np.array(
    [
        [0.4122214708, 0.5363325363, 0.0514459929],
        [0.2119034982, 0.6806995451, 0.1073969566],
        [0.0883024619, 0.2817188376, 0.6299787005],
    ]
)
_TO_LAB = np.array(
    [
        [0.2104542553, 0.7936177850, -0.0040720468],
        [1.9779984951, -2.4285922050, 0.4505937099],
        [0.0259040371, 0.7827717662, -0.8086757660],
    ]
)
_LEVELS = np.arange(256) / 255
_LINEAR = np.where(_LEVELS <= 0.04045, _LEVELS / 12.92, ((_LEVELS + 0.055) / 1.055) ** 2.4)
_FLARE = 0.01  # of white, which hides the differences between near blacks on any screen or print
_HUE_WEIGHT = 1.35  # a flat area of the wrong hue is noticed before one that is too light
_GREY_CHROMA, _GREY_GAP = 0.025, 0.11  # where a grey becomes a colour, and the step added there
_CROWDING = 0.4  # the exponent by which common colours give way to rare ones
_LEAST_SAMPLE = 8192
_MOST_POINTS = 8192
_METHODS = (Image.Quantize.MEDIANCUT, Image.Quantize.MAXCOVERAGE)


def perceived(colours: Bytes) -> Doubles:
    """(n, 3) sRGB colours as points whose distances say how different they look.

    This is Oklab, with a gap between greys and colours, so that a pale face never joins a wall.
    """
    lab: Doubles = np.cbrt((_LINEAR[colours] + _FLARE) @ _TO_CONES.T) @ _TO_LAB.T
    chroma = np.hypot(lab[:, 1], lab[:, 2])[:, None]
    lab[:, 1:] *= _HUE_WEIGHT + _GREY_GAP * chroma**3 / (chroma**4 + _GREY_CHROMA**4)
    return lab


def distinct_rows(colours: Bytes) -> tuple[Bytes, Longs]:
    """The different colours of an (n, 3) list, and which of them each row is."""
    words = colours.astype(np.int32) @ np.array([1 << 16, 1 << 8, 1], np.int32)
    _, first, which = np.unique(words, return_index=True, return_inverse=True)
    return colours[first], which


def reduced(colours: Bytes, areas: Doubles, count: int) -> tuple[Bytes, Longs]:
    """At most `count` colours that stand for these, and which of them stands for each."""
    colours, which = distinct_rows(colours)
    if len(colours) <= count:
        return colours, which
    points, areas = perceived(colours), np.bincount(which, areas).astype(np.float64)
    cells = distinct_rows(_coded(points) // np.uint8(20))[1]
    weights = areas / np.bincount(cells, areas)[cells] ** _CROWDING

    def spread(groups: Longs) -> float:
        return float(weights @ ((points - _means(points, weights, groups)[groups]) ** 2).sum(1))

    groups = min(_k_means(_coded(points), weights, count), key=spread)
    palette = _means(colours.astype(np.float64), weights, groups)
    return palette.round().astype(np.uint8), groups[which]


def thinned(colours: Bytes, areas: Doubles, count: int) -> tuple[Bytes, Longs]:
    """As `reduced`, but from among these few colours: the least missed go first."""
    points, kept = perceived(colours), np.arange(len(colours))
    costs = areas[:, None] * ((points[:, None] - points) ** 2).sum(axis=2)
    while len(kept) > count:
        own, (least, second) = costs[:, kept].argmin(axis=1), np.sort(costs[:, kept]).T[:2]
        kept = np.delete(kept, np.bincount(own, second - least, len(kept)).argmin())
    return colours[kept], costs[:, kept].argmin(axis=1)


def _coded(points: Doubles) -> Bytes:
    codes: Bytes = (200 * points + [0.5, 128.5, 128.5]).clip(0, 255).astype(np.uint8)
    return codes


def _k_means(codes: Bytes, weights: Doubles, count: int) -> list[Longs]:
    """Pillow's k-means, from each of its two starts. It has no weights, so colours are repeated."""
    points, which = distinct_rows(codes)
    for step in (2, 4):
        if len(points) > _MOST_POINTS:
            points, which = distinct_rows(codes // np.uint8(step) * np.uint8(step))
    sample = max(_LEAST_SAMPLE, 4 * len(points))
    repeats = 1 + (np.bincount(which, weights) * sample / weights.sum()).astype(np.int64)
    row = Image.fromarray(points.repeat(repeats, axis=0)[None])
    settled = 1 + sample // 1000  # it stops when fewer than this change group
    found = (np.asarray(row.quantize(count, method, settled))[0] for method in _METHODS)
    return [np.unique(each[repeats.cumsum() - 1], return_inverse=True)[1][which] for each in found]


def _means(points: Doubles, weights: Doubles, groups: Longs) -> Doubles:
    sums = np.column_stack([np.bincount(groups, weights * channel) for channel in points.T])
    return sums / np.bincount(groups, weights)[:, None]
