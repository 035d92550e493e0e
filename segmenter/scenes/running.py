"""`segment_scene`, and the order of work on a scene."""

import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from segmenter.api.options import Options
from segmenter.atomic import FilePath, check_outputs
from segmenter.core.engine import Plan
from segmenter.core.runtime.memory import available_memory
from segmenter.core.runtime.threads import core_count
from segmenter.errors import InputError, OutputError, SettingError
from segmenter.phrases import size_text
from segmenter.picture import BandChoice, Plane
from segmenter.progress import Progress
from segmenter.scenes.scratch import scratch_beside
from segmenter.scenes.sources import ArraySource, FileSource, Source
from segmenter.scenes.targets import Targets
from segmenter.scenes.tiling import (
    Bulk,
    Tiling,
    check_installed,
    guessed_survey,
    seam_bytes,
    shares_for,
)
from segmenter.segmentation.features import origins_of, scale_for
from segmenter.segmentation.survey import Survey, Units
from segmenter.settings import Settings

if TYPE_CHECKING:
    from distributed import Client

    from segmenter.scenes.passes import Sewn
    from segmenter.scenes.rows import OnRows
    from segmenter.scenes.scheduling import Workers

_SLAB_BYTES = 1 << 25
_COPIES_OF_A_SLAB = 5  # about, while it is decoded and converted
_SCRATCH_BYTES = 12  # for a pixel, beside its own values


@dataclass(frozen=True)
class SceneResult:
    """What is left in memory of a scene's segments, which are in its files.

    Attributes
    ----------
    count : int
        Labels run from 1 to this.
    settings : Settings
        The values used, automatic ones included.
    notes : tuple of str
        What the user should be told.
    """

    count: int
    settings: Settings
    notes: tuple[str, ...]


def segment_scene(
    scene: FilePath | Any,
    options: Options | None = None,
    *,
    picture: FilePath | None = None,
    labels: FilePath | None = None,
    table: FilePath | None = None,
    polygons: FilePath | None = None,
    bands: BandChoice | None = None,
    plane: Plane | None = None,
    tile: int | None = None,
    max_memory: float | str | None = None,
    scheduler: "str | Client | None" = None,
    progress: Progress | None = None,
) -> SceneResult:
    """Segment a picture of any size, tile by tile, into files. It needs the extra `scenes`.

    The segments and their labels are exactly those of `segment`. Like `save`, it replaces whatever
    it is told to, but for its input.

    Parameters
    ----------
    scene : path, or Dask array of shape (H, W) or (H, W, bands)
        An array of 8-bit grey or RGB is colour. Any other is as in `Picture.from_bands`.
    options : Options, optional
        What it leaves out is picked from the whole scene. It can't have a count, detail or models.
    picture, labels, table, polygons : path, optional
        The files to write, as by `save` (.tif or .png), `save_labels`, `save_table` and
        `save_polygons`. Scratch files lie beside the first of them for a while.
    bands, plane
        As in `load`.
    tile : int, optional
        A tile's side in pixels, which is rounded up to whole blocks of the engine.
    max_memory : str or number, optional
        Such as "2GB", or bytes. By default, what is free.
    scheduler : str or distributed.Client, optional
        A Dask cluster that sees the files under the same paths. By default, this machine's threads.
    progress : Progress, optional

    Examples
    --------
    >>> segment_scene("aerial.tif", Options(5, min_size=20), labels="labels.tif").count
    """
    targets = Targets(*(None if x is None else Path(x) for x in (picture, labels, table, polygons)))
    job = SceneJob(scene, targets, Tiling(tile, max_memory, scheduler), bands, plane)
    return job.segment(options or Options(), progress or Progress())


class Segmented(NamedTuple):
    """A scene's segments, while its scratch files and its workers last."""

    sewn: "Sewn"
    workers: "Workers"
    result: SceneResult


@dataclass(frozen=True)
class SceneJob:
    scene: FilePath | Any
    targets: Targets
    tiling: Tiling
    bands: BandChoice | None = None
    plane: Plane | None = None
    on_rows: "OnRows | None" = None  # is given the table in parts,
    rows_file: Path | None = None  # which it writes here
    show: BandChoice | None = None
    is_for_its_size: bool = False  # and not because tiles were asked for

    @property
    def path(self) -> Path | None:
        return Path(self.scene) if isinstance(self.scene, str | os.PathLike) else None

    @property
    def name(self) -> str:
        return str(self.path or "the array")

    def refusal(self, feature: str) -> SettingError:
        why = ", which its size calls for" if self.is_for_its_size else ""
        return SettingError(f"Can't segment {self.name}: {feature} is not offered in tiles{why}.")

    def segment(self, options: Options, progress: Progress) -> SceneResult:
        for feature, is_asked in (
            ("Detail (--detail)", options.detail not in (None, 1)),
            ("a number of segments (--segments), like Detail,", options.count is not None),
            ("the use of models (--models)", options.models),
        ):
            if is_asked:
                raise self.refusal(feature)
        segmenting, saving = progress.stages(4, 3 if self.targets.polygons else 1)

        def choose(survey: Survey) -> Settings:
            return options.settings_for(survey.units, lambda: survey)

        with self.segmented(self.source(), choose, options.threads, segmenting) as found:
            from segmenter.scenes.saving import SceneSaver

            saver = SceneSaver(found.sewn, found.result.settings, self.targets)
            saver.save(found.workers, saving, self.on_rows)
        return found.result

    def source(self) -> Source:
        """After refusing what can be refused before any work."""
        if not any((*self.targets, self.rows_file)):
            raise OutputError(f"Name a picture, labels, a table or polygons for {self.name}.")
        self.targets.check()
        check_outputs(self.targets, [self.path])
        check_installed(self.name)
        if self.path:
            source = FileSource.open(self.path, self.bands, self.plane)
            if self.show is None:
                return source
            return replace(source, corner=source.corner.showing(self.show))
        if self.plane is not None:
            raise SettingError("Only a file has planes. Index the array instead.")
        return ArraySource.of(self.scene, self.bands)

    def _workers(self, threads: int | None) -> "AbstractContextManager[Workers]":
        from segmenter.scenes.cluster import connected
        from segmenter.scenes.scheduling import Threads

        if self.tiling.scheduler is None:
            return nullcontext(Threads(threads or core_count()))
        return connected(self.tiling.scheduler)

    @contextmanager
    def segmented(
        self,
        source: Source,
        choose: Callable[[Survey], Settings],
        threads: int | None,
        progress: Progress,
    ) -> Iterator[Segmented]:
        from segmenter.scenes.passes import Tiles, segment_tiles
        from segmenter.scenes.scene import read_scene

        corner, tiling, memory = source.corner, self.tiling, self.tiling.memory()
        bulk = Bulk(*source.shape, corner.bands.nbytes, len(Units.of(corner).chosen))
        plan = Plan.of(*source.shape, choose(guessed_survey(corner, *source.shape)))
        if seam_bytes(plan) > available_memory(swap=True):
            raise InputError(
                f"Can't segment {self.name}: joining its tiles takes about "
                f"{size_text(seam_bytes(plan))} of memory, and less is free."
            )
        output = next(filter(None, (*self.targets, self.rows_file)))
        disk = bulk.height * bulk.width * (bulk.pixel_bytes + _SCRATCH_BYTES)
        reading, segmenting = progress.stages(1, 9)
        with scratch_beside(output, disk) as scratch, self._workers(threads) as workers:
            shares = shares_for(tiling, bulk, plan, workers.threads, memory)
            workers, side = workers.at_most(shares.threads), shares.blocks * plan.layout.side
            slabs = source.slabs(min(side * side, _SLAB_BYTES // bulk.pixel_bytes))
            scene, survey = read_scene(source, slabs, scratch, workers, reading)
            settings = choose(survey)
            scale = scale_for(survey.units, origins_of(survey), settings)
            tiles = Tiles(scene, Plan.of(*source.shape, settings), scale, shares.blocks)
            sewn, notes = segment_tiles(tiles, workers, segmenting), corner.notes
            piece = min(slabs.block_height, bulk.height) * min(slabs.block_width, bulk.width)
            needed = max(shares.needed, piece * bulk.pixel_bytes * _COPIES_OF_A_SLAB)
            if needed > tiling.limit:
                notes += (f"It may have taken {size_text(int(round(needed, -7)))} of memory.",)
            if not sewn.count:
                notes += ("No pixel has a value in every band, so there is nothing to segment.",)
            yield Segmented(sewn, workers, SceneResult(sewn.count, settings, notes))
