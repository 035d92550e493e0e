"""How the pages of a TIFF file make up channels and planes."""

import math
import struct
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np
from tifffile import TIFF, TiffFile, TiffPage, TiffPageSeries

from segmenter.core.runtime.threads import ThreadPool
from segmenter.picture import Stack
from segmenter.reading.formats.tiff_pages import check_complete, read_page, read_uncompressed
from segmenter.reading.raster import Refusal, Samples, Window, check_size, size_of

_CHANNELS = "CES"  # tifffile's letters for channels, wavelengths and samples
_UNNAMED = "QI"
# The tags of the description, palette, profile, grid, coordinate system, bands and no-data.
_TELLING_TAGS = {270, 320, 34675, 33550, 33922, 34264, 34735, 34736, 34737, 42112, 42113}
_WITH_AXES = "imagej", "ome", "shaped", "volumetric", "lsm", "stk", "fluoview", "qpi", "sis"
_MOST_BANDS_LAST = 64  # an array that is any wider is taken for pages


class Pages:
    """Pages of which the file says nothing more. Each is a picture of its own."""

    def __init__(self, tiff: TiffFile) -> None:
        self._all = [tiff.pages.first]
        with suppress(Exception):  # later pages may be damaged
            self._all.extend(page.aspage() for page in tiff.pages[1:])
        _check_ending(tiff)
        full = [page for page in self._all if not (page.is_reduced or page.is_mask)]
        if self._all[0].is_svs:  # Aperio doesn't mark its thumbnail and levels as reduced
            full = [page for page in full if page.shape == self._all[0].shape]
        self._pages = full or self._all[:1]
        self.keyframe, self.count = self._pages[0], len(self._pages)
        self.is_one_page = self.count == 1

    def page_of(self, plane: int) -> TiffPage:
        return self._pages[plane]

    def mask_of(self, plane: int) -> TiffPage | None:
        page = self._pages[plane]
        for later in self._all[self._all.index(page) + 1 :]:
            if not (later.is_mask or later.is_reduced):
                break
            if later.is_mask and later.shape == (page.imagelength, page.imagewidth):
                return later
        return None

    def read(self, plane: int, window: Window, pool: ThreadPool) -> Samples:
        return read_page(self._pages[plane], window, pool)

    def reduced_copies(self, plane: int) -> "list[Series]":
        """The first page's, as GDAL and slide scanners store them."""
        first = self.keyframe.parent.series[0]
        is_its_own = plane == 0 and len(first) == 1 and first.keyframe == self.keyframe
        levels = first.levels[1:] if is_its_own else []
        return [Series(level, first.axes) for level in levels if level.ndim == first.ndim]


class Series:
    """An array with named axes, as ImageJ, OME and tifffile describe theirs."""

    is_one_page = False

    def __init__(self, series: TiffPageSeries, axes: str) -> None:
        self._series, self._axes, self.keyframe = series, axes, series.keyframe
        sizes = list(zip(axes, series.shape, strict=True))
        planes = [(axis, size) for axis, size in sizes if axis not in "YX" + _CHANNELS]
        bands = math.prod(size for axis, size in sizes if axis in _CHANNELS)
        self.shape = series.shape[axes.index("Y")], series.shape[axes.index("X")], bands
        self.count = math.prod(size for _, size in planes)
        self.stack = None
        if self.count > 1:
            names = tuple(_axis_name(axis) for axis, size in planes if size > 1)
            self.stack = Stack(names, tuple(size for _, size in planes if size > 1))
        # Usually, the last axes are those of a page, and the others count pages.
        page_axes = self.keyframe.axes
        self._outer = len(axes) - len(page_axes)
        last = "".join("S" if axis in _CHANNELS else axis for axis in axes[self._outer :])
        self._is_paged = last == page_axes and "Z" not in page_axes
        self.has_channels = bands != self.keyframe.samplesperpixel or (
            bands > 1 and (not self._is_paged or "C" in axes[self._outer :])
        )

    def page_of(self, plane: int) -> TiffPage:
        return self.keyframe

    def mask_of(self, plane: int) -> None:
        return None

    def reduced_copies(self, plane: int) -> "list[Series]":
        levels = self._series.levels[1:]
        copies = [Series(level, self._axes) for level in levels if level.axes == self._series.axes]
        return [
            each for each in copies if (each.count, each.shape[2]) == (self.count, self.shape[2])
        ]

    def read(self, plane: int, window: Window, pool: ThreadPool) -> Samples:
        if not self._is_paged:
            return self._whole[plane, *window]
        shape = self._series.shape[: self._outer]
        numbers = np.arange(math.prod(shape)).reshape(shape)
        pages = numbers.transpose(self._order(self._outer)).reshape(self.count, -1)[plane]
        if len(pages) == 1:
            return self._read_page(int(pages[0]), window, pool)
        samples = np.empty((*size_of(window), self.shape[2]), self.keyframe.dtype)
        for place, (number, part) in enumerate(
            zip(pages, np.split(samples, len(pages), axis=2), strict=True)
        ):
            share = pool.part(place / len(pages), (place + 1) / len(pages))
            part[...] = self._read_page(int(number), window, share)
        return samples

    def _read_page(self, number: int, window: Window, pool: ThreadPool) -> Samples:
        layout, offset = self.keyframe, self._series.dataoffset
        if offset is not None and layout.is_final:  # ImageJ's large files list only one page
            return read_uncompressed(layout, layout, offset + number * layout.nbytes, window)
        page = self._series[number]
        if page is None:
            raise Refusal("a plane that it lists is missing, or lies in a file that is")
        file = page.parent.filehandle
        if not file.closed:
            return read_page(page, window, pool)
        file.open()  # an OME series may go on in other files
        try:
            return read_page(page, window, pool)
        finally:
            file.close()

    @cached_property
    def _whole(self) -> Samples:
        """By plane, row, column and band, where pages cut across those."""
        height, width, bands = self.shape
        check_size(width, height, self.count * bands * self._series.dtype.itemsize)
        for page in filter(None, self._series):
            check_complete(page)
        samples = self._series.asarray(maxworkers=1).transpose(self._order(len(self._axes)))
        return samples.reshape(self.count, *self.shape)

    def _order(self, count: int) -> list[int]:
        """The first axes, sorted: those of planes, then rows, columns and channels."""
        ranks = {"Y": 1, "X": 2} | dict.fromkeys(_CHANNELS, 3)
        return sorted(range(count), key=lambda axis: ranks.get(self._axes[axis], 0))


Planes = Pages | Series


def planes_of(tiff: TiffFile) -> tuple[Planes, list[str]]:
    """The file's planes, and what the user should be told about them."""
    first = tiff.pages.first
    if not any(getattr(first, f"is_{kind}") for kind in _WITH_AXES):
        return Pages(tiff), []
    series, notes = tiff.series[0], []
    axes = series.axes.replace("I", "Z") if series.kind == "imagej" else series.axes
    _check_contiguous_stack(tiff, series)
    if series.kind == "shaped" and axes.endswith("QYX") and _has_bands_last(series.shape):
        axes = axes[:-3] + "YXC"
        notes.append(f"The file names no axes; the last was taken for {series.shape[-1]} bands.")
    if len(tiff.series) > 1 and series.kind == "ome":
        notes.append(f"The file has {len(tiff.series)} images; the first was used.")
    is_named = "Y" in axes and "X" in axes and not set(axes) <= set("YXS" + _UNNAMED)
    if is_named or (series.kind == "ome" and len(tiff.series) > 1):
        return Series(series, axes), notes
    return Pages(tiff), notes


def _has_bands_last(shape: tuple[int, ...]) -> bool:
    """tifffile writes an (H, W, B) array as H pages, each B pixels wide."""
    return shape[-1] < min(shape[-3], shape[-2], _MOST_BANDS_LAST + 1)


def _check_contiguous_stack(tiff: TiffFile, series: TiffPageSeries) -> None:
    """ImageJ's large stacks list one page, and tifffile takes one that is cut short for that page.

    A plane that another program saved may still carry its stack's description, but ends there.
    """
    declared: Any = (tiff.imagej_metadata or {}).get("images", 1)
    page = series.keyframe
    if (
        series.kind != "imagej"
        and declared > 1
        and series.size == page.size
        and page.is_final
        and len(tiff.pages) == 1
    ):
        spare = tiff.filehandle.size - page.dataoffsets[0] - page.nbytes
        if spare >= page.nbytes:
            raise ValueError("planes are missing")


def _check_ending(tiff: TiffFile) -> None:
    """tifffile passes over pages, and the values of tags, that were cut off the file's end."""
    file, form, first = tiff.filehandle, tiff.tiff, tiff.pages.first
    file.seek(tiff.pages.next_page_offset or 0)
    link = file.read(form.offsetsize)
    if len(link) == form.offsetsize and struct.unpack(form.offsetformat, link)[0] >= file.size:
        raise ValueError("pages are missing")
    file.seek(first.offset)
    (count,) = struct.unpack(form.tagnoformat, file.read(form.tagnosize))
    codes = np.frombuffer(file.read(count * form.tagsize), f"{tiff.byteorder}u2")
    listed = _TELLING_TAGS.intersection(codes[:: form.tagsize // 2].tolist())
    if any(code not in first.tags for code in listed):
        raise ValueError("a tag's value is missing")


def _axis_name(letter: str) -> str:
    return "z" if letter == "Z" else "page" if letter in _UNNAMED else TIFF.AXES_NAMES[letter]
