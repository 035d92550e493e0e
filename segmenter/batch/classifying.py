"""Writing the files of classified pictures."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, cast

from segmenter.batch.folders import file_names
from segmenter.batch.planning import Outputs
from segmenter.batch.saving import Saver
from segmenter.classes.classmap import Regions
from segmenter.classes.legend import Legend
from segmenter.picture import Plane
from segmenter.progress import Progress
from segmenter.segmentation.measurements import Columns
from segmenter.segmentation.result import Result
from segmenter.writing.classes import (
    area_columns,
    is_area_table,
    region_columns,
    save_class_picture,
)
from segmenter.writing.coco import Annotated, save_coco
from segmenter.writing.formats import CLASS_PICTURES, format_for
from segmenter.writing.polygons import save_with_columns
from segmenter.writing.tables import write_table

if TYPE_CHECKING:
    from segmenter.batch.running import Outcome


@dataclass(frozen=True)
class ClassSaver(Saver):
    """Takes `Regions`. Tables have a row for each class, and the summary is COCO JSON."""

    compresses = False

    legend: Legend = ()
    _annotated: dict[tuple[Path | None, Plane | None], Annotated] = field(default_factory=dict)

    def check(self, outputs: Outputs) -> None:
        if outputs.picture:
            format_for(outputs.picture, CLASS_PICTURES)
        super().check(outputs)

    def also_own(self, path: Path) -> bool:
        return is_area_table(path)

    def save(
        self, result: Result, outputs: Outputs, progress: Progress, *, measure: bool
    ) -> Columns:
        regions, picture = cast(Regions, result), result.picture
        if outputs.labels:
            self.save_labels(regions, outputs.labels, progress)
        if outputs.picture:
            save_class_picture(regions.indexed, picture, self.legend, outputs.picture, progress)
        if self.summary:
            self._annotated[picture.path, picture.plane] = Annotated.of(regions)
        if not (measure or outputs.table or outputs.polygons):
            return {}
        columns = region_columns(regions, self.legend, progress)
        areas = area_columns(self.legend, columns)
        if outputs.table:
            write_table(outputs.table, list(areas), [areas], picture, progress)
        if outputs.polygons:
            save_with_columns(regions, columns, outputs.polygons, progress)
        return areas

    def finish(self, done: "Sequence[Outcome]", progress: Progress) -> None:
        assert self.summary
        names = file_names(each.picture for each in done)
        pictures = [(names[p], each) for (p, _), each in self._annotated.items() if p in names]
        save_coco(pictures, self.legend, self.summary, progress)
