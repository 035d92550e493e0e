"""An open picture."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from segmenter.editing.parameters import DEFAULT_BLUR, default_feather
from segmenter.picture import Picture
from segmenter.progress import Progress
from segmenter.segmentation.automatic import automatic_settings
from segmenter.settings import KERNELS
from segmenter.workspace.frames import Frames
from segmenter.workspace.history import History
from segmenter.workspace.samples import samples
from segmenter.workspace.state import State

if TYPE_CHECKING:
    from segmenter.editing.selection import Selection


class Document:
    """Build it on a worker: that reads every pixel."""

    def __init__(self, picture: Picture, progress: Progress) -> None:
        self.picture = picture
        self.name = picture.path.name if picture.path else "Pasted picture"
        credits = {sample.path: sample.credit for sample in samples()}
        self.credit = credits.get(picture.path.absolute()) if picture.path else None
        self.file_size: int | None = None
        with suppress(OSError):
            self.file_size = picture.path.stat().st_size if picture.path else None
        self.automatic = {kernel: automatic_settings(picture, kernel) for kernel in KERNELS}
        self.frames = Frames(picture, progress)
        feather = round(default_feather(picture.width, picture.height), 1)
        self.history = History(State(self.automatic["flat"], feather, DEFAULT_BLUR))
        self.exported: set[Selection] = set()
        self.masks: dict[Path, Selection] = {}  # what each exported mask holds

    @property
    def state(self) -> State:
        return self.history.present
