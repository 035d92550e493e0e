"""The files of a count, and the views that show them."""

from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from segmenter.arrays import Bytes
from segmenter.classes.criteria import Criteria
from segmenter.errors import SegmenterError
from segmenter.progress import Progress
from segmenter.workspace.document import Snapshot
from segmenter.workspace.exports import PICTURE_SUFFIXES, Export
from segmenter.workspace.jobs import measuring
from segmenter.workspace.jobs.count import Counting, Filters, Fixes, finder_of
from segmenter.workspace.views import View

if TYPE_CHECKING:
    from segmenter.segmentation.result import Result


def objects_of(snapshot: Snapshot, progress: Progress) -> "Result":
    return finder_of(snapshot.document).count(snapshot.state, progress)[0].result


@dataclass(frozen=True)
class CountPicture(Export):
    holds = (Fixes,)

    filled: bool = False
    has_numbers: bool = True

    def pixels(self, snapshot: Snapshot, progress: Progress) -> Bytes:
        from segmenter.classes.outlines import filled, numbered, outlined

        result = objects_of(snapshot, progress)
        pixels = filled(result) if self.filled else outlined(result)
        return numbered(result, pixels) if self.has_numbers else pixels

    def write(self, snapshot: Snapshot, path: Path, progress: Progress) -> int:
        from segmenter.writing.exports import save_picture

        drawing, writing = progress.stages(1, 1)
        pixels = self.pixels(snapshot, drawing)
        return save_picture(pixels, path, source=snapshot.picture, progress=writing)

    def command_line(self, snapshot: Snapshot, target: Path, progress: Progress) -> str:
        from segmenter.writing.recipe import flags_for, reading_choices, shell_line

        if self is not OUTLINES:
            return super().command_line(snapshot, target, progress)
        if snapshot.state[Fixes] != Fixes():
            raise SegmenterError("No command makes your corrections. Save the project instead.")
        usual, criteria = asdict(Criteria()), asdict(snapshot.state[Filters].criteria)
        chosen = {name.replace("_", "-"): x for name, x in criteria.items() if x != usual[name]}
        source = snapshot.picture.path.absolute() if snapshot.picture.path else "PICTURE"
        flags = flags_for(reading_choices(snapshot.picture) | chosen)
        return shell_line(["segmenter", "count", str(source), "-o", str(target), *flags])


class CountData(measuring.DataExport):
    holds = (Fixes,)

    def result(self, snapshot: Snapshot, progress: Progress) -> "Result":
        return objects_of(snapshot, progress)

    def pixels(self, snapshot: Snapshot, progress: Progress) -> Bytes:
        return OUTLINES.pixels(snapshot, progress)


def _data(like: measuring.DataExport, title: str, ending: str, text: str) -> CountData:
    return CountData(title, ending, like.suffixes, text, like.saver)


OUTLINES = CountPicture(
    "Numbered outlines", "counted", PICTURE_SUFFIXES, "The picture with each object's number."
)
PLAIN = CountPicture(
    "Outlines", "outlines", PICTURE_SUFFIXES, "The picture with no numbers.", has_numbers=False
)
FILLED = CountPicture(
    "Coloured objects", "coloured", PICTURE_SUFFIXES, "Each object in a colour of its own.", True
)
TABLE = _data(
    measuring.TABLE,
    "Table of objects",
    "objects",
    "A row for each object: its number, area, place and shape, and its values in each band.",
)
EXPORTS = (
    OUTLINES,
    PLAIN,
    FILLED,
    TABLE,
    _data(measuring.LABELS, "Labels of objects", "labels", "Each pixel's object; 0 is the ground."),
    _data(measuring.POLYGONS, "Polygons of objects", "objects", "Each outline, with its row."),
)
VIEWS = (
    View("outlines", OUTLINES.title, partial(Counting.of, filled=False), OUTLINES, bare=True),
    View("plain outlines", PLAIN.title, partial(Counting.of, filled=False), PLAIN, bare=True),
    View("objects", FILLED.title, partial(Counting.of, filled=True), FILLED, bare=True),
)


def export_folder(snapshot: Snapshot, folder: Path, progress: Progress) -> list[str]:
    from segmenter.batch.counting import CountSaver
    from segmenter.workspace.jobs.whole_folder import Plan, export_all

    saver = CountSaver(summary=folder / "counts.csv")
    plan = Plan("counted.png", "objects.csv", saver, objects_of, labels="labels.tif")
    return export_all(snapshot, folder, plan, progress)
