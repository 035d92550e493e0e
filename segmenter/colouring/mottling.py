"""One ink for each thin stroke.

JPEG keeps so little of such a stroke's hue, and anti-aliasing thins it so much, that its pixels go
now to one ink and now to a similar one. The picture shows no edge between such pieces, so they are
joined, as are the letters of a word. Their mean colour, which is far steadier than any pixel's,
chooses the ink.
"""

import numpy as np

from segmenter.arrays import Bools, Bytes, Doubles, Ints, Longs
from segmenter.colouring.adjacency import neighbours_of
from segmenter.colouring.areas import run_starts
from segmenter.colouring.artwork import Artwork
from segmenter.colouring.sampling import LUMA, distances, norms
from segmenter.core.regions.runs import Runs

LIKE = 0.6  # of the distance to the colour on a shape's other side
_WIDEST = 6  # px: a wider shape has its own hue
_NO_EDGE = 0.5  # of the distance between two inks, by which their pieces differ at most
_LEAST_HUE = 0.8  # the share of its hue that a stroke has, once deblurred
_UNSTEADY = 6  # px: a piece this small may differ by twice that, since its mean is noisy
_THINNING = 0.15  # px of ink that a shape's pixels lack at most, for each pixel side of its rim
_EXACT = 0.15  # of a lossless shape's pixels
_ROUNDS = 8
_SPACE = 12  # px between the letters of a word


def unmottled(artwork: Artwork, runs: Runs, inks: Longs) -> Longs | None:
    """Each shape's ink, in place of `inks`; None if none changes."""
    count, colours = len(inks), artwork.inks[:, :3].astype(np.float64)
    shapes, neighbours, sides = neighbours_of(runs, np.ones(count, np.bool_))
    starts = run_starts(runs)
    sizes = np.bincount(runs.indices + 1, np.diff(starts), count + 1)[1:].astype(np.float64)
    is_thin = 2 * sizes < _WIDEST * np.bincount(shapes, sides, count)
    apart = distances(colours, colours)
    gaps = apart[inks[shapes], inks[neighbours]]
    order, grounds = (gaps * np.sqrt(sides)).argsort(stable=True), inks.copy()
    grounds[shapes[order]] = inks[neighbours[order]]  # the last stays
    contrasts = apart[inks, grounds]
    rims = np.bincount(shapes, sides * (inks[neighbours] == grounds[shapes]), count)
    shapes, neighbours = np.hstack([[shapes, neighbours], _across_gaps(runs, starts)])
    np.fill_diagonal(apart, np.inf)
    np.fill_diagonal(apart, apart.min(axis=1))  # two of one ink might be in it and the next
    gaps = apart[inks[shapes], inks[neighbours]]
    may_join = gaps < LIKE * np.maximum(contrasts[shapes], contrasts[neighbours])
    may_join &= is_thin[shapes] & is_thin[neighbours] & (shapes != neighbours)
    if not may_join.any():
        return None
    shapes, neighbours, gaps = shapes[may_join], neighbours[may_join], gaps[may_join]
    owners, pixels = _pixels_of(artwork, runs, starts, np.bincount(shapes, minlength=count) > 0)
    if not artwork.is_lossy:  # a shape that shows its ink exactly has the right one
        is_exact = (pixels == artwork.inks[inks[owners], :3]).all(axis=1)
        is_open = np.bincount(owners, is_exact, count) < _EXACT * sizes
        kept = is_open[shapes] & is_open[neighbours]
        shapes, neighbours, gaps = shapes[kept], neighbours[kept], gaps[kept]
    sums = np.array([np.bincount(owners, channel, count) for channel in pixels.T], np.float64)
    strokes = _strokes(shapes, neighbours, gaps, sizes, sums)
    pieces = np.flatnonzero(np.bincount(strokes)[strokes] > 1)
    if not len(pieces):
        return None
    own = strokes[pieces]
    if artwork.is_lossy:
        # Only a stroke's rim thins its pixels, so a broad grey one is not a thin black one.
        covers = 1 - _THINNING * np.bincount(strokes, rims)[own] / np.bincount(strokes, sizes)[own]
        means, under = _means(strokes, sizes, sums)[own], colours[grounds[own]]
        misses = _misses(means, under, colours[inks[pieces]], np.maximum(covers, 0.5))
    else:  # nothing rings, so only the strongest ink can have made all the pieces
        misses = -apart[inks[pieces], grounds[own]]
    order, chosen = (-misses).argsort(stable=True), inks.copy()
    chosen[own[order]] = inks[pieces[order]]
    return chosen[strokes]


def _across_gaps(runs: Runs, starts: Longs) -> Longs:
    """(2, pairs): the shapes with one short run between them in some row, both ways round."""
    is_between = np.diff(starts) <= _SPACE
    is_between[runs.row_starts[:-1]] = is_between[runs.row_starts[1:] - 1] = False
    between = np.flatnonzero(is_between)
    one, other = (runs.indices[between + step].astype(np.int64) for step in (-1, 1))
    count = runs.indices.max() + 1
    pairs = np.divmod(np.unique((one * count + other)[np.minimum(one, other) >= 0]), count)
    return np.hstack([pairs, pairs[::-1]])


def _pixels_of(artwork: Artwork, runs: Runs, starts: Longs, is_wanted: Bools) -> tuple[Ints, Bytes]:
    """For each pixel of the wanted shapes, its shape and its colour."""
    chosen = np.flatnonzero(np.append(is_wanted, False)[runs.indices])
    lengths = starts[chosen + 1] - starts[chosen]
    places = np.arange(lengths.sum()) + (starts[chosen + 1] - lengths.cumsum()).repeat(lengths)
    return runs.indices[chosen].repeat(lengths), artwork.pixels.reshape(-1, 3).take(places, 0)


def _means(strokes: Longs, sizes: Doubles, sums: Doubles) -> Doubles:
    totals = np.column_stack([np.bincount(strokes, channel, len(sizes)) for channel in sums])
    return totals / np.maximum(1, np.bincount(strokes, sizes, len(sizes)))[:, None]


def _strokes(
    shapes: Longs, neighbours: Longs, gaps: Doubles, sizes: Doubles, sums: Doubles
) -> Longs:
    """Each shape's stroke, known by one of its pieces.

    A stroke joins just one larger neighbour at a time, so no fleck ties two lines that cross.
    """
    strokes = np.arange(len(sizes))
    for _ in range(_ROUNDS):
        one, other, means = strokes[shapes], strokes[neighbours], _means(strokes, sizes, sums)
        areas = np.bincount(strokes, sizes, len(sizes))
        ranks = areas + np.arange(len(sizes)) / len(sizes)
        edges = norms(means[one] - means[other]) / (gaps * (1 + _UNSTEADY / areas[one]) + 1e-9)
        order = (-edges).argsort(stable=True)
        order = order[((edges < _NO_EDGE) & (ranks[one] < ranks[other]))[order]]
        if not len(order):
            break
        parents = np.arange(len(sizes))
        parents[one[order]] = other[order]
        while (parents[strokes] != strokes).any():
            strokes = parents[strokes]
    return strokes


def _misses(means: Doubles, grounds: Doubles, inks: Doubles, covers: Doubles) -> Doubles:
    """How far each mean is from its ink, once that loses some hue and is thinned to `covers`."""
    seen, whole = means - grounds, inks - grounds
    seen_luma, luma = seen @ LUMA[:3], whole @ LUMA[:3]
    shares = (seen_luma * luma / (luma**2 + 1)).clip(covers, 1)
    seen_hue, hue = seen - seen_luma[:, None], (whole - luma[:, None]) * shares[:, None]
    kept = ((seen_hue * hue).sum(axis=1) / (norms(hue) ** 2 + 1)).clip(_LEAST_HUE, 1)
    misses: Doubles = np.hypot(
        norms(seen_hue - kept[:, None] * hue), 2 * (seen_luma - shares * luma)
    )
    return misses
