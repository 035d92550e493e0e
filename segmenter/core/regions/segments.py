"""Segments with the totals of their colours or bands."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from segmenter.arrays import Bytes, Doubles, Ints
from segmenter.core.regions.runs import Runs, relabelled, run_lengths
from segmenter.core.runtime.jit import flat, frozen, kernel
from segmenter.core.runtime.lanes import WIDTH, first, load_triples, splat, total, where
from segmenter.core.runtime.threads import ThreadPool

_BAND_PIXELS = 1 << 20
_LONGEST_SUM = 1 << 16  # pixels whose levels float32 adds exactly


class Segments(NamedTuple):
    runs: Runs
    totals: Doubles  # (count, 4): pixels, and their sums of R, G and B

    def joined(self, numbers: Ints) -> "Segments":
        """With those that get the same new number made one."""
        return Segments(relabelled(self.runs, numbers), joined_totals(self.totals, numbers))


def joined_totals(totals: Doubles, numbers: Ints) -> Doubles:
    return np.stack([np.bincount(numbers, column) for column in totals.T], axis=1, dtype=np.float64)


@kernel
def _add_rows(runs: Runs, rgb: Bytes, top: int, bottom: int, totals: Doubles) -> None:
    end, level, sums, width = flat(runs.ends), flat(rgb), flat(totals), rgb.shape[1]
    last = rgb.size // 3 - WIDTH  # from here on, a whole vector would leave the picture
    for y in range(top, bottom):
        stop = y * width
        for run in range(runs.row_starts[y], runs.row_starts[y + 1]):
            pixel, stop, at = stop, y * width + end[run], 4 * flat(runs.indices)[run]
            if at < 0:
                continue
            sums[at] += stop - pixel
            while pixel < min(stop, last):
                reds = greens = blues = splat(0)
                part_stop = min(stop, last, pixel + _LONGEST_SUM)
                for start in range(pixel, part_stop, WIDTH):
                    red, green, blue = load_triples(rgb, 3 * start)
                    within = first(part_stop - start)
                    reds += where(within, red, 0)
                    greens += where(within, green, 0)
                    blues += where(within, blue, 0)
                sums[at + 1] += total(reds)
                sums[at + 2] += total(greens)
                sums[at + 3] += total(blues)
                pixel = part_stop
            for i in range(3 * pixel, 3 * stop):
                sums[at + 1 + i % 3] += level[i]


def segments_with_totals(runs: Runs, count: int, rgb: Bytes, pool: ThreadPool) -> Segments:
    height, width = rgb.shape[:2]

    def add_rows(top: int, bottom: int) -> Doubles:
        totals = np.zeros((count, 4))
        _add_rows(runs, frozen(rgb), top, bottom, totals)
        return totals

    # Each band has a table of its own, so many segments get few bands. Whole sums have no order.
    bands = pool.spans(add_rows, height, max(_BAND_PIXELS, 64 * count) // width + 1)
    return Segments(runs, sum(bands[1:], bands[0]))


def band_sums(
    runs: Runs, count: int, values: NDArray[Any], bands: tuple[int, ...], pool: ThreadPool
) -> Doubles:
    """(count, bands): each segment's sums of some of the (H, W, B) values."""
    lengths = run_lengths(runs)
    starts, pixels = lengths.cumsum(dtype=np.int64) - lengths, values.reshape(-1, values.shape[2])

    def add_band(i: int) -> Doubles:
        with np.errstate(all="ignore"):  # transparent pixels may hold anything
            of_runs = np.add.reduceat(pixels[:, bands[i]], starts, dtype=np.float64)
        return np.asarray(np.bincount(runs.indices + 1, of_runs, count + 1)[1:], np.float64)

    return np.stack(pool.map(add_band, len(bands)), axis=1)
