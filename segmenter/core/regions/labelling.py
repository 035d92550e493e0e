"""Segments from a label image that was made elsewhere."""

import numpy as np

from segmenter.arrays import Bytes, Ints
from segmenter.core.regions.runs import Runs, contacts_of
from segmenter.core.regions.segments import Segments
from segmenter.core.union_find import join_pairs, number_sets


def segments_of(labels: Ints, rgb: Bytes) -> Segments:
    """The connected parts of each label above 0, in order of label and then of first pixel."""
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
    sums = np.add.reduceat(rgb.reshape(-1, 3), starts, dtype=np.int64)
    columns = [np.bincount(indices + 1, each)[1:] for each in (stops - starts, *sums.T)]
    return Segments(runs._replace(indices=indices), np.stack(columns, axis=1))
