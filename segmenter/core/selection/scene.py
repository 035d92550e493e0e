"""What is known of a picture before any mark is made, and what a mark asks of it."""

from typing import NamedTuple

import numpy as np

from segmenter.arrays import Bytes, Ints
from segmenter.core.merging.tree import Tree, merges_at
from segmenter.core.regions import spans
from segmenter.core.regions.runs import Runs
from segmenter.core.regions.spans import Shape
from segmenter.core.regions.windows import Window
from segmenter.core.selection.smoothness import Smoothness, smoothness_of
from segmenter.core.union_find import join_pairs, number_sets

DETAILS = (1, 0.85, 0.72, 0.6, 0.5, 0.4, 0.3, 0.2)  # the levels of the merge tree that are read


class Scene(NamedTuple):
    guide: Bytes  # (H, W, 3)
    visible: Ints  # spans of the pixels that are in a segment
    runs: Ints  # (n, 2): where each run of the segments starts and stops, counted as in spans
    run_labels: Ints
    regions: Ints  # (levels, labels): each segment's region at each of DETAILS
    smoothness: Smoothness

    @property
    def shape(self) -> Shape:
        return self.guide.shape[0], self.guide.shape[1]

    def regions_in(self, window: Window, grid: Shape) -> Ints:
        """(levels, rows, columns): the regions under the centres of the cells."""
        rows, columns = window.places(grid)
        places = (rows * (self.shape[1] + 1) + columns.T).astype(np.int32)
        labels = self.run_labels[np.searchsorted(self.runs[:, 1], places, "right")]
        return self.regions.take(labels, axis=1)


def scene_of(guide: Bytes, runs: Runs, count: int, tree: Tree) -> Scene:
    regions = np.zeros((len(DETAILS), count + 1), np.int32)
    for level, detail in zip(regions, DETAILS, strict=True):
        numbers = np.arange(count, dtype=np.int32)
        join_pairs(numbers, tree.pairs[: merges_at(tree, detail)])
        number_sets(numbers)
        level[1:] = numbers + 1
    ends = spans.of_runs(runs)
    (starts, stops), shown = ends.T, runs.indices >= 0
    visible = spans.joined(starts[shown], stops[shown])
    return Scene(guide, visible, ends, runs.indices + 1, regions, smoothness_of(guide, visible))


class Request(NamedTuple):
    """A mark that claims more pixels for its side, be that the object or the background.

    All sets are spans. Both sides are treated alike, so "own" is the background if `removes`.
    """

    mark: Ints  # the pixels under a stroke, or inside a box
    own: Ints  # what the side has so far
    own_marks: Ints  # the pixels under earlier strokes
    other_marks: Ints
    removes: bool
    is_box: bool
    earlier: int  # the number of marks before this one
    view: Window | None  # what the user saw, if they had zoomed in
