"""Results as numbers for other programs: the label image and the table of measurements."""

from collections.abc import Iterator
from io import BytesIO

import numpy as np

from segmenter.arrays import Ints
from segmenter.atomic import FilePath
from segmenter.core.team import Team, team_for
from segmenter.errors import OutputError
from segmenter.io import png
from segmenter.io.exports import write
from segmenter.io.outputs import LABEL_SUFFIXES, TABLE_SUFFIXES, suffix_of
from segmenter.measurements import measure
from segmenter.progress import Progress
from segmenter.result import Result

_PNG_LABELS = 1 << 16
_TABLE_ROWS = 1 << 14


def save_labels(
    result: Result, path: FilePath, *, threads: int | None = None, progress: Progress | None = None
) -> int:
    """Write `result.labels` as int32 TIFF or NPY, or as 16-bit PNG where they fit."""
    suffix, team = suffix_of(path, LABEL_SUFFIXES), team_for(threads, progress)
    if suffix == ".png":
        _check_png_holds(result, path)
        parts = [memoryview(png.encode(result.labels.astype(np.uint16), team, srgb=False))]
    else:
        parts = _npy(result.labels) if suffix == ".npy" else _tiff(result.labels, team)
    return write(path, parts, result.picture, progress)


def _check_png_holds(result: Result, path: FilePath) -> None:
    """Refuse labels that a PNG would change."""
    if result.count > _PNG_LABELS:
        cause = f"a 16-bit PNG holds {_PNG_LABELS:,} labels, and there are {result.count:,}"
    elif result.picture.alpha is not None and not result.picture.alpha.all():
        cause = "transparent pixels have the label -1, which a PNG can't hold"
    else:
        return
    raise OutputError(f"Can't write {path}: {cause}. Use .tif or .npy.")


def _npy(labels: Ints) -> list[memoryview]:
    """Not by `np.save`, which would copy the labels or lose the cause of a failed write."""
    header = BytesIO()
    np.lib.format.write_array_header_1_0(header, np.lib.format.header_data_from_array_1_0(labels))
    return [header.getbuffer(), labels.ravel().data]


def _tiff(labels: Ints, team: Team) -> list[memoryview]:
    from tifffile import imwrite

    encoded = BytesIO()
    imwrite(
        encoded,
        labels,
        photometric="minisblack",
        compression="zlib",
        compressionargs={"level": 1},
        maxworkers=team.threads,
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
