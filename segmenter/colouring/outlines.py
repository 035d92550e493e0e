"""A poster's regions as curves, for vector drawings and for pictures with smooth edges."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from segmenter.arrays import Bools, Bytes, Ints
from segmenter.colouring.adjacency import joined_alike
from segmenter.colouring.perceptual import distinct_rows
from segmenter.colouring.poster import Poster, artwork_of
from segmenter.colouring.sampling import alpha_of, opaque
from segmenter.colouring.style import Style
from segmenter.core.regions.runs import Runs, paint
from segmenter.core.runtime.jit import frozen
from segmenter.core.runtime.threads import ThreadPool
from segmenter.core.tracing.borders import OUTSIDE
from segmenter.core.tracing.curves import Curves, trace
from segmenter.core.tracing.mixing import mixable
from segmenter.core.tracing.raster import rasterise
from segmenter.core.tracing.subpixel import Evidence
from segmenter.picture import Picture

# Tolerances in px. A photograph's grows with its size, since it is seen as a whole.
_ARTWORK, _PHOTOGRAPH, _PER_SIDE = 0.22, 0.7, 1 / 2500
_RINGING = 40.0  # levels, at worst, on a JPEG's edges


class Outlines(NamedTuple):
    curves: Curves  # label 0 is what is left out
    colours: Bytes  # (labels, 4): RGBA
    tolerance: float
    is_soft: bool  # whether the picture's alpha is still to be applied


def outlines_of(poster: Poster, style: Style, pool: ThreadPool, *, joining: bool) -> Outlines:
    """With `joining`, neighbours of one colour become one shape. Otherwise labels are kept."""
    picture, artwork = poster.result.picture, poster.artwork
    colours = np.column_stack([poster.colors, poster.sources[:, 3]])
    if style.layers:
        colours[1:, 3] = 255
    if not style.background:
        colours[is_background(poster)] = 0
    count = len(colours) - 1
    numbers = np.arange(count + 1, dtype=np.int32)
    if joining and count:
        kinds = 256 * distinct_rows(colours[1:, :3])[1] + colours[1:, 3]
        numbers[1:] = 1 + joined_alike(poster.runs, kinds.astype(np.int32), at_corners=True)
    numbered = np.zeros((numbers.max() + 1, 4), np.uint8)
    numbered[numbers] = colours
    numbers[colours[:, 3] == 0] = 0
    is_clear, alpha, is_soft = poster.is_clear, picture.alpha, False
    if alpha is not None and not artwork:
        is_clear = alpha < 128 if style.layers else None
        is_soft = not style.layers and bool(((alpha > 0) & (alpha < 255)).any())
    labels = np.arange(count + 1, dtype=np.int32)
    fine = _framed(poster.runs, labels, pool.part(0, 0.05))
    framed = (
        fine if (numbers == labels).all() else _framed(poster.runs, numbers, pool.part(0, 0.05))
    )
    if is_clear is not None:
        fine[1:-1, 1:-1][is_clear] = framed[1:-1, 1:-1][is_clear] = 0
    chroma, noise = (artwork.sheet.chroma, _RINGING * artwork.is_lossy) if artwork else (0.5, 0.0)
    rgb, sources = artwork.pixels if artwork else frozen(picture.rgb), mixable(poster.sources)
    evidence = Evidence(rgb, alpha_of(picture), fine, sources, chroma, noise, bool(artwork))
    tolerance = style.tolerance or _default_tolerance(picture, pool.part(0.05, 0.05))
    curves = trace(framed, evidence, tolerance, pool.part(0.05, 1))
    return Outlines(curves, numbered, tolerance, is_soft)


def _default_tolerance(picture: Picture, pool: ThreadPool) -> float:
    if artwork_of(picture, pool):
        return _ARTWORK
    return max(_PHOTOGRAPH, _PER_SIDE * max(picture.rgb.shape[:2]))


def is_background(poster: Poster) -> Bools:
    """The labels in the colour that fills most of the rim; none if that is transparent."""
    ends, indices, row_starts = poster.runs
    lengths = np.zeros(len(ends))
    for row in (slice(0, row_starts[1]), slice(row_starts[-2], None)):
        lengths[row] += np.diff(ends[row], prepend=0)
    lengths[row_starts[:-1]] += 1
    lengths[row_starts[1:] - 1] += 1
    kinds = np.append(0, 1 + distinct_rows(poster.colors[1:])[1])
    found: Bools = kinds == np.bincount(kinds[indices + 1], lengths).argmax()
    return found


def styled_image(poster: Poster, style: Style, pool: ThreadPool) -> Bytes:
    """The poster with smooth edges, or without its background. RGBA if it has transparency."""
    picture = poster.result.picture
    if style.antialias:
        found = outlines_of(poster, replace(style, layers=False), pool.part(0, 0.7), joining=True)
        image = rasterise(
            found.curves, found.colours, picture.height, picture.width, pool.part(0.7, 1)
        )
        if found.is_soft:
            image[:, :, 3] = np.minimum(image[:, :, 3], alpha_of(picture))
        return image[:, :, :3].copy() if picture.alpha is None and style.background else image
    table = opaque(poster.colors)
    table[is_background(poster)] = 0
    image = poster.paint(table)
    if picture.alpha is not None:
        image[:, :, 3] &= picture.alpha
    return image


def _framed(runs: Runs, labels: Ints, pool: ThreadPool) -> Ints:
    """A label picture with a frame, which is painted too, since that spares a copy."""
    ends, indices, row_starts = runs
    wider = ends + 1 + (ends == ends[-1])
    first, last = slice(row_starts[1]), slice(row_starts[-2], None)
    ends, indices = (np.concatenate([each[first], each, each[last]]) for each in (wider, indices))
    row_starts = np.hstack([0, row_starts + row_starts[1], len(ends)]).astype(np.int32)
    table = labels.view(np.uint8).reshape(-1, 4)
    image = paint(Runs(ends, indices, row_starts), table, pool).view(np.int32)[:, :, 0]
    image[0] = image[-1] = image[:, 0] = image[:, -1] = OUTSIDE
    return image
