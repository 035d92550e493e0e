"""Orfeo ToolBox's mean shift, and the scenes on which it is our peer.

It is slow, so if BENCHMARK_FOLDER names a folder, scenes and its figures are kept there and reused.
"""

import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import rasterio

SPATIAL, VALUE, MIN_SIZE = 5, 30, 20
FLAGS = ["--spatial", SPATIAL, "--value-bandwidth", VALUE, "--min-size", MIN_SIZE]
SEGMENT = [sys.executable, "-m", "segmenter", "segment", "--quiet", *FLAGS]

_PROGRAM = "otbcli_LargeScaleMeanShift"
_BANDS = {4: [1, 2, 3, 7], 10: list(range(1, 11))}  # blue, green, red and near infrared; or all
_SOURCE_SIDE, _TILE = 900, 512
# A child inherits its parent's peak memory, so a small process has to start it.
_WATCHER = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""


class Cost(NamedTuple):
    seconds: float
    gigabytes: float  # at the peak


def is_installed() -> bool:
    return shutil.which(_PROGRAM) is not None


@contextmanager
def working_folder() -> Iterator[Path]:
    with TemporaryDirectory() as temporary:
        yield Path(os.environ.get("BENCHMARK_FOLDER", temporary))


def cost_of(command: Sequence[object]) -> Cost:
    start = time.perf_counter()
    peak = subprocess.check_output([sys.executable, "-S", "-c", _WATCHER, *map(str, command)])
    unit = 1 if sys.platform == "darwin" else 1024
    return Cost(time.perf_counter() - start, int(peak) * unit / 1e9)


def mirrored_scene(shared: Path, folder: Path, side: int, bands: int) -> Path:
    """A tiled GeoTIFF of Sentinel-2's bands, mirrored to this size."""
    path = folder / f"scene-{side}x{bands}.tif"
    if path.exists():
        return path
    with rasterio.open(shared / "rasters" / "sentinel2_coast_10band.tif") as coast:
        filled = (1, 1 + _SOURCE_SIDE)  # its first column is empty
        values = coast.read(_BANDS[bands], window=(filled, filled))
        place = {"crs": coast.crs, "transform": coast.transform}
    mirrored = np.pad(np.arange(_SOURCE_SIDE), (0, max(0, side - _SOURCE_SIDE)), "symmetric")[:side]
    size = {"width": side, "height": side, "count": bands, "dtype": values.dtype}
    tiling = {"tiled": True, "blockxsize": _TILE, "blockysize": _TILE}
    with rasterio.open(path, "w", "GTiff", **size, **tiling, **place) as scene:
        for top in range(0, side, _TILE):
            strip = values[:, mirrored[top : top + _TILE]][:, :, mirrored]
            scene.write(strip, window=((top, top + strip.shape[1]), (0, side)))
    return path


def labels_of(scene: Path) -> Path:
    return scene.with_name(f"{scene.stem}-otb.tif")


def cost_on(scene: Path) -> Cost:
    """From the scene to `labels_of(scene)`, start-up included."""
    record = labels_of(scene).with_suffix(".json")
    if not record.exists():
        settings = ["-spatialr", SPATIAL, "-ranger", VALUE, "-minsize", MIN_SIZE, "-mode", "raster"]
        output = ["-mode.raster.out", labels_of(scene), "uint32"]
        record.write_text(json.dumps(cost_of([_PROGRAM, "-in", scene, *settings, *output])))
    return Cost(*json.loads(record.read_text()))


def seconds_on(scene: Path, shared: Path) -> float:
    """Without its start-up, which is its time on a scene of a few pixels."""
    return cost_on(scene).seconds - cost_on(mirrored_scene(shared, scene.parent, 16, 4)).seconds
