"""Sums over each region and each border. Merging two of either adds their rows."""

import math
from typing import NamedTuple

import numpy as np

from segmenter.arrays import Bytes, Floats, Ints
from segmenter.core.colour import mean_features
from segmenter.core.merging.cues import DESCRIPTOR_SIZE, find_cues
from segmenter.core.merging.likeness import NO_LIKENESS, Likeness, Meaning, likeness_of
from segmenter.core.merging.reduced import cell_planes, reduce
from segmenter.core.regions.graph import Graph, region_graph, slot_of
from segmenter.core.regions.runs import sample_labels
from segmenter.core.regions.segments import Segments
from segmenter.core.runtime.jit import flat, frozen, kernel
from segmenter.core.runtime.threads import ThreadPool

# A region's columns. Those from CELLS on are sums over its cells in the reduced copy.
AREA, LUMA, CHROMA_U, CHROMA_V, PERIMETER, FRAME = range(6)
CELLS, X, Y, OUTLINE_INSIDE, DESCRIPTOR_SQUARED, DESCRIPTOR = range(6, 12)
HISTOGRAM, BINS = 32, 64  # of chroma, 8×8
REGION_COLUMNS = HISTOGRAM + BINS
# A border's columns, summed over its pixel sides in the reduced copy.
SIDES, LEVEL_SIDES, OUTLINE, OUTLINE_SQUARED, OUTLINE_LOGIT, STEP, BORDER_COLUMNS = range(7)


class Evidence(NamedTuple):
    regions: Floats  # (n, REGION_COLUMNS)
    borders: Floats  # (m, BORDER_COLUMNS)
    pairs: Ints  # (m, 2): the regions on each side of a border
    side: float  # of a square as large as the reduced copy, in its pixels
    contrast: float  # levels
    likeness: Likeness = NO_LIKENESS


@kernel
def _sum_regions(labels: Ints, planes: Floats, cues: Floats, outline: Floats, sums: Floats) -> None:
    _, rows, columns = planes.shape
    label, cue, plane, total = flat(labels), flat(cues), flat(planes), flat(sums)
    for y in range(rows):
        for x in range(columns):
            region = label[(2 * y + x % 2) * 2 * columns + 2 * x + y % 2]
            if region < 0:
                continue
            row, cell = region * REGION_COLUMNS, y * columns + x
            total[row + CELLS] += np.float32(1)
            total[row + X] += np.float32(x / columns)
            total[row + Y] += np.float32(y / rows)
            total[row + OUTLINE_INSIDE] += flat(outline)[cell]
            squares = np.float32(0)
            for entry in range(DESCRIPTOR_SIZE):
                value = cue[(y * (1 + DESCRIPTOR_SIZE) + 1 + entry) * columns + x]
                total[row + DESCRIPTOR + entry] += value
                squares += value * value
            total[row + DESCRIPTOR_SQUARED] += squares
            # Bins narrow towards the picture's mean chroma, where most cells are.
            u, v = plane[rows * columns + cell], plane[2 * rows * columns + cell]
            u, v = 3.5 + 3.499 * u / (abs(u) + 0.8), 3.5 + 3.499 * v / (abs(v) + 0.8)
            at, u, v = row + HISTOGRAM + 8 * int(u) + int(v), u - int(u), v - int(v)
            total[at] += (1 - u) * (1 - v)
            total[at + 1] += (1 - u) * v
            total[at + 8] += u * (1 - v)
            total[at + 9] += u * v


@kernel
def _sum_borders(
    labels: Ints, pixels: Bytes, cues: Floats, outline: Floats, graph: Graph, sums: Floats
) -> None:
    height, width, channels = pixels.shape
    label, pixel, total = flat(labels), flat(pixels), flat(sums)
    for down in range(2):
        step = width if down else 1
        for y in range(height - down):
            for x in range(width - 1 + down):
                here = y * width + x
                one, other = label[here], label[here + step]
                if one == other or min(one, other) < 0:
                    continue
                border = flat(graph.table)[slot_of(graph, one, other)]
                if border < 0:  # they touch only in the reduced copy
                    continue
                row, cell_y, cell_x = border * BORDER_COLUMNS, y >> 1, x >> 1
                next_y, next_x = y + down >> 1, x + 1 - down >> 1
                chance = max(outline[cell_y, cell_x], outline[next_y, next_x])
                change = 0
                for i in range(here * channels, here * channels + 3):
                    change += abs(np.int64(pixel[i]) - pixel[i + step * channels])
                total[row + SIDES] += 1
                total[row + LEVEL_SIDES] += down
                total[row + OUTLINE] += chance
                total[row + OUTLINE_SQUARED] += chance * chance
                total[row + OUTLINE_LOGIT] += max(cues[cell_y, 0, cell_x], cues[next_y, 0, next_x])
                total[row + STEP] += change


def gather(
    rgb: Bytes,
    alpha: Bytes | None,
    segments: Segments,
    pool: ThreadPool,
    meaning: Meaning | None = None,
) -> Evidence:
    count, totals = len(segments.totals), segments.totals
    pixels = frozen(reduce(rgb, alpha))
    planes, contrast = cell_planes(pixels)
    cues = find_cues(planes, pool)
    outline = (0.5 + 0.5 * np.tanh(cues[:, 0] / 2)).astype(np.float32)
    graph = region_graph(segments.runs, count, pool)
    labels = sample_labels(segments.runs, *pixels.shape[:2])
    regions = np.zeros((count, REGION_COLUMNS), np.float32)
    borders = np.zeros((len(graph.pairs), BORDER_COLUMNS), np.float32)
    _sum_regions(labels, planes, cues, outline, regions)
    _sum_borders(labels, pixels, cues, outline, graph, borders)
    regions[:, AREA] = totals[:, 0] / totals[:, 0].sum()
    regions[:, [LUMA, CHROMA_U, CHROMA_V]] = mean_features(totals) * regions[:, [AREA]]
    frame = np.concatenate([labels[0], labels[-1], labels[:, 0], labels[:, -1]])
    regions[:, FRAME] = np.bincount(frame + 1, minlength=count + 1)[1:]
    regions[:, PERIMETER] = np.bincount(graph.pairs.ravel(), borders[:, SIDES].repeat(2), count)
    side = math.sqrt(max(1, 4 * float(regions[:, CELLS].sum())))
    likeness = NO_LIKENESS
    if meaning:
        likeness = likeness_of(meaning, segments.runs, count, graph.pairs, borders[:, SIDES])
    return Evidence(regions, borders, graph.pairs, side, contrast, likeness)
