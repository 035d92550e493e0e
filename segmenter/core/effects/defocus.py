"""Blurring a background without letting the object bleed into it.

Only background pixels are averaged, and the sum is divided by their weight (normalised
convolution). The blur runs on cells a fraction of its width, so a wide one costs no more.
"""

import math
from itertools import pairwise

import numpy as np

from segmenter.arrays import Bytes, Floats
from segmenter.core.filters import gaussian_blur
from segmenter.core.matting.matte import Matte
from segmenter.core.runtime.jit import flat, frozen, kernel
from segmenter.core.runtime.threads import ThreadPool

_CELLS_PER_SIGMA = 2
_CELLS_PER_LENS_SIGMA = 6  # a disc has a crisp rim, which needs finer cells
_BLUR_SIGMAS = 3.5
# Background beside the object may be tinted by it, so it counts only where there is no other.
_NEAR_WEIGHT = np.float32(1e-4)
_PIXELS_PER_NEAR_PIXEL = 700  # of the longer side
_STRENGTHS = (0, 1 / 16, 1 / 8, 1 / 4, 1 / 2, 3 / 4, 1)  # a blur that fades is mixed from these
_CHUNK_PIXELS = 1 << 18
_BLOCK = 64  # pixels that take a quick path together if all are object or all background


@kernel
def _sum_cells(
    rgb: Bytes,
    alpha: Bytes,
    opacity: Bytes,
    cell: int,
    near: int,
    lens: bool,
    top: int,
    bottom: int,
    line: Floats,
    sums: Floats,
) -> None:
    """Total the weighted R, G, B and 1 of the background in these rows of cells.

    For a lens, the levels are cubed: light adds, so that highlights spread into bright discs.
    """
    height, width = opacity.shape
    red, green, blue, total = flat(line[0]), flat(line[1]), flat(line[2]), flat(line[3])
    weight = flat(line[4])
    for row in range(top, bottom):
        for x in range(width):
            red[x] = green[x] = blue[x] = total[x] = 0
        for y in range(row * cell, min(height, (row + 1) * cell)):
            colour, level, here = (
                flat(rgb[y]),
                flat(alpha[min(y, len(alpha) - 1)]),
                flat(opacity[y]),
            )
            above, below = flat(opacity[max(y - near, 0)]), flat(opacity[min(y + near, height - 1)])
            for x in range(width):
                clear = np.float32((above[x] | below[x]) == 0) + _NEAR_WEIGHT
                weight[x] = clear * np.float32(here[x] == 0) * np.float32(level[x])
            for x in range(width - near):
                weight[x] *= _NEAR_WEIGHT if here[x + near] else np.float32(1)
            for x in range(width - near):
                weight[x + near] *= _NEAR_WEIGHT if here[x] else np.float32(1)
            for x in range(width):
                r, g = np.float32(colour[3 * x]), np.float32(colour[3 * x + 1])
                b = np.float32(colour[3 * x + 2])
                red[x] += weight[x] * (r * r * r if lens else r)
                green[x] += weight[x] * (g * g * g if lens else g)
                blue[x] += weight[x] * (b * b * b if lens else b)
                total[x] += weight[x]
        cells = flat(sums[row])
        for column in range(sums.shape[1]):
            r = g = b = n = np.float32(0)
            for x in range(column * cell, min(width, (column + 1) * cell)):
                r, g, b, n = r + red[x], g + green[x], b + blue[x], n + total[x]
            cells[4 * column], cells[4 * column + 1] = r, g
            cells[4 * column + 2], cells[4 * column + 3] = b, n


@kernel
def _sum_discs(
    sums: Floats, radius: float, top: int, bottom: int, line: Floats, out: Floats
) -> None:
    """A disc is a row of columns, each as tall as the one outside it and a little more."""
    rows, size, reach = len(sums), 4 * sums.shape[1], int(radius)
    source, column, total = flat(sums), flat(line), flat(out)
    for row in range(top, bottom):
        for i in range(size):
            column[4 * reach + i] = source[row * size + i]
        height = 0
        for across in range(reach, -1, -1):
            while (height + 1) ** 2 + across**2 <= radius**2:
                height += 1
                for other in (row - height, row + height):
                    for i in range(size if 0 <= other < rows else 0):
                        column[4 * reach + i] += source[other * size + i]
            share = np.float32(1 if across else 0.5)
            for i in range(size):
                both = column[4 * (reach - across) + i] + column[4 * (reach + across) + i]
                total[row * size + i] += share * both


@kernel
def _normalise(sums: Floats) -> None:
    """Divide by the weight. The fourth value is then 1, or 0 where there was no weight."""
    value = flat(sums)
    for at in range(0, sums.size, 4):
        scale = np.float32(1) / max(value[at + 3], np.float32(1e-30))
        for i in range(4):
            value[at + i] *= scale


@kernel
def _widen(means: Floats, cell: int, wide: Floats) -> None:
    """Interpolate a row of cells to a row of pixels: R, G and B, then all the fourth values."""
    mean, out, width = flat(means), flat(wide), len(wide) // 4
    for x in range(width):
        place = max((x + 0.5) / cell - 0.5, 0.0)
        left, right = 4 * int(place), 4 * min(int(place) + 1, len(means) - 1)
        share = np.float32(place - int(place))
        for c in range(3):
            out[3 * x + c] = mean[left + c] + share * (mean[right + c] - mean[left + c])
        out[3 * width + x] = mean[left + 3] + share * (mean[right + 3] - mean[left + 3])


@kernel
def _compose_rows(
    rgb: Bytes, opacity: Bytes, above: Floats, below: Floats, downs: Floats, out: Bytes
) -> None:
    """Interpolate between two widened rows, and lay the object over the result."""
    width, upper, lower = out.shape[1], flat(above), flat(below)
    for y in range(len(out)):
        colour, level, byte, down = flat(rgb[y]), flat(opacity[y]), flat(out[y]), downs[y]
        for start in range(0, width, _BLOCK):
            stop, unknown = min(start + _BLOCK, width), 0
            least, most = np.uint8(255), np.uint8(0)
            for x in range(start, stop):
                least, most = min(least, level[x]), max(most, level[x])
                unknown += upper[3 * width + x] + lower[3 * width + x] < np.float32(1.999)
            if least == 255:
                for i in range(3 * start, 3 * stop):
                    byte[i] = colour[i]
            elif most == 0 and unknown == 0:
                for i in range(3 * start, 3 * stop):
                    byte[i] = np.int32(upper[i] + down * (lower[i] - upper[i]) + np.float32(0.5))
            else:
                for x in range(start, stop):
                    behind, at = (255 - level[x]) / 255, 3 * width + x
                    kept = 1 - behind * (upper[at] + down * (lower[at] - upper[at]))
                    for i in range(3 * x, 3 * x + 3):
                        blurred = upper[i] + down * (lower[i] - upper[i])
                        byte[i] = np.int32(behind * blurred + kept * colour[i] + 0.5)


def _compose(rgb: Bytes, opacity: Bytes, means: Floats, cell: int, pool: ThreadPool) -> Bytes:
    height, width = opacity.shape
    places = ((np.arange(height) + 0.5) / cell - 0.5).clip(0, len(means) - 1)
    downs = (places % 1).astype(np.float32)
    starts = np.searchsorted(places, np.arange(len(means) + 1)).tolist()
    out = np.empty_like(rgb)

    def compose(top: int, bottom: int) -> None:
        above, below = np.empty((2, 4 * width), np.float32)
        _widen(means[top], cell, below)
        for row in range(top, bottom):
            above, below, rows = below, above, slice(starts[row], starts[row + 1])
            _widen(means[min(row + 1, len(means) - 1)], cell, below)
            _compose_rows(rgb[rows], opacity[rows], above, below, downs[rows], out[rows])

    pool.spans(compose, len(means), max(4, _CHUNK_PIXELS // (width * cell)))
    return out


def _background(
    rgb: Bytes, alpha: Bytes, opacity: Bytes, sigma: float, lens: bool, near: int, pool: ThreadPool
) -> tuple[Floats, int]:
    """The blurred background's cells, and their size."""
    height, width = opacity.shape
    cell = max(1, int(sigma / (_CELLS_PER_LENS_SIGMA if lens else _CELLS_PER_SIGMA)))
    rows, columns = -(-height // cell), -(-width // cell)
    sums, chunk = np.zeros((rows, columns, 4), np.float32), max(1, _CHUNK_PIXELS // width)

    def sum_cells(top: int, bottom: int) -> None:
        line = np.empty((5, width), np.float32)
        _sum_cells(rgb, alpha, opacity, cell, near, lens, top, bottom, line, sums)

    pool.spans(sum_cells, rows, max(1, chunk // cell))
    if lens:
        radius, means = 2 * sigma / cell, np.zeros_like(sums)  # as wide as the Gaussian
        size = 4 * (columns + 2 * int(radius))
        pool.part(1, 1).spans(
            lambda a, b: _sum_discs(sums, radius, a, b, np.zeros(size, np.float32), means),
            rows,
            chunk,
        )
    else:
        reach = int(_BLUR_SIGMAS * sigma / cell) + 1
        means = gaussian_blur(sums, sigma / cell, reach=reach, extend=False)
    _normalise(means)
    return np.cbrt(means, out=means) if lens else means, cell


def defocus(
    rgb: Bytes,
    alpha: Bytes | None,
    matte: Matte,
    sigma: float,
    strengths: Floats,
    pool: ThreadPool,
    *,
    lens: bool,
) -> Bytes:
    """RGB, blurred behind the matte by `sigma` pixels times each row's strength, from 0 to 1."""
    height, width = matte.opacity.shape
    rgb, opacity = frozen(rgb), frozen(matte.opacity)
    near = max(2, round(max(height, width) / _PIXELS_PER_NEAR_PIXEL))

    def blurred(strength: float, top: int, bottom: int, pool: ThreadPool) -> Bytes:
        if strength * sigma == 0:
            return rgb[top:bottom].copy()
        margin = math.ceil((_BLUR_SIGMAS + 1) * strength * sigma) + 1
        rows = slice(max(top - margin, 0), bottom + margin)
        shown = frozen(np.ones((1, width), np.uint8) if alpha is None else alpha[rows])
        means, cell = _background(
            rgb[rows], shown, opacity[rows], strength * sigma, lens, near, pool.part(0, 0.4)
        )
        out = _compose(rgb[rows], opacity[rows], means, cell, pool.part(0.4, 1))
        out = out[top - rows.start : bottom - rows.start]
        matte.restore_colours(rgb, out, top)
        return out

    if strengths.min() == 1:
        return blurred(1, 0, height, pool)
    out = np.empty_like(rgb)
    stage = np.searchsorted(_STRENGTHS, strengths, "right") - 1
    for top, bottom in pairwise([0, *(np.flatnonzero(np.diff(stage)) + 1).tolist(), height]):
        part, (weak, *stronger) = pool.part(top / height, bottom / height), _STRENGTHS[stage[top] :]
        out[top:bottom] = blurred(weak, top, bottom, part.part(0, 0.5))
        if stronger:
            shares = (strengths[top:bottom] - weak) / np.float32(stronger[0] - weak)
            _mix(blurred(stronger[0], top, bottom, part.part(0.5, 1)), shares, out[top:bottom])
    return out


@kernel
def _mix(other: Bytes, shares: Floats, out: Bytes) -> None:
    for y in range(len(out)):
        mixed, added, share = flat(out[y]), flat(other[y]), shares[y]
        for i in range(3 * out.shape[1]):
            level = np.float32(mixed[i])
            mixed[i] = np.int32(level + share * (np.float32(added[i]) - level) + np.float32(0.5))
