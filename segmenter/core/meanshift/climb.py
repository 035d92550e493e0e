"""Mean shift itself: each point moves to the weighted mean of its window until it stops."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from segmenter.arrays import Floats, Ints
from segmenter.core.meanshift.grid import Grid, build_grid, line_start, slot, source_count
from segmenter.core.meanshift.summary import ON_PLATEAU, Summary
from segmenter.core.meanshift.trails import Trails, follow_trails, new_trails, take_leaders_modes
from segmenter.core.runtime.jit import flat, kernel
from segmenter.core.runtime.lanes import WIDTH, first, load, splat, total, where
from segmenter.core.runtime.threads import ThreadPool
from segmenter.core.weights import gaussian

_GAUSSIAN_REACH = 3  # bandwidths
_CHUNK_VISITS = 1 << 25  # pairs of points; some milliseconds' work, so that cancelling is quick
# A whole step would give the bins of a cell on a plateau one mode, and so chain a whole sky.
_HELD_BACK = 0.1
_LEAST_CHUNKS = 6  # trails are shared within a chunk, so fewer would be quicker on one core


class Climb(NamedTuple):
    spatial: float
    colour: float
    stop: float  # a shorter step, in bandwidths, is the last
    most_steps: int
    usual_steps: int = 2  # sizes the chunks of work
    stride: float = 1.0  # each step but the last is lengthened by this factor
    trail_width: float = 0.0  # in bandwidths; 0 makes each point climb by itself


def _compile(is_gaussian: bool) -> Callable[[Grid, Climb, Ints, Floats, Ints, Trails], None]:
    bandwidths = _GAUSSIAN_REACH if is_gaussian else 1

    def climb_points(
        grid: Grid, climb: Climb, keys: Ints, modes: Floats, moving: Ints, trails: Trails
    ) -> None:
        features, stride, starts = grid.features, grid.features.shape[1], flat(grid.starts)
        mode, queue = flat(modes), flat(moving)
        reach = np.float32(climb.spatial * bandwidths)
        colour_reach = np.float32(climb.colour * bandwidths)
        spatial_squared = np.float32(climb.spatial * climb.spatial)
        colour_squared = np.float32(climb.colour * climb.colour)
        per_spatial, per_colour = np.float32(1) / spatial_squared, np.float32(1) / colour_squared
        row_step, count = line_start(grid, 1, 0, 0, 0), len(modes)
        # Points step together, so that the CPU overlaps their work and they can share trails.
        for steps in range(climb.most_steps):
            if climb.trail_width:
                count = follow_trails(trails, modes, moving, count, steps > 0)
            still_moving = 0
            for i in range(count):
                point = queue[i]
                at = 5 * point
                x, y, luma, u, v = mode[at], mode[at + 1], mode[at + 2], mode[at + 3], mode[at + 4]
                left, right = slot(grid.x, x - reach), slot(grid.x, x + reach) + 1
                top, bottom = slot(grid.y, y - reach), slot(grid.y, y + reach)
                luma_slab = u_from = v_from = luma_to = u_to = v_to = 0
                if grid.luma.slots > 1:
                    luma_slab = slot(grid.luma, luma - colour_reach)
                    luma_to = slot(grid.luma, luma + colour_reach)
                    u_from, u_to = slot(grid.u, u - colour_reach), slot(grid.u, u + colour_reach)
                    v_from, v_to = slot(grid.v, v - colour_reach), slot(grid.v, v + colour_reach)
                mass = sum_x = sum_y = sum_luma = sum_u = sum_v = splat(0)
                u_slab, v_slab = u_from, v_from
                while luma_slab <= luma_to:
                    line = line_start(grid, top, luma_slab, u_slab, v_slab)
                    for _row in range(top, bottom + 1):
                        j, end = np.int64(starts[line + left]), starts[line + right]
                        line += row_step
                        while j < end:
                            d_x = load(features, j) - x
                            d_y = load(features, j + stride) - y
                            d_luma = load(features, j + 2 * stride) - luma
                            d_u = load(features, j + 3 * stride) - u
                            d_v = load(features, j + 4 * stride) - v
                            weight = load(features, j + 5 * stride)
                            apart = d_x * d_x + d_y * d_y
                            unlike = d_luma * d_luma + d_u * d_u + d_v * d_v
                            if is_gaussian:
                                distance = apart * per_spatial + unlike * per_colour
                                inside = distance < _GAUSSIAN_REACH * _GAUSSIAN_REACH
                                weight = weight * gaussian(distance)
                            else:
                                inside = (apart < spatial_squared) & (unlike < colour_squared)
                            weight = where(inside & first(end - j), weight, 0)
                            mass += weight
                            sum_x += weight * d_x
                            sum_y += weight * d_y
                            sum_luma += weight * d_luma
                            sum_u += weight * d_u
                            sum_v += weight * d_v
                            j += WIDTH
                    v_slab += 1
                    if v_slab > v_to:
                        u_slab, v_slab = u_slab + 1, v_from
                        if u_slab > u_to:
                            luma_slab, u_slab = luma_slab + 1, u_from
                # A window can be empty; the point then stays.
                share = np.float32(1) / max(total(mass), np.float32(1e-9))
                s_x, s_y, s_luma = total(sum_x), total(sum_y), total(sum_luma)
                s_u, s_v = total(sum_u), total(sum_v)
                length = (s_x * s_x + s_y * s_y) * per_spatial
                length += (s_luma * s_luma + s_u * s_u + s_v * s_v) * per_colour
                goes_on = length * share * share >= np.float32(climb.stop * climb.stop)
                on_plateau = flat(keys)[point] & ON_PLATEAU != 0
                goes_on &= not on_plateau
                share *= np.float32(climb.stride if goes_on else 1 - _HELD_BACK * on_plateau)
                mode[at], mode[at + 1] = x + s_x * share, y + s_y * share
                mode[at + 2] = luma + s_luma * share
                mode[at + 3], mode[at + 4] = u + s_u * share, v + s_v * share
                queue[still_moving] = point
                still_moving += goes_on
            count = still_moving
            if count == 0:
                break
        take_leaders_modes(trails, modes)

    climb_points.__qualname__ = "climb_gaussian" if is_gaussian else "climb_flat"
    return kernel(climb_points)


_CLIMB_POINTS = {False: _compile(False), True: _compile(True)}


def climb_to_modes(
    summary: Summary, climb: Climb, is_gaussian: bool, pool: ThreadPool
) -> tuple[Floats, Ints]:
    """Each summary point's (n, 5) mode, and the point that climbed there for it."""
    count = len(summary.points)
    if climb.most_steps == 0:
        return np.ascontiguousarray(summary.points[:, :5]), np.arange(count, dtype=np.int32)
    bandwidths = _GAUSSIAN_REACH if is_gaussian else 1
    reach = climb.spatial * bandwidths
    grid = build_grid(summary, reach, climb.colour * bandwidths, pool.part(0, 0.05))
    modes, leaders = np.empty((count, 5), np.float32), np.empty(count, np.int32)

    def climb_span(start: int, stop: int) -> None:
        own, keys = modes[start:stop], summary.keys[start:stop]
        own[:] = summary.points[start:stop, :5]
        trails = new_trails(len(own), climb.spatial, climb.colour, climb.trail_width)
        _CLIMB_POINTS[is_gaussian](grid, climb, keys, own, trails.leaders.copy(), trails)
        np.add(trails.leaders, start, out=leaders[start:stop])

    height, width = summary.owners.shape
    in_window = source_count(summary) * min(1, 2 * reach / height) * min(1, 2 * reach / width)
    chunk = min(
        _CHUNK_VISITS // int(climb.usual_steps * (in_window + 256)), count // _LEAST_CHUNKS + 256
    )
    pool.part(0.05, 1).spans(climb_span, count, max(1, chunk))
    return modes, leaders
