"""From a picture to its modes and segments."""

from dataclasses import replace

import numpy as np

from segmenter.arrays import Ints
from segmenter.core.meanshift.grouping import group_modes
from segmenter.core.meanshift.modes import Modes, find_point_modes
from segmenter.core.regions.segments import find_segments
from segmenter.core.runtime.jit import frozen
from segmenter.core.runtime.threads import ThreadPool, pool_for
from segmenter.picture import Picture
from segmenter.progress import Progress
from segmenter.segmentation.automatic import automatic_settings
from segmenter.segmentation.result import Result
from segmenter.settings import Kernel, Settings


class Stages:
    """Segments one picture again and again, running only the stages that a change affects."""

    def __init__(self, picture: Picture) -> None:
        self.picture = picture
        self._grouped: tuple[Settings, Modes, Ints] | None = None

    def run(
        self, settings: Settings, *, threads: int | None = None, progress: Progress | None = None
    ) -> Result:
        pool = pool_for(threads, progress)
        climbing = replace(settings, min_size=1)
        grouped = self._grouped
        if grouped is None or grouped[0] != climbing:
            grouped = self._grouped = None  # frees the old modes first
            modes = _climb(self.picture, settings, pool.part(0, 0.8))
            groups = group_modes(modes, pool.part(0.8, 0.9))
            grouped = self._grouped = climbing, modes, groups
        _, modes, groups = grouped
        rgb = frozen(self.picture.rgb)
        segments = find_segments(rgb, modes.summary, groups, settings.min_size, pool.part(0.9, 1))
        return Result(self.picture, settings, segments, modes, pool.threads)


def _climb(picture: Picture, settings: Settings, pool: ThreadPool) -> Modes:
    alpha = np.empty((0, picture.width), np.uint8) if picture.alpha is None else picture.alpha
    return find_point_modes(frozen(picture.rgb), frozen(alpha), settings, pool)


def _settings(
    picture: Picture,
    spatial: float | None,
    colour: float | None,
    min_size: int | None,
    kernel: Kernel,
    exact: bool,
) -> Settings:
    if spatial is None or colour is None or min_size is None:
        automatic = automatic_settings(picture, kernel)
        spatial = automatic.spatial_bandwidth if spatial is None else spatial
        colour = automatic.range_bandwidth if colour is None else colour
        min_size = automatic.min_size if min_size is None else min_size
    return Settings(spatial, colour, min_size, kernel, exact)
