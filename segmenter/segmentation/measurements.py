"""Measurements of each segment."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from segmenter.arrays import Doubles
from segmenter.core.regions import moments
from segmenter.core.regions.moments import Sums, sums_of
from segmenter.core.runtime.threads import pool_for
from segmenter.progress import Progress
from segmenter.segmentation.column_names import STATISTICS, band_titles
from segmenter.segmentation.ground import Ground, ground_of
from segmenter.segmentation.result import Result, checked_result

Columns = dict[str, NDArray[Any]]


def measure(
    result: Result, *, threads: int | None = None, progress: Progress | None = None
) -> Columns:
    """Columns with one row for each segment, in label order; `pandas.DataFrame` takes them as is.

    Parameters
    ----------
    result : Result
    threads, progress
        As in `segment`.

    Returns
    -------
    dict of arrays
        `label`; `area` in pixels; the centroid `centroid_x` and `centroid_y`, in pixel indices; the
        bounding box `left`, `top`, `width` and `height`; `mean_NAME`, `std_NAME`, `min_NAME` and
        `max_NAME` of every band, in the file's units; `perimeter` in pixels; and `elongation`.
        Where the file gives a scale, also `area_um2` or `area_m2`, `perimeter_um` or
        `perimeter_m`, and the centroid's `map_x` and `map_y`.

    Examples
    --------
    >>> columns = measure(segment("coffee.png"))
    >>> reddest = columns["label"][columns["mean_r"].argmax()]
    """
    picture, pool = checked_result(result).picture, pool_for(threads, progress)
    ground = ground_of(picture.georeference, picture.calibration, picture.height, picture.width)
    sums = sums_of(result.runs, picture.bands, result.count, ground.row_areas, pool)
    return finished(sums, picture.band_names, picture.bands.dtype, ground)


def finished(
    sums: Sums, band_names: Sequence[str], dtype: DTypeLike, ground: Ground, first_label: int = 1
) -> Columns:
    """The columns of whole segments with consecutive labels, whose bands have this type."""
    shape, unit = sums.shape.T, ground.unit
    pixels = shape[moments.PIXELS]
    x, y = shape[moments.X] / pixels, shape[moments.Y] / pixels
    left, top, right, bottom = sums.box.T.astype(np.int64, order="C")
    columns: Columns = {"label": first_label + np.arange(len(x)), "area": pixels.astype(np.int64)}
    if unit:
        columns[f"area_{unit}2"] = _ground_areas(shape, ground)
    columns.update(centroid_x=x, centroid_y=y, left=left, top=top)
    columns.update(width=right - left, height=bottom - top)
    titles = band_titles(band_names)
    for statistic, values in zip(STATISTICS, _statistics(sums, dtype), strict=True):
        columns.update(zip((f"{statistic}_{title}" for title in titles), values, strict=True))
    columns["perimeter"] = (shape[moments.STRAIGHT] + np.sqrt(2) * shape[moments.DIAGONAL]) / 2
    if ground.side:
        columns[f"perimeter_{unit}"] = columns["perimeter"] * ground.side
    columns["elongation"] = _elongations(shape, sums.box)
    if ground.transform:
        a, b, c, d, e, f = ground.transform
        columns["map_x"] = a * (x + 0.5) + b * (y + 0.5) + c
        columns["map_y"] = d * (x + 0.5) + e * (y + 0.5) + f
    return columns


def _ground_areas(shape: Doubles, ground: Ground) -> Doubles:
    """One product where that will do, since it rounds less than a long sum."""
    is_even = (ground.row_areas == ground.row_areas[0]).all()
    areas = shape[moments.PIXELS] * ground.row_areas[0] if is_even else shape[moments.GROUND]
    return np.ascontiguousarray(areas)


def _statistics(sums: Sums, dtype: DTypeLike) -> list[NDArray[Any]]:
    """The means, spreads, least and greatest values, each as (B, count)."""
    least, greatest, excess, squared = sums.bands.T
    pixels = sums.shape[:, moments.PIXELS]
    above = np.divide(excess, pixels, order="C")
    spreads = np.sqrt(np.maximum(np.divide(squared, pixels, order="C") - above**2, 0))
    # Wide types, so that max - min can't wrap round. Doubles hold whole numbers up to 2**53.
    is_whole = np.dtype(dtype).kind in "biu" and np.dtype(dtype).itemsize < 8
    kind = np.int64 if is_whole else np.float64
    return [above + least, spreads, *(each.astype(kind, order="C") for each in (least, greatest))]


def _elongations(shape: Doubles, box: Doubles) -> Doubles:
    """The ratio of the axes of the ellipse with the same moments; a line of pixels' length."""
    pixels, left, top = shape[moments.PIXELS], box[:, moments.LEFT], box[:, moments.TOP]
    # About the box's corner, where the sums are small and still exact.
    x, y = shape[moments.X] - pixels * left, shape[moments.Y] - pixels * top
    xx = shape[moments.XX] - left * (shape[moments.X] + x) - x * x / pixels
    yy = shape[moments.YY] - top * (shape[moments.Y] + y) - y * y / pixels
    xy = shape[moments.XY] - left * shape[moments.Y] - top * x - x * y / pixels
    major = (xx + yy) / 2 + np.hypot((xx - yy) / 2, xy)
    spread = np.sqrt(np.maximum(xx * yy - xy * xy, 0))  # the geometric mean of both axes' moments
    return np.asarray(np.divide(major, spread, out=pixels.copy(), where=spread > 0))
