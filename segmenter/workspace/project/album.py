"""The pictures that are open together, and the work on each."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from segmenter.batch.folders import pictures_in
from segmenter.errors import InputError
from segmenter.projects import read_project
from segmenter.projects.archive import understanding
from segmenter.workspace.project.opening import Carried
from segmenter.workspace.state.history import History
from segmenter.workspace.state.state import Part, State
from segmenter.workspace.state.work import Pasted, Work, parts_from
from segmenter.workspace.tasks import engine


@dataclass(eq=False)
class Sheet:
    """One picture's place in the album."""

    source: Path | Pasted
    work: Work | None = None  # None until the user does something to it
    saved: Work | None = None  # what the project file has
    history: History[State] | None = None
    exported: list[Part] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.source.name if isinstance(self.source, Path) else "Pasted picture"

    @property
    def is_missing(self) -> bool:
        return isinstance(self.source, Path) and not os.path.lexists(self.source)

    def move(self, path: Path) -> None:
        self.source, self.work = path, self.work and replace(self.work, source=path)


@dataclass(eq=False)
class Album:
    """Build it on a worker."""

    sheets: list[Sheet]
    folder: Path | None = None
    index: int = 0
    carried: Carried = field(default_factory=Carried)
    file: Path | None = None  # its project
    file_time: int | None = None  # when that was written, as far as this window knows
    saved_shared: tuple[Part, ...] = ()
    job: str = ""  # what its project had in hand
    view: str = ""

    @classmethod
    def of_folder(cls, folder: Path) -> Self:
        return cls(_in_order(map(Sheet, pictures_in([folder]))), folder)

    @classmethod
    def of_project(cls, path: Path, *, recovering: bool = False) -> Self:
        written = time_of(path)
        project = read_project(path)
        engine.load()
        with understanding(path):
            works = [Work.from_entry(entry, path) for entry in project.pictures]
            shared = parts_from(project.shared, path)
        sheets = [Sheet(work.source, work, None if recovering else work) for work in works]
        album = cls(sheets, project.folder, job=project.job, view=project.view)
        album.carried = Carried(project.settings, project.level, shared, models=project.models)
        if recovering:
            album.file, album.file_time = project.origin, time_of(project.origin)
        else:
            album.file, album.file_time, album.saved_shared = path, written, shared
        album.list_folder()
        if not album.sheets:
            raise InputError(f"Can't open {path}: no pictures are left in {project.folder}.")
        sources = [sheet.source for sheet in album.sheets]
        album.index = sources.index(project.current) if project.current in sources else 0
        return album

    @property
    def sheet(self) -> Sheet:
        return self.sheets[self.index]

    @property
    def worked(self) -> list[Sheet]:
        return [sheet for sheet in self.sheets if sheet.work or sheet.saved]

    @property
    def differs_from_file(self) -> bool:
        shared = [
            {part.key: part for part in each} for each in (self.carried.shared, self.saved_shared)
        ]
        return shared[0] != shared[1] or any(sheet.work != sheet.saved for sheet in self.worked)

    @property
    def is_precious(self) -> bool:
        """Whether closing would lose anything. Without a project, mere settings don't count."""
        if self.file:
            return self.differs_from_file
        exported = [part for sheet in (self.sheet, *self.worked) for part in sheet.exported]
        return any(part.precious and part not in exported for part in self.carried.shared) or any(
            part.precious and part not in sheet.exported
            for sheet in self.worked
            for part in (sheet.work.state.parts.values() if sheet.work else ())
        )

    def list_folder(self) -> None:
        """Take in the folder's pictures that have no work, as it has them now."""
        if self.folder is None:
            return
        current = self.sheet if self.sheets else None
        kept = {sheet.source: sheet for sheet in (*self.worked, *filter(None, [current]))}
        try:
            paths = pictures_in([self.folder]) if self.folder.is_dir() else []
        except (InputError, OSError):
            paths = []
        self.sheets = _in_order(({path: Sheet(path) for path in paths} | kept).values())
        self.index = self.sheets.index(current) if current else 0

    def relink(self, path: Path) -> None:
        """The picture in hand is now this file; other missing ones may be beside it."""
        self.sheet.move(path)
        for sheet in self.worked:
            if sheet.is_missing and os.path.lexists(path.parent / sheet.name):
                sheet.move(path.parent / sheet.name)
        if self.folder and not any(_is_there(sheet, self.folder) for sheet in self.sheets):
            self.folder = path.parent
        self.list_folder()


def time_of(path: Path | None) -> int | None:
    try:
        return path.stat().st_mtime_ns if path else None
    except OSError:
        return None


def _is_there(sheet: Sheet, folder: Path) -> bool:
    return isinstance(sheet.source, Path) and sheet.source.parent == folder and not sheet.is_missing


def _in_order(sheets: Iterable[Sheet]) -> list[Sheet]:
    """As file managers sort: 2 comes before 10, whatever the letter case."""

    def key(sheet: Sheet) -> list[str | int]:
        pieces = re.split("([0-9]+)", sheet.name.casefold())
        return [int(piece) if index % 2 else piece for index, piece in enumerate(pieces)]

    return sorted(sheets, key=key)
