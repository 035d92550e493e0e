"""Loading photographs beside Pillow, and a scene of four bands beside rasterio."""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
import rasterio
from PIL import ExifTags, Image, ImageOps

import segmenter
from benchmarks.timing import report, seconds


def run(shared: Path) -> None:
    with TemporaryDirectory() as name:
        photographs(shared / "pictures" / "large" / "landscape_pier.jpg", Path(name))
        scenes(shared, Path(name))


def photographs(photograph: Path, folder: Path) -> None:
    original, sideways = Image.open(photograph), Image.Exif()
    sideways[ExifTags.Base.Orientation] = 6
    original.save(folder / "portrait.jpg", quality=90, exif=sideways)
    original.save(folder / "photo.png", compress_level=1)
    original.save(folder / "photo.tif", compression="tiff_lzw")
    for path in (photograph, *map(folder.joinpath, ("portrait.jpg", "photo.png", "photo.tif"))):
        ours = seconds(partial(segmenter.load, path))
        peer = seconds(lambda path=path: np.asarray(ImageOps.exif_transpose(Image.open(path))), 2)
        report(f"load {path.name} ÷ Pillow", ours / peer, f"{ours:.2f} s, {peer:.2f} s")
    ours = seconds(partial(segmenter.load, photograph))
    with patch("segmenter.reading.formats.jpeg._HAS_STRICT_DECODER", False):
        without = seconds(partial(segmenter.load, photograph), 2)
    report("load a JPEG without simplejpeg ÷ with it", without / ours, f"{without:.2f} s")


def scenes(shared: Path, folder: Path) -> None:
    def by_rasterio(path: Path) -> object:
        with rasterio.open(path) as dataset:
            return dataset.read(), dataset.dataset_mask()

    for name, options in {"plain": {}, "deflate": {"compress": "deflate", "tiled": True}}.items():
        path = write_scene(shared, folder / f"{name}.tif", (2700, 2700), 4, **options)
        ours, peer = seconds(partial(segmenter.load, path)), seconds(partial(by_rasterio, path))
        what = f"load 2,700 × 2,700 × 4, {name} ÷ rasterio's bands and mask"
        report(what, ours / peer, f"{ours:.2f} s, {peer:.2f} s")


def write_scene(shared: Path, path: Path, size: tuple[int, int], count: int, **options) -> Path:
    """Real Sentinel-2 bands, mirrored to this height and width."""
    with rasterio.open(shared / "rasters" / "sentinel2_coast_10band.tif") as coast:
        bands, place = coast.read()[:count, :900, :900], (coast.crs, coast.transform)
    bands = np.pad(bands, [(0, 0), *((0, side - 900) for side in size)], "symmetric")
    shape = *size[::-1], count, *place, bands.dtype
    with rasterio.open(path, "w", "GTiff", *shape, nodata=0, **options) as scene:
        scene.write(bands)
    return path
