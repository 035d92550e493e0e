"""A picture's classes: one for each segment, and the marks over them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from segmenter.arrays import Bytes, Doubles, Ints, Longs
from segmenter.classes.examples import Marked, marked_areas
from segmenter.classes.features import values_of
from segmenter.classes.model import Model
from segmenter.core.regions import spans
from segmenter.core.runtime.threads import ThreadPool
from segmenter.segmentation.result import Result


@dataclass(frozen=True, eq=False)
class ClassMap:
    result: Result
    by_label: Longs  # each segment's class; 0 in row 0, and where none is predicted
    marked: Marked

    @classmethod
    def predicted(
        cls, result: Result, model: Model | None, marked: Marked, pool: ThreadPool
    ) -> "ClassMap":
        """A segment with marks takes the class of most of them, whatever the model says."""
        by_label = np.zeros(result.count + 1, np.int64)
        if model and result.count:
            by_label[1:] = model.classes_of(values_of(result, model.names), pool)
            if marked:
                areas = marked_areas(result, marked)
                has_marks = np.flatnonzero(areas.any(axis=0))
                by_label[has_marks + 1] = np.array(list(marked))[areas[:, has_marks].argmax(axis=0)]
        return cls(result, by_label, marked)

    def numbers(self) -> Ints:
        """Each pixel's class."""
        table = self.by_label.astype(np.int32)
        image = self.result.paint(table.view(np.uint8).reshape(-1, 4)).view(np.int32)[:, :, 0]
        for number, selection in self.marked.items():
            rows, lefts, rights = spans.rows_of(selection.spans, image.shape[1])
            image.flat[spans.ranges(rows * image.shape[1] + lefts, rights - lefts)[1]] = number
        alpha = self.result.picture.alpha
        return image if alpha is None else image * (alpha > 0)

    @cached_property
    def indexed(self) -> Bytes:
        """`numbers`, for classes of up to 255."""
        image = self.result.paint(self.by_label[:, None])[:, :, 0]
        for number, selection in self.marked.items():
            spans.fill(selection.spans, number, image)
        alpha = self.result.picture.alpha
        return image if alpha is None else image * (alpha > 0)

    def areas(self) -> Doubles:
        """The number of pixels in each class, by its number, for classes of up to 255."""
        covered = marked_areas(self.result, self.marked)
        areas = np.bincount(self.by_label[1:], self.result.sizes[1:] - covered.sum(axis=0), 256)
        areas[list(self.marked)] += covered.sum(axis=1)
        return areas.astype(np.float64)

    @cached_property
    def regions(self) -> tuple[Result, Longs]:
        """The connected areas of one class, as segments in order of class, and their classes."""
        result = self.result
        regions = Result.from_labels(result.picture, self.indexed, result.settings)
        runs = regions.segments.runs
        rows, lefts, _ = spans.rows_of(spans.of_runs(runs), result.picture.width)
        classes = np.zeros(regions.count + 1, np.int64)
        classes[runs.indices + 1] = self.indexed[rows, lefts]
        return replace(regions, notes=result.notes), classes[1:]
