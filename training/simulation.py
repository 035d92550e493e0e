"""A simulated user, who draws strokes in and around a region that a person outlined."""

from collections.abc import Iterator

import cv2
import numpy as np

from segmenter import Stroke
from segmenter.arrays import Bools, Floats, Ints

_STEP = 5  # px between a stroke's points
_TURNS = np.array([0, 0.35, -0.35, 0.8, -0.8])


def regions_of(labels: Ints, smallest: float = 0.03, largest: float = 0.6) -> list[Bools]:
    """The regions that cover between these shares of the picture."""
    shares = np.bincount(labels.ravel()) / labels.size
    return [labels == label for label in np.flatnonzero((shares >= smallest) & (shares <= largest))]


def overlap(one: Bools, other: Bools) -> float:
    """Intersection over union."""
    return float((one & other).sum() / (one | other).sum())


def depth_in(area: Bools) -> Floats:
    """Each pixel's distance from the area's outline or the picture's edge."""
    return cv2.distanceTransform(np.pad(area, 1).view(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]


def strokes_in(
    area: Bools, random: np.random.Generator, length: float, radius: float, background: bool
) -> Iterator[Stroke]:
    """Wavy strokes, each starting well inside the area and away from the earlier ones.

    They depend on no method's output, so that all methods can be given the same ones.
    """
    depth, unmarked = depth_in(area), np.ones(area.shape, np.uint8)
    y, x = np.nonzero(depth > min(radius + 2, depth.max() / 2))
    while True:
        apart = np.minimum(cv2.distanceTransform(unmarked, cv2.DIST_L2, 3), 150)
        tries = random.integers(len(x), size=12)
        best = tries[
            (np.minimum(depth[y[tries], x[tries]], 20) * apart[y[tries], x[tries]]).argmax()
        ]
        start, heading = np.array([x[best], y[best]]) + 0.5, random.uniform(0, 2 * np.pi)
        margin = max(radius + 2, min(depth[y[best], x[best]] / 2, 8))
        ahead, behind = (
            _walk(depth, margin, start, heading + turn, length / 2, random) for turn in (0, np.pi)
        )
        points = np.array([*behind[::-1], start, *ahead])
        unmarked[points[:, 1].astype(int), points[:, 0].astype(int)] = 0
        yield Stroke(points, background, radius)


def _walk(
    depth: Floats,
    margin: float,
    point: Floats,
    heading: float,
    length: float,
    random: np.random.Generator,
) -> list[Floats]:
    points = []
    for _ in range(int(length / _STEP)):
        for turned in heading + random.normal(0, 0.12) + _TURNS:
            step = _STEP * np.array([np.cos(turned), np.sin(turned)])
            x, y = np.clip(point + 2 * step, 0, np.array(depth.shape[::-1]) - 1).astype(int)
            if depth[y, x] >= margin:
                point, heading = point + step, turned
                points.append(point)
                break
        else:
            break
    return points
