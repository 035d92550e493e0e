"""Opening pictures, folders and projects, and going from one picture to another."""

import os
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from segmenter.errors import InputError, SegmenterError
from segmenter.picture import Picture
from segmenter.projects import SUFFIX
from segmenter.projects.pictures import Reading
from segmenter.workspace.document import Folder
from segmenter.workspace.events import Event
from segmenter.workspace.project.album import Album, Sheet
from segmenter.workspace.project.opening import Carried, Opened, open_picture
from segmenter.workspace.project.prefetch import Prefetcher
from segmenter.workspace.state.history import History
from segmenter.workspace.state.work import Pasted, Work
from segmenter.workspace.tasks.worker import Call, Task
from segmenter.workspace.workspace import Workspace

_WORKBOOK_SUFFIXES = ".xlsx", ".xls", ".ods", ".parquet"
_TABLE_SUFFIXES = ".csv", ".tsv", ".txt", ".data", *_WORKBOOK_SUFFIXES


def is_table(path: Path) -> bool:
    return path.name.lower().removesuffix(".gz").endswith(_TABLE_SUFFIXES)


class Navigator:
    """Keeps the album in step with the picture in the workspace."""

    def __init__(self, workspace: Workspace) -> None:
        self.album: Album | None = None
        self.problem: SegmenterError | None = None  # why the album's picture is not shown
        self.opened: Event[[Album]] = Event()  # once it first shows a picture
        self.moved: Event[[]] = Event()  # to another picture, even one that can't be shown
        self.changed: Event[[]] = Event()  # the work, or how much of it is saved
        self.uses_models = False  # for whatever is opened next, unless it is a project
        self._workspace = workspace
        self._prefetcher = Prefetcher(workspace)
        self._shown: Opened | None = None
        self._untouched: Work | None = None  # the picture as it came, if it had no work
        self._heading, self._goal = 1, 0
        self._is_new = False
        for event in (workspace.events.settings, workspace.events.parts):
            event.connect(self._note_work)
        workspace.events.activity.connect(self._look_ahead)

    @property
    def work_in_hand(self) -> Work | None:
        """The picture on screen as a project would hold it, even if nothing was done to it."""
        return (self.album.sheet.work or self._untouched) if self.album else None

    def open(self, path: Path, done: Call) -> None:
        """Open a picture, a folder or a project. If that fails, nothing changes."""
        path = Path(os.path.abspath(path))  # noqa: PTH100 (links keep their names)

        def make() -> Album:
            if os.path.isdir(path):  # noqa: PTH112 (it never raises)
                return Album.of_folder(path)
            if is_table(path):
                is_text = not path.name.lower().endswith(_WORKBOOK_SUFFIXES)
                name = path.name if is_text else f"{path.stem}.csv"
                raise InputError(
                    f"{path.name} is a table, and the window opens pictures. To cluster its rows, "
                    f"{'' if is_text else 'save it as CSV and '}"
                    f'run: segmenter cluster "{name}" -o clusters.csv'
                )
            return Album.of_project(path) if path.suffix.lower() == SUFFIX else Album([Sheet(path)])

        self._open(path.name, make, done)

    def paste(self, read: Callable[[], Picture]) -> None:
        self._open("the picture", lambda: Album([Sheet(Pasted(read()))]), lambda: None)

    def recover(self, copy: Path, done: Call) -> None:
        self._open("the unsaved work", partial(Album.of_project, copy, recovering=True), done)

    def step(self, steps: int) -> None:
        """Go forward or back, counting from the picture that is on its way."""
        if self.album:
            self._heading = 1 if steps > 0 else -1
            start = self._goal if self._workspace.opener.live_tasks else self.album.index
            if 0 <= start + steps < len(self.album.sheets):
                self.go_to(start + steps)

    def go_to(self, index: int) -> None:
        if self._workspace.editing:
            self._workspace.when_settled(partial(self.go_to, index))
        elif album := self.album:
            self._goal, sheet, carried = index, album.sheets[index], album.carried
            self._prefetcher.pause(but_for=sheet)

            def read(task: Task) -> Opened | SegmenterError:
                return self._prefetcher.take(sheet, carried, task) or _tried(sheet, carried, task)

            self._workspace.open(sheet.name, read, partial(self._arrive, album, index))

    def relink(self, path: Path) -> None:
        """Carry the work on the picture in hand over to this file, if it fits."""
        if (album := self.album) is None:
            return
        work, carried = album.sheet.work, album.carried
        if any(sheet.source == path for sheet in album.worked if sheet is not album.sheet):
            raise InputError(f"{path.name} has work of its own in this project.")

        def read(task: Task) -> Opened:
            return open_picture(path, work, carried, task.progress, even_if_changed=True)

        def done(opened: Opened) -> None:
            if work:
                labels = opened.document.frames.results.saved
                album.sheet.work = replace(work, fingerprint=opened.fingerprint, labels=labels)
            album.relink(path)
            self._arrive(album, album.index, opened)

        self._workspace.open(path.name, read, done)

    def drop_work(self) -> None:
        """Begin the picture in hand afresh."""
        if album := self.album:
            album.sheet.work = album.sheet.history = None
            self.go_to(album.index)

    def keep_labels(self, *, pin: bool = False) -> None:
        """Add the segments on screen to the picture's work; to `pin` it, even if it has none."""
        if self.album and (document := self._workspace.document):
            if pin:
                self.album.sheet.work, self._untouched = self._work(), None
            if (work := self.album.sheet.work) and not document.excerpt:
                labels = document.frames.results.labels(work.state.settings, work.state.level)
                if labels is not work.labels:
                    self.album.sheet.work = replace(work, labels=labels)

    def _open(self, name: str, make: Callable[[], Album], done: Call) -> None:
        def read(task: Task) -> tuple[Album, Opened | SegmenterError]:
            album = make()
            if not any(sheet.work for sheet in album.sheets):
                album.carried = replace(album.carried, models=self.uses_models)
            opened = _tried(album.sheet, album.carried, task)
            if isinstance(opened, SegmenterError) and not (album.folder or album.sheet.work):
                raise opened
            return album, opened

        def arrive(outcome: tuple[Album, Opened | SegmenterError]) -> None:
            album, opened = outcome
            self._prefetcher.forget()
            self._workspace.adopt(None, Folder())
            self.album, self._shown, self._heading = album, None, 1
            self._is_new = True
            self._arrive(album, album.index, opened)
            done()

        self._prefetcher.pause()
        self._workspace.open(name, read, arrive)

    def _arrive(self, album: Album, index: int, opened: Opened | SegmenterError) -> None:
        if self._shown and (left := self._workspace.document):
            self.keep_labels()
            self._prefetcher.keep(album.sheet, self._shown._replace(document=left))
        album.index, sheet = index, album.sheets[index]
        if isinstance(opened, SegmenterError):
            self.problem, self._shown, self._untouched = opened, None, None
            self._workspace.adopt(None, Folder())
        else:
            self.problem, self._shown, document = None, opened, opened.document
            state = album.carried.state_for(document, sheet.work)
            if sheet.history is None or sheet.history.present.own != state.own:
                sheet.history = History(state)
            elif sheet.history.present != state:  # undo must not take back other pictures' changes
                sheet.history.rewrite(lambda past: past.own.with_parts(*state.shared))
            document.history, document.exported = sheet.history, sheet.exported
            reading = Reading.of(document.picture)
            as_it_came = Work(sheet.source, opened.fingerprint, reading, state.own)
            self._untouched = None if sheet.work else as_it_came
            self._workspace.adopt(document, _folder_around(album))
        self.moved.emit()
        if self._is_new and self._shown:
            self._is_new = False
            self.opened.emit(album)
        self.changed.emit()

    def _work(self) -> Work:
        document = self._workspace.document
        assert self.album and self._shown and document
        sheet, reading = self.album.sheet, Reading.of(document.picture)
        work = Work(sheet.source, self._shown.fingerprint, reading, document.state.own)
        return sheet.work if sheet.work == work and sheet.work else work

    def _note_work(self) -> None:
        if self.album and (document := self._workspace.document):
            work = self._work()
            self.album.sheet.work = None if work == self._untouched else work
            before, self.album.carried = self.album.carried, Carried.of(document, document.state)
            if before.settings != self.album.carried.settings:
                self._prefetcher.pause()
            self.changed.emit()

    def _look_ahead(self) -> None:
        album, workspace = self.album, self._workspace
        if album and workspace.up_to_date and workspace.activity is None:
            for index in (album.index + self._heading, album.index - self._heading):
                if 0 <= index < len(album.sheets):
                    self._prefetcher.prepare(
                        album.sheets[index], album.carried, workspace.snapshot()
                    )
                    return


def _tried(sheet: Sheet, carried: Carried, task: Task) -> Opened | SegmenterError:
    try:
        return open_picture(sheet.source, sheet.work, carried, task.progress)
    except SegmenterError as error:
        return type(error)(str(error))  # without the traceback, which holds arrays


def _folder_around(album: Album) -> Folder:
    if album.folder is None:
        return Folder()
    sheets = [(sheet.source, sheet) for sheet in album.sheets if isinstance(sheet.source, Path)]
    works = {path: each.work for path, each in sheets if each.work and each is not album.sheet}
    return Folder(tuple(path for path, _ in sheets), works)
