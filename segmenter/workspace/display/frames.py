"""What the result pane shows: a quick preview first where that helps, then the full picture."""

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from segmenter.core.runtime.memory import release_freed
from segmenter.picture import Picture
from segmenter.progress import Progress
from segmenter.settings import Level, Settings
from segmenter.workspace.display.pyramid import Pyramid, reduced
from segmenter.workspace.display.rendering import Drawing, Original, Rendering, Subject
from segmenter.workspace.tasks import engine
from segmenter.workspace.tasks.results import Results
from segmenter.workspace.tasks.worker import Task

if TYPE_CHECKING:
    from segmenter.segmentation.result import Result

_LARGE_PIXELS = 800_000
_PREVIEW_PIXELS = 330_000
_MOST_WEIGHT = 8  # of a pixel of many bands, or the preview would be too coarse to judge
_GRACE_SECONDS = 0.15
_PATIENCE_SECONDS = 0.02  # between looks at whether the models are done
_REST_SECONDS = 0.15  # a hand that is still for this long has come to rest


@dataclass(frozen=True)
class Request:
    settings: Settings
    level: Level | None
    rendering: Rendering


@dataclass(frozen=True, eq=False)
class Frame:
    request: Request
    pyramid: Pyramid
    count: int
    seconds: float
    detail: float  # what matches the level, even if that was given as a count
    coarsest: float | None  # the detail below which nothing more is joined, if that is known
    result: "Result | None"  # None in a preview
    drawing: Drawing
    is_stand_in: bool = False  # made without the pretrained models that the settings name

    @property
    def regions(self) -> "Result | None":
        """What the pointer picks from. None in a preview."""
        return self.result and (self.drawing.shapes or self.result)


class Frames:
    """Makes one picture's frames. Build it and use it on workers."""

    def __init__(self, picture: Picture, progress: Progress) -> None:
        pixels = picture.pixels()
        # In pixels of a photograph: two bands take about as long as its three colours.
        bands = len(picture.measured.chosen) if picture.measured else 0
        area = picture.width * picture.height * min(max(bands / 2, 1), _MOST_WEIGHT)
        self.original = Pyramid((pixels,)).completed(progress)
        self.results = Results(picture)
        self._step = math.ceil(math.sqrt(area / _PREVIEW_PIXELS)) if area > _LARGE_PIXELS else 1
        if self._step > 1:
            picture = picture.reduced(self._step, reduced(pixels, self._step, progress))
        self._previews = Results(picture)
        self._is_new = True
        self._last: Frame | None = None  # kept only if new settings wouldn't change its pixels

    def make(self, request: Request, task: Task, reading: Task | None = None) -> Iterator[Frame]:
        """`reading` is the pretrained models' work on the picture, if the settings name them."""
        engine.warm_up(task.progress.part(0, 0))
        task.grant_grace(_GRACE_SECONDS)
        if reading and self._lacks_patches(request):
            yield self._stand_in(request, task.progress.part(0, 0))
            while self._lacks_patches(request):
                if reading.over.is_set() and self._lacks_patches(request):
                    return  # it was stopped, or has said why it failed
                task.rest(_PATIENCE_SECONDS)
        if self._is_slow(request):
            yield self._frame(request, task.progress.part(0, 0.02), preview=True)
            task.rest(_REST_SECONDS)
        frame = self._frame(request, task.progress, preview=False)
        yield frame
        if not frame.pyramid.complete:  # it only smooths the look from afar, so it can wait
            task.rest(_REST_SECONDS / 3)
            frame = replace(frame, pyramid=frame.pyramid.completed(task.progress.part(1, 1)))
            yield frame
        self._last = None if request.rendering.follows_settings else frame
        if task.wanted and (self._step > 1 or self._is_new):
            self._is_new = False
            release_freed()

    def _lacks_patches(self, request: Request) -> bool:
        from segmenter.api.pretrained import models_of, share_models

        share_models(self.results.picture, self._previews.picture)
        is_needed = request.level is not None or request.rendering.needs_patches
        return is_needed and not models_of(self.results.picture).has_patches

    def _stand_in(self, request: Request, progress: Progress) -> Frame:
        """What can be shown without the models, so that no slider waits for them."""
        settings, rendering = replace(request.settings, models=False), request.rendering
        plain = Request(
            settings, request.level, Original() if rendering.needs_patches else rendering
        )
        frame = self._frame(plain, progress, preview=self._is_slow(plain))
        return replace(frame, request=request, result=None, is_stand_in=True)

    def _is_slow(self, request: Request) -> bool:
        rendering = request.rendering
        if self._unchanged(request):
            return False
        slow = self._step > 1 or (request.settings.exact and rendering.follows_settings)
        return slow and rendering.wants_preview(segmented=self.results.has(request.settings))

    def _unchanged(self, request: Request) -> Frame | None:
        last = self._last
        return last if last and last.request.rendering == request.rendering else None

    def _frame(self, request: Request, progress: Progress, *, preview: bool) -> Frame:
        results, settings, step = self.results, request.settings, 1
        if preview:
            results, step = self._previews, self._step
            settings = replace(settings.scaled(1 / step), exact=False)
        subject = Subject(
            results.picture,
            step,
            progress.part(0.9, 1),
            lambda: results.get(settings, request.level, progress.part(0, 0.9)),
        )
        start = time.perf_counter()
        if last := self._unchanged(request):
            drawing, pyramid = last.drawing, last.pyramid
        else:
            drawing = request.rendering.draw(subject)
            pyramid = self.original if drawing.pixels is None else Pyramid((drawing.pixels,), step)
        result = drawing.result or subject.result
        seconds = time.perf_counter() - start if drawing.result else results.seconds
        detail = result.level_detail if result.level else 1.0
        merges = result.tree.details if detail < 1 and not preview else ()
        coarsest = min(merges[-1:], default=None)
        full = None if preview else result
        return Frame(request, pyramid, result.count, seconds, detail, coarsest, full, drawing)
