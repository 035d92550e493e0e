"""The main job: the segments as a picture."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from segmenter.arrays import Bytes
from segmenter.colouring.coloring import Coloring
from segmenter.colouring.style import Style
from segmenter.progress import Progress
from segmenter.settings import VIEWS as TITLES
from segmenter.workspace.display.rendering import Drawing, Rendering, Subject
from segmenter.workspace.document import Snapshot
from segmenter.workspace.exports import PICTURE_SUFFIXES, Export
from segmenter.workspace.jobs import measuring
from segmenter.workspace.jobs.colours import Outlining, PictureOutlining, Recolouring, coloring_of
from segmenter.workspace.state.state import State
from segmenter.workspace.views import View

if TYPE_CHECKING:
    from segmenter.colouring.poster import Swatch
    from segmenter.segmentation.result import Result


class Palette(NamedTuple):
    """What the panel shows of a drawing's colours."""

    swatches: "tuple[Swatch, ...]"
    own_colours: int  # those of flat artwork, before any edit; 0 for other pictures


@dataclass(frozen=True)
class Painting(Rendering):
    view: str
    coloring: Coloring
    style: Style = field(default_factory=Style)

    @classmethod
    def of(cls, view: str, state: State) -> "Painting":
        """Colours belong to the main view. The others show only the joins."""
        coloring = coloring_of(state)
        if view == "colors":
            return cls(view, coloring)
        return cls(view, Coloring(edits=tuple(x for x in coloring.edits if not x.color)))

    def draw(self, subject: Subject) -> Drawing:
        return self.drawn(subject.result, subject.progress)

    def drawn(self, result: "Result", progress: Progress) -> Drawing:
        from segmenter.colouring.poster import joined, paint
        from segmenter.segmentation.views import render

        if self.view != "colors":
            whole = joined(result, self.coloring)
            return Drawing(render(whole, self.view), None if whole is result else whole)
        poster = paint(result, self.coloring, progress=progress.part(0, 0.5))
        pixels = poster.image() if self.style.keeps_pixels else None
        if pixels is None:
            from segmenter.colouring.outlines import styled_image
            from segmenter.core.runtime.threads import pool_for

            pixels = styled_image(poster, self.style, pool_for(None, progress.part(0.5, 1)))
        own_colours = len(poster.chosen) if poster.artwork else 0
        palette = Palette(poster.palette, own_colours) if self.coloring.count else None
        changed = None if poster.result is result else poster.result
        return Drawing(pixels, changed, palette, shapes=poster.regions if poster.artwork else None)


@dataclass(frozen=True)
class PaintingExport(Export):
    view: str = "colors"
    # Where Export As keeps its style. With or without one, it is the same entry in the list.
    options: type[Outlining] | None = field(default=None, compare=False)

    def write(self, snapshot: Snapshot, path: Path, progress: Progress) -> int:
        from segmenter.writing.exports import save

        result, saving = snapshot.result(progress.part(0, 0.6)), progress.part(0.6, 1)
        colors, style = self._choices(snapshot, path)
        return save(result, path, view=self.view, colors=colors, style=style, progress=saving)

    def pixels(self, snapshot: Snapshot, progress: Progress) -> Bytes:
        painting = self._painting(snapshot.state)
        if self.suffixes == (".svg",):
            painting = replace(painting, style=replace(painting.style, antialias=True))
            if painting.style.layers:
                from segmenter.colouring.poster import for_layers
                from segmenter.core.runtime.threads import pool_for

                pool = pool_for(None, progress.part(0, 0))
                coloring = for_layers(snapshot.picture, painting.coloring, pool)
                painting = replace(painting, coloring=coloring)
        result = snapshot.result(progress.part(0, 0.6))
        pixels = painting.drawn(result, progress.part(0.6, 1)).pixels
        assert pixels is not None
        return pixels

    def command_line(self, snapshot: Snapshot, target: Path, progress: Progress) -> str:
        from segmenter.writing.recipe import command_line

        colors, style = self._choices(snapshot, target)
        result = snapshot.result(progress)
        return command_line(result, target, view=self.view, colors=colors, style=style)

    def _painting(self, state: State) -> Painting:
        painting = Painting.of(self.view, state)
        return replace(painting, style=state[self.options].style) if self.options else painting

    def _choices(self, snapshot: Snapshot, path: Path) -> tuple[Coloring, Style]:
        painting = self._painting(snapshot.state)
        return painting.coloring, painting.style.for_format(is_svg=path.suffix.lower() == ".svg")


@dataclass(frozen=True)
class _ColoursExport(PaintingExport):
    holds = (Recolouring,)


@dataclass(frozen=True)
class _JoinedData(measuring.DataExport):
    def result(self, snapshot: Snapshot, progress: Progress) -> "Result":
        from segmenter.colouring.poster import joined

        return joined(snapshot.result(progress), coloring_of(snapshot.state))


PAINTINGS = {
    "colors": _ColoursExport(
        "Segmented picture",
        "segmented",
        (*PICTURE_SUFFIXES, ".svg"),
        "Each segment in one flat colour. Fewer colours make a smaller file.",
        options=PictureOutlining,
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
DRAWING = _ColoursExport(
    "Vector drawing",
    "segmented",
    (".svg",),
    "True curves with no gaps, to print or cut at any size.",
    options=Outlining,
)
EXPORTS = (
    PAINTINGS["colors"],
    DRAWING,
    *(PAINTINGS[view] for view in TITLES if view != "colors"),
    *(_JoinedData(**vars(export)) for export in measuring.EXPORTS),
)


def _view(name: str) -> View:
    as_shown = replace(PAINTINGS[name], options=None)
    return View(name, TITLES[name], lambda at: Painting.of(name, at.state), as_shown)


VIEWS = tuple(map(_view, TITLES))
