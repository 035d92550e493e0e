"""An area of one colour that a clear edge closes in. It needs no guessing, however small it is."""

import numpy as np
from scipy import ndimage

from segmenter.arrays import Bytes, Doubles, Floats, Ints
from segmenter.core.regions import spans
from segmenter.core.regions.cells import flooded
from segmenter.core.regions.windows import Window, colours_in, shares_in
from segmenter.core.runtime.jit import flat, frozen, kernel
from segmenter.core.selection.scene import Request, Scene

_SIDE = 96  # cells, at most
_TOLERANCES = (5, 12, 28)  # RGB distances within which an area may vary
_CONTRAST = 3  # an edge is clear if it is this many times the tolerance
_EDGE = 2  # cells in which the edge may be blurred
_SEAM = 4  # px


@kernel
def _measure(rgb: Bytes, colour: Doubles, window: Window, distances: Floats) -> None:
    """Each pixel's squared distance from the colour."""
    level, distance = flat(rgb), flat(distances)
    red, green, blue = np.float32(colour[0]), np.float32(colour[1]), np.float32(colour[2])
    rows, columns = distances.shape
    for y in range(rows):
        start = 3 * ((window.top + y) * rgb.shape[1] + window.left)
        for x in range(columns):
            r, g = (
                np.float32(level[start + 3 * x]) - red,
                np.float32(level[start + 3 * x + 1]) - green,
            )
            b = np.float32(level[start + 3 * x + 2]) - blue
            distance[y * columns + x] = r * r + g * g + b * b


def _distances(rgb: Bytes, colour: Doubles, window: Window) -> Floats:
    distances = np.empty(window.shape, np.float32)
    _measure(frozen(rgb), colour, window, distances)
    return distances


def plain_area(scene: Scene, request: Request) -> Ints | None:
    """The spans of the plain area that the whole stroke lies in, if there is one."""
    width, whole = scene.shape[1], Window.whole(scene.shape)
    claimed = spans.difference(request.mark, request.own)
    marked, margin, tolerances = Window.round(claimed, width), _SIDE // 2, list(_TOLERANCES)
    while tolerances:
        window = marked.widened(margin).within(whole)
        grid = min(window.shape[0], _SIDE), min(window.shape[1], _SIDE)
        cells = colours_in(scene.guide, window, grid)
        mark = shares_in(claimed, width, window, grid) > 0
        colour = np.median(cells[mark], axis=0)
        distances = _distances(cells, colour, Window.whole(grid))
        shown = scene.regions_in(window, grid)[0] > 0
        for tolerance in tolerances.copy():
            area = flooded((distances <= tolerance**2) & shown, mark)
            if (window.sides(grid, whole, on_frame=False) & area).any():
                break  # it goes on outside the window, and so does any that is more tolerant
            tolerances.remove(tolerance)
            near = ndimage.maximum_filter(area, 2 * _EDGE + 1)
            ring = ndimage.maximum_filter(near, 3) & ~near & shown
            if area[mark].mean() < 0.9 or not ring.any():
                continue
            contrast = np.quantile(distances[ring], 0.1)
            halfway = contrast / 4  # both are squared
            leaks = (flooded((distances <= halfway) & shown, area) & ring).any()
            if contrast > (_CONTRAST * tolerance) ** 2 and not leaks:
                found = _pixels_within(scene, colour, halfway, window.part_with(near))
                found = spans.joined_to(found, claimed, width)
                return found if _is_meant(found, request, scene.shape) else None
        margin *= 4
    return None


def _is_meant(area: Ints, request: Request, shape: spans.Shape) -> bool:
    """A mark at the rim of what its side has already is after more than that rim.

    So is one on an area that stops just short of its side, as a nostril does: it leaves a seam.
    """
    shared, touching, near = (
        spans.area(spans.intersection(spans.grown(area, reach, shape), request.own))
        for reach in (0, 1, _SEAM)
    )
    is_new, leaves_seam = 2 * shared < spans.area(area), 2 * _SEAM * touching < near
    return is_new and not leaves_seam and not len(spans.intersection(area, request.other_marks))


def _pixels_within(scene: Scene, colour: Doubles, squared_distance: float, window: Window) -> Ints:
    close = _distances(scene.guide, colour, window) <= np.float32(squared_distance)
    return spans.intersection(window.placed(close, scene.shape), scene.visible)
