"""How a job says what the result pane shows."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from segmenter.arrays import Bytes
from segmenter.picture import Picture
from segmenter.progress import Progress

if TYPE_CHECKING:
    from segmenter.segmentation.result import Result


@dataclass(frozen=True)
class Subject:
    """What a rendering draws from. In a preview, all of it is `step` times smaller."""

    picture: Picture
    step: int
    progress: Progress
    _segment: "Callable[[], Result]"

    @cached_property
    def result(self) -> "Result":
        """The segments at the present settings and level."""
        return self._segment()


class Drawing(NamedTuple):
    pixels: Bytes | None  # contiguous RGB or RGBA of the subject's size; None for the original
    result: "Result | None" = None  # what hovering, the table and edits see, if not the subject's
    facts: object = None  # whatever else the job's panel or overlay wants
    badge: str = ""  # a few words above the pane
    shapes: "Result | None" = None  # if drawn in place of segments; hovering and edits see these


class Rendering(ABC):
    """A frozen dataclass of all that a drawing depends on, apart from the settings and level.

    The pane is drawn again whenever it differs from the last.
    """

    follows_settings: ClassVar[bool] = True  # if not, its drawing outlives a change of them
    needs_patches: ClassVar[bool] = False  # whether it asks DINOv2, when the models are on

    @abstractmethod
    def draw(self, subject: Subject) -> Drawing:
        """Runs on a worker."""

    def wants_preview(self, *, segmented: bool) -> bool:
        """Whether to draw a large picture small at first, given whether its segments are ready."""
        return not segmented


@dataclass(frozen=True)
class Original(Rendering):
    """The picture itself, for a view that has nothing to show yet."""

    follows_settings = False
    badge: str = ""

    def draw(self, subject: Subject) -> Drawing:
        return Drawing(None, badge=self.badge)
