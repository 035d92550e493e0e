"""Turns groups of modes into connected segments of at least the minimum size.

Strips of rows are worked on separately, in cache and on all cores. Regions that reach a strip's
border wait until the strips are sewn together, so the borders leave no trace.
"""

from itertools import accumulate
from typing import NamedTuple

import numpy as np

from segmenter.arrays import Bytes, Doubles, Ints, Longs
from segmenter.core.meanshift.summary import Summary
from segmenter.core.regions.absorb import Regions, absorb_small
from segmenter.core.regions.runs import Runs, contacts_of, relabelled, stacked
from segmenter.core.runtime.jit import flat, kernel
from segmenter.core.runtime.threads import ThreadPool
from segmenter.core.union_find import join

_STRIP_ROWS = 96  # with fewer, too many regions wait for the sewing, which uses one core
_STRIP_PIXELS = 1 << 15, 1 << 21  # at least and at most


class Segments(NamedTuple):
    runs: Runs
    totals: Doubles  # (count, 4): pixels, and their sums of R, G and B


class _Border(NamedTuple):
    """The runs in a strip's first or last row."""

    ends: Ints
    groups: Ints
    regions: Ints


class _Strip(NamedTuple):
    runs: Runs
    regions: Regions
    first: _Border
    last: _Border


@kernel
def _find_runs(
    rgb: Bytes, summary: Summary, groups: Ints, top: int, marks: Longs, runs: Runs, totals: Doubles
) -> int:
    """Split rows into runs of one group, and total each run's pixels."""
    width = summary.owners.shape[1]
    source, owner, group, mark = flat(rgb), flat(summary.owners), flat(groups), flat(marks)
    end, label, total = flat(runs.ends), flat(runs.indices), flat(totals)
    count = 0
    for row in range(len(runs.row_starts) - 1):
        start, base = (top + row) * width, summary.row_bases[top + row]
        found = red = green = blue = 0
        previous = -2
        for x in range(width):
            point = owner[start + x]
            current = group[base + point] if point >= 0 else -1
            # Every pixel writes its running sums, and only a change of group keeps them.
            mark[4 * found], mark[4 * found + 1] = x, red
            mark[4 * found + 2], mark[4 * found + 3] = green, blue
            label[count + found] = current
            found += current != previous
            previous = current
            at = 3 * (start + x)
            red, green, blue = red + source[at], green + source[at + 1], blue + source[at + 2]
        mark[4 * found], mark[4 * found + 1] = width, red
        mark[4 * found + 2], mark[4 * found + 3] = green, blue
        for i in range(found):
            end[count + i] = mark[4 * i + 4]
        for i in range(4 * found):
            total[4 * count + i] = mark[i + 4] - mark[i]
        runs.row_starts[row] = count
        count += found
    runs.row_starts[len(runs.row_starts) - 1] = count
    return count


@kernel
def _join_same_group(contacts: Ints, groups: Ints, regions: Ints, parents: Ints) -> int:
    """Join the regions of touching runs of one group. Keeps the other contacts, as of regions."""
    contact, group, region, kept = flat(contacts), flat(groups), flat(regions), 0
    for i in range(len(contacts)):
        one, other = contact[3 * i], contact[3 * i + 1]
        contact[3 * kept], contact[3 * kept + 1] = region[one], region[other]
        if group[one] == group[other]:
            join(parents, region[one], region[other])
        else:
            kept += 1
    return kept


def _segment_strip(
    rgb: Bytes, summary: Summary, groups: Ints, min_size: int, top: int, bottom: int
) -> _Strip:
    height, width = summary.owners.shape
    rows = bottom - top
    most = rows * width + 1
    runs = Runs(np.empty(most, np.int32), np.empty(most, np.int32), np.empty(rows + 1, np.int32))
    totals = np.empty((most, 4))
    count = _find_runs(rgb, summary, groups, top, np.empty((width + 2, 4), np.int64), runs, totals)
    runs = Runs(runs.ends[:count], runs.indices[:count], runs.row_starts)
    first, last = slice(0, runs.row_starts[1]), slice(runs.row_starts[-2], count)
    unfinished = np.zeros(count, np.int32)
    unfinished[first] |= top > 0
    unfinished[last] |= bottom < height
    pieces, totals = np.arange(count, dtype=np.int32), totals[:count]
    if runs.indices.min() < 0:
        opaque = runs.indices >= 0
        pieces = np.where(opaque, np.cumsum(opaque, dtype=np.int32) - 1, -1)
        totals, unfinished = totals[opaque], unfinished[opaque]
    contacts, parents = contacts_of(runs, 0, rows), np.arange(len(totals), dtype=np.int32)
    contacts = contacts[: _join_same_group(contacts, runs.indices, pieces, parents)]
    regions, numbers = absorb_small(Regions(totals, contacts, unfinished), parents, min_size)
    numbers = np.append(numbers, np.int32(-1))
    return _Strip(
        relabelled(runs._replace(indices=pieces), numbers),
        Regions(regions.totals.copy(), regions.contacts.copy(), regions.unfinished.copy()),
        *(
            _Border(runs.ends[row].copy(), runs.indices[row].copy(), numbers[pieces[row]])
            for row in (first, last)
        ),
    )


def _sew(above: _Border, below: _Border, bases: tuple[int, int], parents: Ints) -> Ints:
    """Join the regions that go on across a border between strips, and return its contacts."""
    row_starts = np.array([0, len(above.ends), len(above.ends) + len(below.ends)], np.int32)
    groups = np.concatenate([above.groups, below.groups])
    contacts = contacts_of(Runs(np.concatenate([above.ends, below.ends]), groups, row_starts), 0, 2)
    regions = np.concatenate([above.regions + bases[0], below.regions + bases[1]])
    return contacts[: _join_same_group(contacts, groups, regions, parents)]


def find_segments(
    rgb: Bytes, summary: Summary, groups: Ints, min_size: int, pool: ThreadPool
) -> Segments:
    height, width = summary.owners.shape
    min_size = min(min_size, height * width)
    rows = max(_STRIP_ROWS, _STRIP_PIXELS[0] // width)
    rows = max(1, min(rows, _STRIP_PIXELS[1] // width))
    rows = -(-height // -(-height // rows))  # evens the strips out
    strips = pool.part(0, 0.9).spans(
        lambda top, bottom: _segment_strip(rgb, summary, groups, min_size, top, bottom),
        height,
        rows,
    )
    bases = [0, *accumulate(len(strip.regions.totals) for strip in strips)]
    parents = np.arange(bases[-1], dtype=np.int32)
    contacts = [strip.regions.contacts + base for strip, base in zip(strips, bases, strict=False)]
    for i in range(1, len(strips)):
        contacts.append(
            _sew(strips[i - 1].last, strips[i].first, (bases[i - 1], bases[i]), parents)
        )
    pool.progress.check()
    totals = np.concatenate([strip.regions.totals for strip in strips])
    regions = Regions(totals, np.concatenate(contacts), np.zeros(len(totals), np.int32))
    regions, numbers = absorb_small(regions, parents, min_size)
    parts = [
        relabelled(strip.runs, numbers[base:]) for strip, base in zip(strips, bases, strict=False)
    ]
    pool.progress.report(1)
    return Segments(stacked(parts), regions.totals.copy())
