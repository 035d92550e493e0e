"""Measurements of each segment."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from segmenter.core.regions.moments import moments
from segmenter.core.runtime.threads import pool_for
from segmenter.progress import Progress
from segmenter.segmentation.result import Result


def measure(result: Result, *, progress: Progress | None = None) -> dict[str, NDArray[Any]]:
    """Columns with one row for each segment, in label order; `pandas.DataFrame` takes them as is.

    `label` and `area`; the centroid `centroid_x` and `centroid_y`, counted in pixel indices; the
    bounding box `left`, `top`, `width` and `height`; the original pixels' `mean_r`, `mean_g` and
    `mean_b`, and their standard deviations `std_r`, `std_g` and `std_b`.
    """
    runs, totals = result.segments.runs, result.segments.totals
    sums, boxes = moments(runs, result.picture.rgb, result.count, pool_for(None, progress))
    areas = totals[:, :1]
    means = totals[:, 1:4] / areas
    spreads = np.sqrt(np.maximum(sums[:, 2:] / areas - means**2, 0))
    return {
        "label": np.arange(1, result.count + 1),
        "area": areas[:, 0].astype(np.int64),
        **dict(zip(("centroid_x", "centroid_y"), (sums[:, :2] / areas).T, strict=True)),
        **dict(zip(("left", "top"), boxes[:, :2].T, strict=True)),
        **dict(zip(("width", "height"), (boxes[:, 2:] - boxes[:, :2]).T, strict=True)),
        **dict(zip(("mean_r", "mean_g", "mean_b"), means.T, strict=True)),
        **dict(zip(("std_r", "std_g", "std_b"), spreads.T, strict=True)),
    }
