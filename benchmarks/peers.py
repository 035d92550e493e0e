"""Other segmenters, and one plain way to bring any of them to a given number of regions."""

import heapq
import os
import subprocess
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
from skimage import measure, segmentation

from segmenter.arrays import Bytes, Doubles, Ints

SCIKIT_IMAGE: dict[str, Callable[[Bytes], Ints]] = {
    "felzenszwalb": lambda rgb: segmentation.felzenszwalb(rgb, scale=60, sigma=0.8, min_size=20),
    "quickshift": lambda rgb: segmentation.quickshift(rgb, ratio=0.5, kernel_size=3, max_dist=6),
    "SLIC": lambda rgb: segmentation.slic(rgb, n_segments=800),
}

_EDISON = """
import sys, time, numpy, pymeanshift, PIL.Image
rgb = numpy.array(PIL.Image.open(sys.argv[1]))
start = time.perf_counter()
pymeanshift.segment(rgb, int(sys.argv[2]), 7, 20, pymeanshift.SPEEDUP_NO)
print(time.perf_counter() - start)
"""
EDISON_PYTHON = os.environ.get("EDISON_PYTHON")  # it is GPL, so it has its own environment


def edison_seconds(path: Path, spatial: int) -> float:
    command = [str(EDISON_PYTHON), "-c", _EDISON, str(path), str(spatial)]
    return float(subprocess.run(command, check=True, capture_output=True).stdout)


def merged_by_ward(labels: Ints, colours: Doubles, counts: Iterable[int]) -> list[Ints]:
    """Join the neighbours that add least squared error, down to each of the falling `counts`."""
    labels = measure.label(labels, background=-1, connectivity=1) - 1
    sizes = np.bincount(labels.ravel()).astype(float)
    sums = np.stack([np.bincount(labels.ravel(), each) for each in colours.reshape(-1, 3).T], 1)
    touching: list[set[int]] = [set() for _ in sizes]
    for one, other in ((labels[1:], labels[:-1]), (labels[:, 1:], labels[:, :-1])):
        for a, b in set(zip(one[one != other].tolist(), other[one != other].tolist(), strict=True)):
            touching[a].add(b)
            touching[b].add(a)

    def priced(a: int, b: int) -> tuple[float, int, int, float]:
        gap = sums[a] / sizes[a] - sums[b] / sizes[b]
        return gap @ gap / (1 / sizes[a] + 1 / sizes[b]), a, b, sizes[a] + sizes[b]

    heap = sorted(priced(a, b) for a, others in enumerate(touching) for b in others if a < b)
    owners, left, levels = np.arange(len(sizes)), len(sizes), []
    for count in counts:
        while left > count:
            _, a, b, size = heapq.heappop(heap)
            if b in touching[a] and size == sizes[a] + sizes[b]:
                sizes[a], sums[a], owners[owners == b] = sizes[a] + sizes[b], sums[a] + sums[b], a
                touching[a], touching[b], left = (
                    (touching[a] | touching[b]) - {a, b},
                    set(),
                    left - 1,
                )
                for other in touching[a]:
                    touching[other] = touching[other] - {b} | {a}
                    heapq.heappush(heap, priced(a, other))
        levels.append(owners[labels])
    return levels
