"""The shapes of flat artwork: connected areas of one ink, which take the place of its segments."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from segmenter.arrays import Bools, Longs
from segmenter.colouring.adjacency import joined_alike, neighbours_of
from segmenter.colouring.areas import run_starts
from segmenter.colouring.artwork import Artwork
from segmenter.colouring.mottling import LIKE, unmottled
from segmenter.colouring.sampling import norms
from segmenter.core.regions.runs import Runs, relabelled, run_lengths
from segmenter.core.tracing.mixing import rgba_at
from segmenter.picture import Picture

_LOSSY_SPECK = 3  # px: anything smaller in a JPEG is ringing
_RINGING = 100  # levels: but no ringing is this strong, so an i keeps its dot
_LOSSY_FLECK = 14  # px: this is ringing too, where it sits on the edge of a shape of like colour


class Shapes(NamedTuple):
    runs: Runs
    inks: Longs  # of each shape
    is_clear: Bools | None  # (H, W): where the transparent ink covers most of a pixel


def find_shapes(picture: Picture, artwork: Artwork, min_size: int) -> Shapes:
    """Specks, and shapes under `min_size`, take the ink of a close neighbour."""
    indices, is_clear = artwork.indices.astype(np.int16), None
    if picture.alpha is not None:
        shows = artwork.inks[:, 3] > 0
        is_clear = (~shows).take(artwork.indices)
        is_faint = is_clear & (picture.alpha > 0)
        visible = np.where(shows, np.arange(len(shows)), shows.argmax())
        indices[is_faint] = visible[artwork.mixes.minor[is_faint]]
        indices[picture.alpha == 0] = -1
    runs, inks = _connected(_runs_of(indices))
    if len(inks) and (evened := unmottled(artwork, runs, inks)) is not None:
        runs, inks = _connected(relabelled(runs, evened.astype(np.int32)))
    if len(inks) and (cleaned := _despeckled(runs, inks, artwork, min_size)) is not None:
        runs, inks = _connected(relabelled(runs, cleaned.astype(np.int32)))
    return Shapes(runs, inks, is_clear)


def _despeckled(runs: Runs, inks: Longs, artwork: Artwork, min_size: int) -> Longs | None:
    """Each shape's ink once specks have taken a larger neighbour's; None if there are no specks."""
    sizes = np.bincount(runs.indices + 1, run_lengths(runs))[1:]
    if not (is_small := sizes < max(min_size, _LOSSY_FLECK if artwork.is_lossy else 2)).any():
        return None
    shapes, neighbours, sides = neighbours_of(runs, is_small)
    colours = artwork.inks[inks].astype(np.float64)
    distances, furthest = norms(colours[shapes] - colours[neighbours]), np.zeros(len(inks))
    np.maximum.at(furthest, shapes, distances)
    is_dot = np.bincount(shapes, minlength=len(inks)) == 1
    tiny = np.flatnonzero(np.append(sizes < _LOSSY_SPECK, False)[runs.indices])
    owners, pixels = runs.indices[tiny], rgba_at(artwork.sheet, run_starts(runs)[tiny])
    misses = np.full(len(inks), np.inf)  # of a tiny shape's purest pixel, from its ink
    np.minimum.at(misses, owners, norms(pixels - colours[owners]))
    if artwork.is_lossy:
        is_speck = (sizes < _LOSSY_SPECK) & ~(is_dot & (furthest - misses > _RINGING))
    else:  # where three inks meet, their mix can pass for a fourth
        is_speck = (sizes == 1) & ~is_dot & (misses > 0)
    is_speck |= sizes < min_size
    may_join = is_speck[shapes] & ~is_speck[neighbours]
    if artwork.is_lossy:
        is_fleck = (sizes[shapes] < _LOSSY_FLECK) & (sizes[shapes] < sizes[neighbours])
        may_join |= is_fleck & (distances < LIKE * furthest[shapes])
    scores = sides / (distances**4 + 1)
    order = scores.argsort(stable=True)
    order = order[may_join[order]]
    cleaned = inks.copy()
    cleaned[shapes[order]] = inks[neighbours[order]]  # the last, which is best, stays
    return cleaned


def _runs_of(indices: NDArray[np.int16]) -> Runs:
    height, width = indices.shape
    is_last = np.ones(indices.shape, np.bool_)
    np.not_equal(indices[:, 1:], indices[:, :-1], out=is_last[:, :-1])
    lasts = np.flatnonzero(is_last)
    row_starts = np.searchsorted(lasts, np.arange(height + 1) * width)
    return Runs(
        *(each.astype(np.int32) for each in (lasts % width + 1, indices.ravel()[lasts], row_starts))
    )


def _connected(by_ink: Runs) -> tuple[Runs, Longs]:
    """Runs of inks as runs of shapes, and each shape's ink."""
    shows = by_ink.indices >= 0
    each = by_ink._replace(indices=np.where(shows, shows.cumsum() - 1, -1).astype(np.int32))
    if not shows.any():
        return each, np.empty(0, np.int64)
    numbers = joined_alike(each, by_ink.indices[shows], at_corners=True)
    inks = np.empty(numbers.max() + 1, np.int64)
    inks[numbers] = by_ink.indices[shows]
    return relabelled(each, numbers), inks
