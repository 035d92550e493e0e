"""Segments as polygons for a GIS, with their measurements."""

import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from itertools import chain, pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import orjson
from numpy.typing import ArrayLike

from segmenter.arrays import Doubles, Longs
from segmenter.atomic import FilePath, check_outputs, drafting, explained
from segmenter.core.regions.rings import Rings, rings_of
from segmenter.picture import Georeference, Picture
from segmenter.progress import Progress
from segmenter.segmentation.measurements import Columns
from segmenter.segmentation.result import Result
from segmenter.writing.formats import GEOPACKAGE, POLYGONS, format_for
from segmenter.writing.marks import MARK, seal
from segmenter.writing.output import size_of
from segmenter.writing.tables import measured_with

_PIXELS = (1.0, 0.0, 0.0, 0.0, 1.0, 0.0)  # the transform of a picture that is on no map
_DEGREES = 4326  # EPSG's code for longitude and latitude, which GeoJSON assumes
_BLOCK_ROWS = 1 << 12
_APPENDED_BYTES = 1 << 26
# Appending is slow unless the spatial index stays in the cache, whose size is in MB.
_SQLITE = {"OGR_SQLITE_CACHE": "128", "OGR_SQLITE_PRAGMA": "page_size=16384"}


class _Polygons(NamedTuple):
    """Outlines run anticlockwise and holes clockwise, as the standards ask."""

    points: Doubles  # (N, 2)
    starts: Longs  # (rings + 1,): each ring's first point
    firsts: Longs  # (polygons + 1,): each polygon's first ring


Features = Any  # some of them: GeoJSON's text, or a GeoPackage's geometries and columns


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
    top left corner. A GeoPackage needs the extra `geo`.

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
    rings, picture = rings_of(result.runs, np.ones(result.count, bool)), result.picture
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
    features = (each for part in parts for each in encoded(path, *part, place))
    return write_encoded(path, features, place, source, progress)


def encoded(
    path: FilePath, rings: Rings, columns: Columns, place: Georeference | None
) -> Iterator[Features]:
    """The share of the work on a file that needs no file, so that any worker can do it."""
    polygons = _on_map(rings, place.transform if place else _PIXELS)
    if format_for(path, POLYGONS) is GEOPACKAGE:
        import shapely

        points, *offsets = polygons
        shapes = shapely.from_ragged_array(shapely.GeometryType.POLYGON, points, offsets)
        yield shapely.to_wkb(shapes), columns
        return
    if place and place.crs and not _epsg_code(place.crs):  # it would be read as degrees
        with explained(path):
            polygons = _in_degrees(polygons, place.crs)
    yield from _geojson_features(polygons, columns)


def write_encoded(
    path: FilePath,
    features: Iterable[Features],
    place: Georeference | None,
    source: Picture | None = None,
    progress: Progress | None = None,
) -> int:
    write = _write_geopackage if format_for(path, POLYGONS) is GEOPACKAGE else _write_geojson
    progress = progress or Progress()
    check_outputs([path], [source.path if source else None])
    with drafting(path, Path(path).suffix.lower() or GEOPACKAGE.suffixes[0]) as draft:
        write(draft, _layer_name(path), features, place.crs if place else None, progress)
        with draft.open("r+b") as file:
            seal(file)
        progress.report(1)
    return size_of(path)


def _layer_name(path: FilePath) -> str:
    """The file's, made safe for SQL, where a few beginnings are reserved."""
    name = "".join(letter if letter.isalnum() else "_" for letter in Path(path).stem)
    return "segments" if name.lower().startswith(("_", "gpkg", "sqlite_")) else name


def _on_map(rings: Rings, transform: tuple[float, ...]) -> _Polygons:
    a, b, c, d, e, f = transform
    corners, starts = rings.points, rings.starts
    if a * e < b * d:  # the map mirrors the picture, so each ring is taken backwards
        ends = np.repeat(starts[:-1] + starts[1:] - 1, np.diff(starts))
        corners = corners.take(ends - np.arange(len(corners)), axis=0)
    x, y = corners.T
    firsts = np.append(np.flatnonzero(np.diff(rings.regions, prepend=-1)), len(rings.regions))
    return _Polygons(np.column_stack([a * x + b * y + c, d * x + e * y + f]), starts, firsts)


def _write_geopackage(
    draft: Path, name: str, parts: Iterable[Features], crs: str | None, progress: Progress
) -> None:
    from pyogrio import errors, raw, read_info

    for index, (geometries, columns) in enumerate(_gathered(parts)):
        progress.check()
        try:
            # It warns of a picture that is on no map.
            with warnings.catch_warnings(action="ignore"), _tuned_sqlite():
                raw.write(
                    str(draft),
                    geometries,
                    list(columns.values()),
                    list(columns),
                    layer=name,
                    driver="GPKG",
                    geometry_type="Polygon",
                    crs=crs,
                    append=index > 0,
                    dataset_options={"VERSION": "1.2"},  # older programs warn of later ones
                    layer_options={"DESCRIPTION": MARK},
                )
            # GDAL builds the index as it closes the file, and reports no failure then.
            if not read_info(draft)["capabilities"]["fast_spatial_filter"]:
                raise OSError("its spatial index couldn't be written; the disk may be full")
        except (errors.DataSourceError, errors.DataLayerError) as error:
            raise OSError(str(error).replace(str(draft), "it").rstrip(".")) from error


@contextmanager
def _tuned_sqlite() -> Iterator[None]:
    from pyogrio import get_gdal_config_option, set_gdal_config_options

    usual = {name: get_gdal_config_option(name) for name in _SQLITE}
    set_gdal_config_options(_SQLITE)
    try:
        yield
    finally:
        set_gdal_config_options(usual)


def _gathered(parts: Iterable[Features]) -> Iterator[Features]:
    """Small parts joined, since GDAL opens the file anew for each."""
    waiting, size = [], 0
    for part in chain(parts, [None]):
        if part:
            waiting.append(part)
            size += sum(map(len, part[0])) + sum(column.nbytes for column in part[1].values())
        if waiting and (part is None or size > _APPENDED_BYTES):
            geometries, tables = zip(*waiting, strict=True)
            columns = {name: np.concatenate([each[name] for each in tables]) for name in tables[0]}
            yield np.concatenate(geometries), columns
            waiting, size = [], 0


def _write_geojson(
    draft: Path, name: str, parts: Iterable[Features], crs: str | None, progress: Progress
) -> None:
    """Not by GDAL, whose driver is far slower."""
    head: dict[str, Any] = {"type": "FeatureCollection", "name": name, "description": MARK}
    code = _epsg_code(crs) if crs else None
    if code not in (None, _DEGREES):
        head["crs"] = {"type": "name", "properties": {"name": f"urn:ogc:def:crs:EPSG::{code}"}}
    with draft.open("wb") as file:
        file.write(orjson.dumps(head)[:-1] + b',"features":[')
        separator = b"\n"
        for text in parts:
            progress.check()
            file.writelines([separator, text])
            separator = b",\n"
        file.write(b"\n]}\n")


def _geojson_features(polygons: _Polygons, columns: Columns) -> Iterator[bytes]:
    starts, firsts = polygons.starts.tolist(), polygons.firsts.tolist()
    for block in range(0, len(firsts) - 1, _BLOCK_ROWS):
        features = []
        cells = (column[block : block + _BLOCK_ROWS].tolist() for column in columns.values())
        for index, row in enumerate(zip(*cells, strict=True), block):
            bounds = pairwise(starts[firsts[index] : firsts[index + 1] + 1])
            rings = [polygons.points[start:stop] for start, stop in bounds]
            feature = {
                "type": "Feature",
                "properties": dict(zip(columns, row, strict=True)),
                "geometry": {"type": "Polygon", "coordinates": rings},
            }
            features.append(orjson.dumps(feature, option=orjson.OPT_SERIALIZE_NUMPY))
        yield b",\n".join(features)


@cache
def _epsg_code(crs: str) -> int | None:
    from rasterio.crs import CRS

    code: int | None = CRS.from_wkt(crs).to_epsg()
    return code


def _in_degrees(polygons: _Polygons, crs: str) -> _Polygons:
    from rasterio.warp import transform

    try:
        points = np.column_stack(transform(crs, f"EPSG:{_DEGREES}", *polygons.points.T))
    except Exception as error:  # rasterio's errors from GDAL have no public base
        raise OSError("GeoJSON can't hold this coordinate system. Use .gpkg") from error
    return polygons._replace(points=points)
