"""Results as numbers for other programs: the label image and the table of measurements."""

from collections.abc import Iterator
from io import BytesIO

import numpy as np

from segmenter.arrays import Ints
from segmenter.atomic import FilePath
from segmenter.core.runtime.threads import pool_for
from segmenter.errors import OutputError
from segmenter.progress import Progress
from segmenter.segmentation.measurements import measure
from segmenter.segmentation.result import Result
from segmenter.writing import png
from segmenter.writing.formats import LABELS, NPY, PNG, TABLES, TSV, format_for
from segmenter.writing.marks import MARK
from segmenter.writing.output import exporting, size_of, write

_PNG_LABELS = 65_535
_TABLE_ROWS = 1 << 14


def save_labels(
    result: Result, path: FilePath, *, threads: int | None = None, progress: Progress | None = None
) -> int:
    """Write `result.labels` as int32 TIFF or NPY, or as 16-bit PNG where they fit."""
    kind, pool = format_for(path, LABELS), pool_for(threads, progress)
    labels, picture = result.labels, result.picture
    with exporting(path, picture, progress) as file:
        if kind is PNG:
            _check_png_holds(result, path)
            short, text = labels.astype(np.uint16), {"Software": MARK}
            file.write(png.encode(short, pool, srgb=False, text=text, dpi=picture.dpi))
        elif kind is NPY:
            file.writelines(_npy(labels))
        else:
            from segmenter.writing.tiff import Grid, write_tiff

            grid, workers = Grid.of(picture), pool.threads
            write_tiff(file, labels, labels.shape, np.int32, grid, labels=True, threads=workers)
    return size_of(path)


def _check_png_holds(result: Result, path: FilePath) -> None:
    """Refuse labels that a PNG would change."""
    if result.count > _PNG_LABELS:
        raise OutputError(
            f"Can't write {path}: a 16-bit PNG holds {_PNG_LABELS:,} labels, and there are "
            f"{result.count:,}. Use .tif or .npy."
        )


def _npy(labels: Ints) -> list[memoryview]:
    """Not by `np.save`, which would copy the labels or lose the cause of a failed write."""
    header = BytesIO()
    np.lib.format.write_array_header_1_0(header, np.lib.format.header_data_from_array_1_0(labels))
    return [header.getbuffer(), labels.ravel().data]


def save_table(result: Result, path: FilePath, *, progress: Progress | None = None) -> int:
    """Write the columns of `measure` as CSV, or with tabs if the name ends in .tsv."""
    separator = "\t" if format_for(path, TABLES) is TSV else ","
    progress = progress or Progress()
    columns = measure(result, progress=progress.part(0, 0.5))
    formats = ["%.3f" if column.dtype.kind == "f" else "%d" for column in columns.values()]
    line = (separator.join(formats) + "\n").encode()

    def lines() -> Iterator[bytes]:
        yield (separator.join(columns) + "\n").encode()
        for first in range(0, result.count, _TABLE_ROWS):
            progress.report(0.5 + 0.5 * first / result.count)
            block = [column[first : first + _TABLE_ROWS].tolist() for column in columns.values()]
            yield b"".join([line % row for row in zip(*block, strict=True)])

    return write(path, lines(), result.picture, progress)
