"""What an export is. Each job declares its own, and all work from the full resolution."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import ClassVar, NamedTuple

from segmenter.arrays import Bytes
from segmenter.errors import SegmenterError
from segmenter.progress import Progress
from segmenter.reading.files import load
from segmenter.workspace.display.pyramid import reduced
from segmenter.workspace.document import Snapshot
from segmenter.workspace.state.state import Part, State
from segmenter.workspace.tasks import engine
from segmenter.writing import formats

FORMATS = {suffix: each.name for suffix, each in formats.BY_SUFFIX.items()}


def usual_suffixes(group: tuple[formats.Format, ...]) -> tuple[str, ...]:
    return tuple(each.suffixes[0] for each in group)


def spellings(suffixes: tuple[str, ...]) -> tuple[str, ...]:
    """These suffixes, and the others of their formats."""
    known = (formats.BY_SUFFIX[each] for each in suffixes if each in formats.BY_SUFFIX)
    return (*suffixes, *formats.suffixes_of(tuple(known)))


PICTURE_SUFFIXES = usual_suffixes(formats.PICTURES)
_THUMBNAIL_SIDE = 900


class Trial(NamedTuple):
    """What an export would give."""

    size: int
    thumbnail: Bytes
    is_estimate: bool = False  # its size


@dataclass(frozen=True)
class Export(ABC):
    """One kind of file. Its options are parts of the state, so that projects keep them.

    Methods that take a `progress` run on workers, with the engine loaded.
    """

    title: str
    ending: str  # of the suggested file name
    suffixes: tuple[str, ...]
    help: str

    holds: ClassVar[tuple[type[Part], ...]] = ()  # work that needs no saving once this is written
    is_picture: ClassVar[bool] = True  # False if the file holds numbers, such as labels

    @abstractmethod
    def write(self, snapshot: Snapshot, path: Path, progress: Progress) -> int:
        """Returns the file's size."""

    @abstractmethod
    def pixels(self, snapshot: Snapshot, progress: Progress) -> Bytes:
        """What Copy gives, and what stands for a file that is no picture in Export As."""

    def command_line(self, snapshot: Snapshot, target: Path, progress: Progress) -> str:
        """The command that writes the same file to `target`."""
        raise SegmenterError("No command makes what this view shows.")

    def obstacle(self, state: State) -> str | None:
        """What the user must do first, if anything."""
        return None

    def formats(self, snapshot: Snapshot) -> tuple[str, ...]:
        """The suffixes on offer now, the most fitting first."""
        return self.suffixes

    def file_name(self, snapshot: Snapshot, suffix: str | None = None) -> str:
        source = snapshot.picture.path
        stem = source.stem if source else "picture"
        return f"{stem}-{self.ending}{suffix or self.formats(snapshot)[0]}"

    def trial(self, snapshot: Snapshot, suffix: str, progress: Progress) -> Trial:
        engine.load()
        with TemporaryDirectory(prefix="segmenter-") as folder:
            path = Path(folder, f"trial{suffix}")
            try:
                size = self.write(snapshot, path, progress.part(0, 0.8))
            except SegmenterError as error:
                raise SegmenterError(str(error).replace(str(path), "this file")) from error
            readable = self.is_picture and suffix in PICTURE_SUFFIXES
            shown = (
                load(path).pixels() if readable else self.pixels(snapshot, progress.part(0.8, 1))
            )
        factor = math.ceil(max(shown.shape[:2]) / _THUMBNAIL_SIDE)
        return Trial(size, reduced(shown, factor, progress.part(1, 1)))
