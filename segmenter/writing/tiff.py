"""TIFFs that keep a picture's place on the map, its calibration or its resolution."""

from collections.abc import Iterator
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any, BinaryIO

import numpy as np
import tifffile
from numpy.typing import DTypeLike, NDArray
from zlib_ng import zlib_ng as zlib

from segmenter.core.runtime.threads import ThreadPool
from segmenter.errors import MissingExtraError
from segmenter.picture import Calibration, Georeference, Picture
from segmenter.writing.marks import MARK
from segmenter.writing.srgb import srgb_profile

# GeoTIFF's pixel scale, tie points, transformation, and its keys with their numbers and texts.
_GEOTIFF_TAGS = (33550, 33922, 34264, 34735, 34736, 34737)
_GEO_KEYS, _GDAL_NODATA = 34735, 42113
_STRIP_BYTES = 1 << 18
_CLASSIC_BYTES = 2**32 - 2**25  # above this, the file may need BigTIFF's offsets


@dataclass(frozen=True)
class Grid:
    """What an output keeps of where its picture's pixels lie."""

    georeference: Georeference | None = None
    calibration: Calibration | None = None
    dpi: tuple[float, float] | None = None

    @classmethod
    def of(cls, picture: Picture | None) -> "Grid":
        return cls(picture.georeference, picture.calibration, picture.dpi) if picture else cls()


def write_tiff(
    file: BinaryIO,
    pixels: NDArray[Any] | Iterator[NDArray[Any]] | Iterator[bytes],
    shape: tuple[int, ...],
    dtype: DTypeLike,
    grid: Grid,
    *,
    labels: bool = False,
    palette: NDArray[np.uint8] | None = None,
    tile: int | None = None,
    pool: ThreadPool | None = None,
) -> None:
    """Write grey, RGB or RGBA pixels, or labels, whose 0 is declared as no-data.

    With a (256, 3) `palette`, uint8 pixels are indices into it.

    Without `tile`, `pixels` is the whole array, and is stored in strips, which ImageJ needs. With
    that side, a multiple of 16, it may yield the tiles row by row, as arrays or `packed`.
    """
    is_colour = len(shape) == 3
    tags = _geotiff_tags(grid.georeference) if grid.georeference else []
    if labels:
        tags.append((_GDAL_NODATA, "s", 0, "0", True))
    pool, rows = pool or ThreadPool(), None
    if isinstance(pixels, np.ndarray) and not tile:
        rows = max(1, _STRIP_BYTES // pixels[0].nbytes)
        pixels = _packed_strips(pixels, rows, pool)
    tifffile.imwrite(
        file,
        pixels,
        shape=shape,
        dtype=dtype,
        bigtiff=int(np.prod(shape)) * np.dtype(dtype).itemsize > _CLASSIC_BYTES,
        photometric="rgb" if is_colour else "minisblack" if palette is None else "palette",
        colormap=None if palette is None else palette.T * np.uint16(257),
        extrasamples=["unassalpha"] if shape[2:] == (4,) else None,
        iccprofile=srgb_profile() if is_colour else None,
        tile=(tile, tile) if tile else None,
        rowsperstrip=rows,
        compression="zlib",
        compressionargs={"level": 1},
        maxworkers=pool.threads,
        metadata=None,
        software=MARK,
        extratags=tags,
        **_resolution(grid),
    )


def packed(pixels: NDArray[Any]) -> bytes:
    """A strip or a whole tile as a zlib stream. tifffile's own codec is slower."""
    return zlib.compress(np.ascontiguousarray(pixels).data, 5)


def _packed_strips(pixels: NDArray[Any], rows: int, pool: ThreadPool) -> Iterator[bytes]:
    return iter(pool.spans(lambda top, bottom: packed(pixels[top:bottom]), len(pixels), rows))


def _resolution(grid: Grid) -> dict[str, Any]:
    if size := grid.calibration:  # as ImageJ writes it
        return {
            "resolution": (1 / size.pixel_width, 1 / size.pixel_height),
            "resolutionunit": "none",
            "description": "ImageJ=1.11a\nimages=1\nunit=micron\n",
        }
    return {"resolution": grid.dpi, "resolutionunit": "inch"} if grid.dpi else {}


def _geotiff_tags(place: Georeference) -> list[Any]:
    """GDAL spells a coordinate system in GeoTIFF's keys: copy them from a one-pixel file."""
    if not find_spec("rasterio"):
        raise MissingExtraError.of("Writing a GeoTIFF", "geo")
    from rasterio import Affine, MemoryFile

    one_pixel = {"driver": "GTiff", "width": 1, "height": 1, "count": 1, "dtype": "uint8"}
    one_pixel |= {"crs": place.crs, "transform": Affine(*place.transform)}
    for flavour in ("STANDARD", "ESRI_PE"):  # the second has words for more projections
        with MemoryFile() as memory:
            memory.open(**one_pixel, geotiff_keys_flavor=flavour).close()
            with tifffile.TiffFile(memory) as tiff:
                found = filter(None, map(tiff.pages.first.tags.get, _GEOTIFF_TAGS))
                tags = [tag.astuple() for tag in found]
        if not place.crs or any(code == _GEO_KEYS for code, *_ in tags):
            break
    return tags
