"""Having the next picture ready before it is asked for."""

from contextlib import suppress

from segmenter.errors import SegmenterError
from segmenter.workspace.document import Snapshot
from segmenter.workspace.project.album import Sheet
from segmenter.workspace.project.opening import Carried, Opened, open_picture
from segmenter.workspace.tasks.worker import Task
from segmenter.workspace.workspace import Workspace

_LARGEST_BYTES = 400_000_000  # of a picture's values; beyond it, one picture in memory is enough
_REST_SECONDS = 0.1  # the user may be about to move the slider again


class Prefetcher:
    """Holds the last picture and the next."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        # What goes wrong here is said when the user gets to the picture.
        self._worker = workspace.worker(lambda: None, lambda _: None)
        self._ready: dict[Sheet, Opened] = {}
        self._reading: tuple[Sheet, Task] | None = None
        self._wanted: tuple[Sheet, Carried] | None = None

    def keep(self, sheet: Sheet, opened: Opened) -> None:
        """Hold this picture in place of all others."""
        small = opened.document.picture.bands.nbytes <= _LARGEST_BYTES
        self._ready = {sheet: opened} if small else {}

    def forget(self) -> None:
        self.pause()
        self._ready = {}

    def pause(self, but_for: Sheet | None = None) -> None:
        """Leave the processor to the picture on screen."""
        if not (self._wanted and self._wanted[0] is but_for):
            self._worker.abandon()
            self._wanted = None

    def prepare(self, sheet: Sheet, carried: Carried, beside: Snapshot) -> None:
        if self._wanted == (sheet, carried) or beside.picture.bands.nbytes > _LARGEST_BYTES:
            return
        self.pause()
        self._wanted, work, ready = (sheet, carried), sheet.work, self._ready
        with_segments = beside.document.frames.results.has(beside.state.settings)

        def read(task: Task) -> None:
            if not (sheet in ready and ready[sheet].serves(work, carried)):
                with suppress(SegmenterError):
                    ready[sheet] = open_picture(sheet.source, work, carried, task.progress)

        def segment(task: Task) -> None:
            task.rest(_REST_SECONDS)
            if opened := ready.get(sheet):
                document = opened.document
                state = carried.state_for(document, work)
                if with_segments and not state.settings.exact:
                    document.frames.results.get(state.settings, state.level, task.progress)

        self._reading = sheet, self._worker.add("Reading ahead", read, lambda _: None)
        self._worker.add("Segmenting ahead", segment, lambda _: None)

    def take(self, sheet: Sheet, carried: Carried, task: Task) -> Opened | None:
        """The picture, if it is ready or is being read. Runs on a worker."""
        reading, ready = self._reading, self._ready
        if reading and reading[0] is sheet:
            task.follow(reading[1])
        opened = ready.get(sheet)
        return opened if opened and opened.serves(sheet.work, carried) else None
