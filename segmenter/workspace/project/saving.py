"""Writing the album as a project."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from segmenter.progress import Progress
from segmenter.projects import Project, write_project
from segmenter.workspace.project.album import Album, Sheet, time_of
from segmenter.workspace.project.navigator import Navigator
from segmenter.workspace.state.state import Part
from segmenter.workspace.state.work import Work
from segmenter.workspace.tasks.worker import Call
from segmenter.workspace.workspace import Workspace


@dataclass(frozen=True)
class Contents:
    """An album at one moment, which a worker can write."""

    works: dict[Sheet, Work | None]
    shared: tuple[Part, ...]
    rest: Project

    @classmethod
    def of(cls, album: Album, job: str, view: str, *, with_current: Work | None = None) -> Self:
        carried, source = album.carried, album.sheet.source
        current = source if isinstance(source, Path) else None
        rest = Project((), carried.settings, carried.level, {}, album.folder, current, job, view)
        rest = replace(rest, models=carried.models)
        works = {sheet: sheet.work for sheet in album.worked}
        return cls(
            works | ({album.sheet: with_current} if with_current else {}), carried.shared, rest
        )

    def write(self, path: Path, progress: Progress, *, origin: Path | None = None) -> None:
        pictures = tuple(work.entry for work in self.works.values() if work)
        shared = {part.key: part.to_record() for part in self.shared}
        project = replace(self.rest, pictures=pictures, shared=shared, origin=origin)
        write_project(project, path, progress=progress)


def save(workspace: Workspace, navigator: Navigator, path: Path, job: str, done: Call) -> None:
    """Write the project in the background. Work may go on meanwhile."""
    album = navigator.album
    assert album
    navigator.keep_labels(pin=True)
    contents = Contents.of(album, job, workspace.view.name)

    def write(progress: Progress) -> int | None:
        contents.write(path, progress)
        return time_of(path)

    def written(time: int | None) -> None:
        album.file, album.file_time, album.saved_shared = path, time, contents.shared
        for sheet, work in contents.works.items():
            sheet.saved = work
        navigator.changed.emit()
        done()

    workspace.outputs.write(f"Saving {path.name}", path, write, written)
