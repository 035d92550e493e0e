"""Writing the files of counted pictures."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from segmenter.batch.folders import file_names
from segmenter.batch.planning import Outputs
from segmenter.batch.saving import Saver
from segmenter.progress import Progress
from segmenter.writing.formats import PICTURES, format_for
from segmenter.writing.guard import columns_of

if TYPE_CHECKING:
    from segmenter.batch.running import Outcome
    from segmenter.segmentation.result import Result

_COUNT_COLUMNS = ["file", "plane", "objects"]


@dataclass(frozen=True)
class CountSaver(Saver):
    """The picture has numbered outlines, and the summary a row for each picture."""

    needs_output = compresses = False

    def check(self, outputs: Outputs) -> None:
        if outputs.picture:
            format_for(outputs.picture, PICTURES)
        super().check(outputs)

    def also_own(self, path: Path) -> bool:
        return path == self.summary and columns_of(path) == _COUNT_COLUMNS

    def save_picture(self, result: "Result", path: Path, progress: Progress) -> None:
        from segmenter.classes.outlines import numbered
        from segmenter.writing.exports import save_picture

        pixels, picture = numbered(result), result.picture
        save_picture(pixels, path, source=picture, threads=self.threads, progress=progress)

    def finish(self, done: "Sequence[Outcome]", progress: Progress) -> None:
        import numpy as np

        from segmenter.writing.tables import write_table

        assert self.summary
        names = file_names([each.picture for each in done])
        rows = [(names[each.picture], each.plane or 1, each.count) for each in done]
        columns = dict(zip(_COUNT_COLUMNS, map(np.array, zip(*rows, strict=True)), strict=True))
        write_table(self.summary, _COUNT_COLUMNS, [columns], None, progress)
