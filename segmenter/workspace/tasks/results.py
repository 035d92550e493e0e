"""The latest result of a picture, shared by all the workers that need it."""

import time
from dataclasses import replace
from threading import Lock
from typing import TYPE_CHECKING

from segmenter.picture import Picture
from segmenter.progress import Progress
from segmenter.projects.labels import SavedLabels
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
        self.saved: SavedLabels | None = None  # stands in for the engine, at its own settings
        self._lock = Lock()
        self._stages: Stages | None = None
        self._plain: Result | None = None
        self._merged: Result | None = None
        self._making: Settings | None = None

    def inherit(self, other: "Results") -> None:
        """Keep the other's segments, if its picture differs only in the bands that are shown."""
        ours, theirs, plain = self.picture.measured, other.picture.measured, other._plain
        if ours and theirs and ours.values is theirs.values and ours.chosen == theirs.chosen:
            if plain and plain.models:
                from segmenter.api.pretrained import share_models

                share_models(other.picture, self.picture)
            self._plain = plain and replace(plain, picture=self.picture)
            self.saved, self.seconds = other.saved, other.seconds

    def has(self, settings: Settings) -> bool:
        return any(each and each.settings == settings for each in (self._plain, self.saved))

    def labels(self, settings: Settings, level: Level | None) -> SavedLabels | None:
        """What is at hand of these segments, without any work."""
        saved = self.saved if self.saved and self.saved.settings == settings else None
        plain, merged = self._plain, self._merged
        if saved and saved.level == level:
            return saved
        if merged and (merged.settings, merged.level) == (settings, level):
            return SavedLabels.of(merged)
        return SavedLabels.of(plain) if plain and plain.settings == settings else saved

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
        while self._making == settings:
            progress.check()
            time.sleep(0.005)
        plain, merged = self._plain, self._merged
        if merged and (merged.settings, merged.level) == (settings, level):
            return merged
        if plain is None or plain.settings != settings:
            plain = self._segment(self._new_stages(), settings, progress.part(0, 0.8))
        return self._merge(plain, level, progress.part(0.8, 1)) if level else plain

    def _get(self, settings: Settings, level: Level | None, progress: Progress) -> "Result":
        start = time.perf_counter()
        if self._plain is None or self._plain.settings != settings:
            self._stages = self._stages or self._new_stages()
            self._plain = self._merged = None  # frees them first
            climbing, progress = progress.stages(3, 2 if level else 0)
            self._plain = self._segment(self._stages, settings, climbing)
            self.seconds = time.perf_counter() - start
        if level is None:
            return self._plain
        if self._merged is None or self._merged.level != level:
            self._merged = self._merge(self._plain, level, progress)
            self.seconds = time.perf_counter() - start
        return self._merged

    def _new_stages(self) -> "Stages":
        from segmenter.segmentation.pipeline import Stages

        return Stages(self.picture)

    def _segment(self, stages: "Stages", settings: Settings, progress: Progress) -> "Result":
        from segmenter.api.pretrained import equipped

        if self.saved and self.saved.settings == settings:
            return self.saved.base.result(self.picture, settings)
        return equipped(stages.run(settings, progress=progress))

    def _merge(self, plain: "Result", level: Level, progress: Progress) -> "Result":
        if self.saved and (self.saved.settings, self.saved.level) == (plain.settings, level):
            return self.saved.at_level(plain)
        return plain.merged(level.count, level.detail, progress=progress)
