"""Finding objects of any size, on a copy of the picture in which they have a handy one.

That makes the result much the same at any resolution, averages out grain and noise on large
objects, and keeps large pictures quick.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from segmenter.arrays import Bools, Doubles, Floats, Ints
from segmenter.core.counting.filters import reduced
from segmenter.core.counting.ground import Relief, relief_of
from segmenter.core.counting.objects import Objects, objects_in, typical
from segmenter.core.counting.stage import are_things, has_stage, inside_stage
from segmenter.core.runtime.jit import flat, inline, kernel
from segmenter.core.runtime.threads import ThreadPool

_FIRST_LOOK = 1 << 19  # pixels
_SPARE, _SMALL, _HANDY, _LARGE = 6, 8, 16, 32  # radii in the copy's pixels
_FAINT, _CLEAR = 8, 12  # standard deviations of the ground
_LEAST_SIDE = 48


class Subject(NamedTuple):
    """What is looked at."""

    values: NDArray[Any]  # (H, W, C)
    valid: Bools | None
    sign: int  # 1 for bright objects, -1 for dark ones, 0 to find out
    alike: bool  # whether the channels share one unit

    def relief(self, step: int) -> Relief:
        """The heights above the ground, in a copy that is `step` times smaller."""
        values, valid = self.values, self.valid
        if valid is not None and valid.any():
            usual = np.median(values[valid][:: 1 + valid.size // 10_000], axis=0)
            values = np.where(valid[:, :, None], values, usual.astype(values.dtype))
        valid = None if valid is None else reduced(valid, step) > 0.5
        values = reduced(values, step)
        channels = [values[:, :, channel] for channel in range(values.shape[2])]
        if np.result_type(values.dtype, np.float32) != np.float32:
            channels = [each - np.float64(each.min()) for each in channels]  # keeps small steps
        return relief_of(
            [np.ascontiguousarray(each, np.float32) for each in channels],
            valid,
            sign=self.sign,
            quantum=float(self.values.dtype.kind != "f"),
            alike=self.alike,
        )


def find_objects(subject: Subject, pool: ThreadPool) -> tuple[Ints, float]:
    """Each pixel's object, and the typical object's area, which is 0 if there is none."""
    found, step = _at_handy_size(subject, pool)
    pool.progress.report(0.5)
    labels = _enlarged(found, step, subject, pool.part(0.5, 0.7))
    if has_stage(found.patches):
        inside = inside_stage(labels)
        staged = subject._replace(valid=inside if subject.valid is None else inside & subject.valid)
        on_stage, finer = _at_handy_size(staged, pool)
        if on_stage.clarity > _FAINT and are_things(on_stage.patches):
            found, step = on_stage, finer
            labels = _enlarged(found, step, staged, pool.part(0.7, 1))
    areas = found.patches.areas(len(found.levels))[1:] * np.float64(step**2)
    return labels, typical(areas, areas, found.levels[1:]) if len(areas) else 0


def _at_handy_size(subject: Subject, pool: ThreadPool) -> tuple[Objects, int]:
    """The objects in a reduced copy, and how many times smaller that is."""
    height, width = subject.values.shape[:2]

    def look(step: int) -> Objects:
        pool.progress.check()
        return objects_in(subject.relief(step), step)

    step = math.ceil(math.sqrt(height * width / _FIRST_LOOK))
    found = look(step)
    while step > 1 and found.radius < _SMALL:
        finer = max(1, min(step // 2, round(step * found.radius / _HANDY)))
        closer = look(finer)
        if closer.clarity < min(found.clarity, _FAINT):
            break
        found, step = closer, finer
    coarser = step
    # Faint objects need the averaging. Nearly clear ones get it too, if they have pixels to spare.
    while found.radius > _LARGE or found.clarity < (_CLEAR if found.radius > _SPARE else _FAINT):
        coarser = max(2 * coarser, round(step * found.radius / _HANDY))
        if min(height, width) < coarser * _LEAST_SIDE:
            break
        wider = look(coarser)
        if wider.clarity > min(found.clarity, _FAINT):
            found, step = wider, coarser
        elif found.radius:
            break
    return found, step


@inline
def _cell(place: int, step: int, cells: int) -> tuple[int, int, float]:
    """The two cells that a pixel lies between, and its share of the way to the second."""
    between = max((place + 0.5) / step - 0.5, 0.0)
    first = int(between)
    return first, min(first + 1, cells - 1), between - first


@kernel
def _enlarge_rows(
    labels: Ints, levels: Doubles, heights: Floats, step: int, top: int, bottom: int, out: Ints
) -> None:
    rows, columns = labels.shape
    label, height = flat(labels), flat(heights)
    for y in range(top, bottom):
        upper, lower, down = _cell(y, step, rows)
        row = flat(out[y])
        for x in range(out.shape[1]):
            left, right, across = _cell(x, step, columns)
            above, below = upper * columns, lower * columns
            corners = (above + left, above + right, below + left, below + right)
            best = label[corners[0]]
            if not best == label[corners[1]] == label[corners[2]] == label[corners[3]]:
                up, back = 1 - down, 1 - across
                weights = (up * back, up * across, down * back, down * across)
                most = -1.0
                for corner in corners:
                    weight = 0.0
                    for i in range(4):
                        weight += weights[i] * (label[corners[i]] == label[corner])
                    if label[corner] and weight > most:
                        best, most = label[corner], weight
                excess, margin = 0.0, levels[best] / 50
                for i in range(4):
                    over = height[corners[i]] - levels[best] / 2
                    over = max(over, margin) if label[corners[i]] else min(over, -margin)
                    excess += weights[i] * over
                best *= excess > 0
            row[x] = best


def _enlarged(found: Objects, step: int, subject: Subject, pool: ThreadPool) -> Ints:
    """The labels at full size. Outlines pass between the copy's pixels where the heights say."""
    out = labels = found.patches.image()
    if step > 1:
        out = np.empty(subject.values.shape[:2], np.int32)
        pool.spans(
            lambda top, bottom: _enlarge_rows(labels, *found[1:3], step, top, bottom, out),
            len(out),
            128,
        )
    return out if subject.valid is None else out * subject.valid
