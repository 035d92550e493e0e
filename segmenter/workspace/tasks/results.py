"""The latest result of a picture, shared by all the workers that need it."""

import time
from threading import Lock
from typing import TYPE_CHECKING

from segmenter.picture import Picture
from segmenter.progress import Progress
from segmenter.settings import Level, Settings
from segmenter.workspace.tasks import engine

if TYPE_CHECKING:
    from segmenter.segmentation.pipeline import Stages
    from segmenter.segmentation.result import Result


class Results:
    """Works out only what a change of settings or level affects. Safe from any thread."""

    def __init__(self, picture: Picture) -> None:
        self.picture = picture
        self.seconds = 0.0  # what the latest result took
        self._lock = Lock()
        self._stages: Stages | None = None
        self._plain: Result | None = None
        self._merged: Result | None = None
        self._making: Settings | None = None

    def has(self, settings: Settings) -> bool:
        plain = self._plain
        return plain is not None and plain.settings == settings

    def get(self, settings: Settings, level: Level | None, progress: Progress) -> "Result":
        engine.load()
        while not self._lock.acquire(timeout=0.02):
            progress.check()
        try:
            self._making = settings
            return self._get(settings, level, progress)
        finally:
            self._making = None
            self._lock.release()

    def aside(self, settings: Settings, level: Level | None, progress: Progress) -> "Result":
        """Like `get`, but it neither waits for other settings nor makes them wait."""
        engine.load()
        from segmenter.segmentation.pipeline import Stages

        while self._making == settings:
            progress.check()
            time.sleep(0.005)
        plain, merged = self._plain, self._merged
        if merged and (merged.settings, merged.level) == (settings, level):
            return merged
        if plain is None or plain.settings != settings:
            plain = Stages(self.picture).run(settings, progress=progress.part(0, 0.8))
        if level is None:
            return plain
        return plain.merged(level.count, level.detail, progress=progress.part(0.8, 1))

    def _get(self, settings: Settings, level: Level | None, progress: Progress) -> "Result":
        from segmenter.segmentation.pipeline import Stages

        start = time.perf_counter()
        if self._plain is None or self._plain.settings != settings:
            self._stages = self._stages or Stages(self.picture)
            self._plain = self._merged = None  # frees them first
            self._plain = self._stages.run(settings, progress=progress.part(0, 0.6 if level else 1))
            self.seconds = time.perf_counter() - start
            progress = progress.part(0.6, 1)
        if level is None:
            return self._plain
        if self._merged is None or self._merged.level != level:
            self._merged = self._plain.merged(level.count, level.detail, progress=progress)
            self.seconds = time.perf_counter() - start
        return self._merged
