"""Segments as they were shown, which a later engine might not make again."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from segmenter.arrays import Ints
from segmenter.picture import Picture
from segmenter.settings import Level, Settings

if TYPE_CHECKING:
    from segmenter.segmentation.result import Result


class LabelRuns(NamedTuple):
    """A label image as stretches of its rows, in reading order."""

    ends: Ints  # the column after each run's last
    indices: Ints  # each run's label less 1

    @classmethod
    def of(cls, result: "Result") -> Self:
        return cls(result.runs.ends, result.runs.indices)

    @classmethod
    def from_record(cls, record: dict[str, Any], width: int, height: int) -> Self:
        lengths, labels = (record[name].astype(np.int64) for name in ("lengths", "labels"))
        ends = (np.cumsum(lengths) - 1) % width + 1
        runs = cls(ends.astype(np.int32), (labels - 1).astype(np.int32))
        whole = lengths.sum() == width * height and lengths.shape == labels.shape == ends.shape
        if not whole or (labels >> 31).any() or not np.array_equal(runs.lengths, lengths):
            raise ValueError("its labels don't fit their picture")
        return runs

    def to_record(self) -> dict[str, Any]:
        arrays = {"lengths": self.lengths, "labels": self.indices + 1}
        return {name: each.astype(np.min_scalar_type(each.max())) for name, each in arrays.items()}

    @property
    def lengths(self) -> Ints:
        width = self.ends[-1]
        return (np.diff(self.ends, prepend=0) - 1) % width + 1  # type: ignore[no-any-return]

    def result(self, picture: Picture, settings: Settings) -> "Result":
        from segmenter.api.pretrained import equipped
        from segmenter.projects.restored import Restored

        labels = np.repeat(self.indices + 1, self.lengths).reshape(picture.height, picture.width)
        return equipped(Restored.from_labels(picture, labels, settings))


@dataclass(frozen=True, eq=False)
class SavedLabels:
    """Mean shift's segments at these settings, and what the level merged them into."""

    settings: Settings
    base: LabelRuns
    level: Level | None = None
    merged: LabelRuns | None = None

    @classmethod
    def of(cls, result: "Result") -> Self:
        merged = LabelRuns.of(result) if result.level else None
        return cls(result.settings, LabelRuns.of(result.base), result.level, merged)

    def at_level(self, base: "Result") -> "Result":
        assert self.merged
        merged = self.merged.result(base.picture, self.settings)
        return replace(base.with_runs(merged.runs, merged.count), level=self.level)
