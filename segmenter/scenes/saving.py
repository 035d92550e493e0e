"""From a scene's segments to its files. None appears until all have been written."""

import json
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial

import numpy as np

from segmenter.arrays import Bytes
from segmenter.core.blocks import Box
from segmenter.core.colour import centroid_colours
from segmenter.core.regions import moments
from segmenter.core.regions.moments import Sums
from segmenter.core.regions.runs import paint
from segmenter.core.runtime.threads import ThreadPool
from segmenter.picture import Picture
from segmenter.progress import Progress
from segmenter.scenes.measuring import Measurer, WholeSegments
from segmenter.scenes.passes import Sewn
from segmenter.scenes.rasters import Raster
from segmenter.scenes.rows import OnRows, Rows
from segmenter.scenes.scheduling import Workers
from segmenter.scenes.targets import Targets
from segmenter.segmentation.ground import ground_of
from segmenter.segmentation.measurements import Columns
from segmenter.segmentation.result import Result
from segmenter.settings import Settings
from segmenter.writing.labels import check_room
from segmenter.writing.output import exporting
from segmenter.writing.recipe import recipe


def measurer_for(sewn: Sewn, *, sums: bool = True, rings: bool = False) -> Measurer:
    corner, layout = sewn.tiles.scene.corner, sewn.tiles.plan.layout
    ground = ground_of(corner.georeference, corner.calibration, layout.height, layout.width)
    return Measurer(sewn, ground, sums, rings)


@dataclass(frozen=True)
class SceneSaver:
    """Saves segments. Classifying replaces the methods for what it does otherwise."""

    sewn: Sewn
    settings: Settings
    targets: Targets

    def save(self, workers: Workers, progress: Progress, on_rows: OnRows | None) -> None:
        picture, labels, table, polygons = self.targets
        corner = self.sewn.tiles.scene.corner
        if labels:
            check_room(labels, self.sewn.count)
        rows = self.rows(keep_columns=bool(on_rows))
        needs_sums = bool(picture or table or polygons or on_rows)
        shares = (2, 2 * needs_sums, bool(labels), bool(picture), bool(table), 8 * bool(polygons))
        measuring, finishing, *writing = progress.stages(*shares)
        measurer = measurer_for(self.sewn, sums=needs_sums, rings=bool(polygons))
        measurer.run(workers, measuring, keep_labels=bool(labels))
        scratch = self.sewn.tiles.scene.scratch
        scratch.discard("bands", "deep_rgb")
        if needs_sums:
            work = partial(self._finish, measurer, rows)
            names = workers.map(work, self.sewn.tiles.boxes, finishing)[0]
            scratch.discard(f"{self.sewn.name}_sums")
        with ExitStack() as drafts:
            if labels:
                file = drafts.enter_context(exporting(labels, corner))
                Raster(measurer.labels, np.int32).write(file, labels, corner, workers, writing[0])
            if picture:
                file = drafts.enter_context(exporting(picture, corner))
                self.picture().write(file, picture, corner, workers, writing[1])
            if table and rows.table:
                rows.write_table(drafts.enter_context(exporting(table, corner)), names, writing[2])
            if rows.keeps_columns:
                self.hand_over(rows.columns(writing[2]), drafts, on_rows)
            if polygons:  # last, because it takes its place at once
                rows.write_polygons(writing[3])

    def rows(self, *, keep_columns: bool) -> Rows:
        return Rows(self.sewn, self.targets.table, self.targets.polygons, keep_columns)

    def hand_over(
        self, parts: Iterator[Columns], drafts: ExitStack, on_rows: OnRows | None
    ) -> None:
        assert on_rows
        for columns in parts:
            on_rows(columns)

    def picture(self) -> Raster:
        tiles = self.sewn.tiles
        stand_in = Result.from_labels(tiles.scene.corner, [[0]], self.settings)
        text = {"Segmenter settings": json.dumps(recipe(stand_in))}
        return Raster(tiles.layer("painted"), np.uint8, 3 + tiles.scene.has_alpha, text=text)

    def describe(self, tile: Box, whole: WholeSegments, pool: ThreadPool) -> Columns:
        """Paint the tile, and give any columns that go before the measurements."""
        if self.targets.picture:
            tiles = self.sewn.tiles
            colours, alpha = _colours(whole.sums, tiles.scene.corner), tiles.scene.alpha(tile)
            table = np.pad(colours, ((1, 0), (0, int(alpha is not None))))
            image = paint(self.sewn.patchwork(tile).runs, table, pool)
            if alpha is not None:
                image[..., 3] = alpha
            tiles.layer("painted").put(tile, image)
        return {}

    def _finish(self, measurer: Measurer, rows: Rows, tile: Box, pool: ThreadPool) -> list[str]:
        whole = measurer.whole(tile)
        columns = self.describe(tile, whole, pool) | measurer.columns(whole)
        rows.put(tile, whole, columns)
        return list(columns)


def _colours(sums: Sums, corner: Picture) -> Bytes:
    """As `Result.colors`."""
    pixels = sums.shape[:, moments.PIXELS, None]
    totals = sums.bands[..., moments.EXCESS] + pixels * sums.bands[..., moments.LEAST]
    if corner.measured:
        return corner.measured.levels(totals / pixels)
    return centroid_colours(np.hstack([pixels, totals]))
