"""What the result pane shows: a quick preview first where that helps, then the full picture."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from segmenter.arrays import Bytes
from segmenter.picture import Picture
from segmenter.progress import Progress
from segmenter.settings import VIEWS, Level, Settings
from segmenter.workspace import engine
from segmenter.workspace.memory import release_freed
from segmenter.workspace.pyramid import Pyramid, reduced
from segmenter.workspace.results import Results
from segmenter.workspace.state import Effect
from segmenter.workspace.worker import Job

if TYPE_CHECKING:
    from segmenter.segmentation.result import Result

_LARGE_PIXELS = 800_000
_PREVIEW_PIXELS = 330_000
_GRACE_SECONDS = 0.15
_REST_SECONDS = 0.15  # a hand that is still for this long has come to rest


@dataclass(frozen=True)
class Request:
    settings: Settings
    level: Level | None
    view: str
    effect: Effect | None


@dataclass(frozen=True, eq=False)
class Frame:
    request: Request
    pyramid: Pyramid
    count: int
    seconds: float
    detail: float  # what matches the level, even if that was given as a count
    result: "Result | None"  # None in a preview


class Frames:
    """Makes one picture's frames. Build it and use it on workers."""

    def __init__(self, picture: Picture, progress: Progress) -> None:
        pixels = picture.pixels()
        area = picture.width * picture.height
        self.original = Pyramid((pixels,)).completed(progress)
        self.results = Results(picture)
        self._step = math.ceil(math.sqrt(area / _PREVIEW_PIXELS)) if area > _LARGE_PIXELS else 1
        self._previews = Results(
            _as_picture(reduced(pixels, self._step, progress)) if self._step > 1 else picture
        )
        self._is_new = True
        self._effect: tuple[Effect, Pyramid] | None = None

    def make(self, request: Request, job: Job) -> Iterator[Frame]:
        engine.warm_up(job.progress.part(0, 0))
        job.grant_grace(_GRACE_SECONDS)
        if self._is_slow(request):
            yield self._frame(request, job.progress.part(0, 0.02), preview=True)
            job.rest(_REST_SECONDS)
        frame = self._frame(request, job.progress, preview=False)
        yield frame
        if not frame.pyramid.complete:  # it only smooths the look from afar, so it can wait
            job.rest(_REST_SECONDS / 3)
            frame = replace(frame, pyramid=frame.pyramid.completed(job.progress.part(1, 1)))
            yield frame
        self._effect = (request.effect, frame.pyramid) if request.effect else None
        if job.wanted and (self._step > 1 or self._is_new):
            self._is_new = False
            release_freed()

    def _is_slow(self, request: Request) -> bool:
        if request.view not in VIEWS:
            return self._step > 1 and self._unchanged(request) is None
        slow = self._step > 1 or request.settings.exact
        return slow and not self.results.has(request.settings)

    def _unchanged(self, request: Request) -> Pyramid | None:
        """The picture for a view that no segmentation affects, if it is at hand."""
        if request.view not in VIEWS and request.effect is None:
            return self.original
        return self._effect[1] if self._effect and self._effect[0] == request.effect else None

    def _frame(self, request: Request, progress: Progress, *, preview: bool) -> Frame:
        from segmenter.segmentation.views import render

        results, settings, step = self.results, request.settings, 1
        if preview:
            results, step = self._previews, self._step
            settings = replace(settings.scaled(1 / step), exact=False)
        result = results.get(settings, request.level, progress.part(0, 0.9))
        pyramid = self._unchanged(request)
        if pyramid is None and request.effect:
            pixels = request.effect.apply(result.picture, progress.part(0.9, 1), step)
            pyramid = Pyramid((pixels,), step)
        pyramid = pyramid or Pyramid((render(result, request.view),), step)
        detail = result.level_detail if request.level else 1.0
        full = None if preview else result
        return Frame(request, pyramid, result.count, results.seconds, detail, full)


def _as_picture(pixels: Bytes) -> Picture:
    alpha = pixels[:, :, 3].copy() if pixels.shape[2] == 4 else None
    return Picture(np.ascontiguousarray(pixels[:, :, :3]), alpha)
