"""Label images as runs through the flattened picture, so that the ground costs next to nothing."""

import math
from typing import NamedTuple

import numpy as np

from segmenter.arrays import Bools, Doubles, Floats, Ints, Longs
from segmenter.core.runtime.jit import flat, kernel
from segmenter.core.union_find import join, number_sets


class Patches(NamedTuple):
    """Runs that cover a picture, none reaching past the end of its row. Label 0 is the ground."""

    bounds: Ints  # (runs + 1,): each run's first pixel, as y × width + x
    labels: Ints
    height: int
    width: int

    def renamed(self, new_labels: Ints | Bools) -> "Patches":
        return self._replace(labels=new_labels.astype(np.int32)[self.labels])

    def only(self, kept: Bools) -> "Patches":
        """With the labels that are kept running from 1, and 0 for the others."""
        return self.renamed(np.cumsum(kept, dtype=np.int32) * kept)

    def areas(self, count: int) -> Longs:
        return np.bincount(self.labels, np.diff(self.bounds), count).astype(np.int64)

    def along_frame(self, count: int) -> Longs:
        """How many of the picture's outermost pixels each label has."""
        starts, stops, width = self.bounds[:-1], self.bounds[1:], self.width
        in_end_row = (starts < width) | (stops > (self.height - 1) * width)
        pixels = (stops - starts) * in_end_row + (starts % width == 0) + (stops % width == 0)
        return np.bincount(self.labels, pixels, count).astype(np.int64)

    def image(self) -> Ints:
        return np.repeat(self.labels, np.diff(self.bounds)).reshape(self.height, self.width)


def patches_of(image: Ints | Bools) -> Patches:
    values = image.ravel()
    is_bound = np.empty(image.size + 1, np.bool_)
    np.not_equal(values[1:], values[:-1], out=is_bound[1:-1])
    is_bound[:: image.shape[1]] = True
    bounds = np.flatnonzero(is_bound)
    return Patches(bounds.astype(np.int32), values[bounds[:-1]].astype(np.int32), *image.shape)


@kernel
def _link(patches: Patches, parents: Ints) -> None:
    bound, label, width = flat(patches.bounds), flat(patches.labels), patches.width
    above = 0
    for run in range(len(parents)):
        start, stop = bound[run], bound[run + 1]
        if start % width and label[run] == label[run - 1]:
            join(parents, run, run - 1)
        while bound[above] + width < stop:
            if label[above] == label[run]:
                join(parents, run, above)
            if bound[above + 1] + width > stop:
                break
            above += 1


def parts_of(patches: Patches) -> tuple[Patches, Ints]:
    """The 4-connected areas of one label, from 0 in reading order, and the label of each."""
    parts = np.arange(len(patches.labels), dtype=np.int32)
    _link(patches, parts)
    labels = np.empty(number_sets(parts), np.int32)
    labels[parts] = patches.labels
    return patches._replace(labels=parts), labels


def holes_among(parts: Patches, is_solid: Ints) -> Bools:
    """For each of a mask's `parts_of`, whether it is ground that doesn't reach the frame."""
    is_hole: Bools = (parts.along_frame(len(is_solid)) == 0) & (is_solid == 0)
    return is_hole


def without_holes(parts: Patches, is_solid: Ints) -> tuple[Patches, Ints]:
    """A mask's `parts_of`, once its holes are filled. The runs stay the same."""
    return parts_of(parts.renamed(holes_among(parts, is_solid) | (is_solid > 0)))


def is_largest(areas: Longs, labels: Ints) -> Bools:
    """For each part, whether it is the one that stands for a label above 0."""
    order = np.lexsort((areas, labels))
    largest = np.zeros(len(labels), np.bool_)
    largest[order] = np.diff(labels[order], append=-1) != 0
    return largest & (labels > 0)


@kernel
def _add_moments(patches: Patches, sums: Doubles) -> None:
    for run in range(len(patches.labels)):
        y, left = divmod(patches.bounds[run], patches.width)
        pixels = float(patches.bounds[run + 1] - patches.bounds[run])
        x = left + pixels / 2
        terms = 1.0, x, float(y), x * x + pixels**2 / 12, x * y, y * y + 1 / 12
        for power in range(6):
            sums[patches.labels[run], power] += pixels * terms[power]


def ellipse_likeness(patches: Patches, count: int) -> Doubles:
    """Each label's area over that of the ellipse with its moments: 1 for an ellipse, else less."""
    sums = np.zeros((count, 6))
    _add_moments(patches, sums)
    x, y, xx, xy, yy = sums[:, 1:].T / np.maximum(sums[:, 0], 1)
    determinants = np.maximum((xx - x * x) * (yy - y * y) - (xy - x * y) ** 2, 1e-9)
    likeness: Doubles = sums[:, 0] / (4 * math.pi * np.sqrt(determinants))
    return likeness


@kernel
def _distances(patches: Patches, vertical: Floats, out: Floats) -> None:
    bound, label, width = flat(patches.bounds), flat(patches.labels), patches.width
    column, distance = flat(vertical), flat(out)
    runs, far, one = len(patches.labels), np.float32(min(out.shape)), np.float32(1)
    for run in range(runs):
        if label[run]:
            for at in range(bound[run], bound[run + 1]):
                column[at] = min(column[at - width] + one, far) if at >= width else far
    for run in range(runs - 1, -1, -1):
        if label[run] and bound[run] + width < out.size:
            for at in range(bound[run], bound[run + 1]):
                column[at] = min(column[at], column[at + width] + one)
    for run in range(runs):
        if label[run]:
            first = bound[run] // width * width
            for at in range(bound[run], bound[run + 1]):
                squared, across = column[at] * column[at], 1
                while np.float32(across * across) < squared:
                    left, right = max(at - across, first), min(at + across, first + width - 1)
                    nearer = min(column[left], column[right])
                    squared = min(squared, np.float32(across * across) + nearer * nearer)
                    across += 1
                distance[at] = math.sqrt(squared)


def distances(patches: Patches) -> Floats:
    """How far each pixel is from the ground. Objects are taken to go on beyond the frame."""
    out = np.zeros((patches.height, patches.width), np.float32)
    _distances(patches, np.zeros_like(out), out)
    return out
