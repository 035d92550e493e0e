"""A project's classes on a scene: a class for each segment, and then the regions of one class."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from segmenter.arrays import Doubles, Longs
from segmenter.classes.appearance import opponents
from segmenter.classes.examples import Examples, Marked, marked_record
from segmenter.classes.features import check_kind, values_in
from segmenter.classes.legend import MOST_CLASSES, Legend, palette_of
from segmenter.classes.model import Model
from segmenter.core.blocks import Box
from segmenter.core.engine import group_regions
from segmenter.core.regions import spans
from segmenter.core.regions.absorb import Minimum
from segmenter.core.regions.components import BlockRegions
from segmenter.core.runtime.threads import ThreadPool
from segmenter.picture import Picture
from segmenter.progress import Progress
from segmenter.projects.classes import ProjectClasses
from segmenter.scenes.measuring import Measurer, WholeSegments, painted
from segmenter.scenes.passes import Sewn, Tiles
from segmenter.scenes.rasters import Raster
from segmenter.scenes.rows import OnRows, Rows
from segmenter.scenes.running import SceneJob, SceneResult
from segmenter.scenes.saving import SceneSaver, measurer_for
from segmenter.scenes.sources import FileSource
from segmenter.segmentation.automatic import settings_from
from segmenter.segmentation.measurements import Columns, measure
from segmenter.segmentation.result import Result
from segmenter.segmentation.survey import Survey
from segmenter.settings import Settings
from segmenter.writing.classes import area_columns, class_columns
from segmenter.writing.output import exporting
from segmenter.writing.tables import blocks_of_lines, header_line, separator_for

_COLOUR = "colour/"
_BY_COLOUR = "In tiles, classes go by colour alone, without texture and surroundings."


def classify_scene(job: SceneJob, classes: ProjectClasses, progress: Progress) -> SceneResult:
    """The result's count is of regions."""
    source = job.source()
    assert isinstance(source, FileSource)
    corner = classes.with_its_bands(source.corner)
    if corner is not source.corner and corner.measured:
        chosen = [corner.band_names[band] for band in corner.measured.chosen]
        source = replace(source, bands=chosen, corner=corner)
    entry = classes.entry_of(corner, source.shape)
    tuning, model = entry or classes.project, _model_for(corner, classes.classifier.examples)
    if tuning.level and tuning.level.detail != 1:
        raise job.refusal("the project's Detail")
    if tuning.settings.models if tuning.settings else classes.project.models:
        raise job.refusal("the project's use of models")
    segmenting, measuring, painting, joining, saving = progress.stages(16, 2, 3, 1, 4)

    def choose(survey: Survey) -> Settings:
        return tuning.settings or settings_from(survey)

    with job.segmented(source, choose, None, segmenting) as (sewn, workers, result):
        tiles, measurer = sewn.tiles, measurer_for(sewn)
        measurer.run(workers, measuring, keep_labels=False)
        marks = _Marks.on(sewn, classes.marks_of(entry))
        workers.map(partial(_paint_classes, measurer, model, marks), tiles.boxes, painting)
        tiles.scene.scratch.discard(sewn.name, f"{sewn.name}_sums")
        regions = Sewn.of(
            tiles, "regions", partial(_find_regions, tiles), Minimum(), workers, joining
        )
        saver = _RegionSaver(regions, result.settings, job.targets, classes.legend)
        saver.save(workers, saving, job.on_rows)
    notes = result.notes if model.is_measured else (*result.notes, _BY_COLOUR)
    return replace(result, count=regions.count, notes=notes)


def _model_for(corner: Picture, taught: tuple[Examples, ...]) -> Model:
    """Texture and surroundings come from a small copy of a picture, so a scene has none."""
    check_kind(corner, taught[0].names)
    if not corner.measured:
        return Model([_by_colour(each) for each in taught])
    model = Model(taught)
    columns = measure(Result.from_labels(corner, [[0]], Settings(1, 1, 1)))
    values_in(columns, model.names, str(corner.path))  # refuses other bands before any work
    return model


def _by_colour(examples: Examples) -> Examples:
    kept = [i for i, name in enumerate(examples.names) if name.startswith(_COLOUR)]
    names, values = tuple(examples.names[i] for i in kept), examples.values[:, kept]
    return replace(examples, names=names, spreads=examples.spreads[kept], values=values)


def _features(columns: Columns, model: Model) -> Doubles:
    if model.is_measured:
        return values_in(columns, model.names, "the scene")
    colours = opponents(columns["mean_r"], columns["mean_g"], columns["mean_b"])
    return np.column_stack([colours[name.removeprefix(_COLOUR)] for name in model.names])


@dataclass(frozen=True)
class _Marks:
    """Those that the project has on this very picture. They rule, as in `ClassMap`."""

    stretches: Longs  # (n, 4): class, row, first column, and the column after the last
    segments: Longs  # those with marks, in order,
    classes: Longs  # and the class of most of them

    @classmethod
    def on(cls, sewn: Sewn, marked: Marked) -> "_Marks":
        stretches = marked_record(marked)["stretches"].astype(np.int64)
        votes = [np.empty((0, 2), np.int64)]
        for tile in sewn.tiles.boxes:
            numbers, places = _marked_pixels(stretches, tile)
            if len(numbers):
                patch = sewn.patchwork(tile)
                labels = painted(patch, patch.segments + 1, tile)[places]
                votes.append(np.column_stack([labels - 1, numbers])[labels > 0])
        pairs, counts = np.unique(np.vstack(votes), axis=0, return_counts=True)
        pairs = pairs[np.argsort(-counts, stable=True)]
        segments, firsts = np.unique(pairs[:, 0], return_index=True)
        return cls(stretches, segments, pairs[firsts, 1])


def _marked_pixels(stretches: Longs, tile: Box) -> tuple[Longs, tuple[Longs, Longs]]:
    """The class of each in a tile, and their rows and columns there."""
    numbers, rows, lefts, rights = stretches.T
    lefts, rights = lefts.clip(tile.left, tile.right), rights.clip(tile.left, tile.right)
    own, columns = spans.ranges(lefts, (rights - lefts) * (rows >= tile.top) * (rows < tile.bottom))
    return numbers[own], (rows[own] - tile.top, columns - tile.left)


def _paint_classes(
    measurer: Measurer, model: Model, marks: _Marks, tile: Box, pool: ThreadPool
) -> None:
    whole, sewn = measurer.whole(tile), measurer.sewn
    scores = model.scores_of(_features(measurer.columns(whole), model), pool.progress)
    classes = model.classes[scores.argmax(axis=1)].astype(np.int32)
    _, here, there = np.intersect1d(whole.segments, marks.segments, return_indices=True)
    classes[here] = marks.classes[there]
    image = painted(sewn.patchwork(tile), classes, tile).astype(np.uint8)
    numbers, places = _marked_pixels(marks.stretches, tile)
    image[places] = numbers * (image[places] > 0)
    sewn.tiles.layer("classes").put(tile, image)


def _find_regions(tiles: Tiles, tile: Box, pool: ThreadPool) -> list[BlockRegions]:
    """Classes take the place of groups of modes, and no region is too small."""
    plan, groups = (
        replace(tiles.plan, minimum=Minimum()),
        np.arange(-1, MOST_CLASSES, dtype=np.int32),
    )
    blocks = plan.layout.blocks(tile)
    owners = [tiles.layer("classes").window(block).astype(np.int32) - 1 for block in blocks]
    return group_regions(tiles.pixels(tile), tile, owners, [groups] * len(blocks), plan, pool)


@dataclass(frozen=True)
class _RegionSaver(SceneSaver):
    """The picture is of classes, and tables have a row for each class."""

    legend: Legend

    def rows(self, *, keep_columns: bool) -> Rows:
        return Rows(
            self.sewn, None, self.targets.polygons, keep_columns or bool(self.targets.table)
        )

    def picture(self) -> Raster:
        return Raster(self.sewn.tiles.layer("classes"), np.uint8, palette=palette_of(self.legend))

    def describe(self, tile: Box, whole: WholeSegments, pool: ThreadPool) -> Columns:
        runs, numbers = self.sewn.patchwork(tile).runs, np.zeros(len(whole.segments) + 1, np.int64)
        rows, lefts, _ = spans.rows_of(spans.of_runs(runs), tile.width)
        numbers[runs.indices] = self.sewn.tiles.layer("classes").window(tile)[rows, lefts]
        return class_columns(numbers[:-1], self.legend)

    def hand_over(
        self, parts: Iterator[Columns], drafts: ExitStack, on_rows: OnRows | None
    ) -> None:
        kept = [{k: x[k] for k in x if k == "class" or k.startswith("area")} for x in parts]
        areas = area_columns(self.legend, {k: np.hstack([x[k] for x in kept]) for k in kept[0]})
        if on_rows:
            on_rows(areas)
        if path := self.targets.table:
            file, separator = drafts.enter_context(exporting(path)), separator_for(path)
            file.write(header_line(areas, separator))
            file.writelines(blocks_of_lines([*areas.values()], separator))
