"""An open picture."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from segmenter.errors import InputError
from segmenter.picture import Picture
from segmenter.progress import Progress
from segmenter.projects.pictures import Reading
from segmenter.segmentation.automatic import settings_from
from segmenter.segmentation.survey import Survey, Units
from segmenter.settings import KERNELS, Settings
from segmenter.workspace.display.frames import Frames
from segmenter.workspace.excerpt import Excerpt, is_scene
from segmenter.workspace.samples import samples
from segmenter.workspace.state.history import History
from segmenter.workspace.state.state import Part, State
from segmenter.workspace.state.work import Work

if TYPE_CHECKING:
    from segmenter.segmentation.result import Result


class Document:
    """Build it on a worker: that reads every pixel. Of a scene, its picture is only an excerpt."""

    def __init__(
        self, picture: Picture, progress: Progress, excerpt: Excerpt | None = None
    ) -> None:
        self.picture, self.excerpt = picture, excerpt
        self.size = excerpt.size if excerpt else (picture.width, picture.height)
        self.name = picture.path.name if picture.path else "Pasted picture"
        credits = {sample.path: sample.credit for sample in samples()}
        self.credit = credits.get(picture.path.absolute()) if picture.path else None
        self.file_size: int | None = None
        with suppress(OSError):
            self.file_size = picture.path.stat().st_size if picture.path else None
        survey = excerpt.scene.survey if excerpt else Survey.of(picture)
        survey = replace(survey, units=Units.of(picture))
        self.automatic = {kernel: settings_from(survey, kernel) for kernel in KERNELS}
        self.frames = Frames(picture, progress)
        self.history = History(State(self.automatic["flat"]))
        self.exported: list[Part] = []  # the work that some file now holds
        self.files: dict[Path, tuple[object, State]] = {}  # which export wrote each, and of what

    @classmethod
    def of_excerpt(cls, excerpt: Excerpt, reading: Reading, progress: Progress) -> "Document":
        return cls(excerpt.read(reading, progress.part(0, 0.8)), progress.part(0.8, 1), excerpt)

    def read_as(self, reading: Reading, progress: Progress) -> "Document":
        """With another plane or other bands."""
        picture, excerpt, first = self.picture, self.excerpt, progress.part(0, 0.8)
        if excerpt and picture.path and reading.plane != picture.plane:
            excerpt = replace(Excerpt.open(picture.path, reading.plane, first), box=excerpt.box)
            return self.of_excerpt(excerpt, reading, progress.part(0.8, 1))
        return Document(reading.taken_from(picture, first), progress.part(0.8, 1), excerpt)

    def whole(self, progress: Progress) -> "Document":
        """All of the scene that this is a part of."""
        path, reading = self.picture.path, Reading.of(self.picture)
        assert path
        if is_scene(path, reading, wants_whole=True):
            raise InputError(f"{self.name} is too large to open whole. Crop it first.")
        return Document(reading.load(path, progress.part(0, 0.8)), progress.part(0.8, 1))

    @property
    def state(self) -> State:
        return self.history.present

    def stated(self, settings: Settings) -> Settings:
        """With a value bandwidth for each chosen band, or with none if it can't apply here."""
        units, given = Units.of(self.picture), settings.value_bandwidth or ()
        settings = replace(settings, models=False) if self.excerpt else settings
        if units.is_colour or len(given) not in (1, len(units.chosen)):
            return replace(settings, value_bandwidth=None)
        return units.stated(settings)

    def taken_over(self, settings: Settings, old: "Document") -> Settings:
        """The settings of another plane, or of other bands, of the same picture."""
        given = settings.value_bandwidth
        if given is None or Units.of(old.picture).chosen == Units.of(self.picture).chosen:
            return self.stated(settings)
        was_typed = len(set(given)) == 1 and given != old.automatic[settings.kernel].value_bandwidth
        values = given[:1] if was_typed else self.automatic[settings.kernel].value_bandwidth
        return self.stated(replace(settings, value_bandwidth=values))


@dataclass(frozen=True)
class Folder:
    """All of the open folder's pictures, and the work on those that are not in hand."""

    paths: tuple[Path, ...] = ()
    works: Mapping[Path, Work] = field(default_factory=dict)


@dataclass(frozen=True)
class Snapshot:
    """A picture and its state at one moment, which any thread may read."""

    document: Document
    state: State
    folder: Folder = field(default_factory=Folder)

    @property
    def others(self) -> dict[Path, State]:
        """The other pictures that have work. Their states lack the shared parts."""
        return {path: work.state for path, work in self.folder.works.items()}

    @property
    def picture(self) -> Picture:
        return self.document.picture

    def result(self, progress: Progress) -> "Result":
        """The segments at full resolution. Call it on a worker."""
        return self.document.frames.results.aside(self.state.settings, self.state.level, progress)
