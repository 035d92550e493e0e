"""TIFF, from scans and prints to microscope stacks. Maps are handed on to GDAL."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

import numpy as np
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, TiffFile, TiffPage

from segmenter.arrays import Bools
from segmenter.core.runtime.threads import ThreadPool
from segmenter.errors import MissingExtraError
from segmenter.reading.formats import gdal, microscopy
from segmenter.reading.formats.pillow import printing_resolution
from segmenter.reading.formats.tiff_pages import (
    check_complete,
    check_page,
    named,
    piece_of,
    read_page,
)
from segmenter.reading.formats.tiff_planes import Planes, Series, planes_of
from segmenter.reading.raster import (
    COLOUR_SAMPLES,
    Description,
    Model,
    Reader,
    Refusal,
    Samples,
    Window,
)
from segmenter.reading.thinning import picked

_ALPHAS = (EXTRASAMPLE.ASSOCALPHA, EXTRASAMPLE.UNASSALPHA)
_MODELS: dict[int, Model] = {
    PHOTOMETRIC.MINISWHITE: "grey",
    PHOTOMETRIC.MINISBLACK: "grey",
    PHOTOMETRIC.MASK: "grey",
    PHOTOMETRIC.LOGL: "rgb",
    PHOTOMETRIC.LOGLUV: "rgb",
    PHOTOMETRIC.RGB: "rgb",
    PHOTOMETRIC.YCBCR: "rgb",
    PHOTOMETRIC.PALETTE: "palette",
    PHOTOMETRIC.SEPARATED: "cmyk",
    PHOTOMETRIC.CIELAB: "lab",
}
_MAP_TAGS = "GeoKeyDirectoryTag", "ModelTiepointTag", "ModelTransformationTag", "RPCCoefficientTag"


@contextmanager
def open_reader(file: BinaryIO, path: Path | None) -> Iterator[Reader]:
    if file.read(11)[8:] == b"CR\x02":
        raise _raw_file()
    file.seek(0)
    # tifffile looks for an OME series' other files beside this one, if it has a name.
    name = None if isinstance(getattr(file, "name", None), str) else "picture"
    with TiffFile(file, name=name) as tiff:
        microscopy.check_companions(tiff)
        planes, notes = planes_of(tiff)
        page = planes.keyframe
        if page.is_dng or (page.is_reduced and page.subifds):
            raise _raw_file()
        is_mapped = any(tag in page.tags for tag in _MAP_TAGS) or gdal.has_sidecar(path)
        is_lerc = page.compression == COMPRESSION.LERC  # tifffile would drop its mask
        is_gdals = is_mapped or is_lerc or "GDAL_METADATA" in page.tags

        def add_facts(description: Description) -> None:
            description.notes += notes
            if is_mapped:
                gdal.add_georeference(description, file, path)

        if is_gdals and planes.is_one_page and gdal.is_installed():
            check_page(page, for_tifffile=False)
            check_complete(page)
            with gdal.opened(file, path, "GTiff") as dataset:
                yield gdal.GdalReader(dataset, page.iccprofile, _dpi(page))
        elif is_lerc and planes.is_one_page:
            raise MissingExtraError.of("LERC compression", "geo")
        else:
            yield TiffReader(planes, add_facts)


def _raw_file() -> Refusal:
    return Refusal("it is a camera's raw file. Export it as JPEG or TIFF first")


class TiffReader:
    def __init__(self, planes: Planes, facts: Callable[[Description], None]) -> None:
        self._planes, self._add_facts, self.plane_count = planes, facts, planes.count

    def read(self, plane: int, window: Window, pool: ThreadPool) -> tuple[Samples, Bools | None]:
        samples, mask = self._planes.read(plane, window, pool), self._planes.mask_of(plane)
        if mask is None:
            return samples, None
        return samples, read_page(mask, window, pool.part(1, 1))[..., 0] != 0

    def overview(
        self, plane: int, window: Window, step: int, pool: ThreadPool
    ) -> tuple[Samples, Bools | None] | None:
        full = self._planes.keyframe
        copies = self._planes.reduced_copies(plane)
        fine = [each for each in copies if each.keyframe.imagewidth >= full.imagewidth // step]
        if not fine or self._planes.mask_of(plane):
            return None
        copy = min(fine, key=lambda each: each.keyframe.imagewidth)
        small = copy.keyframe
        rows, columns = (np.arange(side.start, side.stop, step) for side in window)
        return picked(
            lambda part: (copy.read(plane, part, pool), None),
            rows * small.imagelength // full.imagelength,
            columns * small.imagewidth // full.imagewidth,
            piece_of(small),
        )

    def describe(self, plane: int) -> Description:
        planes = self._planes
        page = planes.page_of(plane)
        check_page(page)
        description = _page_description(page)
        if isinstance(planes, Series):
            height, width, count = planes.shape
            description = replace(description, height=height, width=width, stack=planes.stack)
            if planes.has_channels:
                description = replace(
                    description, count=count, model="bands", alpha=None, palette=None
                )
        microscopy.describe(description, page)
        self._add_facts(description)
        return description


def _page_description(page: TiffPage) -> Description:
    kind, count, dtype = page.photometric, page.samplesperpixel, page.dtype
    model = _MODELS.get(kind)
    if kind in (PHOTOMETRIC.LOGL, PHOTOMETRIC.LOGLUV):  # libtiff gives them as they are shown
        count, dtype = 3, np.dtype(np.uint8)
    if model is None or count < COLOUR_SAMPLES[model] or dtype is None:
        raise Refusal(f"its colour space ({named(kind)}) is not supported")
    description = Description(page.imagewidth, page.imagelength, dtype, count, model, is_tiff=True)
    extras = page.extrasamples or (EXTRASAMPLE.UNASSALPHA,) * ((model, count) == ("rgb", 4))
    for sample, role in enumerate(extras, count - len(extras)):
        if role in _ALPHAS and sample >= COLOUR_SAMPLES[model] and description.alpha is None:
            description.alpha, description.premultiplied = sample, role == EXTRASAMPLE.ASSOCALPHA
    if (extra := len(description.band_samples) - COLOUR_SAMPLES[model]) and model in (
        "grey",
        "rgb",
    ):
        description.model = "bands"
    elif extra:
        description.notes.append("The channels that follow its colours were left out.")
    bits = page.bitspersample
    if dtype.kind in "bu" and isinstance(bits, int) and kind in range(PHOTOMETRIC.LOGL):
        if kind == PHOTOMETRIC.MINISWHITE:
            description.span = (2**bits - 1, 0)
            description.colormaps = np.tile(microscopy.ramp((255, 255, 255))[::-1], (count, 1, 1))
        elif bits != 8 * dtype.itemsize:
            description.span = (0, 2**bits - 1)
    if model == "palette" and page.colormap is not None:
        palette = page.colormap.T
        # Some writers store 8 bits.
        description.palette = (palette if palette.max() < 256 else palette >> 8).astype(np.uint8)
    description.profile = page.iccprofile if model != "lab" else None
    description.dpi, description.piece = _dpi(page), piece_of(page)
    with suppress(TypeError, ValueError):
        description.orientation = int(page.tags.valueof("Orientation", 1))
    with suppress(TypeError, ValueError):
        description.nodata = float(page.tags.valueof("GDAL_NODATA"))
    if description.nodata is None and 0 in page.databytecounts:
        description.notes.append("The file leaves some of its parts out; they were read as 0.")
    return description


def _dpi(page: TiffPage) -> tuple[float, float] | None:
    per_inch = {2: 1, 3: 2.54}.get(page.resolutionunit, math.nan)
    dots = microscopy.resolution(page)
    return None if dots == (1, 1) else printing_resolution(dots, per_inch)
