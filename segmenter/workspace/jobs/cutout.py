"""Cutting out the selection, and blurring all else."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np

from segmenter.arrays import Bytes
from segmenter.editing.parameters import BLUR, DEFAULT_BLUR, FEATHER, default_feather
from segmenter.errors import SegmenterError
from segmenter.picture import Picture
from segmenter.progress import Progress
from segmenter.workspace.display.rendering import Drawing, Original, Rendering, Subject
from segmenter.workspace.document import Snapshot
from segmenter.workspace.exports import PICTURE_SUFFIXES, Export
from segmenter.workspace.jobs.selection import Marks
from segmenter.workspace.state.state import Part, Record, State
from segmenter.workspace.views import View

if TYPE_CHECKING:
    from segmenter.editing.selection import Selection


@dataclass(frozen=True)
class Finish(Part):
    key = "finish"
    precious = False

    feather: float | None = None  # None suits the picture's size
    blur: float = DEFAULT_BLUR

    def feather_for(self, picture: Picture) -> float:
        usual = round(default_feather(picture.width, picture.height), 1)
        return usual if self.feather is None else self.feather

    def to_record(self) -> Record:
        return asdict(self)

    @classmethod
    def from_record(cls, record: Record) -> Self:
        feather = None if record["feather"] is None else FEATHER.check(record["feather"])
        return cls(feather, BLUR.check(record["blur"]))


@dataclass(frozen=True)
class Effect(Rendering):
    """The picture with its background removed or blurred."""

    follows_settings = False

    view: str
    selection: "Selection"
    strength: float  # the softness of a cut-out's edge, or the amount of blur

    @classmethod
    def of(cls, view: str, snapshot: Snapshot) -> Self | None:
        selection, finish = snapshot.state[Marks].selection, snapshot.state[Finish]
        strength = finish.feather_for(snapshot.picture) if view == "cutout" else finish.blur
        return cls(view, selection, strength) if selection else None

    def wants_preview(self, *, segmented: bool) -> bool:
        return True

    def draw(self, subject: Subject) -> Drawing:
        return Drawing(self.apply(subject.picture, subject.progress, subject.step))

    def apply(self, picture: Picture, progress: Progress, step: int = 1) -> Bytes:
        """`picture` may be a copy that is `step` times smaller."""
        from segmenter.editing.background import blur_background, remove_background

        selection = self.selection
        if step > 1:
            selection = selection.resized((picture.height, picture.width))
        if self.view == "cutout":
            feather = self.strength / step
            return remove_background(picture, selection, feather=feather, progress=progress)
        return blur_background(picture, selection, amount=self.strength, progress=progress)


class MaskExport(Export):
    holds = (Marks,)

    def obstacle(self, state: State) -> str | None:
        if state[Marks].selection:
            return None
        return "Select an object first: click it, or draw strokes on it."

    def pixels(self, snapshot: Snapshot, progress: Progress) -> Bytes:
        selection = snapshot.state[Marks].selection
        assert selection
        return selection.mask() * np.uint8(255)

    def write(self, snapshot: Snapshot, path: Path, progress: Progress) -> int:
        from segmenter.writing.exports import save_picture

        pixels = self.pixels(snapshot, progress.part(0, 0.6))
        return save_picture(pixels, path, source=snapshot.picture, progress=progress.part(0.6, 1))


class EffectExport(MaskExport):
    """Its `ending` names the effect."""

    def pixels(self, snapshot: Snapshot, progress: Progress) -> Bytes:
        return self._effect(snapshot).apply(snapshot.picture, progress)

    def command_line(self, snapshot: Snapshot, target: Path, progress: Progress) -> str:
        from segmenter.writing.recipe import shell_line

        effect, source = self._effect(snapshot), snapshot.picture.path
        masks = [
            path
            for path, (export, state) in snapshot.document.files.copy().items()
            if export is MASK and state[Marks].selection == effect.selection
        ]
        if not masks:
            raise SegmenterError(
                "The command reads the selection from a file. "
                "First save it with Export As, as a selection mask."
            )
        source = source.absolute() if source else Path("PICTURE")
        command, number = ("cutout", FEATHER) if effect.view == "cutout" else ("blur", BLUR)
        flags = "--mask", masks[0], number.flag, f"{effect.strength:g}"
        return shell_line(["segmenter", *map(str, (command, source, "-o", target, *flags))])

    def _effect(self, snapshot: Snapshot) -> Effect:
        effect = Effect.of(self.ending, snapshot)
        assert effect
        return effect


CUTOUT = EffectExport(
    "Background removed",
    "cutout",
    PICTURE_SUFFIXES[:3],
    "The selected object on a transparent ground.",
)
BLURRED = EffectExport(
    "Background blurred",
    "blurred",
    PICTURE_SUFFIXES,
    "The selected object, sharp against the rest.",
)
MASK = MaskExport(
    "Selection mask", "mask", PICTURE_SUFFIXES[:2], "White where selected, black elsewhere."
)
EXPORTS = (CUTOUT, BLURRED, MASK)


def _view(export: EffectExport) -> View:
    def rendering(snapshot: Snapshot) -> Rendering:
        return Effect.of(export.ending, snapshot) or Original("Select an object first")

    return View(export.ending, export.title, rendering, export, bare=True)


VIEWS = (_view(CUTOUT), _view(BLURRED))
