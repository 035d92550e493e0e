"""Writing one result's files in a batch."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from segmenter.batch.planning import FORMATS, Outputs
from segmenter.colouring.coloring import Coloring
from segmenter.colouring.style import Style
from segmenter.errors import SettingError
from segmenter.progress import Progress
from segmenter.settings import check_view
from segmenter.writing.formats import FLAT_VIEWS, SVG, format_for, result_format

if TYPE_CHECKING:
    from segmenter.batch.running import Outcome
    from segmenter.picture import Picture
    from segmenter.segmentation.measurements import Columns
    from segmenter.segmentation.result import Result


@dataclass(frozen=True)
class Saver:
    """Saves segments. Counting and classifying replace the methods for what they do otherwise."""

    view: str = "colors"
    colors: int | Coloring | None = None
    threads: int | None = None
    style: Style = field(default_factory=Style)
    summary: Path | None = None  # one more file for the whole batch, which `finish` writes
    is_automatic: bool = False  # whether every setting of the segments is left to the picture

    needs_output: ClassVar[bool] = True  # False if the reported counts are of use by themselves
    compresses: ClassVar[bool] = True  # whether a picture's size beside its original's is news

    def __post_init__(self) -> None:
        check_view(self.view)
        Coloring.of(self.colors)

    def check(self, outputs: Outputs) -> None:
        """Refuse, before any work, a name whose format can't be written."""
        for kind, path in outputs.named().items():
            format_for(path, FORMATS[kind])
        if outputs.picture:
            is_svg = result_format(outputs.picture, self.view) is SVG
            if (self.style.layers or self.style.width_mm) and not is_svg:
                raise SettingError(
                    f"Can't write {outputs.picture}: only an SVG has layers or a width."
                )
            if not self.style.keeps_pixels and self.view not in FLAT_VIEWS:
                raise SettingError(f"The view {self.view!r} has no edges to smooth, or background.")

    def shapes_for(
        self, picture: "Picture", outputs: Outputs, progress: Progress
    ) -> "Result | None":
        """Flat artwork's shapes, if only their drawing is saved. That needs no segments."""
        path, count = outputs.picture, Coloring.of(self.colors).count
        is_drawing = path and outputs == Outputs(path) and result_format(path, self.view) is SVG
        if not (count and is_drawing and self.is_automatic and self.view == "colors"):
            return None
        from segmenter.colouring.poster import unsegmented
        from segmenter.core.runtime.threads import pool_for

        return unsegmented(picture, count, pool_for(self.threads, progress))

    def also_own(self, path: Path) -> bool:
        """Whether this is a table of ours that `guard_outputs` doesn't know."""
        return False

    def finish(self, done: "Sequence[Outcome]", progress: Progress) -> None:
        """Write the `summary` of the pictures that succeeded."""

    def columns(self, result: "Result", progress: Progress) -> "Columns":
        from segmenter.segmentation.measurements import measure

        return measure(result, threads=self.threads, progress=progress)

    def save_picture(self, result: "Result", path: Path, progress: Progress) -> None:
        from segmenter.writing.exports import save

        view, colors, style = self.view, self.colors, self.style
        save(
            result,
            path,
            view=view,
            colors=colors,
            style=style,
            threads=self.threads,
            progress=progress,
        )

    def save_labels(self, result: "Result", path: Path, progress: Progress) -> None:
        from segmenter.writing.labels import save_labels

        save_labels(result, path, threads=self.threads, progress=progress)

    def save(
        self, result: "Result", outputs: Outputs, progress: Progress, *, measure: bool
    ) -> "Columns":
        """Write all the outputs. Return the table, if one of them needs it or `measure` asks."""
        if outputs.labels:  # first, since they can turn out not to fit their format
            self.save_labels(result, outputs.labels, progress)
        if outputs.picture:
            self.save_picture(result, outputs.picture, progress)
        if not (measure or outputs.table or outputs.polygons):
            return {}
        columns = self.columns(result, progress)
        if outputs.table:
            from segmenter.writing.tables import write_table

            write_table(outputs.table, list(columns), [columns], result.picture, progress)
        if outputs.polygons:
            from segmenter.writing.polygons import save_with_columns

            save_with_columns(result, columns, outputs.polygons, progress)
        return columns
