"""From a picture to its modes and segments."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from segmenter.arrays import Doubles
from segmenter.core.engine import Plan, climb_picture, segment_picture
from segmenter.core.runtime.threads import ThreadPool, pool_for
from segmenter.picture import Picture
from segmenter.progress import Progress
from segmenter.segmentation.features import origins_of, pixels_of, scale_for
from segmenter.segmentation.modes import PixelModes
from segmenter.segmentation.result import Result
from segmenter.segmentation.survey import Survey, Units
from segmenter.settings import Settings


class Stages:
    """Segments one picture again and again, running only the stages that a change affects."""

    def __init__(self, picture: Picture) -> None:
        self.picture, self.units = picture, Units.of(picture)
        self._climbed: tuple[Settings, PixelModes] | None = None

    @cached_property
    def survey(self) -> Survey:
        return Survey.of(self.picture)

    @property
    def _origins(self) -> Doubles:
        return np.zeros(3) if self.units.is_colour else origins_of(self.survey)

    def modes(self, settings: Settings, pool: ThreadPool) -> PixelModes:
        climbing, climbed = replace(settings, min_size=1, smoothing=0, models=False), self._climbed
        if climbed is None or climbed[0] != climbing:
            climbed = self._climbed = None  # frees the old modes first
            scale = scale_for(self.units, self._origins, settings)
            found = climb_picture(pixels_of(self.picture, scale), self._plan(settings), pool)
            climbed = self._climbed = climbing, PixelModes(found, scale, self.units)
        return climbed[1]

    def run(
        self, settings: Settings, *, threads: int | None = None, progress: Progress | None = None
    ) -> Result:
        climbing, segmenting = pool_for(threads, progress).stages(2, 1)
        modes, picture = self.modes(settings, climbing), self.picture
        pixels = pixels_of(picture, modes.scale)
        found = segment_picture(pixels, modes.climbed, self._plan(settings), segmenting)
        count, threads = len(found.segments), climbing.threads
        return Result(picture, settings, found.runs, count, modes, threads, notes=picture.notes)

    def _plan(self, settings: Settings) -> Plan:
        return Plan.of(self.picture.height, self.picture.width, settings)
