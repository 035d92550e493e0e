"""Connected parts, their moments, and distances to the outside."""

import math

import numpy as np
from numpy.typing import NDArray

from segmenter.arrays import Bools, Doubles, Floats, Ints, Longs
from segmenter.core.runtime.jit import Scalar, flat, kernel
from segmenter.core.union_find import join, number_sets


@kernel
def _link_runs(image: Ints, parents: Ints, runs: Ints) -> int:
    """Number the runs of equal values, and join those that touch. Returns how many there are."""
    height, width = image.shape
    value, run, count = flat(image), flat(runs), 0
    for y in range(height):
        for at in range(y * width, (y + 1) * width):
            is_first = at == y * width or value[at] != value[at - 1]
            if is_first:
                parents[count] = count
                count += 1
            run[at] = count - 1
            above = at - width
            if y and value[at] == value[above] and (is_first or run[above] != run[above - 1]):
                join(parents, run[at], run[above])
    return count


@kernel
def _rename(image: Ints, runs: Ints, parts: Ints, values: Ints) -> None:
    value, run, part, of_part = flat(image), flat(runs), flat(parts), flat(values)
    for at in range(image.size):
        run[at] = part[run[at]]
        of_part[run[at]] = value[at]


def connected_parts(image: Ints | Bools) -> tuple[Ints, Ints]:
    """Each pixel's 4-connected area of equal values, from 0 in reading order, and their values."""
    whole = image.astype(np.int32, copy=False)
    parts, parents = np.empty(image.shape, np.int32), np.empty(image.size, np.int32)
    parents = parents[: _link_runs(whole, parents, parts)]
    values = np.empty(number_sets(parents), np.int32)
    _rename(whole, parts, parents, values)
    return parts, values


@kernel
def _look_up(table: Ints, image: Ints, out: Ints) -> None:
    entry, index, found = flat(table), flat(image), flat(out)
    for at in range(image.size):
        found[at] = entry[index[at]]


def renamed(labels: Ints, new_labels: Ints | Bools) -> Ints:
    """`new_labels[labels]`, without NumPy's conversion of the indices."""
    out = np.empty(labels.shape, np.int32)
    _look_up(new_labels.astype(np.int32), labels, out)
    return out


def only_parts(parts: Ints, kept: Bools) -> Ints:
    """Labels from 1 for the parts that are kept, and 0 for the others."""
    return renamed(parts, np.cumsum(kept, dtype=np.int32) * kept)


def is_largest(sizes: Longs, labels: Ints) -> Bools:
    """For each part, whether it is the one that stands for a label above 0."""
    order = np.lexsort((sizes, labels))
    largest = np.zeros(len(labels), np.bool_)
    largest[order] = np.diff(labels[order], append=-1) != 0
    return largest & (labels > 0)


def frame_of(image: NDArray[Scalar]) -> NDArray[Scalar]:
    """The outermost pixels."""
    return np.concatenate([image[0], image[-1], image[:, 0], image[:, -1]])


@kernel
def _add_moments(labels: Ints, sums: Doubles) -> None:
    for y in range(labels.shape[0]):
        row = flat(labels[y])
        for x in range(labels.shape[1]):
            if row[x]:
                total = flat(sums[row[x]])
                for power, term in enumerate((1, x, y, x * x, x * y, y * y)):
                    total[power] += term


def ellipse_likeness(labels: Ints, count: int) -> Doubles:
    """Each label's area over that of the ellipse with its moments: 1 for an ellipse, else less."""
    sums = np.zeros((count + 1, 6))
    _add_moments(labels, sums)
    areas = np.maximum(sums[:, 0], 1)
    x, y, xx, xy, yy = sums[:, 1:].T / areas
    pixel = 1 / 12  # the variance within one pixel
    determinants = (xx - x * x + pixel) * (yy - y * y + pixel) - (xy - x * y) ** 2
    likeness: Doubles = areas / (4 * math.pi * np.sqrt(determinants))
    return likeness


@kernel
def _distances(labels: Ints, vertical: Floats, out: Floats) -> None:
    height, width = labels.shape
    label, column, distance = flat(labels), flat(vertical), flat(out)
    far = np.float32(min(height, width))
    for at in range(width):
        column[at] = far if label[at] else 0
    for at in range(width, labels.size):
        column[at] = min(column[at - width] + 1, far) if label[at] else 0
    for at in range(labels.size - width - 1, -1, -1):
        column[at] = min(column[at], column[at + width] + 1)
    for y in range(height):
        for x in range(width):
            at = y * width + x
            squared, across = column[at] ** 2, 1
            while across * across < squared:
                left, right = at - min(across, x), at + min(across, width - 1 - x)
                nearer = min(column[left], column[right])
                squared = min(squared, np.float32(across * across) + nearer * nearer)
                across += 1
            distance[at] = math.sqrt(squared)


def distances(labels: Ints) -> Floats:
    """How far each pixel is from the nearest 0. Objects are taken to go on beyond the frame."""
    out = np.empty(labels.shape, np.float32)
    _distances(labels, np.empty_like(out), out)
    return out
