"""The textbook mean shift, in float64, for the tuned one to be compared with."""

import numpy as np


def features(rgb):
    red, green, blue = np.moveaxis(rgb.astype(float), 2, 0)
    luma = 0.299 * red + 0.587 * green + 0.114 * blue
    y, x = np.indices(luma.shape)
    return np.dstack([x, y, luma, 0.492 * (blue - luma), 0.877 * (red - luma)])


def to_rgb(yuv):
    luma, u, v = np.moveaxis(yuv, -1, 0)
    rgb = np.stack([luma + 1.140 * v, luma - 0.395 * u - 0.581 * v, luma + 2.032 * u], axis=-1)
    return np.clip(np.rint(rgb), 0, 255).astype(np.uint8)


def mode(points, start, spatial, colour, kernel="flat"):
    """Where `start` stops, among (H, W, 2 + features) points."""
    bandwidths = np.array([spatial, spatial] + [colour] * (len(start) - 2), float)
    reach = int(spatial * (1 if kernel == "flat" else 3)) + 2
    for _ in range(1000):
        x, y = int(start[0]), int(start[1])
        near = points[max(0, y - reach) : y + reach, max(0, x - reach) : x + reach]
        near = near.reshape(-1, len(start))
        squares = ((near - start) / bandwidths) ** 2
        apart, unlike = squares[:, :2].sum(1), squares[:, 2:].sum(1)
        if kernel == "flat":
            weights = 1.0 * ((apart < 1) & (unlike < 1))
        else:
            weights = np.exp(-(apart + unlike) / 2) * (apart + unlike < 9)
        if not weights.any():
            break
        start, before = weights @ near / weights.sum(), start
        if np.linalg.norm((start - before) / bandwidths) < 1e-6:
            break
    return start


def colour_errors(modes, rgb, spatial, colour, kernel="flat", pixels=300):
    """How far the colours of `modes` are from the textbook's, at pixels picked at random."""
    points, random = features(rgb), np.random.default_rng(0)
    ys, xs = (random.integers(0, side, pixels) for side in rgb.shape[:2])
    truth = np.array([mode(points, start, spatial, colour, kernel) for start in points[ys, xs]])
    return np.linalg.norm(modes[ys, xs, 2:] - truth[:, 2:], axis=1)
