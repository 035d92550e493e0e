"""A picture's classes: one for each segment, and the marks over them."""

from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np
from PIL import Image

from segmenter.arrays import Bytes, Doubles, Ints, Longs
from segmenter.classes.examples import Marked, marked_areas
from segmenter.classes.features import values_of
from segmenter.classes.model import Model
from segmenter.classes.neighbours import shared_with_neighbours
from segmenter.core.regions import spans
from segmenter.progress import Progress
from segmenter.segmentation.result import Result


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Regions(Result):
    """A result whose segments are the connected areas of one class, in order of class."""

    classes: Longs  # of each
    indexed: Bytes  # each pixel's class


@dataclass(frozen=True, eq=False)
class ClassMap:
    result: Result
    by_label: Longs  # each segment's class; 0 in row 0, and where none is predicted
    marked: Marked

    def __post_init__(self) -> None:
        for selection in self.marked.values():
            selection.check_fits((self.result.picture.height, self.result.picture.width))

    @classmethod
    def predicted(
        cls, result: Result, model: Model, marked: Marked, progress: Progress
    ) -> "ClassMap":
        """A segment with marks takes the class of most of them, whatever the model says."""
        by_label = np.zeros(result.count + 1, np.int64)
        if result.count:
            scores = model.scores_of(values_of(result, model.names), progress)
            # A measured segment stands alone, so that a scene gets the same classes in tiles.
            scores = scores if model.is_measured else shared_with_neighbours(result, scores)
            by_label[1:] = model.classes[scores.argmax(axis=1)]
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
        image = self.result.paint(self.by_label[:, None].astype(np.uint8))[:, :, 0]
        for number, selection in self.marked.items():
            spans.fill(selection.spans, number, image)
        alpha = self.result.picture.alpha
        return image if alpha is None else image * (alpha > 0)

    def painted(self, palette: Bytes, *, over_picture: bool) -> Bytes:
        """In a (256, 3) palette's colours. Where there is no class, the picture shows."""
        picture, indexed = self.result.picture, Image.fromarray(self.indexed)
        indexed.putpalette(palette.tobytes())
        image, original = indexed.convert("RGB"), Image.fromarray(picture.rgb)
        image = Image.blend(original, image, 0.45) if over_picture else image
        if not self.indexed.all():
            image.paste(original, mask=Image.fromarray(self.indexed == 0))
        if picture.alpha is not None:
            image.putalpha(Image.fromarray(picture.alpha))
        return np.asarray(image)

    def areas(self) -> Doubles:
        """The number of pixels in each class, by its number, for classes of up to 255."""
        covered = marked_areas(self.result, self.marked)
        areas = np.bincount(self.by_label[1:], self.result.sizes[1:] - covered.sum(axis=0), 256)
        areas[list(self.marked)] += covered.sum(axis=1)
        return areas.astype(np.float64)

    def regions(self) -> Regions:
        result, image = self.result, self.indexed
        parts = Result.from_labels(result.picture, image, result.settings)
        runs = parts.runs
        rows, lefts, _ = spans.rows_of(spans.of_runs(runs), result.picture.width)
        classes = np.zeros(parts.count + 1, np.int64)
        classes[runs.indices + 1] = image[rows, lefts]
        own = {each.name: getattr(parts, each.name) for each in fields(parts)}
        own["notes"] = result.notes
        return Regions(**own, classes=classes[1:], indexed=image)
