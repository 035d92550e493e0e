"""Blurring a background without letting the object bleed into it.

Only background pixels are averaged, and the sum is divided by their weight (normalised
convolution). The blur runs on cells a fraction of its width, so a wide one costs no more.
"""

import numpy as np

from segmenter.arrays import Bytes, Floats
from segmenter.core.effects.matte import BACKGROUND, NEAR_OBJECT, Matte, cut_out
from segmenter.core.runtime.jit import flat, frozen, kernel
from segmenter.core.runtime.threads import ThreadPool

_CELLS_PER_SIGMA = 2
_BLUR_SIGMAS = 3.5
# Background beside the object may be tinted by it, so it counts only where there is no other.
_NEAR_WEIGHT = np.float32(1e-4)
_CHUNK_PIXELS = 1 << 18
_BLOCK = 64  # pixels that take a quick path together if all are object or all background


@kernel
def _sum_cells(
    rgb: Bytes,
    alpha: Bytes,
    matte: Matte,
    cell: int,
    top: int,
    bottom: int,
    line: Floats,
    sums: Floats,
) -> None:
    """Total the weighted R, G, B and 1 of the background in these rows of cells."""
    height, width = matte.zones.shape
    red, green, blue, total = flat(line[0]), flat(line[1]), flat(line[2]), flat(line[3])
    for row in range(top, bottom):
        for x in range(width):
            red[x] = green[x] = blue[x] = total[x] = 0
        for y in range(row * cell, min(height, (row + 1) * cell)):
            colour, level = flat(rgb[y]), flat(alpha[min(y, len(alpha) - 1)])
            zone, opacity = flat(matte.zones[y]), flat(matte.opacity[y])
            for x in range(width):
                near = np.float32((zone[x] == NEAR_OBJECT) & (opacity[x] == 0)) * _NEAR_WEIGHT
                weight = (np.float32(zone[x] == BACKGROUND) + near) * np.float32(level[x])
                red[x] += weight * np.float32(colour[3 * x])
                green[x] += weight * np.float32(colour[3 * x + 1])
                blue[x] += weight * np.float32(colour[3 * x + 2])
                total[x] += weight
        cells = flat(sums[row])
        for column in range(sums.shape[1]):
            r = g = b = weight = np.float32(0)
            for x in range(column * cell, min(width, (column + 1) * cell)):
                r, g, b, weight = r + red[x], g + green[x], b + blue[x], weight + total[x]
            cells[4 * column], cells[4 * column + 1] = r, g
            cells[4 * column + 2], cells[4 * column + 3] = b, weight


@kernel
def _blur_rows(
    sums: Floats, weights: Floats, top: int, bottom: int, line: Floats, means: Floats
) -> None:
    """Blur the sums and divide by the weight. The fourth value is then 1, or 0 with no weight."""
    rows, size, reach = len(sums), 4 * sums.shape[1], len(weights) // 2
    source, padded, mean = flat(sums), flat(line), flat(means)
    for row in range(top, bottom):
        for i in range(size):
            padded[4 * reach + i] = 0
        for other in range(max(0, row - reach), min(rows, row + reach + 1)):
            weight = weights[other - row + reach]
            for i in range(size):
                padded[4 * reach + i] += weight * source[other * size + i]
        for k in range(len(weights)):
            weight = weights[k]
            for i in range(size):
                mean[row * size + i] += weight * padded[4 * k + i]
        for at in range(row * size, (row + 1) * size, 4):
            scale = np.float32(1) / max(mean[at + 3], np.float32(1e-30))
            for i in range(4):
                mean[at + i] *= scale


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


def defocus(rgb: Bytes, alpha: Bytes | None, matte: Matte, sigma: float, pool: ThreadPool) -> Bytes:
    """The picture with a Gaussian blur of `sigma` pixels behind the matte; RGBA if it has alpha."""
    height, width = matte.opacity.shape
    cell = max(1, int(sigma / _CELLS_PER_SIGMA))
    rows, columns = -(-height // cell), -(-width // cell)
    levels = frozen(np.ones((1, width), np.uint8) if alpha is None else alpha)
    sums, means = np.zeros((2, rows, columns, 4), np.float32)
    chunk = max(1, _CHUNK_PIXELS // width)

    def sum_cells(top: int, bottom: int) -> None:
        _sum_cells(rgb, levels, matte, cell, top, bottom, np.empty((4, width), np.float32), sums)

    pool.part(0, 0.3).spans(sum_cells, rows, max(1, chunk // cell))
    reach = int(_BLUR_SIGMAS * sigma / cell) + 1
    offsets = np.arange(-reach, reach + 1) * cell / max(sigma, 1e-3)
    weights = np.exp(-(offsets**2) / 2).astype(np.float32)

    def blur_rows(top: int, bottom: int) -> None:
        line = np.zeros(4 * (columns + 2 * reach), np.float32)
        _blur_rows(sums, weights, top, bottom, line, means)

    pool.part(0.3, 0.4).spans(blur_rows, rows, chunk)
    out = _compose(rgb, matte.opacity, means, cell, pool.part(0.4, 1))
    return out if alpha is None else cut_out(frozen(out), alpha, pool.part(1, 1))
