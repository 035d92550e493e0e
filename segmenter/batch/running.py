"""From picture files to output files, with decoding and saving overlapped with segmenting."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from segmenter.atomic import check_outputs
from segmenter.batch.folders import file_names
from segmenter.batch.planning import Task
from segmenter.batch.saving import Saver
from segmenter.batch.scenes import Scenes
from segmenter.errors import OutputError, SegmenterError
from segmenter.picture import Picture
from segmenter.picture.metadata import Plane
from segmenter.picture.naming import BandChoice
from segmenter.progress import Cancelled, Progress
from segmenter.reading.files import load
from segmenter.writing.formats import TABLES, format_for
from segmenter.writing.guard import guard_outputs

if TYPE_CHECKING:
    from segmenter.segmentation.measurements import Columns
    from segmenter.segmentation.result import Result

_PATIENCE = 0.05  # seconds between looks at whether the batch was cancelled


@dataclass(frozen=True)
class Outcome:
    """What became of one picture, or one plane. `error` is None if all its files were written."""

    picture: Path
    output: Path  # the segmented picture, or else the first of the other files
    error: str | None = None  # a sentence that names the file and the cause
    count: int = 0  # segments, or shapes if it `is_traced`
    size: int = 0  # the output's bytes; 0 for a combined table, which is written last
    notes: tuple[str, ...] = ()
    plane: Plane | None = None
    is_traced: bool = False  # whether it is flat artwork that was drawn without segmenting it


Listener = Callable[[Outcome], None]


@dataclass(frozen=True)
class Batch:
    """What is done with each picture."""

    segment: Callable[[Picture, Progress], "Result"]
    saver: Saver = field(default_factory=Saver)
    bands: BandChoice | None = None
    combined_table: Path | None = None
    force: bool = False
    scenes: Scenes | None = None  # None if all is done in memory
    show: BandChoice | None = None

    def run(
        self, tasks: list[Task], progress: Progress, on_outcome: Listener | None = None
    ) -> list[Outcome]:
        sources, saver = {task.source for task in tasks}, self.saver
        guard_outputs([saver.summary], sources, force=self.force, also_own=saver.also_own)
        outcomes = self._tabulated(tasks, progress, on_outcome)
        if saver.summary and (done := [outcome for outcome in outcomes if not outcome.error]):
            saver.finish(done, progress.part(1, 1))
        return outcomes

    def _tabulated(
        self, tasks: list[Task], progress: Progress, on_outcome: Listener | None
    ) -> list[Outcome]:
        if self.combined_table is None:
            return self._overlapped(tasks, progress, on_outcome, None)
        from segmenter.writing.tables import CombinedTable

        path, sources = self.combined_table, {task.source for task in tasks}
        format_for(path, TABLES)
        guard_outputs([path], sources, force=self.force, also_own=self.saver.also_own)
        names = file_names(sources)
        with closing(CombinedTable(path)) as table:

            def collect(task: Task, columns: "Columns") -> None:
                table.add(names[task.source], task.plane, columns)

            outcomes = self._overlapped(tasks, progress.part(0, 0.98), on_outcome, collect)
            if not all(outcome.error for outcome in outcomes):
                table.save(progress.part(0.98, 1))
        return outcomes

    def _overlapped(
        self,
        tasks: list[Task],
        progress: Progress,
        on_outcome: Listener | None,
        collect: Callable[[Task, "Columns"], None] | None,
    ) -> list[Outcome]:
        """Segment each picture on this thread, while others read the next and write the last."""
        outcomes: list[Outcome] = []
        pending: list[Future[Outcome]] = []
        aside = Progress()  # stops the reading and the writing

        def write(task: Task, result: "Result", *, is_traced: bool) -> Outcome:
            try:
                with aside.heeded():
                    columns = self.saver.save(result, task.outputs, aside, measure=bool(collect))
            except (SegmenterError, MemoryError) as error:
                return self._failure(task, error)
            if collect:
                collect(task, columns)
            outcome = self._success(task, result.count, result.picture.notes + result.notes)
            return replace(outcome, is_traced=is_traced)

        def announce() -> None:
            if pending:
                outcomes.append(pending[0].result())
                pending.clear()
                if on_outcome:
                    on_outcome(outcomes[-1])

        with ThreadPoolExecutor(2, thread_name_prefix="segmenter-files") as sides:
            readings = [sides.submit(self._read, task, aside) for task in tasks[:1]]
            try:
                for index, task in enumerate(tasks):
                    share = progress.part(index / len(tasks), (index + 0.9) / len(tasks))
                    share.report(0)
                    while not wait(readings, _PATIENCE).done:  # one picture is read at a time
                        share.check()
                    following = tasks[index + 1 : index + 2]
                    readings += [sides.submit(self._read, each, aside) for each in following]
                    try:
                        if (picture := readings.pop(0).result()) is None:
                            announce()
                            outcome = self._tiled(task, share, collect)
                            pending.append(sides.submit(replace, outcome))
                            continue
                        result, is_traced = self._result(picture, task, share)
                        del picture
                    except (SegmenterError, MemoryError) as error:
                        writing = sides.submit(self._failure, task, error)
                        announce()
                    else:
                        announce()
                        writing = sides.submit(write, task, result, is_traced=is_traced)
                        del result
                    pending.append(writing)
                announce()
            except BaseException:
                aside.cancel()
                if pending and not isinstance(pending[0].exception(), Cancelled):
                    announce()  # its files are there
                raise
        progress.report(1)
        return outcomes

    def _result(self, picture: Picture, task: Task, progress: Progress) -> tuple["Result", bool]:
        """The segments, or with True flat artwork's shapes."""
        outputs = replace(task.outputs, table=task.outputs.table or self.combined_table)
        shapes = self.saver.shapes_for(picture, outputs, progress.part(0, 0))
        return shapes or self.segment(picture, progress), shapes is not None

    def _read(self, task: Task, progress: Progress) -> Picture | None:
        """None for a scene, which is read in tiles."""
        paths = list(task.outputs.named().values())
        self.saver.check(task.outputs)
        check_outputs([*paths, self.combined_table, self.saver.summary], [task.source])
        guard_outputs(paths, [], force=self.force, also_own=self.saver.also_own)
        if self.scenes and self.scenes.takes(task.source, task.plane):
            return None
        with progress.heeded():
            return load(task.source, self.bands, task.plane, show=self.show, progress=progress)

    def _tiled(
        self, task: Task, progress: Progress, collect: Callable[[Task, "Columns"], None] | None
    ) -> Outcome:
        from segmenter.scenes.running import SceneJob
        from segmenter.scenes.targets import Targets

        assert self.scenes
        targets, on_rows = Targets(**task.outputs.named()), collect and partial(collect, task)
        tiling = self.scenes.tiling
        choices = tiling, self.bands, task.plane, on_rows, self.combined_table, self.show
        job = SceneJob(task.source, targets, *choices, is_for_its_size=not tiling.is_asked_for)
        result = self.scenes.run(job, progress)
        return self._success(task, result.count, result.notes)

    def _main_output(self, task: Task) -> Path:
        return next(
            filter(None, [*task.outputs.named().values(), self.combined_table]), task.source
        )

    def _success(self, task: Task, count: int, notes: tuple[str, ...]) -> Outcome:
        output = self._main_output(task)
        size = output.stat().st_size if task.outputs.named() else 0
        notes = tuple(dict.fromkeys(notes))
        return Outcome(task.source, output, None, count, size, notes, task.plane)

    def _failure(self, task: Task, error: Exception) -> Outcome:
        message = str(error)
        if isinstance(error, MemoryError):
            message = (
                f"Can't segment {task.source}: there isn't enough memory. "
                "Larger bandwidths, without exact mode, need less."
            )
        elif task.source.name not in message and not isinstance(error, OutputError):
            message = f"{task.source}: {message}"
        return Outcome(task.source, self._main_output(task), message, plane=task.plane)
