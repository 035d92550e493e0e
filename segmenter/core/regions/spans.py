"""Sets of pixels stored as spans of rows, so that work follows their outline and not their area.

A set is an (n, 2) array of starts and stops, sorted and apart. Pixel (x, y) is at
y × (width + 1) + x: the spare column keeps each span within one row.
"""

import numpy as np

from segmenter.arrays import Bools, Bytes, Ints, Longs
from segmenter.core.regions.runs import Runs
from segmenter.core.runtime.jit import flat, frozen, kernel
from segmenter.core.union_find import join, number_sets

Shape = tuple[int, int]  # height, width
_FAR = np.iinfo(np.int32).max
_FIRST_ONLY, _SECOND_ONLY, _BOTH = 2, 4, 8  # the bits of a rule for merging two sets


def joined(starts: Ints | Longs, stops: Ints | Longs) -> Ints:
    """The set covered by any spans, which may overlap, be empty or come in any order."""
    real = starts < stops
    opens, closes = (np.sort(x[real].astype(np.int32), kind="stable") for x in (starts, stops))
    apart = np.ones(len(opens) + 1, np.bool_)
    apart[1:-1] = opens[1:] > closes[:-1]
    return frozen(np.stack([opens[apart[:-1]], closes[apart[1:]]], axis=1))


def in_rows(rows: Longs, lefts: Longs, rights: Longs, shape: Shape) -> Ints:
    """The set from `lefts` up to `rights` in `rows`, less what is outside the picture."""
    height, width = shape
    rows, lefts, rights = np.broadcast_arrays(rows, lefts, rights)
    inside = (rows >= 0) & (rows < height)
    origins = rows[inside] * (width + 1)
    return joined(origins + lefts[inside].clip(0, width), origins + rights[inside].clip(0, width))


def rows_of(spans: Ints, width: int) -> tuple[Longs, Longs, Longs]:
    """Each span's row, first column, and the column after its last."""
    rows, lefts = np.divmod(spans[:, 0].astype(np.int64), width + 1)
    return rows, lefts, lefts + (spans[:, 1] - spans[:, 0])


def everything(shape: Shape) -> Ints:
    starts = np.arange(shape[0] if shape[1] else 0, dtype=np.int32) * np.int32(shape[1] + 1)
    return frozen(starts[:, None] + np.array([0, shape[1]], np.int32))


def area(spans: Ints) -> int:
    return int((spans[:, 1] - spans[:, 0]).sum())


@kernel
def _merge(first: Ints, second: Ints, rule: int, ends: Ints) -> int:
    """Walk along both sets' ends. After an odd number of a set's, the place is inside it."""
    i = j = count = 0
    while i < first.size or j < second.size:
        one = flat(first)[i] if i < first.size else _FAR
        other = flat(second)[j] if j < second.size else _FAR
        flat(ends)[count] = min(one, other)
        i, j = i + (one <= other), j + (other <= one)
        count += (rule >> (i % 2 + 2 * (j % 2))) % 2 != count % 2
    return count // 2


def _merged(first: Ints, second: Ints, rule: int) -> Ints:
    room = np.empty((len(first) + len(second), 2), np.int32)
    return frozen(room[: _merge(frozen(first), frozen(second), rule, room)].copy())


def union(spans: Ints, others: Ints) -> Ints:
    return _merged(spans, others, _FIRST_ONLY | _SECOND_ONLY | _BOTH)


def difference(spans: Ints, others: Ints) -> Ints:
    return _merged(spans, others, _FIRST_ONLY)


def intersection(spans: Ints, others: Ints) -> Ints:
    return _merged(spans, others, _BOTH)


@kernel
def _widen(spans: Ints, reach: int, width: int, wide: Ints) -> int:
    count = 0
    for i in range(len(spans)):
        origin = spans[i, 0] - spans[i, 0] % (width + 1)
        start = max(spans[i, 0] - reach, origin)
        if count == 0 or start > wide[count - 1, 1]:
            wide[count, 0] = start
            count += 1
        wide[count - 1, 1] = min(spans[i, 1] + reach, origin + width)
    return count


def grown(spans: Ints, reach: int, shape: Shape) -> Ints:
    """The pixels at most `reach` rows and columns away from the set."""
    room = np.empty((len(spans), 2), np.int32)
    spans = frozen(room[: _widen(frozen(spans), int(reach), int(shape[1]), room)])
    reached, (height, width) = 0, shape
    while reached < reach:
        step = min(reach - reached, reached + 1)
        shift, end = int(min(step, height) * (width + 1)), height * (width + 1)
        first, last = np.searchsorted(spans[:, 0], np.array([shift, end - shift], np.int32))
        spans = union(union(spans[first:] - shift, spans[:last] + shift), spans)
        reached += step
    return spans


def dilated(spans: Ints, radius: float, shape: Shape) -> Ints:
    """The pixels at most `radius` from the set, in a straight line."""
    rows, lefts, rights = rows_of(spans, shape[1])
    downs = np.arange(-int(radius), int(radius) + 1)[:, None]
    for down in np.array_split(downs, min(len(downs), 1 + len(downs) * len(rows) // 2**20)):
        across = np.sqrt(radius**2 - down**2).astype(np.int64)
        spans = union(spans, in_rows(rows + down, lefts - across, rights + across, shape))
    return spans


def resized(spans: Ints, shape: Shape, new_shape: Shape) -> Ints:
    """The set in a resized picture: each new pixel follows the old one under its centre."""
    (height, width), (new_height, new_width) = shape, new_shape
    rows, lefts, rights = rows_of(spans, width)
    sources = (2 * np.arange(new_height) + 1) * height // (2 * new_height)
    firsts = np.searchsorted(rows, sources)
    new_rows, kept = ranges(firsts, np.searchsorted(rows, sources + 1) - firsts)
    columns = -((width - 2 * np.stack([lefts[kept], rights[kept]]) * new_width) // (2 * width))
    return in_rows(new_rows, columns[0], columns[1], new_shape)


def reduced(spans: Ints, width: int, step: int, new_shape: Shape) -> Ints:
    """The cells of `step` pixels each way that hold any of the set."""
    rows, lefts, rights = rows_of(spans, width)
    return in_rows(rows // step, lefts // step, -(-rights // step), new_shape)


def ranges(firsts: Longs, counts: Longs) -> tuple[Longs, Longs]:
    """Ranges of numbers, one after the other: each number's range, and the number."""
    owners = np.repeat(np.arange(len(counts)), counts)
    return owners, np.arange(len(owners)) + (firsts + counts - np.cumsum(counts))[owners]


def overlaps(spans: Ints, others: Ints) -> tuple[Longs, Longs]:
    """For each overlap of `spans` with sorted `others`: the index in `others`, and its length."""
    firsts = np.searchsorted(others[:, 1], spans[:, 0], "right")
    own, other = ranges(firsts, np.searchsorted(others[:, 0], spans[:, 1]) - firsts)
    starts = np.maximum(spans[own, 0], others[other, 0])
    return other, (np.minimum(spans[own, 1], others[other, 1]) - starts).astype(np.int64)


@kernel
def _join_rows(spans: Ints, width: int, parents: Ints) -> None:
    """Join each span to those that it touches in the row below."""
    first = 0
    for i in range(len(spans)):
        while first < len(spans) and spans[first, 1] <= spans[i, 0] + width:
            first += 1
        below = first
        while below < len(spans) and spans[below, 0] < spans[i, 1] + width + 2:
            join(parents, i, below)
            below += 1


def parts(spans: Ints, width: int) -> Ints:
    """For each span, the number of its connected part. Pixels that meet at a corner connect."""
    numbers = np.arange(len(spans), dtype=np.int32)
    _join_rows(frozen(spans), int(width), numbers)
    number_sets(numbers)
    return numbers


def joined_to(spans: Ints, seeds: Ints, width: int) -> Ints:
    """The connected parts of a set that hold a pixel of `seeds`."""
    numbers, is_seeded = parts(spans, width), np.zeros(len(spans), np.bool_)
    seeded = np.searchsorted(spans[:, 1], intersection(spans, seeds)[:, 0], "right")
    is_seeded[numbers[seeded]] = True
    return frozen(spans.compress(is_seeded[numbers], axis=0))


def of_runs(runs: Runs) -> Ints:
    """Each run's start and stop. Unlike a set's spans, these touch."""
    stride = int(runs.ends[-1]) + 1
    origins = np.arange(len(runs.row_starts) - 1, dtype=np.int32) * stride
    spans = np.empty((2, len(runs.ends)), np.int32)  # so that each column is quick to search
    spans[1] = runs.ends + np.repeat(origins, np.diff(runs.row_starts))
    spans[0, 1:] = spans[1, :-1]
    spans[0, runs.row_starts[:-1]] = origins
    return spans.T


def of_mask(mask: Bools) -> Ints:
    height, width = mask.shape
    line = np.zeros(height * (width + 1) + 1, np.bool_)
    line[1:].reshape(height, width + 1)[:, :width] = mask
    changes = np.flatnonzero(line[1:] != line[:-1])
    return frozen(changes.astype(np.int32).reshape(-1, 2))


@kernel
def fill(spans: Ints, value: int, image: Bytes) -> None:
    """Set these pixels of an (H, W) image."""
    for i in range(len(spans)):
        y, left = divmod(spans[i, 0], image.shape[1] + 1)
        pixels = image[y, left:]
        for x in range(spans[i, 1] - spans[i, 0]):
            pixels[x] = value


def painted(spans: Ints, value: int, shape: Shape) -> Bytes:
    image = np.zeros(shape, np.uint8)
    fill(spans, value, image)
    return image
