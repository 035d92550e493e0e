"""Each segment's position, extent and colour spread, summed run by run."""

import numpy as np

from segmenter.arrays import Bytes, Longs
from segmenter.core.regions.runs import Runs
from segmenter.core.runtime.jit import flat, frozen, kernel
from segmenter.core.runtime.threads import ThreadPool

_BAND_PIXELS = 1 << 21


@kernel
def _add_rows(runs: Runs, rgb: Bytes, top: int, bottom: int, sums: Longs, boxes: Longs) -> None:
    end, label, source = flat(runs.ends), flat(runs.indices), flat(rgb)
    total, box = flat(sums), flat(boxes)
    for y in range(top, bottom):
        stop = np.int64(0)
        for run in range(runs.row_starts[y], runs.row_starts[y + 1]):
            start, stop, segment = stop, np.int64(end[run]), np.int64(label[run])
            if segment < 0:
                continue
            red = green = blue = np.int64(0)
            for x in range(y * rgb.shape[1] + start, y * rgb.shape[1] + stop):
                red += np.int64(source[3 * x]) * source[3 * x]
                green += np.int64(source[3 * x + 1]) * source[3 * x + 1]
                blue += np.int64(source[3 * x + 2]) * source[3 * x + 2]
            at = 5 * segment
            total[at] += (start + stop - 1) * (stop - start) // 2
            total[at + 1] += y * (stop - start)
            total[at + 2] += red
            total[at + 3] += green
            total[at + 4] += blue
            at = 4 * segment
            box[at], box[at + 1] = min(box[at], start), min(box[at + 1], y)
            box[at + 2], box[at + 3] = max(box[at + 2], stop), y + 1


def moments(runs: Runs, rgb: Bytes, count: int, pool: ThreadPool) -> tuple[Longs, Longs]:
    """For each segment, the sums of x, y, R², G² and B², and its left, top, right and bottom."""
    height, width = rgb.shape[:2]
    sums = np.zeros((count, 5), np.int64)
    boxes = np.tile(np.array([width, height, 0, 0], np.int64), (count, 1))
    ThreadPool(1, pool.progress).spans(  # one thread, as segments reach across bands
        lambda top, bottom: _add_rows(runs, frozen(rgb), top, bottom, sums, boxes),
        height,
        max(1, _BAND_PIXELS // width),
    )
    return sums, boxes
