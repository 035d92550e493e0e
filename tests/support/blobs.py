"""Pictures of objects whose outlines are known."""

import numpy as np
from scipy import ndimage


def scattered(shape, radii, count, *, closest=1.3, stretch=1.3, seed=0):
    """Labels of ellipses whose centres are at least `closest` times their summed radii apart."""
    random, placed = np.random.default_rng(seed), np.empty((0, 3))
    labels, nearness = np.zeros(shape, np.int32), np.ones(shape)
    for _ in range(60 * count):
        radius = np.exp(random.uniform(*np.log(radii)))
        y, x = random.uniform(radius, np.subtract(shape, radius))
        if (np.hypot(*(placed[:, :2] - (y, x)).T) < closest * (placed[:, 2] + radius)).any():
            continue
        placed = np.vstack([placed, (y, x, radius)])
        reach = int(radius * stretch) + 2
        box = tuple(
            slice(max(0, int(at) - reach), min(side, int(at) + reach))
            for at, side in zip((y, x), shape, strict=True)
        )
        rows, columns = np.ogrid[box]
        turned = (columns - x + 1j * (rows - y)) * np.exp(1j * random.uniform(0, np.pi)) / radius
        ratio = np.sqrt(random.uniform(1, stretch))
        distance = np.hypot(turned.real / ratio, turned.imag * ratio)
        labels[box][distance < nearness[box]] = len(placed)
        nearness[box] = np.minimum(distance, nearness[box])
        if len(placed) == count:
            break
    return labels


def photographed(labels, *, levels=(120, 120), ground=20, blur=1, noise=3, grain=0, seed=0):
    """Float values: each object `levels` above the ground, with `grain` as its texture's share."""
    random = np.random.default_rng(seed)
    values = np.append(0, np.exp(random.uniform(*np.log(levels), labels.max())))[labels]
    if grain:
        texture = ndimage.gaussian_filter(random.normal(size=labels.shape), 2 * blur)
        values *= 1 + grain * texture / texture.std()
    return ground + ndimage.gaussian_filter(values, blur) + random.normal(0, noise, labels.shape)


def lamp(shape, *, darkest=0.35):
    """A pool of light off the middle, from 1 down to `darkest`."""
    y, x = np.ogrid[0 : 1 : shape[0] * 1j, 0 : 1 : shape[1] * 1j]
    return darkest + (1 - darkest) * np.exp(-((x - 0.35) ** 2 + (y - 0.4) ** 2) / 0.18)
