"""The shapes of flat artwork: connected areas of one ink, which take the place of its segments."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from segmenter.arrays import Bools, Ints, Longs
from segmenter.colouring.areas import run_starts
from segmenter.colouring.inks import Artwork
from segmenter.colouring.sampling import norms
from segmenter.core.regions.runs import Runs, contacts_of, relabelled, run_lengths
from segmenter.core.union_find import join_pairs, number_sets
from segmenter.picture import Picture

_LOSSY_SPECK = 3  # px: anything smaller in a JPEG is ringing
_LOSSY_FLECK = 14  # px: and so is this, where it sits on the edge of a shape of like colour
_LIKE = 0.6  # of the distance to the colour on its other side


class Shapes(NamedTuple):
    runs: Runs
    inks: Longs  # of each shape
    is_clear: Bools | None  # (H, W): where the transparent ink covers most of a pixel


def find_shapes(picture: Picture, artwork: Artwork, min_size: int) -> Shapes:
    """Shapes under `min_size` take the ink of a close neighbour."""
    indices, is_clear = artwork.indices.astype(np.int16), None
    if picture.alpha is not None:
        shows = artwork.inks[:, 3] > 0
        is_clear = ~shows[artwork.indices]
        indices[is_clear] = np.where(shows, np.arange(len(shows)), shows.argmax())[
            artwork.fringe[is_clear]
        ]
        indices[picture.alpha == 0] = -1
    runs, inks = _connected(_runs_of(indices))
    if len(inks) and (cleaned := _despeckled(runs, inks, artwork, min_size)) is not None:
        runs, inks = _connected(relabelled(runs, cleaned.astype(np.int32)))
    return Shapes(runs, inks, is_clear)


def _despeckled(runs: Runs, inks: Longs, artwork: Artwork, min_size: int) -> Longs | None:
    """Each shape's ink once specks have taken a larger neighbour's; None if there are no specks."""
    sizes = np.bincount(runs.indices + 1, run_lengths(runs))[1:]
    if sizes.min() >= max(min_size, _LOSSY_FLECK * artwork.is_lossy):
        return None
    contacts = contacts_of(runs, 0, len(runs.row_starts) - 1)
    pairs = runs.indices[contacts[:, :2]].astype(np.int64)
    pairs, sides = np.vstack([pairs, pairs[:, ::-1]]), np.tile(contacts[:, 2], 2)
    is_outer = pairs[:, 0] != pairs[:, 1]
    keys, which = np.unique(pairs[is_outer] @ [len(inks), 1], return_inverse=True)
    shapes, neighbours = np.divmod(keys, len(inks))
    colours = artwork.inks[inks].astype(np.float64)
    distances, furthest = norms(colours[shapes] - colours[neighbours]), np.zeros(len(inks))
    np.maximum.at(furthest, shapes, distances)
    is_speck = sizes < max(min_size, _LOSSY_SPECK * artwork.is_lossy)
    may_join = is_speck[shapes] & ~is_speck[neighbours]
    if artwork.is_lossy:
        is_fleck = (sizes[shapes] < _LOSSY_FLECK) & (sizes[shapes] < sizes[neighbours])
        may_join |= is_fleck & (distances < _LIKE * furthest[shapes])
    scores = np.bincount(which, sides[is_outer], len(keys)) / (distances**4 + 1)
    order = scores.argsort(stable=True)
    order = order[may_join[order]]
    cleaned = inks.copy()
    cleaned[shapes[order]] = inks[neighbours[order]]  # the last, which is best, stays
    return cleaned


def joined_alike(runs: Runs, kinds: Ints, *, at_corners: bool) -> Ints:
    """New numbers for regions, by which those of one kind that touch are one."""
    height, width = len(runs.row_starts) - 1, int(runs.ends[-1])
    starts = run_starts(runs)
    inner = np.flatnonzero(starts[:-1] % width)
    touching = [contacts_of(runs, 0, height)[:, :2]]
    for step in (-width - 1, width - 1) if at_corners else ():
        other = np.searchsorted(starts, starts[inner] + step, side="right") - 1
        touching.append(np.column_stack([inner, other])[(other >= 0) & (other < len(runs.ends))])
    pairs = runs.indices[np.vstack(touching)]
    pairs = pairs[(pairs.min(axis=1) >= 0) & (kinds[pairs[:, 0]] == kinds[pairs[:, 1]])]
    numbers = np.arange(len(kinds), dtype=np.int32)
    join_pairs(numbers, pairs)
    number_sets(numbers)
    return numbers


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
