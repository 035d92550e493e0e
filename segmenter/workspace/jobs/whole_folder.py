"""One job's files for every picture of the open folder, each with its own marks and corrections."""

from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from segmenter.batch.folders import file_names
from segmenter.batch.planning import Outputs, plan
from segmenter.batch.running import Outcome
from segmenter.batch.saving import Saver
from segmenter.errors import SegmenterError
from segmenter.progress import Progress
from segmenter.segmentation.result import Result
from segmenter.workspace.document import Snapshot
from segmenter.workspace.project.opening import picture_at
from segmenter.writing.guard import guard_outputs
from segmenter.writing.tables import CombinedTable


class Plan(NamedTuple):
    picture: str  # what follows each picture's name in that of its output
    table: str  # the name of the table for them all
    saver: Saver
    result: Callable[[Snapshot, Progress], Result]
    labels: str = ""


def export_all(snapshot: Snapshot, folder: Path, job: Plan, progress: Progress) -> list[str]:
    """Return what went wrong with single pictures. Only Segmenter's own files are replaced."""
    sources, saver = list(snapshot.folder.paths), job.saver
    labels = folder / job.labels if job.labels else None
    tasks = plan(sources, None, "", Outputs(folder / job.picture, labels))
    outputs = {task.source: task.outputs for task in tasks}
    paths = [path for each in outputs.values() for path in each.named().values()]
    guard_outputs([*paths, folder / job.table, saver.summary], sources, also_own=saver.also_own)
    names, done, problems = file_names(outputs), [], []
    with closing(CombinedTable(folder / job.table)) as table:
        for (source, files), share in zip(
            outputs.items(), progress.stages(*[1] * len(outputs)), strict=True
        ):
            opening, working, writing = share.stages(1, 2, 1)
            try:
                each = picture_at(source, snapshot, opening)
                result = job.result(each, working)
                columns = saver.save(result, files, writing, measure=True)
            except SegmenterError as error:
                problems.append(str(error))
                continue
            table.add(names[source], each.picture.plane, columns)
            done.append(Outcome(source, folder, count=result.count, plane=each.picture.plane))
        if done:
            table.save()
            saver.finish(done, progress.part(1, 1))
    return problems
