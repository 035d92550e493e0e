"""From picture files to output files, with decoding and saving overlapped with segmenting."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from pathlib import Path

from segmenter.api.options import Options
from segmenter.atomic import FilePath, check_outputs, make_folder
from segmenter.batch.folders import output_stems, pictures_in
from segmenter.errors import SegmenterError
from segmenter.picture import Picture
from segmenter.progress import Cancelled, Progress
from segmenter.reading.files import load
from segmenter.segmentation.result import Result
from segmenter.settings import COLORS
from segmenter.writing.exports import save
from segmenter.writing.formats import LABELS, TABLE_SUFFIXES, result_format, suffix_of, suffixes_of

_PATIENCE = 0.05  # seconds between looks at whether the batch was cancelled


@dataclass(frozen=True)
class Job:
    """One picture, and the files to make of it."""

    picture: Path
    output: Path
    labels: Path | None = None
    table: Path | None = None

    def check(self, view: str) -> None:
        """Refuse, before any work, what could not be written."""
        check_outputs([self.output, self.labels, self.table], [self.picture])
        result_format(self.output, view)
        for path, suffixes in ((self.labels, suffixes_of(LABELS)), (self.table, TABLE_SUFFIXES)):
            if path:
                suffix_of(path, suffixes)


@dataclass(frozen=True)
class Outcome:
    """What became of one picture. `error` is None if all its files were written."""

    picture: Path
    output: Path
    error: str | None = None  # a sentence that names the file and the cause
    count: int = 0  # segments
    size: int = 0  # the output's bytes
    notes: tuple[str, ...] = ()


def segment_files(
    pictures: FilePath | Iterable[FilePath],
    folder: FilePath,
    options: Options | None = None,
    *,
    view: str = "colors",
    colors: int | None = None,
    suffix: str = ".png",
    labels: FilePath | None = None,
    table: FilePath | None = None,
    progress: Progress | None = None,
    on_outcome: Callable[[Outcome], None] | None = None,
) -> list[Outcome]:
    """Segment pictures, and the pictures in folders, into `folder`, which is made if missing.

    A bad file becomes an outcome with an `error`, and the rest go on. No output replaces an input
    or another output. `labels` and `table` are file names, before which each picture's name is put.
    `on_outcome` hears of each picture in order, on the calling thread.
    """
    if colors is not None:
        COLORS.check(colors)
    found = pictures_in([pictures] if isinstance(pictures, str | os.PathLike) else pictures)
    jobs = plan(found, Path(folder), view, suffix, labels, table)
    return run(jobs, options or Options(), view, colors, progress or Progress(), on_outcome)


def plan(
    pictures: list[Path],
    folder: Path,
    view: str,
    suffix: str,
    labels: FilePath | None,
    table: FilePath | None,
) -> list[Job]:
    """Name each picture's outputs, and make their folders."""
    result_format(folder / f"*{suffix}", view)
    endings = {"output": (folder, suffix)}
    for kind, path, suffixes in (
        ("labels", labels, suffixes_of(LABELS)),
        ("table", table, TABLE_SUFFIXES),
    ):
        if path is not None:
            name = f"-{Path(path).stem}{suffix_of(path, suffixes)}"
            endings[kind] = Path(path).parent, name
    for place, _ in endings.values():
        make_folder(place)
    stems = output_stems(pictures, folder, list(endings.values()))
    return [
        Job(picture, **{kind: place / (stem + end) for kind, (place, end) in endings.items()})
        for picture, stem in zip(pictures, stems, strict=True)
    ]


def run(
    jobs: list[Job],
    options: Options,
    view: str,
    colors: int | None,
    progress: Progress,
    on_outcome: Callable[[Outcome], None] | None = None,
) -> list[Outcome]:
    """Segment each picture on this thread, while others read the next and write the last."""
    outcomes: list[Outcome] = []
    aside = Progress()  # stops the reading and the writing

    def read(job: Job) -> Picture:
        job.check(view)
        return load(job.picture, progress=aside)

    def write(job: Job, result: Result) -> Outcome:
        try:
            size = _save_all(job, result, view, colors, options.threads, aside)
        except (SegmenterError, MemoryError) as error:
            return _failure(job, error)
        notes = result.picture.notes + result.notes
        return Outcome(job.picture, job.output, None, result.count, size, notes)

    def announce() -> None:
        if pending:
            outcomes.append(pending[0].result())
            pending.clear()
            if on_outcome:
                on_outcome(outcomes[-1])

    pending: list[Future[Outcome]] = []
    with ThreadPoolExecutor(2, thread_name_prefix="segmenter-files") as sides:
        readings = [sides.submit(read, job) for job in jobs[:1]]
        try:
            for index, job in enumerate(jobs):
                share = progress.part(index / len(jobs), (index + 0.9) / len(jobs))
                share.report(0)
                while not wait(readings, _PATIENCE).done:  # one picture is read at a time
                    share.check()
                readings += [sides.submit(read, later) for later in jobs[index + 1 : index + 2]]
                try:
                    result = options.segment(readings.pop(0).result(), share)
                except (SegmenterError, MemoryError) as error:
                    following = sides.submit(_failure, job, error)
                    announce()
                else:
                    announce()
                    following = sides.submit(write, job, result)
                    del result
                pending.append(following)
            announce()
        except BaseException:
            aside.cancel()
            if pending and not isinstance(pending[0].exception(), Cancelled):
                announce()  # its files are there
            raise
    progress.report(1)
    return outcomes


def _save_all(
    job: Job, result: Result, view: str, colors: int | None, threads: int | None, progress: Progress
) -> int:
    if job.labels or job.table:
        from segmenter.writing.data import save_labels, save_table

        if job.labels:  # first, since it alone can turn out not to fit its format
            save_labels(result, job.labels, threads=threads, progress=progress)
        if job.table:
            save_table(result, job.table, progress=progress)
    return save(result, job.output, view=view, colors=colors, threads=threads, progress=progress)


def _failure(job: Job, error: Exception) -> Outcome:
    if isinstance(error, MemoryError):
        message = (
            f"Can't segment {job.picture}: there isn't enough memory. "
            "Larger bandwidths, without exact mode, need less."
        )
        return Outcome(job.picture, job.output, message)
    return Outcome(job.picture, job.output, str(error))
