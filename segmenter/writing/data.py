"""Results as numbers for other programs: the label image and the table of measurements."""

from collections.abc import Iterator
from io import BytesIO

import numpy as np

from segmenter.arrays import Ints
from segmenter.atomic import FilePath
from segmenter.core.runtime.threads import ThreadPool, pool_for
from segmenter.errors import OutputError
from segmenter.progress import Progress
from segmenter.segmentation.measurements import measure
from segmenter.segmentation.result import Result
from segmenter.writing import png
from segmenter.writing.exports import write
from segmenter.writing.formats import LABEL_SUFFIXES, TABLE_SUFFIXES, suffix_of

_PNG_LABELS = 65_535
_TABLE_ROWS = 1 << 14


def save_labels(
    result: Result, path: FilePath, *, threads: int | None = None, progress: Progress | None = None
) -> int:
    """Write `result.labels` as int32 TIFF or NPY, or as 16-bit PNG where they fit."""
    suffix, pool = suffix_of(path, LABEL_SUFFIXES), pool_for(threads, progress)
    if suffix == ".png":
        _check_png_holds(result, path)
        parts = [memoryview(png.encode(result.labels.astype(np.uint16), pool, srgb=False))]
    else:
        parts = _npy(result.labels) if suffix == ".npy" else _tiff(result.labels, pool)
    return write(path, parts, result.picture, progress)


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


def _tiff(labels: Ints, pool: ThreadPool) -> list[memoryview]:
    from tifffile import imwrite

    encoded = BytesIO()
    imwrite(
        encoded,
        labels,
        photometric="minisblack",
        compression="zlib",
        compressionargs={"level": 1},
        maxworkers=pool.threads,
        metadata=None,
        software="Segmenter",
    )
    return [encoded.getbuffer()]


def save_table(result: Result, path: FilePath, *, progress: Progress | None = None) -> int:
    """Write the columns of `measure` as CSV, or with tabs if the name ends in .tsv."""
    separator = "\t" if suffix_of(path, TABLE_SUFFIXES) == ".tsv" else ","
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
