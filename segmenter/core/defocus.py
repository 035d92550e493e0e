"""Blurring a background without letting the object bleed into it.

Only background pixels are averaged, and the sum is divided by their weight (normalised
convolution). The blur runs on cells a fraction of its width, so a wide one costs no more.
"""

import numpy as np

from segmenter.arrays import Bytes, Floats, Ints
from segmenter.core.jit import flat, frozen, kernel
from segmenter.core.matte import BACKGROUND, NEAR_OBJECT, Matte
from segmenter.core.team import Team

_CELLS_PER_SIGMA = 2
_BLUR_SIGMAS = 3.5
# Background beside the object may be tinted by it, so it counts only where there is no other.
_NEAR_WEIGHT = 1e-4
_CHUNK_PIXELS = 1 << 17


@kernel
def _sum_cells(
    rgb: Bytes, alpha: Bytes, matte: Matte, cell: int, top: int, bottom: int, sums: Floats
) -> None:
    """Total the weighted R, G, B and 1 of the background in these rows of cells."""
    height, width = matte.zones.shape
    colour, level = flat(rgb), flat(alpha)
    zone, opacity = flat(matte.zones), flat(matte.opacity)
    for row in range(top, bottom):
        for column in range(sums.shape[1]):
            red = green = blue = total = np.float32(0)
            for y in range(row * cell, min(height, (row + 1) * cell)):
                for at in range(
                    y * width + column * cell, y * width + min(width, (column + 1) * cell)
                ):
                    if zone[at] == BACKGROUND or (zone[at] == NEAR_OBJECT and not opacity[at]):
                        weight = np.float32(1 if zone[at] == BACKGROUND else _NEAR_WEIGHT)
                        if len(alpha):
                            weight *= np.float32(level[at])
                        red += weight * np.float32(colour[3 * at])
                        green += weight * np.float32(colour[3 * at + 1])
                        blue += weight * np.float32(colour[3 * at + 2])
                        total += weight
            sums[row, column, 0], sums[row, column, 1] = red, green
            sums[row, column, 2], sums[row, column, 3] = blue, total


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
def _compose_rows(
    rgb: Bytes,
    opacity: Bytes,
    means: Floats,
    cell: int,
    lefts: Ints,
    shares: Floats,
    top: int,
    bottom: int,
    line: Floats,
    out: Bytes,
) -> None:
    """Enlarge the blurred cells, and lay the object over them."""
    width, channels, size = out.shape[1], out.shape[2], 4 * means.shape[1]
    colour, level, mean, row, byte = flat(rgb), flat(opacity), flat(means), flat(line), flat(out)
    left, share = flat(lefts), flat(shares)
    for y in range(top, bottom):
        place = max((y + 0.5) / cell - 0.5, 0.0)
        above, below = int(place) * size, min(int(place) + 1, len(means) - 1) * size
        down = np.float32(place - int(place))
        for i in range(size):
            row[i] = mean[above + i] + down * (mean[below + i] - mean[above + i])
        for x in range(width):
            at, i, right = y * width + x, 4 * left[x], share[x]
            if level[at] == 255:
                for c in range(3):
                    byte[channels * at + c] = colour[3 * at + c]
                continue
            behind = np.float32(255 - level[at]) * np.float32(1 / 255)
            kept = np.float32(1) - behind * (row[i + 3] + right * (row[i + 7] - row[i + 3]))
            for c in range(3):
                blurred = row[i + c] + right * (row[i + 4 + c] - row[i + c])
                mixed = behind * blurred + kept * np.float32(colour[3 * at + c])
                byte[channels * at + c] = np.int32(mixed + np.float32(0.5))


def defocus(rgb: Bytes, alpha: Bytes | None, matte: Matte, sigma: float, team: Team) -> Bytes:
    """The picture with a Gaussian blur of `sigma` pixels behind the matte; RGBA if it has alpha."""
    height, width = matte.opacity.shape
    cell = max(1, int(sigma / _CELLS_PER_SIGMA))
    rows, columns = -(-height // cell), -(-width // cell)
    levels = frozen(np.empty((0, width), np.uint8) if alpha is None else alpha)
    sums, means = np.zeros((2, rows, columns, 4), np.float32)
    chunk = max(1, _CHUNK_PIXELS // width)
    team.part(0, 0.3).spans(
        lambda top, bottom: _sum_cells(rgb, levels, matte, cell, top, bottom, sums),
        rows,
        max(1, chunk // cell),
    )
    reach = int(_BLUR_SIGMAS * sigma / cell) + 1
    offsets = np.arange(-reach, reach + 1) * cell / max(sigma, 1e-3)
    weights = np.exp(-(offsets**2) / 2).astype(np.float32)

    def line() -> Floats:
        return np.zeros(4 * (columns + 2 * reach), np.float32)

    team.part(0.3, 0.4).spans(
        lambda top, bottom: _blur_rows(sums, weights, top, bottom, line(), means), rows, chunk
    )
    shares, whole = np.modf(((np.arange(width) + 0.5) / cell - 0.5).clip(0, columns - 1))
    across = whole.astype(np.int32), shares.astype(np.float32)
    out = np.empty((height, width, 3 if alpha is None else 4), np.uint8)
    team.part(0.4, 1).spans(
        lambda top, bottom: _compose_rows(
            rgb, matte.opacity, means, cell, *across, top, bottom, line(), out
        ),
        height,
        chunk,
    )
    if alpha is not None:
        out[:, :, 3] = alpha
    return out
