"""Summarises pixels as weighted points: one for each square cell and colour bin.

A bin that holds little of its cell follows the nearest well-filled bin. If none is close it is
pooled with its like in a wider bin, so rare colours, such as a thin line's, keep a point.
"""

from typing import NamedTuple

import numpy as np

from segmenter.arrays import Bytes, Floats, Ints, Longs
from segmenter.core.colour import U_LIMIT, V_LIMIT, nearest, to_yuv
from segmenter.core.runtime.jit import flat, inline, kernel
from segmenter.core.runtime.lanes import WIDTH
from segmenter.core.runtime.memory import Budget
from segmenter.core.runtime.threads import ThreadPool

LARGEST_CELL = 512  # keeps a bin's sums within 32 bits
_BYTES_A_POINT = 160  # about, at the peak of the stages that follow
_BAND_PIXELS = 1 << 18
# A key has ten bits for each channel's bin. Pools drop the lowest one or two, and set flags.
_POOL, _WIDE_POOL = 0x100401, 0x300C03
_POOLED, ON_PLATEAU = 1 << 30, 1 << 29
_BIN, _FOLLOW, _PLATEAU = 0.5, 0.6, 0.45  # range bandwidths
_LIGHT = 32  # a bin is light with less than this part of its cell,
_RARE = 8  # and rare with less than this part of that
_FEW_BINS = 6
_LOW = 0xFFFFFFFF


class Summary(NamedTuple):
    points: Floats  # (n, 6): x, y, Y, U, V and weight, cell by cell in row order
    keys: Ints  # (n,): each point's colour bin
    cell_starts: Ints  # (cells + 1,): each cell's first point
    owners: Ints  # (H, W): each pixel's point, counted from its row's base; -1 if transparent
    row_bases: Ints  # (H,)
    cell: int  # pixels a side


class _Bins(NamedTuple):
    """Scratch space for one cell. Bins are numbered on from cell to cell, so it needs no reset."""

    table: Ints  # hash table of bin numbers
    keys: Ints
    sums: Longs  # (bins, 4): count | x, y | R, G | B, two to a word; then the bin's point
    merged: Longs  # the same for each point
    palette: Floats


@kernel
def _fill_keys(rgb: Bytes, alpha: Bytes, per_level: float, keys: Ints) -> None:
    source, key = flat(rgb), flat(keys)
    scale = np.float32(per_level)
    # Half a bin of offset keeps grey, whose U and V are 0 give or take rounding, in one bin.
    u_zero = np.float32(int(U_LIMIT * per_level) // 2 * 2 + 2.5)
    v_zero = np.float32(int(V_LIMIT * per_level) // 2 * 2 + 2.5)
    for i in range(keys.size):
        red = np.float32(source[3 * i]) * scale
        green = np.float32(source[3 * i + 1]) * scale
        blue = np.float32(source[3 * i + 2]) * scale
        luma = np.float32(0.299) * red + np.float32(0.587) * green + np.float32(0.114) * blue
        u = np.float32(0.492) * (blue - luma) + u_zero
        v = np.float32(0.877) * (red - luma) + v_zero
        key[i] = np.int32(luma + np.float32(0.001)) << 20 | np.int32(u) << 10 | np.int32(v)
    opacity = flat(alpha)
    for i in range(alpha.size):
        key[i] = key[i] if opacity[i] else -1


@inline
def _bin_of(bins: _Bins, key: int, base: int, count: int) -> int:
    """The bin with this key among the cell's `count`; `count` itself, now claimed, if it is new."""
    table, keys = flat(bins.table), flat(bins.keys)
    mask = len(bins.table) - 1
    slot = key * 0x9E3779B1 >> 24 & mask
    while table[slot] >= base:
        found: int = table[slot] - base
        if keys[found] == key:
            return found
        slot = slot + 1 & mask
    table[slot] = base + count
    keys[count] = key
    return count


@inline
def _mean_colour(sums: Longs, i: int) -> tuple[float, float, float]:
    word = flat(sums)
    share = 1.0 / (word[4 * i] >> 32)
    red, green, blue = word[4 * i + 1] & _LOW, word[4 * i + 2] >> 32, word[4 * i + 2] & _LOW
    return to_yuv(red * share, green * share, blue * share)


@inline
def _assign_points(
    bins: _Bins, base: int, count: int, heavy: int, reach: float, keys: Ints, first_point: int
) -> tuple[int, int]:
    """Give each bin its point. Returns the number of points, and of bins with the pools added."""
    sums, bin_keys, point_keys = flat(bins.sums), flat(bins.keys), flat(keys)
    palette, stride = flat(bins.palette), bins.palette.shape[1]
    points = 0
    for i in range(count):
        sums[4 * i + 3] = points
        point_keys[first_point + points] = bin_keys[i]
        points += sums[4 * i] >> 32 >= heavy
    leaders, used = points, count
    if leaders == count:
        return points, used
    for i in range(count):
        if sums[4 * i] >> 32 >= heavy:
            at = sums[4 * i + 3]
            palette[at], palette[stride + at], palette[2 * stride + at] = _mean_colour(bins.sums, i)
    for i in range(count):
        if sums[4 * i] >> 32 < heavy:
            luma, u, v = _mean_colour(bins.sums, i)
            point, distance = nearest(bins.palette, leaders, luma, u, v)
            if distance >= reach * reach:
                is_rare = (sums[4 * i] >> 32) * _RARE < heavy
                key = bin_keys[i] | _WIDE_POOL if is_rare else bin_keys[i] & ~_POOL
                key |= _POOLED
                wide = _bin_of(bins, key, base, used)
                point = leaders + wide - count
                point_keys[first_point + point] = key
                used = max(used, wide + 1)
            sums[4 * i + 3] = point
    return leaders + used - count, used


@kernel
def _summarise_band(
    rgb: Bytes, top: int, heavy: int, reach: float, bins: _Bins, band: Summary
) -> int:
    """On entry `band.owners` holds the pixels' keys. Returns the number of points."""
    height, width = band.owners.shape
    source, owner, out = flat(rgb), flat(band.owners), flat(band.points)
    sums, merged = flat(bins.sums), flat(bins.merged)
    total = base = cells = 0
    for y0 in range(0, height, band.cell):
        rows = min(band.cell, height - y0)
        for x0 in range(0, width, band.cell):
            columns = min(band.cell, width - x0)
            count = 0
            for dy in range(rows):
                start = (y0 + dy) * width + x0
                for dx in range(columns):
                    i = start + dx
                    if owner[i] >= 0:
                        found = _bin_of(bins, owner[i], base, count)
                        count = max(count, found + 1)
                        owner[i] = found
                        sums[4 * found] += 1 << 32 | dx
                        sums[4 * found + 1] += dy << 32 | source[3 * i]
                        sums[4 * found + 2] += np.int64(source[3 * i + 1]) << 32 | source[3 * i + 2]
            # In a smooth cell a light bin is the corner of a band, which following would nick.
            least = heavy if count > _FEW_BINS else 1
            points, used = _assign_points(bins, base, count, least, reach, band.keys, total)
            for dy in range(rows):
                start = (y0 + dy) * width + x0
                for i in range(start, start + columns):
                    if owner[i] >= 0:
                        owner[i] = total + sums[4 * owner[i] + 3]
            for i in range(count):
                for word in range(3):
                    merged[4 * sums[4 * i + 3] + word] += sums[4 * i + word]
                    sums[4 * i + word] = 0
            for i in range(points):
                at, weight = 6 * (total + i), merged[4 * i] >> 32
                out[at] = x0 + (merged[4 * i] & _LOW) / weight
                out[at + 1] = top + y0 + (merged[4 * i + 1] >> 32) / weight
                out[at + 2], out[at + 3], out[at + 4] = _mean_colour(bins.merged, i)
                out[at + 5] = weight
                merged[4 * i] = merged[4 * i + 1] = merged[4 * i + 2] = 0
            band.cell_starts[cells] = total
            total, base, cells = total + points, base + used, cells + 1
    return total


@kernel
def _mark_plateaus(band: Summary, spread: float) -> None:
    """Flag the points of cells whose colour hardly varies, outliers apart.

    They take one step only. Wandering on, they would gather in basins with cell-shaped borders.
    """
    point, key, starts = flat(band.points), flat(band.keys), flat(band.cell_starts)
    for cell in range(len(band.cell_starts) - 1):
        mass = luma = u = v = squares = 0.0
        for i in range(starts[cell], starts[cell + 1]):
            own_luma, own_u, own_v, weight = (
                point[6 * i + 2],
                point[6 * i + 3],
                point[6 * i + 4],
                point[6 * i + 5],
            )
            mass += weight
            luma, u, v = luma + weight * own_luma, u + weight * own_u, v + weight * own_v
            squares += weight * (own_luma * own_luma + own_u * own_u + own_v * own_v)
        luma, u, v = luma / mass, u / mass, v / mass
        if squares / mass - (luma * luma + u * u + v * v) < spread * spread:
            for i in range(starts[cell], starts[cell + 1]):
                d_luma, d_u, d_v = (
                    point[6 * i + 2] - luma,
                    point[6 * i + 3] - u,
                    point[6 * i + 4] - v,
                )
                key[i] |= ON_PLATEAU * (
                    d_luma * d_luma + d_u * d_u + d_v * d_v < 4 * spread * spread
                )


def band_rows(height: int, width: int, cell: int) -> int:
    """Rows of pixels in one chunk of work: whole cells, and several chunks even if small."""
    pixels = min(_BAND_PIXELS, max(height * width // 4, 1 << 13))
    return cell * max(1, -(-pixels // (width * cell)))


def summarise(rgb: Bytes, alpha: Bytes, cell: int, bandwidth: float, pool: ThreadPool) -> Summary:
    """`alpha` has no rows for an opaque picture. Cells of 1 make each pixel its own point."""
    height, width = rgb.shape[:2]
    owners = np.empty((height, width), np.int32)
    row_bases = np.empty(height, np.int32)
    rows, area = band_rows(height, width, cell), min(cell, height) * min(cell, width)
    heavy, budget = area // _LIGHT + 1, Budget()

    def summarise_band(top: int, bottom: int) -> Summary:
        pixels = (bottom - top) * width
        band = Summary(
            np.empty((pixels, 6), np.float32),
            np.empty(pixels + 1, np.int32),
            np.empty(-(-(bottom - top) // cell) * -(-width // cell) + 1, np.int32),
            owners[top:bottom],
            row_bases[top:bottom],
            cell,
        )
        bins = _Bins(
            np.full(max(1024, 2 << area.bit_length() + 1), -1, np.int32),
            np.empty(2 * area, np.int32),
            np.zeros((area, 4), np.int64),
            np.zeros((area, 4), np.int64),
            np.zeros((3, area // heavy + WIDTH), np.float32),
        )
        _fill_keys(rgb[top:bottom], alpha[top:bottom], 1 / (_BIN * bandwidth), band.owners)
        count = _summarise_band(rgb[top:bottom], top, heavy, _FOLLOW * bandwidth, bins, band)
        band.cell_starts[-1] = count
        budget.spend(count * _BYTES_A_POINT)
        if cell > 2:
            _mark_plateaus(band, _PLATEAU * bandwidth)
        return band._replace(
            points=band.points[:count].copy(),
            keys=band.keys[:count].copy(),
            cell_starts=band.cell_starts[:-1],
        )

    bands = pool.spans(summarise_band, height, rows)
    total = 0
    for band in bands:
        band.row_bases[:] = total
        band.cell_starts[:] += total
        total += len(band.points)
    return Summary(
        np.concatenate([band.points for band in bands]),
        np.concatenate([band.keys for band in bands]),
        np.concatenate([*(band.cell_starts for band in bands), np.array([total], np.int32)]),
        owners,
        row_bases,
        cell,
    )
