"""Mean shift as the textbook has it: float64, every point against every point."""

import numpy as np
from scipy.spatial.distance import cdist


def step(points, places, bandwidth, kernel):
    squares = cdist(places / bandwidth, points / bandwidth, "sqeuclidean")
    if kernel == "flat":
        weights = (squares <= 1).astype(float)
    else:
        weights = np.exp((squares.min(axis=1, keepdims=True) - squares) / 2)
    return weights @ points / weights.sum(axis=1, keepdims=True)


def climb(points, starts, bandwidth, kernel, tol=1e-4):
    places, moving = np.array(starts, float), np.arange(len(starts))
    for _ in range(300):
        moved = step(points, places[moving], bandwidth, kernel)
        lengths = np.linalg.norm((moved - places[moving]) / bandwidth, axis=1)
        places[moving] = moved
        if not len(moving := moving[lengths > tol]):
            break
    return places
