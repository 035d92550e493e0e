"""A scene's labels, table and polygons beside their peers, and our PNG encoder beside libraries."""

import json
from dataclasses import replace
from functools import partial
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

import imagecodecs
import numpy as np
import pyogrio.raw
import rasterio.features
import shapely
from PIL import Image
from skimage.measure import regionprops_table

import segmenter
from benchmarks.timing import report, seconds
from segmenter import Picture, Result, Settings
from segmenter.core.runtime.threads import ThreadPool
from segmenter.picture import Georeference
from segmenter.writing import png

_SIDE = 2700


def run(shared: Path) -> None:
    scene = mirrored_scene(shared)
    with TemporaryDirectory() as name:
        labels_and_table(scene, Path(name))
        polygons(scene, Path(name), ".gpkg")
        polygons(scene, Path(name), ".geojson")
        a_million_segments(Path(name))
    png_encoders(shared)


def mirrored_scene(shared: Path) -> Result:
    coast = segmenter.load(shared / "rasters" / "sentinel2_coast_10band.tif")
    more = (0, _SIDE - 900)
    bands = np.pad(coast.bands[:900, :900, [0, 1, 2, 6]], (more, more, (0, 0)), "symmetric")
    picture = replace(Picture.from_bands(bands), georeference=coast.georeference)
    return segmenter.segment(picture, 5, 8, 20)


def labels_and_table(scene: Result, folder: Path) -> None:
    print(f"{_SIDE} × {_SIDE} × 4, {scene.count:,} segments")
    for name, save in (("labels.tif", segmenter.save_labels), ("table.csv", segmenter.save_table)):
        # A fresh copy of the result has none of its arrays ready.
        time = seconds(lambda save=save, path=folder / name: save(replace(scene), path))
        report(f"{name}, seconds", time, f"{(folder / name).stat().st_size / 1e6:.1f} MB")
    corner = np.s_[:900, :900]
    part = Picture.from_bands(scene.picture.bands[corner])
    result = Result.from_labels(part, scene.labels[corner], scene.settings)
    wanted = ["label", "area", "centroid", "bbox", "perimeter", "eccentricity"]
    wanted += [f"intensity_{each}" for each in ("mean", "std", "min", "max")]
    ours = seconds(partial(segmenter.measure, result))
    peer = seconds(partial(regionprops_table, result.labels, part.bands, wanted), 1)
    detail = f"{peer:.2f} s, {ours:.3f} s"
    report("regionprops_table ÷ measure, on 900 × 900", peer / ours, detail, at_least=2)


def polygons_by_rasterio(labels: np.ndarray, place: Georeference, path: Path) -> None:
    """With the label as the only column."""
    found = rasterio.features.shapes(labels, transform=rasterio.Affine(*place.transform))
    if path.suffix == ".geojson":  # quicker than GDAL's driver
        features = [
            {"type": "Feature", "properties": {"label": n}, "geometry": s} for s, n in found
        ]
        path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
        return
    shapes, numbers = zip(*((shapely.geometry.shape(s), n) for s, n in found), strict=True)
    fields = [np.int32(numbers)], ["label"]
    pyogrio.raw.write(path, shapely.to_wkb(shapes), *fields, geometry_type="Polygon", crs=place.crs)


def polygons(scene: Result, folder: Path, suffix: str) -> None:
    place, path = scene.picture.georeference, folder / f"peer{suffix}"
    ours = seconds(partial(segmenter.save_polygons, scene, folder / f"ours{suffix}"), 2)
    peer = seconds(partial(polygons_by_rasterio, scene.labels, place, path), 1)
    detail = f"{peer:.2f} s, {ours:.2f} s"
    report(
        f"rasterio's shapes and a write ÷ save_polygons, {suffix}", peer / ours, detail, at_least=2
    )


def a_million_segments(folder: Path) -> None:
    values = np.random.default_rng(0).integers(0, 4096, (3000, 3000, 4), np.uint16)
    labels = np.arange(1, 10**6 + 1).reshape(1000, 1000).repeat(3, 0).repeat(3, 1)
    result = Result.from_labels(Picture.from_bands(values), labels, Settings(1, 1, 1))
    report("measure a million segments, seconds", seconds(partial(segmenter.measure, result), 2))
    time = seconds(partial(segmenter.save_table, result, folder / "million.csv"), 1)
    report("their table, seconds", time, f"{(folder / 'million.csv').stat().st_size / 1e6:.0f} MB")


def png_encoders(shared: Path) -> None:
    """Each library at its default level and at its quickest."""

    def by_pillow(pixels: np.ndarray, level: int) -> bytes:
        Image.fromarray(pixels).save(file := BytesIO(), "PNG", compress_level=level)
        return file.getvalue()

    photograph = max((shared / "pictures" / "large").glob("*.jpg"), key=lambda p: p.stat().st_size)
    result = segmenter.segment(photograph)
    encoders = {"ours": partial(png.encode, pool=ThreadPool())}
    for level in (6, 1):
        encoders[f"Pillow {level}"] = partial(by_pillow, level=level)
        encoders[f"imagecodecs {level}"] = partial(imagecodecs.png_encode, level=level)
    for kind, pixels in (("segments", result.image()), ("photograph", result.picture.rgb)):
        sizes: list[int] = []
        for name, encode in encoders.items():
            time = seconds(lambda e=encode, p=pixels, s=sizes: s.append(len(e(p))), 1)
            report(f"PNG of the {kind} by {name}, seconds", time, f"{sizes[-1] / 1e6:.2f} MB")
