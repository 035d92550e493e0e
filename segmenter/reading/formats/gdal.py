"""Maps, by GDAL through rasterio: their place, their bands, their masks and GDAL's own codecs."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from segmenter.arrays import Bools
from segmenter.core.runtime.threads import ThreadPool, core_count
from segmenter.errors import MissingExtraError
from segmenter.picture import Georeference
from segmenter.reading.raster import Description, Model, Refusal, Samples, Window, size_of

DRIVERS = "GTiff", "JP2OpenJPEG", "PNG", "JPEG"  # none of them can name another file to read

# A second line of defence, behind `check_sidecars` and the checks of a VRT's sources.
_OFFLINE = {
    "CPL_VSIL_CURL_ALLOWED_FILENAME": "none",
    "GDAL_HTTP_PROXY": "offline://none",
    "GDAL_HTTPS_PROXY": "offline://none",
    "GDAL_VRT_ENABLE_PYTHON": "NO",
}
_MODELS: dict[tuple[str, ...], Model] = {
    ("gray",): "grey",
    ("undefined",): "grey",
    ("palette",): "palette",
    ("red", "green", "blue"): "rgb",
}
_THINNED_AT_ONCE = 1 << 25  # of the file's pixels, between looks at whether to stop
_UNNAMED = "undefined", "gray", "palette", "alpha"


def is_installed() -> bool:
    return find_spec("rasterio") is not None


def has_sidecar(path: Path | None) -> bool:
    """Whether a world file or GDAL's own file lies beside it, and may say where it is."""
    if path is None or not path.suffix:
        return False
    suffix = path.suffix.lower()
    endings = f".{suffix[1]}{suffix[-1]}w", f"{suffix}w", ".wld", f"{path.suffix}.aux.xml"
    stem = str(path)[: -len(suffix)]
    return any(_exists(stem + ending) or _exists(stem + ending.upper()) for ending in endings)


def _exists(path: str | Path) -> bool:
    return os.access(path, os.F_OK)  # Path.exists would raise for a name that is too long


def check_sidecars(path: Path) -> None:
    """GDAL opens masks and overviews beside a file as any format, a web service's included."""
    for ending in (".msk", ".MSK", ".ovr", ".OVR"):
        if _exists(sidecar := path.with_name(path.name + ending)):
            with sidecar.open("rb") as file:
                if file.read(4) not in (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"):
                    raise Refusal(f"{sidecar.name}, which belongs to it, is not a TIFF file")
            check_sidecars(sidecar)


@contextmanager
def opened(file: BinaryIO, path: Path | None, *drivers: str) -> Iterator[Any]:
    """rasterio's dataset of a file, opened by one of these drivers."""
    import rasterio

    # Direct reading is twice as fast, but blind to a cut, for which we check only TIFFs ourselves.
    options = {"GDAL_NUM_THREADS": core_count(), "GTIFF_DIRECT_IO": drivers == ("GTiff",)}
    with rasterio.Env(**_OFFLINE, **options):
        if path is not None and str(path).encode(errors="replace").decode() == str(path):
            check_sidecars(path)
            with rasterio.io.DatasetReader(str(path.absolute()), driver=list(drivers)) as dataset:
                yield dataset
        else:  # GDAL takes only names in UTF-8
            file.seek(0)
            with rasterio.MemoryFile(file.read()) as copy, copy.open(list(drivers)) as dataset:
                yield dataset


def add_georeference(description: Description, file: BinaryIO, path: Path | None) -> None:
    """For a file whose pixels another decoder reads."""
    if not is_installed():
        description.is_mapped = True
        description.notes.append(str(MissingExtraError.of("Keeping its place on the map", "geo")))
        return
    with opened(file, path, *DRIVERS) as dataset:
        _place(description, dataset)
        description.nodata = description.nodata if dataset.nodata is None else dataset.nodata


def _place(description: Description, dataset: Any) -> None:
    has_grid = not dataset.transform.is_identity
    if has_grid or dataset.crs:
        crs = dataset.crs.to_wkt() if dataset.crs else None
        description.georeference = Georeference(crs, tuple(dataset.transform)[:6])
        description.orientation = 1  # the grid is that of the stored pixels
    elif dataset.gcps[0] or dataset.rpcs:
        description.notes.append(
            "It is placed by control points, which outputs don't keep. Warp it to a grid first."
        )
    description.is_mapped = bool(description.georeference or dataset.gcps[0] or dataset.rpcs)


class GdalReader:
    plane_count = 1

    def __init__(
        self, dataset: Any, profile: bytes | None = None, dpi: tuple[float, float] | None = None
    ) -> None:
        self._dataset, self._profile, self._dpi = dataset, profile, dpi
        if any(name.startswith("complex") for name in dataset.dtypes):
            raise Refusal("its samples are complex numbers, which are not supported")
        self._dtype = np.result_type(*dataset.dtypes)
        # A VRT's bands may each have a no-data value of their own.
        self._has_one_nodata = len(set(map(repr, dataset.nodatavals))) == 1

    def describe(self, plane: int) -> Description:
        dataset = self._dataset
        roles = [role.name for role in dataset.colorinterp]
        alpha = roles.index("alpha", 1) if "alpha" in roles[1:] else None
        model = _MODELS.get(tuple(role for at, role in enumerate(roles) if at != alpha), "bands")
        size = dataset.width, dataset.height
        description = Description(*size, self._dtype, dataset.count, model, alpha, is_tiff=True)
        description.names = tuple(
            name or ("" if role in _UNNAMED or roles[:3] == ["red", "green", "blue"] else role)
            for name, role in zip(dataset.descriptions, roles, strict=True)
        )
        if set(dataset.scales) != {1} or any(dataset.offsets):
            description.notes.append("Values are as stored: its scale and offset are not applied.")
        elif any(dataset.units):
            description.units = tuple(unit or "" for unit in dataset.units)
        if model == "palette":
            colours = dataset.colormap(1)
            description.palette = np.array([colours[at][:3] for at in sorted(colours)], np.uint8)
        elif self._dtype.kind == "u" and (bits := dataset.tags(1, "IMAGE_STRUCTURE").get("NBITS")):
            description.span = (0, 2 ** int(bits) - 1)
        description.nodata = dataset.nodata if self._has_one_nodata else None
        description.profile, description.dpi = self._profile, self._dpi
        is_plain_strips = dataset.driver == "GTiff" and not dataset.compression
        rows, columns = dataset.block_shapes[0]
        description.piece = (1 if is_plain_strips and columns == dataset.width else rows), columns
        _place(description, dataset)
        return description

    def read(self, plane: int, window: Window, pool: ThreadPool) -> tuple[Samples, Bools | None]:
        dataset, (rows, columns) = self._dataset, window
        samples = np.empty((*size_of(window), dataset.count), self._dtype)
        masked = self._masked_bands()
        valid = np.ones(size_of(window), np.bool_) if masked else None
        # In slabs of whole blocks, between which the job can be cancelled.
        block = dataset.block_shapes[0][0]
        step = block * max(1, (1 << 24) // (block * samples[0].nbytes))
        for start in range(rows.start - rows.start % block, rows.stop, step):
            top, bottom = max(start, rows.start), min(start + step, rows.stop)
            part = slice(top - rows.start, bottom - rows.start)
            place = (top, bottom), (columns.start, columns.stop)
            if len(set(dataset.dtypes)) == 1:
                dataset.read(window=place, out=samples[part].transpose(2, 0, 1))
            else:
                for band in dataset.indexes:
                    samples[part, :, band - 1] = dataset.read(band, window=place)
            if valid is not None:
                valid[part] = dataset.read_masks(masked, window=place).all(axis=0)
            pool.progress.check()
            pool.progress.report(part.stop / len(samples))
        return samples, valid

    def overview(
        self, plane: int, window: Window, step: int, pool: ThreadPool
    ) -> tuple[Samples, Bools | None] | None:
        """GDAL finds the overviews, also those of a mosaic's files, and else thins by itself."""
        dataset, size = self._dataset, size_of(window, step)
        if dataset.tags(ns="OVERVIEWS") or len(set(dataset.dtypes)) > 1:  # the tag names any file
            return None
        samples, valid = np.empty((*size, dataset.count), self._dtype), np.ones(size, np.bool_)
        (rows, columns), masked = window, self._masked_bands()
        count = max(1, _THINNED_AT_ONCE // (step * step * size[1]))
        for first in range(0, size[0], count):
            pool.progress.check()
            part, top = slice(first, first + count), rows.start + first * step
            place = (top, min(top + count * step, rows.stop)), (columns.start, columns.stop)
            dataset.read(window=place, out=samples[part].transpose(2, 0, 1))
            if masked:
                shape = len(masked), *valid[part].shape
                valid[part] = dataset.read_masks(masked, window=place, out_shape=shape).all(axis=0)
        return samples, valid

    def _masked_bands(self) -> list[int]:
        """The bands whose masks say more than their alpha and their one no-data value do."""
        kinds = [{flag.name for flag in flags} for flags in self._dataset.mask_flag_enums]
        if kinds[0] == {"per_dataset"}:
            return [1]
        told = [{"all_valid"}, {"per_dataset", "alpha"}] + [{"nodata"}] * self._has_one_nodata
        return [band for band, kind in enumerate(kinds, 1) if kind not in told]
