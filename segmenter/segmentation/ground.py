"""How much ground, or specimen, a picture's pixels cover."""

import math
import re
from importlib.util import find_spec
from typing import NamedTuple

import numpy as np

from segmenter.arrays import Doubles
from segmenter.errors import MissingExtraError
from segmenter.picture import Calibration, Georeference

_ELLIPSOID = re.compile(r'(?:SPHEROID|ELLIPSOID)\["[^"]*",([^,]+),([^,\]]+)')
_SQUARE = 1e-6  # the share by which the sides of a square pixel may differ, as files round them


class Ground(NamedTuple):
    unit: str | None  # "um" or "m"; None if the file doesn't say
    row_areas: Doubles  # (H,): that of a pixel in each row, in square units
    side: float | None = None  # of a pixel, if all are squares of one size
    transform: tuple[float, ...] | None = None  # from pixel corners to the map


def ground_of(
    georeference: Georeference | None, calibration: Calibration | None, height: int, width: int
) -> Ground:
    if georeference:
        return _on_map(georeference, height, width)._replace(transform=georeference.transform)
    if calibration:
        return _even("um", calibration.pixel_width, 0, 0, calibration.pixel_height, height)
    return Ground(None, np.ones(height))


def _even(unit: str, a: float, b: float, d: float, e: float, height: int) -> Ground:
    """Pixels whose sides are the vectors (a, d) and (b, e)."""
    area, side = abs(a * e - b * d), math.hypot(a, d)
    is_square = all(math.isclose(x, side**2, rel_tol=_SQUARE) for x in (area, b * b + e * e))
    return Ground(unit, np.full(height, float(area)), side if is_square else None)


def _on_map(place: Georeference, height: int, width: int) -> Ground:
    """Areas are the map's own, as in a GIS, but where its scale changes with the latitude."""
    if not place.crs:
        return Ground(None, np.ones(height))
    if not find_spec("rasterio"):
        raise MissingExtraError.of("Measuring on a map", "geo")
    from rasterio import warp
    from rasterio.crs import CRS

    crs = CRS.from_wkt(place.crs)
    a, b, c, d, e, f = (number * crs.units_factor[1] for number in place.transform)
    ellipsoid = _ELLIPSOID.search(crs.to_wkt())
    if not ellipsoid or not (crs.is_geographic or crs.to_dict().get("proj") == "merc"):
        return _even("m", a, b, d, e, height)
    radius, inverse_flattening = map(float, ellipsoid.groups())
    flattening = 1 / inverse_flattening if inverse_flattening else 0
    # The middle pixel of each row: the middles of its left, right, top and bottom sides.
    columns = width / 2 + np.array([[-0.5], [0.5], [0], [0]])
    rows = np.arange(height) + 0.5 + np.array([[0], [0], [-0.5], [0.5]])
    east, north = a * columns + b * rows + c, d * columns + e * rows + f
    if not crs.is_geographic:
        globe = CRS.from_dict(proj="longlat", a=radius, f=flattening)
        x, y = (axis.ravel() / crs.units_factor[1] for axis in (east, north))
        east, north = np.radians(warp.transform(crs, globe, x, y)).reshape(2, 4, height)
        east = np.unwrap(east, axis=0)
    zones = _zone_areas(north, radius, flattening)
    across, down = (
        (east[1] - east[0], zones[1] - zones[0]),
        (east[3] - east[2], zones[3] - zones[2]),
    )
    return Ground("m", np.abs(across[0] * down[1] - across[1] * down[0]))


def _zone_areas(latitudes: Doubles, radius: float, flattening: float) -> Doubles:
    """The area from the equator to each latitude, for a radian of longitude (Snyder, eq. 3-12)."""
    sines, squared = np.sin(latitudes), flattening * (2 - flattening)
    eccentricity = math.sqrt(squared)
    stretched = np.arctanh(eccentricity * sines) / eccentricity if squared else sines
    return np.asarray(
        radius**2 * (1 - squared) / 2 * (sines / (1 - squared * sines**2) + stretched)
    )
