"""Mean shift itself: each point moves to the weighted mean of its window until it stops."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from segmenter.arrays import Floats, Ints
from segmenter.core.grid import Grid, build_grid, line_start, slot
from segmenter.core.jit import flat, inline, kernel
from segmenter.core.lanes import WIDTH, first, load, splat, total, where
from segmenter.core.summary import Summary
from segmenter.core.team import Team
from segmenter.core.sets import find
from segmenter.core.tune import T
from segmenter.core.weights import gaussian

GAUSSIAN_REACH = 3  # bandwidths
_BATCH = 256
_CHUNK_VISITS = 1 << 21  # points looked at in one step of one chunk


class Climb(NamedTuple):
    spatial: float
    colour: float
    gaussian: bool
    stop: float  # a shorter step, in bandwidths, is the last
    most_steps: int
    stride: float  # each step but the last is lengthened by this factor
    qs: float = 0.0
    qc: float = 0.0
    mom: float = 0.0
    pstep: float = 1.0


@inline
def _place(climb, x, y, luma, u, v):
    qs, qc = np.float32(climb.qs / climb.spatial), np.float32(climb.qc / climb.colour)
    key = (
        np.int64((x + np.float32(0.5)) * qs) * 0x2545F4914F6CDD1D
        + np.int64((y + np.float32(0.5)) * qs) * 0x1E3779B97F4A7C15
    )
    key += (
        np.int64(luma * qc) * 0x3F58476D1CE4E5B9
        + np.int64(u * qc + np.float32(1000.5)) * 0x14D049BB133111EB
    )
    key += np.int64(v * qc + np.float32(1000.5)) * 0x5851F42D4C957F2D
    return key >> 20


def _compile(is_gaussian: bool) -> Callable[[Grid, Climb, Floats, Ints], None]:
    reach_in_bandwidths = GAUSSIAN_REACH if is_gaussian else 1

    def climb_points(
        grid: Grid, climb: Climb, modes: Floats, moving: Ints, trail, leaders, vel, keys
    ) -> None:
        features, stride, starts = grid.features, grid.features.shape[1], flat(grid.starts)
        mode, queue = flat(modes), flat(moving)
        reach = np.float32(climb.spatial * reach_in_bandwidths)
        colour_reach = np.float32(climb.colour * reach_in_bandwidths)
        spatial_squared = np.float32(climb.spatial * climb.spatial)
        colour_squared = np.float32(climb.colour * climb.colour)
        per_spatial, per_colour = np.float32(1) / spatial_squared, np.float32(1) / colour_squared
        sliced = grid.luma.slots > 1
        seen, leader, mask, speed = flat(trail), flat(leaders), len(trail) - 1, flat(vel)
        if climb.qs > 0:
            for i in range(len(modes)):
                key = _place(
                    climb,
                    mode[5 * i],
                    mode[5 * i + 1],
                    mode[5 * i + 2],
                    mode[5 * i + 3],
                    mode[5 * i + 4],
                )
                seen[key & mask] = key << 20 | i
        for batch in range(0, len(modes), _BATCH):
            count = min(_BATCH, len(modes) - batch)
            for i in range(count):
                queue[i] = batch + i
            # A batch steps together, so the CPU overlaps the independent steps of neighbours.
            for _ in range(climb.most_steps):
                still_moving = 0
                for i in range(count):
                    me = np.int64(queue[i])
                    at = 5 * me
                    x, y = mode[at], mode[at + 1]
                    luma, u, v = mode[at + 2], mode[at + 3], mode[at + 4]
                    left, right = slot(grid.x, x - reach), slot(grid.x, x + reach) + 1
                    luma_from = u_from = v_from = luma_to = u_to = v_to = 0
                    if sliced:
                        luma_from = slot(grid.luma, luma - colour_reach)
                        luma_to = slot(grid.luma, luma + colour_reach)
                        u_from, u_to = (
                            slot(grid.u, u - colour_reach),
                            slot(grid.u, u + colour_reach),
                        )
                        v_from, v_to = (
                            slot(grid.v, v - colour_reach),
                            slot(grid.v, v + colour_reach),
                        )
                    top, bottom = slot(grid.y, y - reach), slot(grid.y, y + reach)
                    row_step = line_start(grid, 1, 0, 0, 0)
                    mass = sum_x = sum_y = sum_luma = sum_u = sum_v = splat(0)
                    luma_slab, u_slab, v_slab = luma_from, u_from, v_from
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
                                    inside = distance < GAUSSIAN_REACH * GAUSSIAN_REACH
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
                    # The flat window can be empty after a step; the point then stays.
                    share = np.float32(1) / max(total(mass), np.float32(1e-9))
                    s_x, s_y = total(sum_x) * share, total(sum_y) * share
                    s_luma, s_u, s_v = (
                        total(sum_luma) * share,
                        total(sum_u) * share,
                        total(sum_v) * share,
                    )
                    step = (s_x * s_x + s_y * s_y) * per_spatial
                    step += (s_luma * s_luma + s_u * s_u + s_v * s_v) * per_colour
                    goes_on = (step >= climb.stop * climb.stop) & (
                        (keys[me] & 1 << 29 == 0)
                        | ((s_luma * s_luma + s_u * s_u + s_v * s_v) * per_colour > climb.pstep**2)
                    )
                    factor = np.float32(climb.stride if goes_on else 1.0)
                    along = (s_x * speed[at] + s_y * speed[at + 1]) * per_spatial + (
                        s_luma * speed[at + 2] + s_u * speed[at + 3] + s_v * speed[at + 4]
                    ) * per_colour
                    mom = np.float32(climb.mom if goes_on & (along > 0) else 0.0)
                    s_x, s_y = s_x * factor + mom * speed[at], s_y * factor + mom * speed[at + 1]
                    s_luma, s_u, s_v = (
                        s_luma * factor + mom * speed[at + 2],
                        s_u * factor + mom * speed[at + 3],
                        s_v * factor + mom * speed[at + 4],
                    )
                    speed[at], speed[at + 1], speed[at + 2], speed[at + 3], speed[at + 4] = (
                        s_x,
                        s_y,
                        s_luma,
                        s_u,
                        s_v,
                    )
                    mode[at], mode[at + 1] = x + s_x, y + s_y
                    mode[at + 2] = luma + s_luma
                    mode[at + 3], mode[at + 4] = u + s_u, v + s_v
                    queue[still_moving] = me
                    queue[_BATCH] += 1
                    still_moving += goes_on
                count = still_moving
                if climb.qs > 0:
                    still_moving = 0
                    for i in range(count):
                        me = np.int64(queue[i])
                        at = 5 * me
                        key = _place(
                            climb, mode[at], mode[at + 1], mode[at + 2], mode[at + 3], mode[at + 4]
                        )
                        other = seen[key & mask] & 0xFFFFF if seen[key & mask] >> 20 == key else me
                        seen[key & mask] = key << 20 | other
                        leader[me] = find(leaders, other)
                        queue[still_moving] = me
                        still_moving += leader[me] == me
                    count = still_moving
                if count == 0:
                    break
        for i in range(len(modes)):
            root = find(leaders, i)
            for k in range(5):
                mode[5 * i + k] = mode[5 * root + k]

    climb_points.__qualname__ = "climb_gaussian" if is_gaussian else "climb_flat"
    return kernel(climb_points)


_CLIMB_POINTS = {False: _compile(False), True: _compile(True)}


def climb_to_modes(summary: Summary, climb: Climb, team: Team) -> Floats:
    """The (n, 5) mode of each summary point."""
    bandwidths = GAUSSIAN_REACH if climb.gaussian else 1
    reach = climb.spatial * bandwidths
    grid = build_grid(summary, reach, climb.colour * bandwidths, team.part(0, 0.05))
    count = len(summary.points)
    modes = np.empty((count, 5), np.float32)

    def climb_span(start: int, stop: int) -> None:
        modes[start:stop] = summary.points[start:stop, :5]
        n = stop - start
        q = np.zeros(_BATCH + 1, np.int32)
        _CLIMB_POINTS[climb.gaussian](
            grid,
            climb,
            modes[start:stop],
            q,
            np.zeros(4 << n.bit_length(), np.int64),
            np.arange(n, dtype=np.int32),
            np.zeros((n, 5), np.float32),
            summary.keys[start:stop],
        )
        T.steps += int(q[-1])

    height, width = summary.owners.shape
    in_window = count * min(1, 2 * reach / height) * min(1, 2 * reach / width)
    chunk = min(T.visits // int(in_window + 64), count // T.chunks + _BATCH)
    team.part(0.05, 1).spans(climb_span, count, max(1, chunk))
    return modes
