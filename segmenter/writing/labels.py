"""Label images, for other programs to read."""

import numpy as np

from segmenter.atomic import FilePath
from segmenter.core.runtime.threads import pool_for
from segmenter.errors import OutputError
from segmenter.progress import Progress
from segmenter.segmentation.result import Result, checked_result
from segmenter.writing import png
from segmenter.writing.formats import LABELS, NPY, PNG, format_for
from segmenter.writing.marks import MARK, npy_header
from segmenter.writing.output import exporting, size_of

_PNG_LABELS = 65_535


def save_labels(
    result: Result, path: FilePath, *, threads: int | None = None, progress: Progress | None = None
) -> int:
    """Write `result.labels`, and return the file's size.

    Parameters
    ----------
    result : Result
    path : path
        .tif or .npy for int32, or .png for 16 bits. A TIFF keeps the picture's place on the map or
        its calibration, and declares 0 as no-data.
    threads, progress
        As in `segment`.

    Examples
    --------
    >>> save_labels(segment("scene.tif"), "labels.tif")
    """
    kind, pool = format_for(path, LABELS), pool_for(threads, progress)
    check_room(path, checked_result(result).count)
    labels, picture = result.labels, result.picture
    with exporting(path, picture, progress) as file:
        if kind is PNG:
            short, text = labels.astype(np.uint16), {"Software": MARK}
            file.write(png.encode(short, pool, srgb=False, text=text, dpi=picture.dpi))
        elif kind is NPY:
            # np.save would copy the labels, or lose the cause of a failed write.
            file.writelines([npy_header(labels.shape), labels.ravel().data])
        else:
            from segmenter.writing.tiff import Grid, write_tiff

            grid = Grid.of(picture)
            write_tiff(file, labels, labels.shape, np.int32, grid, labels=True, pool=pool)
    return size_of(path)


def check_room(path: FilePath, count: int) -> None:
    if format_for(path, LABELS) is PNG and count > _PNG_LABELS:
        raise OutputError(
            f"Can't write {path}: a 16-bit PNG holds {_PNG_LABELS:,} labels, and there are "
            f"{count:,}. Use .tif or .npy."
        )
