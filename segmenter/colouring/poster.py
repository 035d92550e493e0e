"""A result in the colours that the user chose."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from segmenter.arrays import Bools, Bytes, Doubles, Ints, Longs
from segmenter.colouring.adjacency import joined_alike
from segmenter.colouring.artwork import Artwork
from segmenter.colouring.coloring import RGB, Coloring, Lock
from segmenter.colouring.inks import find_artwork
from segmenter.colouring.palette import MAX_COLORS
from segmenter.colouring.perceptual import distinct_rows, perceived, reduced, thinned
from segmenter.colouring.sampling import opaque
from segmenter.colouring.shapes import Shapes, find_shapes
from segmenter.colouring.tints import narrowed
from segmenter.core.regions import runs as regions
from segmenter.core.runtime.threads import ThreadPool, pool_for
from segmenter.picture import Picture
from segmenter.progress import Progress
from segmenter.segmentation.automatic import automatic_settings
from segmenter.segmentation.result import Result, checked_result
from segmenter.segmentation.views import distinct_colors
from segmenter.settings import Settings

# Kept, so that the number of colours stays a live control.
_artworks: WeakKeyDictionary[Picture, Artwork | None] = WeakKeyDictionary()
_shapes: WeakKeyDictionary[Artwork, tuple[int, Shapes]] = WeakKeyDictionary()  # with their min_size


class Swatch(NamedTuple):
    color: RGB
    share: float  # of the visible pixels
    is_locked: bool
    is_added: bool  # whether only recoloured segments have it


@dataclass(frozen=True, eq=False, repr=False)
class Poster:
    """Flat regions and their colours, as `paint` returns them.

    The regions are the result's segments or, for flat artwork with a palette, its own shapes.
    Tables have a row for each region's label, and row 0 for no region.
    """

    result: Result  # with its segments joined as asked
    coloring: Coloring
    runs: regions.Runs
    colors: Bytes  # (regions + 1, 3)
    sources: Bytes  # (regions + 1, 4): RGBA, as the regions are in the picture
    chosen: Bytes  # (n, 3): the palette, before any region was recoloured
    artwork: Artwork | None = None  # set if the regions are its shapes
    is_clear: Bools | None = None  # (H, W): the pixels that its outlines leave out
    threads: int = 1

    @cached_property
    def palette(self) -> tuple[Swatch, ...]:
        """The colours in use, the commonest first."""
        colours, which = distinct_rows(self.colors[1:])
        areas = np.bincount(which, _sizes(self.runs), len(colours))
        chosen, order = set(map(tuple, self.chosen.tolist())), np.argsort(-areas, stable=True)
        locked = {lock.color for lock in self.coloring.locks}
        return tuple(
            Swatch(rgb, share, rgb in locked, rgb not in chosen)
            for rgb, share in zip(
                map(tuple, colours[order].tolist()),
                (areas / areas.sum())[order].tolist(),
                strict=True,
            )
        )

    @cached_property
    def regions(self) -> Result:
        """What is painted, for edits to pick from: the segments, or flat artwork's shapes.

        A shape, unlike a segment, may hold together by its pixels' corners alone.
        """
        if not self.artwork:
            return self.result
        return joined(self.result.with_runs(self.runs, len(self.colors) - 1), self.coloring)

    def paint(self, table: Bytes) -> Bytes:
        """Give each pixel its region's row of a uint8 table with 1, 3 or 4 columns."""
        return regions.paint(
            self.runs, table.reshape(len(self.colors), -1), ThreadPool(self.threads)
        )

    def image(self) -> Bytes:
        """Each region in its colour; RGBA if the picture has alpha."""
        if (alpha := self.result.picture.alpha) is None:
            return self.paint(self.colors)
        image = self.paint(np.pad(self.colors, ((0, 0), (0, 1))))
        image[:, :, 3] = alpha
        return image

    def __repr__(self) -> str:
        return f"<Poster: {len(self.palette)} colours in {len(self.colors) - 1} regions>"


def paint(
    result: Result,
    colors: int | Coloring | None = None,
    *,
    distinct: bool = False,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Poster:
    """The result in a palette, with the user's edits.

    Flat artwork gets its own colours, exactly, and no more than it has. Its pixels are then sorted
    into those colours one by one, unless segments were merged, so that small lettering stays whole.

    Parameters
    ----------
    colors : int, Coloring or None
        The number of colours, alone or with edits.
    distinct : bool
        Start from a colour of its own for each segment. Of the edits, only the joins then count.
    threads, progress
        As in `segment`.

    Examples
    --------
    >>> poster = segmenter.paint(segmenter.segment("logo.png"), 5)
    >>> [swatch.color for swatch in poster.palette]
    """
    coloring, pool = Coloring.of(colors), pool_for(threads, progress)
    whole = joined(checked_result(result), coloring)
    if distinct:
        result, coloring = whole, Coloring(coloring.count)
    runs, is_clear, artwork = result.runs, None, None
    if not distinct and coloring.count and (artwork := artwork_of(result.picture, pool)):
        artwork = narrowed(artwork, coloring.count, pool)
    is_redrawn = artwork is not None and result.count == result.base.count
    if artwork and is_redrawn:
        runs, inks, is_clear = _shapes_of(result.picture, artwork, _speck_size(result))
        sources = artwork.inks[inks]
    elif artwork:
        sources = artwork.inks[_main_inks(result, artwork)]
    else:
        sources = opaque(result.colors[1:])
    sizes = _sizes(runs) if artwork and is_redrawn else result.sizes[1:].astype(np.float64)
    table = distinct_colors(result.count + 1)[1:] if distinct else sources[:, :3].copy()
    chosen = table[:0]
    if coloring.count is not None and len(table):
        count = min(coloring.count, MAX_COLORS - (result.picture.alpha is not None))
        chosen, entries = _palette(table, sizes, count, coloring.locks, is_exact=bool(artwork))
        table = chosen[entries]
    for area, colour in coloring.edits:
        if (inside := area.regions_in(runs)).any():
            table[inside] = table[(sizes * inside).argmax()] if colour is None else colour
    if whole is not result and not is_redrawn:
        largest, order = np.empty(whole.count, np.int64), sizes.argsort()
        largest[_join_numbers(result, coloring)[order]] = order
        runs, table, sources = whole.runs, table[largest], sources[largest]
    table, sources = (
        np.vstack([np.zeros(each.shape[1], np.uint8), each]) for each in (table, sources)
    )
    if distinct and coloring.count is None:
        table = distinct_colors(len(table))
    redrawn = artwork if is_redrawn else None
    return Poster(whole, coloring, runs, table, sources, chosen, redrawn, is_clear, pool.threads)


def artwork_of(picture: Picture, pool: ThreadPool) -> Artwork | None:
    if picture not in _artworks:
        _artworks[picture] = find_artwork(picture, pool)
    return _artworks[picture]


def unsegmented(picture: Picture, count: int, pool: ThreadPool) -> Result | None:
    """Flat artwork's shapes as a result, to be painted in `count` colours; else None.

    It is painted just as the segments at automatic settings are, and spares finding them.
    """
    if not (artwork := artwork_of(picture, pool)):
        return None
    runs, inks, _ = _shapes_of(picture, narrowed(artwork, count, pool.part(1, 1)), 1)
    return Result(picture, Settings(1, 1, 1), runs, len(inks), notes=picture.notes)


def _shapes_of(picture: Picture, artwork: Artwork, min_size: int) -> Shapes:
    if (known := _shapes.get(artwork)) is None or known[0] != min_size:
        known = _shapes[artwork] = min_size, find_shapes(picture, artwork, min_size)
    return known[1]


def for_layers(picture: Picture, coloring: Coloring, pool: ThreadPool) -> Coloring:
    """With a palette if the picture is flat artwork, or each tint of its edges would be a layer."""
    needs_palette = coloring.count is None and artwork_of(picture, pool)
    return coloring.with_count(MAX_COLORS) if needs_palette else coloring


def joined(result: Result, coloring: Coloring) -> Result:
    """The result with the joins made, as labels and tables have it."""
    if all(edit.color for edit in coloring.edits):
        return result
    return result.joined(_join_numbers(result, coloring))


def _join_numbers(result: Result, coloring: Coloring) -> Ints:
    runs, kinds = result.runs, np.arange(result.count, dtype=np.int32)
    for area, colour in coloring.edits:
        if colour is None and (inside := area.regions_in(runs)).any():
            kinds[np.isin(kinds, kinds[inside])] = kinds[inside][0]
    return joined_alike(runs, kinds, at_corners=False)


def _speck_size(result: Result) -> int:
    """An automatic minimum size is there for noise, so only a larger one removes artwork."""
    size = result.settings.min_size
    is_chosen = size > 1 and size > automatic_settings(result.picture).min_size
    return size if is_chosen else 1


def _sizes(runs: regions.Runs) -> Doubles:
    return np.bincount(runs.indices + 1, regions.run_lengths(runs))[1:].astype(np.float64)


def _main_inks(result: Result, artwork: Artwork) -> Longs:
    """The visible ink that fills most of each segment."""
    count = len(artwork.inks)
    pairs = result.labels.astype(np.int64) * count + artwork.indices
    areas = np.bincount(pairs.ravel(), minlength=(result.count + 1) * count).reshape(-1, count)
    main: Longs = np.where(artwork.inks[:, 3] > 0, areas[1:], -1).argmax(axis=1)
    return main


def _palette(
    colours: Bytes, sizes: Doubles, count: int, locks: tuple[Lock, ...], *, is_exact: bool
) -> tuple[Bytes, Longs]:
    """The palette and each region's entry. With `is_exact`, each entry is one of the colours."""
    colours, which = distinct_rows(colours)
    areas = np.bincount(which, sizes).astype(np.float64)
    found, entries = (thinned if is_exact else reduced)(colours, areas, count)
    if not locks:
        return found, entries[which]
    # Locks take over the entries most like them, so that locking a colour changes no other.
    points, centres = perceived(colours), perceived(found)
    sources = perceived(np.array([lock.source for lock in locks], np.uint8))
    distances = np.linalg.norm(sources[:, None] - centres, axis=2)
    shown, is_taken = list(map(tuple, found.tolist())), np.zeros(len(found), np.bool_)
    for index in distances.min(axis=1).argsort(stable=True):
        entry = int(np.where(is_taken, np.inf, distances[index]).argmin())
        if is_taken.all():
            entry, centres = len(shown), np.vstack([centres, sources[index]])
            shown.append(locks[index].color)
        else:
            is_taken[entry], shown[entry], centres[entry] = True, locks[index].color, sources[index]
            if distances[index, entry] < 1e-9:
                continue
            moved = np.flatnonzero(entries == entry)
            entries[moved] = np.linalg.norm(points[moved, None] - centres, axis=2).argmin(axis=1)
        to_own = np.linalg.norm(points - centres[entries], axis=1)
        entries[np.linalg.norm(points - sources[index], axis=1) < to_own] = entry
    return np.array(shown, np.uint8), entries[which]
