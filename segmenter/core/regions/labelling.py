"""Segments from a label image that was made elsewhere."""

import numpy as np

from segmenter.arrays import Ints
from segmenter.core.regions.runs import Runs, contacts_of
from segmenter.core.union_find import join_pairs, number_sets


def connected_runs(labels: Ints) -> tuple[Runs, int]:
    """The connected parts of each label above 0, by label and first pixel, and their count."""
    height, width = labels.shape
    is_first = np.ones(labels.shape, np.bool_)
    np.not_equal(labels[:, 1:], labels[:, :-1], out=is_first[:, 1:])
    starts = np.flatnonzero(is_first)
    stops = np.append(starts[1:], labels.size)
    given = labels.ravel()[starts]
    row_starts = np.searchsorted(starts, np.arange(height + 1) * width).astype(np.int32)
    runs = Runs(((stops - 1) % width + 1).astype(np.int32), given - 1, row_starts)
    contacts, parts = contacts_of(runs, 0, height), np.arange(len(starts), dtype=np.int32)
    join_pairs(parts, contacts[given[contacts[:, 0]] == given[contacts[:, 1]]])
    part_labels = np.empty(number_sets(parts), np.int32)
    part_labels[parts] = given
    ranks = np.argsort(np.argsort(part_labels, stable=True)) - np.count_nonzero(part_labels == 0)
    indices = np.maximum(ranks, -1).astype(np.int32)[parts]
    return runs._replace(indices=indices), int(indices.max()) + 1
