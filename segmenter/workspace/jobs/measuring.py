"""The segments as data. A job with a result of its own overrides `result`."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from segmenter.arrays import Bytes
from segmenter.progress import Progress
from segmenter.workspace.document import Snapshot
from segmenter.workspace.exports import Export, usual_suffixes
from segmenter.writing import formats

if TYPE_CHECKING:
    from segmenter.segmentation.result import Result


@dataclass(frozen=True)
class DataExport(Export):
    is_picture = False

    saver: str  # its name in the package

    def result(self, snapshot: Snapshot, progress: Progress) -> "Result":
        return snapshot.result(progress)

    def write(self, snapshot: Snapshot, path: Path, progress: Progress) -> int:
        import segmenter

        result = self.result(snapshot, progress.part(0, 0.6))
        size: int = getattr(segmenter, self.saver)(result, path, progress=progress.part(0.6, 1))
        return size

    def pixels(self, snapshot: Snapshot, progress: Progress) -> Bytes:
        from segmenter.segmentation.views import render

        return render(self.result(snapshot, progress), "distinct")


LABELS = DataExport(
    "Labels",
    "labels",
    usual_suffixes(formats.LABELS),
    "Each pixel's segment number, from 1; 0 where there is no segment.",
    "save_labels",
)
TABLE = DataExport(
    "Table of segments",
    "segments",
    usual_suffixes(formats.TABLES),
    "A row for each segment: its area, place and shape, and its values in each band.",
    "save_table",
)
POLYGONS = DataExport(
    "Polygons",
    "segments",
    usual_suffixes(formats.POLYGONS),
    "Each segment's outline with its row of the table, on the map if the picture is.",
    "save_polygons",
)
EXPORTS = (LABELS, TABLE, POLYGONS)
