"""A picture's classes as an indexed picture, and as columns for tables and polygons."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from segmenter.arrays import Bytes, Longs
from segmenter.atomic import FilePath
from segmenter.classes.classmap import Regions
from segmenter.classes.legend import Legend, palette_of
from segmenter.core.runtime.threads import pool_for
from segmenter.picture import Picture
from segmenter.progress import Progress
from segmenter.segmentation.column_names import IN_UNITS, SOURCE
from segmenter.segmentation.measurements import Columns, measure
from segmenter.writing import png
from segmenter.writing.formats import CLASS_PICTURES, PNG, format_for
from segmenter.writing.guard import columns_of
from segmenter.writing.marks import MARK
from segmenter.writing.output import exporting, size_of

_AREA_COLUMNS = ["class", "class_name", "colour", "area", "share", "regions"]


def save_class_picture(
    pixels: Bytes, picture: Picture, legend: Legend, path: FilePath, progress: Progress
) -> int:
    """Each pixel's value is its class's number, or 0, and the palette has the classes' colours."""
    kind, pool = format_for(path, CLASS_PICTURES), pool_for(None, progress)
    palette = palette_of(legend)
    with exporting(path, picture, progress) as file:
        if kind is PNG:  # all 256 entries keep it at 8 bits, which every reader of labels takes
            text = {"Software": MARK}
            file.write(png.encode(pixels, pool, palette=palette, text=text, dpi=picture.dpi))
        else:
            from segmenter.writing.tiff import Grid, write_tiff

            grid = Grid.of(picture)
            write_tiff(
                file, pixels, pixels.shape, np.uint8, grid, labels=True, palette=palette, pool=pool
            )
    return size_of(path)


def region_columns(regions: Regions, legend: Legend, progress: Progress) -> Columns:
    """`measure`'s columns for each connected area of one class, after its class's."""
    return class_columns(regions.classes, legend) | measure(regions, progress=progress)


def class_columns(numbers: Longs, legend: Legend) -> Columns:
    names = np.full(256, "", object)
    names[[each.number for each in legend]] = [each.name for each in legend]
    return {"class": numbers, "class_name": names[numbers]}


def area_columns(legend: Legend, regions: Columns) -> Columns:
    """A row for every class, from the `region_columns`."""
    numbers = np.array([each.number for each in legend], np.int64)

    def summed(name: str) -> NDArray[Any]:
        return np.bincount(regions["class"], regions[name], 256)[numbers]

    areas = summed("area").astype(np.int64)
    return {
        "class": numbers,
        "class_name": np.array([each.name for each in legend], object),
        "colour": np.array([each.colour for each in legend], object),
        "area": areas,
        **{name: summed(name) for name in IN_UNITS if name in regions and "area" in name},
        "share": areas / max(1, areas.sum()),
        "regions": np.bincount(regions["class"], minlength=256)[numbers],
    }


def is_area_table(path: Path) -> bool:
    """Whether it has the columns of `area_columns`, and none that a user has added."""
    return [name for name in columns_of(path) if name not in (*SOURCE, *IN_UNITS)] == _AREA_COLUMNS
