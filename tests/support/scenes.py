"""Small scenes of several blocks, and what the untiled run makes of them."""

import numpy as np
import rasterio
from PIL import Image

GRID = {"crs": "EPSG:32630", "transform": rasterio.Affine(10, 0, 400_000, 0, -10, 5_800_000)}


def fields(height, width, bands=4, seed=0, dtype=np.uint16):
    """Noisy patches, and a sea and a winding river that cross many blocks."""
    random = np.random.default_rng(seed)
    y, x = np.mgrid[:height, :width]
    patches = random.integers(20, 230, (height // 23 + 3, width // 31 + 3, bands))
    values = patches[(y + 9 * np.sin(x / 17) + 9).astype(int) // 23, (x + y % 29) // 31]
    values[(np.abs(y - height / 2 - 0.4 * height * np.sin(x / 90)) < 5) | (y > 0.9 * height)] = 10
    return (values + random.integers(0, 20, values.shape)).astype(dtype)


def with_gaps(values, seed=0, nodata=0):
    """No data in a corner larger than a block, along a seam, and in specks."""
    values = values.copy()
    values[:400, -420:] = values[383:385, 100:200] = nodata
    values[np.random.default_rng(seed).random(values.shape[:2]) < 0.002] = nodata
    return values


def write_scene(path, values, **options):
    height, width, count = values.shape
    size = {"height": height, "width": width, "count": count, "dtype": values.dtype}
    with rasterio.open(path, "w", "GTiff", **size, **GRID | options) as scene:
        scene.write(values.transpose(2, 0, 1))
    return path


def pixels_in(path):
    if path.suffix == ".npy":
        return np.load(path)
    if path.suffix == ".png":
        return np.asarray(Image.open(path))
    with rasterio.open(path) as file:
        return np.squeeze(file.read().transpose(1, 2, 0))
