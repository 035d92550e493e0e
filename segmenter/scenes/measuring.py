"""Each tile's labels, and the sums and outlines of its segments, whole.

A *shared* segment lies in several tiles. Only the parts of those come back to this process, which
adds up their sums, traces them, and hands the results back to the tiles.
"""

from dataclasses import dataclass
from functools import partial
from itertools import compress
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from segmenter.arrays import Bools, Ints, each_column
from segmenter.core.blocks import Box
from segmenter.core.regions import spans
from segmenter.core.regions.moments import MARGIN, Sums, combined, sums_of
from segmenter.core.regions.rings import Rings, rings_of
from segmenter.core.regions.runs import Runs, contacts_of, paint_indices, relabelled, side_by_side
from segmenter.core.regions.sewing import Patchwork, patchwork
from segmenter.core.runtime.scratch import new_scratch
from segmenter.core.runtime.threads import ThreadPool
from segmenter.progress import Progress
from segmenter.scenes.passes import Sewn
from segmenter.scenes.scheduling import Workers
from segmenter.scenes.scratch import Layer
from segmenter.segmentation.ground import Ground
from segmenter.segmentation.measurements import Columns, finished


class _Shared(NamedTuple):
    """What a tile knows of its shared segments."""

    segments: Ints
    sums: Sums
    runs: Runs | None  # theirs and their neighbours', with the scene's indices; the rest are -1


class WholeSegments(NamedTuple):
    """All those that a tile has a part of."""

    segments: Ints  # their indices, in order
    sums: Sums
    rings: Rings | None  # of those that first appear in the tile, with the scene's indices


@dataclass(frozen=True)
class Measurer:
    sewn: Sewn
    ground: Ground
    wants_sums: bool = True
    wants_rings: bool = False

    @property
    def labels(self) -> Layer:
        return self.sewn.tiles.layer(f"{self.sewn.name}_labels")

    def run(self, workers: Workers, progress: Progress, *, keep_labels: bool) -> None:
        """Afterwards, `whole` can be asked about any tile."""
        tiles = self.sewn.tiles
        found = workers.map(partial(self._measure, keep_labels), tiles.boxes, progress)
        if not (parts := [part for part in found if part]):
            return
        shared, numbers = np.unique(np.hstack([x.segments for x in parts]), return_inverse=True)
        sums = combined([part.sums for part in parts], numbers, len(shared))
        rings = None
        if sparse := [part.runs for part in parts if part.runs]:
            rings = _traced(sparse, tiles.grid.columns(tiles.grid.whole), shared, self.sewn.count)
        for tile, part in zip(tiles.boxes, parts, strict=True):
            rows = np.searchsorted(shared, part.segments)
            own = rings and rings_among(rings, self.sewn.owned(tile))
            whole = WholeSegments(part.segments, each_column(sums, itemgetter(rows)), own)
            tiles.put(f"{self.sewn.name}_shared", tile, [whole])

    def whole(self, tile: Box) -> WholeSegments:
        own: WholeSegments = self.sewn.tiles.get(f"{self.sewn.name}_sums", tile)
        shared: WholeSegments = self.sewn.tiles.get(f"{self.sewn.name}_shared", tile)
        for column, wholes in zip(own.sums, shared.sums, strict=True):
            column[np.searchsorted(own.segments, shared.segments)] = wholes
        return own._replace(rings=own.rings and shared.rings and _merged(own.rings, shared.rings))

    def columns(self, whole: WholeSegments) -> Columns:
        corner = self.sewn.tiles.scene.corner
        columns = finished(whole.sums, corner.band_names, corner.bands.dtype, self.ground)
        return columns | {"label": whole.segments.astype(np.int64) + 1}

    def _measure(self, keep_labels: bool, tile: Box, pool: ThreadPool) -> _Shared | None:
        sewn, tiles = self.sewn, self.sewn.tiles
        layout = tiles.plan.layout
        area = tiles.plan.smoothed_with(tile) if self.wants_sums else tile
        blocks = sewn.blocks(area)
        inside = {layout.number(block) for block in layout.blocks(tile)}
        is_inside = [layout.number(block) in inside for block in layout.blocks(area)]
        own = patchwork([*compress(blocks, is_inside)], tile, layout)
        if keep_labels:
            self.labels.put(tile, painted(own, own.segments + 1, tile))
        if not self.wants_sums:
            return None

        around, count = patchwork(blocks, area, layout), len(own.segments)
        places = np.searchsorted(around.segments, own.segments)
        numbers = np.zeros(len(around.segments), np.int32)
        numbers[places] = np.arange(1, count + 1)
        framed = painted(around, numbers, tile.grown(MARGIN))
        areas, origin = self.ground.row_areas[tile.top : tile.bottom], (tile.left, tile.top)
        sums = sums_of(framed, tiles.scene.bands(tile), count, areas, pool, origin=origin)
        is_shared = np.zeros(count + 1, np.bool_)
        is_shared[framed[[1, -2]]] = is_shared[framed[:, [1, -2]]] = True
        is_shared, rings, sparse = is_shared[1:], None, None
        if self.wants_rings:
            wanted = np.zeros(len(numbers), np.bool_)
            wanted[places] = ~is_shared
            points, starts, regions = rings_of(around.runs, wanted)
            corner = np.array([area.left, area.top], np.int32)
            rings = Rings(points + corner, starts, around.segments[regions])
            sparse = _thinned(own, is_shared)
        tiles.put(f"{sewn.name}_sums", tile, [WholeSegments(own.segments, sums, rings)])
        return _Shared(own.segments[is_shared], each_column(sums, itemgetter(is_shared)), sparse)


def painted(patch: Patchwork, numbers: Ints, box: Box) -> Ints:
    """Each pixel's segment's number; 0 where there is none, and outside the patchwork."""
    runs, known = patch.runs, box.clipped(patch.area)
    indices = np.append(numbers, np.int32(0))[runs.indices]
    image = paint_indices(runs._replace(indices=indices), known.within(patch.area), new_scratch())
    framed = np.zeros((box.height, box.width), np.int32)
    framed[known.within(box).slices()] = image[:, : known.width]
    return framed


def _thinned(own: Patchwork, is_shared: Bools) -> Runs:
    """A ring has a vertex wherever its neighbour changes, so the runs that touch it are kept too.

    Any run at the tile's edge may touch a shared segment beyond it.
    """
    runs, starts = own.runs, own.runs.row_starts
    of_shared = np.append(is_shared, False)[runs.indices]
    one, other, _ = contacts_of(runs, 0, own.area.height).T
    kept = of_shared.copy()
    kept[one[of_shared[other]]] = kept[other[of_shared[one]]] = True
    kept[starts[:-1]] = kept[starts[1:] - 1] = kept[: starts[1]] = kept[starts[-2] :] = True
    return relabelled(runs._replace(indices=np.where(kept, runs.indices, -1)), own.segments)


def _traced(parts: list[Runs], columns: int, segments: Ints, count: int) -> Rings:
    bases = np.zeros(len(parts) + 1, np.int32)
    runs = side_by_side(parts, columns, bases, np.arange(count, dtype=np.int32))
    wanted = np.zeros(count, np.bool_)
    wanted[segments] = True
    return rings_of(runs, wanted)


def rings_among(rings: Rings, stretches: list[range]) -> Rings:
    """Those of the segments with these indices."""
    ends = np.array([(each.start, each.stop) for each in stretches], np.int32)
    first, stop = np.searchsorted(rings.regions, ends.T)
    return _taken(rings, spans.ranges(first, stop - first)[1])


def _merged(one: Rings, other: Rings) -> Rings:
    starts = np.append(one.starts[:-1], other.starts + one.starts[-1])
    both = Rings(
        np.vstack([one.points, other.points]), starts, np.append(one.regions, other.regions)
    )
    return _taken(both, np.argsort(both.regions, stable=True))


def _taken(rings: Rings, chosen: NDArray[Any]) -> Rings:
    firsts = rings.starts[chosen]
    lengths = rings.starts[chosen + 1] - firsts
    points = rings.points.take(spans.ranges(firsts, lengths)[1], axis=0)
    return Rings(points, np.append(0, lengths.cumsum()), rings.regions[chosen])
