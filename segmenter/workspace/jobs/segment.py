"""The main job: the segments as a picture."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from segmenter.arrays import Bytes
from segmenter.progress import Progress
from segmenter.settings import COLORS
from segmenter.settings import VIEWS as TITLES
from segmenter.workspace.display.rendering import Drawing, Rendering, Subject
from segmenter.workspace.document import Snapshot
from segmenter.workspace.exports import PICTURE_SUFFIXES, Export
from segmenter.workspace.state.state import Part, Record
from segmenter.workspace.views import View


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
class Painting(Rendering):
    view: str

    def draw(self, subject: Subject) -> Drawing:
        from segmenter.segmentation.views import render

        return Drawing(render(subject.result, self.view))


@dataclass(frozen=True)
class PaintingExport(Export):
    view: str = "colors"

    def write(self, snapshot: Snapshot, path: Path, progress: Progress) -> int:
        from segmenter.writing.exports import save

        result, colors = snapshot.result(progress.part(0, 0.6)), snapshot.state[Colours].count
        return save(result, path, view=self.view, colors=colors, progress=progress.part(0.6, 1))

    def pixels(self, snapshot: Snapshot, progress: Progress) -> Bytes:
        from segmenter.segmentation.views import render

        return render(snapshot.result(progress), self.view)

    def command_line(self, snapshot: Snapshot, target: Path, progress: Progress) -> str:
        from segmenter.writing.recipe import command_line

        colors = snapshot.state[Colours].count
        return command_line(snapshot.result(progress), target, view=self.view, colors=colors)


PAINTINGS = {
    "colors": PaintingExport(
        "Segmented picture",
        "segmented",
        (*PICTURE_SUFFIXES, ".svg"),
        "Each segment in its centroid's colour. Fewer colours make a smaller file.",
    ),
    "boundaries": PaintingExport(
        TITLES["boundaries"],
        "boundaries",
        PICTURE_SUFFIXES,
        "The segments' outlines over the original.",
        "boundaries",
    ),
    "distinct": PaintingExport(
        TITLES["distinct"],
        "distinct",
        (*PICTURE_SUFFIXES, ".svg"),
        "Each segment in a colour of its own.",
        "distinct",
    ),
    "filtered": PaintingExport(
        TITLES["filtered"],
        "filtered",
        PICTURE_SUFFIXES,
        "Each pixel in its mode's colour: smooth, yet sharp.",
        "filtered",
    ),
}
DRAWING = PaintingExport(
    "Vector drawing", "segmented", (".svg",), "Smooth outlines with no gaps, at any size."
)
EXPORTS = (*PAINTINGS.values(), DRAWING)


def _view(name: str) -> View:
    return View(name, TITLES[name], lambda _: Painting(name), PAINTINGS[name])


VIEWS = tuple(map(_view, TITLES))
