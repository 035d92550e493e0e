"""Segments as polygons for a GIS, with their measurements."""

import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from segmenter.atomic import FilePath, check_outputs, drafting
from segmenter.core.regions.rings import Rings, rings_of
from segmenter.picture import Georeference, Picture
from segmenter.progress import Progress
from segmenter.segmentation.measurements import Columns
from segmenter.segmentation.result import Result
from segmenter.writing.formats import GEOPACKAGE, POLYGONS, Format, format_for
from segmenter.writing.marks import MARK, seal
from segmenter.writing.output import size_of
from segmenter.writing.tables import measured_with

_PIXELS = (1.0, 0.0, 0.0, 0.0, 1.0, 0.0)  # the transform of a picture that is on no map


def save_polygons(
    result: Result,
    path: FilePath,
    *,
    extra: Mapping[str, ArrayLike] | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> int:
    """Write one polygon for each segment, with the columns of `measure`. Return the file's size.

    They follow the pixels' edges, in the picture's coordinate system, or else in pixels from its
    top left corner. This needs the extra `geo`.

    Parameters
    ----------
    result : Result
    path : path
        A GeoPackage (.gpkg) or GeoJSON (.geojson).
    extra : dict of arrays, optional
        More columns of numbers or text, with one row for each segment.
    threads, progress
        As in `segment`.

    Examples
    --------
    >>> save_polygons(segment("scene.tif"), "fields.gpkg")
    """
    format_for(path, POLYGONS)
    progress = progress or Progress()
    columns = measured_with(result, extra, threads, progress.part(0, 0.1))
    return save_with_columns(result, columns, path, progress.part(0.1, 1))


def save_with_columns(result: Result, columns: Columns, path: FilePath, progress: Progress) -> int:
    rings, picture = rings_of(result.segments.runs, np.ones(result.count, bool)), result.picture
    progress.report(0.1)
    return write_polygons(path, [(rings, columns)], picture.georeference, picture, progress)


def write_polygons(
    path: FilePath,
    parts: Iterable[tuple[Rings, Columns]],
    place: Georeference | None,
    source: Picture | None = None,
    progress: Progress | None = None,
) -> int:
    """Write each part in turn: the rings of some segments, and a row for each of these."""
    kind, progress = format_for(path, POLYGONS), progress or Progress()
    from pyogrio import errors, raw

    check_outputs([path], [source.path if source else None])
    crs = place.crs if place else None
    with drafting(path, kind.suffixes[0]) as draft, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "'crs' was not provided")
        for index, (rings, columns) in enumerate(parts):
            shapes = _well_known_binary(rings, place.transform if place else _PIXELS)
            progress.check()
            try:
                raw.write(
                    str(draft),
                    shapes,
                    list(columns.values()),
                    list(columns),
                    layer=_layer_name(path),
                    geometry_type="Polygon",
                    crs=crs,
                    append=index > 0,
                    **_driver_options(kind, crs),
                )
            except (errors.DataSourceError, errors.DataLayerError) as error:
                raise OSError(str(error).replace(str(draft), "it").rstrip(".")) from error
        with draft.open("r+b") as file:
            seal(file)
        progress.report(1)
    return size_of(path)


def _layer_name(path: FilePath) -> str:
    """The file's, made safe for SQL, where a few beginnings are reserved."""
    name = "".join(letter if letter.isalnum() else "_" for letter in Path(path).stem)
    return (
        name
        if name[0].isalnum() and not name.lower().startswith(("gpkg", "sqlite_"))
        else "segments"
    )


def _driver_options(kind: Format, crs: str | None) -> dict[str, Any]:
    if kind is GEOPACKAGE:
        # The version that GDAL wrote before 3.11; older programs warn of later ones.
        version = {"VERSION": "1.2"}
        return {
            "driver": "GPKG",
            "dataset_options": version,
            "layer_options": {"DESCRIPTION": MARK},
        }
    options = {"DESCRIPTION": MARK}
    if crs and not _has_code(crs):  # GeoJSON can't name it, and would be read as degrees
        options |= {"RFC7946": "YES", "COORDINATE_PRECISION": "12"}
    return {"driver": "GeoJSON", "layer_options": options}


def _has_code(crs: str) -> bool:
    from rasterio.crs import CRS

    return CRS.from_wkt(crs).to_epsg(confidence_threshold=100) is not None


def _well_known_binary(rings: Rings, transform: tuple[float, ...]) -> NDArray[np.object_]:
    """Each region's polygon on the map, with its outline anticlockwise, as the standards ask."""
    import shapely

    a, b, c, d, e, f = transform
    x, y = rings.points.T
    points = np.column_stack([a * x + b * y + c, d * x + e * y + f])
    firsts = np.append(np.flatnonzero(np.diff(rings.regions, prepend=-1)), len(rings.regions))
    polygons = shapely.from_ragged_array(
        shapely.GeometryType.POLYGON, points, (rings.starts, firsts)
    )
    return np.asarray(shapely.to_wkb(shapely.reverse(polygons) if a * e < b * d else polygons))
