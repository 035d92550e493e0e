"""Everything that undo and redo restore."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from segmenter.arrays import Bytes
from segmenter.picture import Picture
from segmenter.progress import Progress
from segmenter.settings import VIEWS, Level, Settings

if TYPE_CHECKING:
    from segmenter.editing.selection import Selection
    from segmenter.editing.strokes import Stroke

EFFECTS = {"cutout": "Background removed", "blurred": "Background blurred"}
ALL_VIEWS = VIEWS | EFFECTS


@dataclass(frozen=True)
class Marks:
    """The selection, and the strokes that led to it. `selection` is None rather than empty."""

    selection: "Selection | None" = None
    strokes: "tuple[Stroke, ...]" = ()
    filled: "Selection | None" = None  # what the strokes alone select


@dataclass(frozen=True)
class Effect:
    """The picture with its background removed or blurred."""

    view: str
    selection: "Selection"
    strength: float  # the softness of a cut-out's edge, or the amount of blur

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


@dataclass(frozen=True)
class State:
    settings: Settings
    feather: float
    blur: float
    level: Level | None = None
    marks: Marks = Marks()

    def effect(self, view: str) -> Effect | None:
        if view not in EFFECTS or self.marks.selection is None:
            return None
        return Effect(view, self.marks.selection, self.feather if view == "cutout" else self.blur)
