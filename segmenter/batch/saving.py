"""Writing one result's files in a batch."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from segmenter.batch.planning import FORMATS, Outputs
from segmenter.progress import Progress
from segmenter.settings import COLORS, check_view
from segmenter.writing.formats import format_for, result_format

if TYPE_CHECKING:
    from segmenter.segmentation.measurements import Columns
    from segmenter.segmentation.result import Result


@dataclass(frozen=True)
class Saver:
    """Saves segments. Counting and classifying replace the methods for what they do otherwise."""

    view: str = "colors"
    colors: int | None = None
    threads: int | None = None

    def __post_init__(self) -> None:
        check_view(self.view)
        if self.colors is not None:
            COLORS.check(self.colors)

    def check(self, outputs: Outputs) -> None:
        """Refuse, before any work, a name whose format can't be written."""
        for kind, path in outputs.named().items():
            format_for(path, FORMATS[kind])
        if outputs.picture:
            result_format(outputs.picture, self.view)

    def also_own(self, path: Path) -> bool:
        """Whether this is a table of ours that `guard_outputs` doesn't know."""
        return False

    def columns(self, result: "Result", progress: Progress) -> "Columns":
        from segmenter.segmentation.measurements import measure

        return measure(result, threads=self.threads, progress=progress)

    def save_picture(self, result: "Result", path: Path, progress: Progress) -> None:
        from segmenter.writing.exports import save

        view, colors = self.view, self.colors
        save(result, path, view=view, colors=colors, threads=self.threads, progress=progress)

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
