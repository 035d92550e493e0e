"""From a block's summary to its modes, by the method that the settings ask for."""

import math
from typing import NamedTuple

import numpy as np

from segmenter.arrays import Floats, Ints
from segmenter.core.features import set_row
from segmenter.core.meanshift.climb import GAUSSIAN_REACH, Climb, climb_to_modes, new_work
from segmenter.core.meanshift.points import PLACE_SIZE, WEIGHT, Points, most_sources, new_points
from segmenter.core.meanshift.summary import Summary
from segmenter.core.meanshift.swaths import Swaths
from segmenter.core.runtime.jit import flat, kernel
from segmenter.core.runtime.scratch import Scratch, empty
from segmenter.progress import Progress
from segmenter.settings import Settings

_CELLS = 2 / 3, 0.8  # of the spatial bandwidth; a narrow window needs finer ones to be accurate
_CELL_BANDWIDTHS = 5, 8
_LARGEST_CELL = 256
_EXACT_BLOCK = 256
_BLOCK_CELLS, _BLOCK_SIDES = 16, (384, 1024)  # a block's cells, and its least and greatest side
# The last step for two Gaussian bandwidths: a narrow one would creep on by hundredths of a pixel.
_GAUSSIAN_BANDWIDTHS, _GAUSSIAN_STOPS = (1, 4), (0.3, 0.035)
_LEAST_SHARE = 1e-3  # of its cell, for a point to climb; noise fills a huge cell with lighter ones
_WIDEST = 1e9  # a bandwidth that takes in everything, and whose square fits float32
_TRAVEL, _EXACT_TRAVEL = 2, 10  # how far beyond its block a point can climb, in flat bandwidths
_SPAN_VISITS = 1 << 26  # pairs of points; some milliseconds' work, so that cancelling is quick


class Method(NamedTuple):
    """Features are measured in the bandwidths of the flat kernel that smooths as much."""

    climb: Climb
    is_gaussian: bool
    reach: float  # of a window, in pixels
    cell: int  # pixels a side
    block: int  # the same
    margin: int  # whole cells: a block's modes depend on no pixel that is farther from it
    span: int  # points that climb together, and share trails


class Modes(NamedTuple):
    """A block's."""

    places: Floats  # (m, PLACE_SIZE), from the block's corner, with the weight of their points
    features: Floats  # (m, row size)
    of_point: Ints  # each summary point's mode


def flat_width(settings: Settings) -> int:
    """How much wider the flat kernel of equal variance is."""
    return 2 if settings.kernel == "gaussian" else 1


def method_for(settings: Settings) -> Method:
    is_gaussian, widening = settings.kernel == "gaussian", flat_width(settings)
    spatial, range_ = min(settings.spatial_bandwidth, _WIDEST), 1 / widening
    share = float(np.interp(spatial * widening, _CELL_BANDWIDTHS, _CELLS))
    cell, usual_steps = min(_LARGEST_CELL, max(2, round(spatial * widening * share))), 2
    if spatial == 1 and not is_gaussian:  # each pixel's window holds only itself
        cell, climb = 1, Climb(spatial, range_, stop=0.0, most_steps=0)
    elif settings.exact and is_gaussian:
        cell, usual_steps, climb = 1, 20, Climb(spatial, range_, stop=1e-3, most_steps=1000)
    elif settings.exact:
        # Two flat windows over the same pixels lead to the very same spot, and so to the same
        # steps from there on. A trail no wider than rounding errors computes those steps once.
        cell, usual_steps, climb = 1, 3, Climb(spatial, range_, 1e-3, 1000, trail_width=1e-4)
    elif is_gaussian:  # which nears its modes in shorter steps
        stop = float(np.interp(spatial, _GAUSSIAN_BANDWIDTHS, _GAUSSIAN_STOPS))
        trail_width = 0.5 * (cell > 2)  # in smaller cells, hardly any points would meet
        climb = Climb(spatial, range_, stop, most_steps=40, stride=1.9, trail_width=trail_width)
    else:
        climb = Climb(spatial, range_, stop=0.05, most_steps=30, stride=1.5, trail_width=0.5)
    climb = climb._replace(least_weight=cell * cell * _LEAST_SHARE)
    reach = float(spatial) * (GAUSSIAN_REACH if is_gaussian else 1)
    travel = spatial * widening * (_EXACT_TRAVEL if settings.exact else _TRAVEL)
    margin = cell * math.ceil((reach + travel) / cell) if climb.most_steps else 0
    cells = max(math.ceil(_BLOCK_SIDES[0] / cell), min(_BLOCK_CELLS, _BLOCK_SIDES[1] // cell))
    in_window = most_sources(math.ceil(2 * reach / cell) ** 2, cell)
    span = max(64, _SPAN_VISITS // (usual_steps * in_window))
    return Method(
        climb, is_gaussian, reach, cell, cell * cells if cell > 1 else _EXACT_BLOCK, margin, span
    )


@kernel
def _list_modes(ends: Points, leaders: Ints, of_point: Ints) -> int:
    """Move the leaders to the front, with their followers' weights, and count them."""
    place, leader, mode_of, count = flat(ends.places), flat(leaders), flat(of_point), 0
    for point in range(len(leaders)):
        weight = place[point * PLACE_SIZE + WEIGHT] * np.float32(leader[point] != point)
        place[leader[point] * PLACE_SIZE + WEIGHT] += weight
    for point in range(len(leaders)):
        set_row(ends.places, count, ends.places, point, 1)
        set_row(ends.features, count, ends.features, point, 1)
        mode_of[point], count = count, count + (leader[point] == point)
    for point in range(len(leaders)):
        mode_of[point] = mode_of[leader[point]]
    return count


def find_block_modes(
    summary: Summary, density: Swaths | None, method: Method, progress: Progress, room: Scratch
) -> Modes:
    """With no `density`, each point is its own mode."""
    starts, count = summary.points, len(summary.points.keys)
    if density is None or not count:
        return Modes(starts.places, starts.features, np.arange(count, dtype=np.int32))
    points = new_points(count, starts.features.shape[1], room)._replace(keys=starts.keys)
    points.places[:], points.features[:] = starts.places, starts.features
    step = -(-count // -(-count // method.span))  # evens the spans out
    leaders, work = empty(room, (count,), np.int32), new_work(step, method.climb, points, room)
    for start in range(0, count, step):
        progress.check()
        climb_to_modes(
            density, method.climb, points, start, leaders, work, is_gaussian=method.is_gaussian
        )
    of_point = np.empty(count, np.int32)
    count = _list_modes(points, leaders, of_point)
    return Modes(points.places[:count].copy(), points.features[:count].copy(), of_point)


def path_from(
    point: Points, density: Swaths, method: Method, room: Scratch
) -> tuple[Floats, Floats]:
    """One point's (x, y) and features at each plain step that it takes. The point is moved."""
    climb = method.climb._replace(most_steps=1, stride=1.0, trail_width=0.0, least_weight=0.0)
    places, rows = [point.places[0, :2].copy()], [point.features[0].copy()]
    leaders, work = np.empty(1, np.int32), new_work(1, climb, point, room)
    for _ in range(method.climb.most_steps):
        climb_to_modes(density, climb, point, 0, leaders, work, is_gaussian=method.is_gaussian)
        places.append(point.places[0, :2].copy())
        rows.append(point.features[0].copy())
        moved = np.append(
            (places[-1] - places[-2]) / climb.spatial, (rows[-1] - rows[-2]) / climb.range
        )
        if np.linalg.norm(moved) < climb.stop:
            break
    return np.array(places), np.array(rows)
