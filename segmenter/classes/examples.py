"""What marks teach: the features of the segments under them. A project stores these."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self
from zlib import crc32

import numpy as np

from segmenter.arrays import Doubles, Longs
from segmenter.classes.features import features_of
from segmenter.core.regions import spans
from segmenter.editing.selection import Selection
from segmenter.segmentation.result import Result

Marked = Mapping[int, Selection]
"""The pixels of each class, by its number from 1. No pixel is in two."""

_HEAVIEST = 10  # times an example with the usual number of marked pixels
_NEAR = 2  # pixels
_MOST = 2000  # for each class and picture; more would only make the project larger


@dataclass(frozen=True, eq=False)
class Examples:
    """One picture's."""

    names: tuple[str, ...]  # of the features
    spreads: Doubles  # of each over the picture
    values: Doubles  # (examples, features)
    classes: Longs
    weights: Doubles  # 1 is usual

    @cached_property
    def digest(self) -> int:
        return crc32(b"".join(each.tobytes() for each in (self.values, self.classes, self.weights)))

    def of_classes(self, numbers: Collection[int]) -> "Examples | None":
        """Without those of other classes, such as deleted ones."""
        kept = np.isin(self.classes, list(numbers))
        rows = self.values[kept], self.classes[kept], self.weights[kept]
        return Examples(self.names, self.spreads, *rows) if kept.any() else None

    def to_record(self) -> dict[str, Any]:
        return {**vars(self), "names": list(self.names)}

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> Self:
        """Raises ValueError if it is damaged."""
        names = tuple(map(str, record["names"]))
        spreads, values, weights = (
            np.array(record[key], np.float64) for key in ("spreads", "values", "weights")
        )
        classes = np.array(record["classes"], np.int64)
        fits = values.shape == (*classes.shape, *spreads.shape) == (*weights.shape, len(names))
        if not (fits and values.size and np.isfinite(values + spreads).all() and all(weights > 0)):
            raise ValueError("the examples of the classes don't fit together")
        return cls(names, spreads, values, classes, weights)


def marked_record(marked: Marked) -> dict[str, Any]:
    """The picture's size, and a row (number, y, left, right) for each stretch of pixels."""
    shape, stretches = (0, 0), [np.empty((0, 4), np.int64)]
    for number, selection in marked.items():
        shape, count = selection.shape, len(selection.spans)
        stretches.append(
            np.column_stack([[number] * count, *spans.rows_of(selection.spans, shape[1])])
        )
    return {"shape": list(shape), "stretches": np.vstack(stretches).astype(np.int32)}


def marked_from(record: Mapping[str, Any]) -> dict[int, Selection]:
    height, width = map(int, record["shape"])
    stretches = np.array(record["stretches"], np.int64).reshape(-1, 4)
    marked = {}
    for number in np.unique(stretches[:, 0]).tolist():
        rows, lefts, rights = stretches[stretches[:, 0] == number, 1:].T
        marked[number] = Selection(
            (height, width), spans.in_rows(rows, lefts, rights, (height, width))
        )
    return {number: selection for number, selection in marked.items() if selection}


def marked_areas(result: Result, marked: Marked) -> Doubles:
    """(classes, segments): how many pixels of each segment have each class's mark."""
    areas = [np.rint(each.coverage(result) * result.sizes[1:]) for each in marked.values()]
    return np.reshape(areas, (len(marked), result.count))


def examples_of(result: Result, marked: Marked) -> Examples | None:
    """None if no segment is marked."""
    areas = marked_areas(result, marked)
    if not areas.any():
        return None
    features, totals = features_of(result), areas.sum(axis=0)
    segments, weights = [], []
    for own in areas:
        chosen = thinned(np.flatnonzero(own), _MOST)
        # A segment counts by its marks, but a small one fully. Other classes take their share.
        usual = np.median(own[chosen]) if len(chosen) else 1
        amounts = own[chosen] / np.minimum(usual, result.sizes[chosen + 1])
        segments.append(chosen)
        weights.append(np.minimum(amounts, _HEAVIEST) * own[chosen] / totals[chosen])
    classes = np.repeat(np.array(list(marked), np.int64), list(map(len, segments)))
    values = features.values[np.concatenate(segments)]
    if result.picture.measured:
        near = [_means_near(result, *each) for each in zip(marked.values(), segments, strict=True)]
        means = values[:, : near[0].shape[1]]
        np.copyto(means, np.vstack(near), where=~np.isnan(np.vstack(near)))
    return Examples(features.names, features.spreads, values, classes, np.concatenate(weights))


def _means_near(result: Result, marks: Selection, segments: Longs) -> Doubles:
    """The chosen bands' means close to the marks in each segment; NaN if they cover much of it.

    A dot may lie in a pond that is too small for a segment of its own, and then means the pond.
    """
    assert result.picture.measured
    bands, width = list(result.picture.measured.chosen), result.picture.width
    is_dotted = np.zeros(result.count, np.bool_)
    is_dotted[segments] = marks.coverage(result)[segments] < 0.25
    dotted = Selection.of_segments(result, is_dotted)
    near = spans.intersection(spans.grown((marks & dotted).spans, _NEAR, marks.shape), dotted.spans)
    rows, lefts, rights = spans.rows_of(near, width)
    owners, columns = spans.ranges(lefts, rights - lefts)
    indices = result.labels[rows[owners], columns] - 1
    values = result.picture.bands[rows[owners], columns][:, bands].astype(np.float64)
    sums = np.column_stack([np.bincount(indices, each, result.count) for each in values.T])
    pixels = np.where(is_dotted, np.bincount(indices, minlength=result.count), np.nan)
    means: Doubles = sums[segments] / pixels[segments, None]
    return means


def count_classes(taught: Iterable[Examples]) -> int:
    return len({number for each in taught for number in np.unique(each.classes).tolist()})


def thinned(indices: Longs, most: int) -> Longs:
    """At most this many, evenly spread."""
    return indices if len(indices) <= most else indices[np.arange(most) * len(indices) // most]
