"""`segment` and `find_modes`."""

import numpy as np

from segmenter.arrays import Floats
from segmenter.core.meanshift.modes import spread_to_pixels
from segmenter.core.runtime.threads import pool_for
from segmenter.progress import Progress
from segmenter.reading.sources import Source, as_picture
from segmenter.segmentation.pipeline import Stages, _climb, _settings
from segmenter.segmentation.result import Result
from segmenter.settings import Kernel


def segment(
    picture: Source,
    spatial_bandwidth: float | None = None,
    range_bandwidth: float | None = None,
    min_size: int | None = None,
    kernel: Kernel = "flat",
    exact: bool = False,
    threads: int | None = None,
    *,
    progress: Progress | None = None,
) -> Result:
    """Segment a `Picture`, path, PIL image or array by mean shift.

    `spatial_bandwidth` is in pixels, `range_bandwidth` in 8-bit levels and `min_size` in pixels of
    area; each is picked from the picture if left out. `exact` climbs every pixel by itself to
    convergence. The result never depends on `threads`. `progress` hears reports and can cancel.
    """
    picture = as_picture(picture)
    settings = _settings(picture, spatial_bandwidth, range_bandwidth, min_size, kernel, exact)
    return Stages(picture).run(settings, threads=threads, progress=progress)


def find_modes(
    picture: Source,
    spatial_bandwidth: float | None = None,
    range_bandwidth: float | None = None,
    kernel: Kernel = "flat",
    exact: bool = False,
    threads: int | None = None,
    *,
    progress: Progress | None = None,
) -> Floats:
    """The (H, W, 5) modes (x, y, Y, U, V) that `segment` groups; NaN where alpha is 0."""
    picture = as_picture(picture)
    settings = _settings(picture, spatial_bandwidth, range_bandwidth, 1, kernel, exact)
    pool = pool_for(threads, progress)
    modes = _climb(picture, settings, pool.part(0, 0.9))
    values = np.vstack([modes.modes, np.full((1, 5), np.nan, np.float32)])
    return spread_to_pixels(modes.summary, values, pool.part(0.9, 1))
