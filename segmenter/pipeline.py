"""From a picture to its modes and segments."""

from dataclasses import replace

import numpy as np

from segmenter.arrays import Floats, Ints
from segmenter.automatic import automatic_settings
from segmenter.core.grouping import group_modes
from segmenter.core.jit import frozen
from segmenter.core.modes import Modes, find_point_modes, spread_to_pixels
from segmenter.core.segments import find_segments
from segmenter.core.team import Team, team_for
from segmenter.io.sources import Source, as_picture
from segmenter.picture import Picture
from segmenter.progress import Progress
from segmenter.result import Result
from segmenter.settings import Kernel, Settings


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
    team = team_for(threads, progress)
    modes = _climb(picture, settings, team.part(0, 0.9))
    values = np.vstack([modes.modes, np.full((1, 5), np.nan, np.float32)])
    return spread_to_pixels(modes.summary, values, team.part(0.9, 1))


class Stages:
    """Segments one picture again and again, running only the stages that a change affects."""

    def __init__(self, picture: Picture) -> None:
        self.picture = picture
        self._grouped: tuple[Settings, Modes, Ints] | None = None

    def run(
        self, settings: Settings, *, threads: int | None = None, progress: Progress | None = None
    ) -> Result:
        team = team_for(threads, progress)
        climbing = replace(settings, min_size=1)
        grouped = self._grouped
        if grouped is None or grouped[0] != climbing:
            grouped = self._grouped = None  # frees the old modes first
            modes = _climb(self.picture, settings, team.part(0, 0.8))
            groups = group_modes(modes, team.part(0.8, 0.9))
            grouped = self._grouped = climbing, modes, groups
        _, modes, groups = grouped
        rgb = frozen(self.picture.rgb)
        segments = find_segments(rgb, modes.summary, groups, settings.min_size, team.part(0.9, 1))
        return Result(self.picture, settings, segments, modes, team.threads)


def _climb(picture: Picture, settings: Settings, team: Team) -> Modes:
    alpha = np.empty((0, picture.width), np.uint8) if picture.alpha is None else picture.alpha
    return find_point_modes(frozen(picture.rgb), frozen(alpha), settings, team)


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
