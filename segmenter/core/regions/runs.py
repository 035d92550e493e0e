"""Label images stored as horizontal runs, and the pictures painted from them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from segmenter.arrays import Bytes, Ints
from segmenter.core.blocks import Box, bases_of
from segmenter.core.runtime.jit import flat, inline, kernel, routine
from segmenter.core.runtime.lanes import WIDTH, fill_where, first
from segmenter.core.runtime.scratch import Scratch, empty
from segmenter.core.runtime.threads import ThreadPool

_PAINT_PIXELS = 1 << 19
_PADDING = 16


class Runs(NamedTuple):
    """Each row is covered from left to right."""

    ends: Ints  # the column after each run's last
    indices: Ints  # of each run's region, from 0; -1 where transparent
    row_starts: Ints  # (H + 1,): each row's first run


@kernel
def find_contacts(runs: Runs, top: int, bottom: int, contacts: Ints) -> int:
    """List (run, run, shared pixel sides) for opaque runs here and those left of or above them."""
    end, label, contact = flat(runs.ends), flat(runs.indices), flat(contacts)
    count = 0
    for y in range(top, bottom):
        start, stop = int(runs.row_starts[y]), int(runs.row_starts[y + 1])
        for run in range(start + 1, stop):
            contact[3 * count], contact[3 * count + 1], contact[3 * count + 2] = run - 1, run, 1
            count += min(label[run - 1], label[run]) >= 0
        if y == 0:
            continue
        above, run, x = int(runs.row_starts[y - 1]), start, 0
        while run < stop:
            end_above, end_here = end[above], end[run]
            reached = min(end_above, end_here)
            contact[3 * count], contact[3 * count + 1] = above, run
            contact[3 * count + 2] = reached - x
            count += min(label[above], label[run]) >= 0
            above += end_above <= end_here
            run += end_here <= end_above
            x = reached
    return count


def run_lengths(runs: Runs) -> Ints:
    lengths = np.diff(runs.ends, prepend=np.int32(0))
    lengths[runs.row_starts[:-1]] = runs.ends[runs.row_starts[:-1]]
    return lengths


def contacts_of(runs: Runs, top: int, bottom: int) -> Ints:
    most = 3 * int(runs.row_starts[bottom] - runs.row_starts[max(0, top - 1)])
    contacts = np.empty((most + 1, 3), np.int32)
    return contacts[: find_contacts(runs, top, bottom, contacts)]


@kernel
def _relabel(runs: Runs, new_labels: Ints, out: Runs) -> int:
    end, label, new = flat(runs.ends), flat(runs.indices), flat(new_labels)
    out_end, out_label = flat(out.ends), flat(out.indices)
    last = -1
    for y in range(len(runs.row_starts) - 1):
        out.row_starts[y] = last + 1
        previous = -2
        for run in range(runs.row_starts[y], runs.row_starts[y + 1]):
            current = new[label[run]] if label[run] >= 0 else -1
            last += current != previous
            out_end[last], out_label[last], previous = end[run], current, current
    out.row_starts[len(runs.row_starts) - 1] = last + 1
    return last + 1


@routine
def relabelled(runs: Runs, new_labels: Ints) -> Runs:
    """The runs with each label replaced, and neighbours that now match made one."""
    ends, indices = np.empty(len(runs.ends), np.int32), np.empty(len(runs.ends), np.int32)
    out = Runs(ends, indices, np.empty(len(runs.row_starts), np.int32))
    count = _relabel(runs, new_labels, out)
    return Runs(out.ends[:count].copy(), out.indices[:count].copy(), out.row_starts)


@kernel
def _append_rows(
    parts: Runs, first_rows: Ints, columns: int, bases: Ints, new_labels: Ints, out: Runs
) -> int:
    """`parts` holds the parts' arrays one after the other, with their own `row_starts`."""
    end, label, start = flat(parts.ends), flat(parts.indices), flat(parts.row_starts)
    out_end, out_label, new = flat(out.ends), flat(out.indices), flat(new_labels)
    last, y, run = -1, 0, 0
    for part in range(len(bases) - 1):  # count their runs on from each other's
        for row in range(first_rows[part], first_rows[part + 1]):
            start[row] += run
        run = start[first_rows[part + 1] - 1]
    for first_part in range(0, len(bases) - 1, columns):
        for row in range(first_rows[first_part + 1] - first_rows[first_part] - 1):
            out.row_starts[y], y, left, previous = last + 1, y + 1, 0, -2
            for part in range(first_part, first_part + columns):
                at, base = first_rows[part] + row, bases[part]
                for run in range(start[at], start[at + 1]):
                    current = new[base + label[run]] if label[run] >= 0 else -1
                    last += current != previous
                    out_end[last], out_label[last], previous = left + end[run], current, current
                left = out_end[last]
    out.row_starts[y] = last + 1
    return last + 1


def side_by_side(parts: Sequence[Runs], columns: int, bases: Ints, new_labels: Ints) -> Runs:
    """The runs of a grid of blocks as one. `bases` has where each block's new labels begin."""
    joined = Runs(*map(np.concatenate, zip(*parts, strict=True)))
    height = sum(len(part.row_starts) - 1 for part in parts[::columns])
    out = Runs(
        np.empty_like(joined.ends), np.empty_like(joined.ends), np.empty(height + 1, np.int32)
    )
    first_rows = bases_of([len(part.row_starts) for part in parts])
    count = _append_rows(joined, first_rows, columns, bases, new_labels, out)
    return Runs(out.ends[:count], out.indices[:count], out.row_starts)


@inline
def run_at(runs: Runs, x: int, y: int) -> int:
    low, high = np.int64(runs.row_starts[y]), np.int64(runs.row_starts[y + 1]) - 1
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if flat(runs.ends)[middle] <= x else (low, middle)
    return int(low)


@inline
def _fill(line: Ints, start: int, stop: int, value: int) -> None:
    """Whole vectors, which may overshoot into the next run, spare most runs a loop."""
    while start < stop:
        fill_where(line, start, first(WIDTH), value)
        start += WIDTH


@kernel
def _paint_indices(runs: Runs, box: Box, out: Ints) -> None:
    for y in range(box.top, box.bottom):
        run, x, row = run_at(runs, box.left, y), box.left, (y - box.top) * out.shape[1] - box.left
        while x < box.right:
            stop = min(box.right, flat(runs.ends)[run])
            _fill(out, row + x, row + stop, flat(runs.indices)[run])
            run, x = run + 1, stop


@routine
def paint_indices(runs: Runs, box: Box, room: Scratch) -> Ints:
    """The indices of a box's pixels, in rows that have room for a vector after their end."""
    out = empty(room, (box.bottom - box.top, box.right - box.left + _PADDING), np.int32)
    _paint_indices(runs, box, out)
    return out


@kernel
def _paint_rows(runs: Runs, words: Ints, top: int, bottom: int, row: Ints, out: Bytes) -> None:
    """Fill each pixel with the first bytes of its label's word. The first word is for no region."""
    width, channels = out.shape[1], out.shape[2]
    end, label, word, line = flat(runs.ends), flat(runs.indices), flat(words), flat(row)
    byte = flat(out)
    for y in range(top, bottom):
        x = 0
        for run in range(runs.row_starts[y], runs.row_starts[y + 1]):
            value = word[label[run] + 1]
            _fill(row, x, end[run], value)
            x = end[run]
        at = y * width * channels
        if channels == 1:
            for x in range(width):
                byte[at + x] = line[x]
        elif channels == 3:
            for x in range(width):
                value = line[x]
                byte[at + 3 * x], byte[at + 3 * x + 1] = value, value >> 8
                byte[at + 3 * x + 2] = value >> 16
        else:
            for x in range(width):
                value = line[x]
                byte[at + 4 * x], byte[at + 4 * x + 1] = value, value >> 8
                byte[at + 4 * x + 2], byte[at + 4 * x + 3] = value >> 16, value >> 24


def paint(runs: Runs, table: Bytes, pool: ThreadPool) -> Bytes:
    """The (H, W, C) picture of a (1 + regions, C) table, C being 1, 3 or 4."""
    height, width = len(runs.row_starts) - 1, int(runs.ends[-1])
    padded = np.zeros((len(table), 4), np.uint8)
    padded[:, : table.shape[1]] = table
    words = padded.view(np.int32).ravel()
    out = np.empty((height, width, table.shape[1]), np.uint8)
    pool.spans(
        lambda top, bottom: _paint_rows(
            runs, words, top, bottom, np.empty(width + _PADDING, np.int32), out
        ),
        height,
        max(1, _PAINT_PIXELS // width),
    )
    return out


@kernel
def _draw_contacts(
    runs: Runs, contacts: Ints, top: int, colour: Bytes, thickness: int, image: Bytes
) -> None:
    height, width = image.shape[:2]
    y, before = top, thickness // 2
    for i in range(len(contacts)):
        one, other = contacts[i, 0], contacts[i, 1]
        while other >= runs.row_starts[y + 1]:
            y += 1
        if runs.indices[one] != runs.indices[other]:
            if one >= runs.row_starts[y]:
                left = right = runs.ends[one]
            else:
                right = min(runs.ends[one], runs.ends[other]) - 1
                left = right + 1 - contacts[i, 2]
            for row in range(max(0, y - before), min(height, y - before + thickness)):
                for x in range(max(0, left - before), min(width, right - before + thickness)):
                    for channel in range(3):
                        image[row, x, channel] = colour[channel]


def draw_boundaries(
    runs: Runs, colour: Bytes, thickness: int, image: Bytes, pool: ThreadPool
) -> None:
    """Draw the lines between segments on an RGB or RGBA image."""

    def draw(top: int, bottom: int) -> None:
        _draw_contacts(runs, contacts_of(runs, top, bottom), top, colour, thickness, image)

    pool.spans(draw, len(image), max(8, _PAINT_PIXELS // image.shape[1]))


@kernel
def _sample_rows(runs: Runs, out: Ints) -> None:
    rows, columns = out.shape
    end, label, sample = flat(runs.ends), flat(runs.indices), flat(out)
    height, width = len(runs.row_starts) - 1, runs.ends[len(runs.ends) - 1]
    for row in range(rows):
        run, x = runs.row_starts[(2 * row + 1) * height // (2 * rows)], 0
        while x < columns:
            stop = min(columns, int(end[run] * columns / width + 0.5))
            for i in range(x, stop):
                sample[row * columns + i] = label[run]
            run, x = run + 1, stop


def sample_labels(runs: Runs, rows: int, columns: int) -> Ints:
    """The label image at another size."""
    out = np.empty((rows, columns), np.int32)
    _sample_rows(runs, out)
    return out
