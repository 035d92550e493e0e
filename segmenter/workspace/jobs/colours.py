"""The palette, the user's edits to it, and how outlines are drawn."""

from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Self

from segmenter.colouring.coloring import RGB, Coloring
from segmenter.colouring.style import Style
from segmenter.progress import Progress
from segmenter.settings import COLORS
from segmenter.workspace.jobs.selection import Marks
from segmenter.workspace.state.edits import Edit
from segmenter.workspace.state.state import Part, Record, State

if TYPE_CHECKING:
    from segmenter.segmentation.result import Result


@dataclass(frozen=True)
class Colours(Part):
    key = "colours"
    shared = True
    precious = False

    count: int | None = None

    def to_record(self) -> Record:
        return {"count": self.count}

    @classmethod
    def from_record(cls, record: Record) -> Self:
        return cls(int(COLORS.check(record["count"])))


@dataclass(frozen=True)
class Recolouring(Part):
    """One picture's locked colours and edited segments. The count is in `Colours`."""

    key = "recolouring"

    coloring: Coloring = field(default_factory=Coloring)

    def to_record(self) -> Record:
        return self.coloring.to_json()

    @classmethod
    def from_record(cls, record: Record) -> Self:
        return cls(Coloring.from_json(record))


@dataclass(frozen=True)
class Outlining(Part):
    """The options of Export As for a vector drawing."""

    key = "outlining"
    shared = True
    precious = False

    style: Style = field(default_factory=Style)

    def to_record(self) -> Record:
        return asdict(self.style)

    @classmethod
    def from_record(cls, record: Record) -> Self:
        return cls(Style(**record))


@dataclass(frozen=True)
class PictureOutlining(Outlining):
    """Those for a segmented picture, so that a cutting file's don't carry over to it."""

    key = "picture_outlining"


def coloring_of(state: State) -> Coloring:
    return state[Recolouring].coloring.with_count(state[Colours].count)


def painting_selection(colour: RGB | None) -> Edit:
    """Recolour the selected segments or, with None, join them. They are then deselected."""

    def apply(state: State, _: "Result", __: Progress) -> tuple[Part, ...]:
        selection, coloring = state[Marks].selection, state[Recolouring].coloring
        if not selection:
            return ()
        mask = selection.mask()
        edited = coloring.joined(mask) if colour is None else coloring.recolored(mask, colour)
        return Recolouring(edited), Marks()

    return Edit("Join Segments" if colour is None else "Recolour Segments", apply)
