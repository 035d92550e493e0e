"""TIFF, from scans and prints to microscope stacks and satellite bands."""

import math
from contextlib import suppress
from typing import BinaryIO

import imagecodecs
import numpy as np
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, TIFF, TiffFile, TiffPage

from segmenter.arrays import Bytes
from segmenter.core.runtime.threads import core_count
from segmenter.reading.decoders import contents
from segmenter.reading.jpeg import strict_samples
from segmenter.reading.profiles import transform
from segmenter.reading.raster import MAX_PIXELS, Raster, Refusal, Samples, check_size, full_scale

_MAX_BYTES = 16 * MAX_PIXELS  # all bands are decoded, though at most five are used
_ALPHAS = (EXTRASAMPLE.ASSOCALPHA, EXTRASAMPLE.UNASSALPHA)
_GREYS = (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE, PHOTOMETRIC.MASK)
# libtiff mirrors these axes for each orientation, but never turns the picture.
_LIBTIFF_FLIPS = {2: (1,), 3: (0, 1), 4: (0,), 6: (1,), 7: (0, 1), 8: (0,)}


def decode(file: BinaryIO) -> Raster:
    file.seek(0)
    with TiffFile(file, name="picture") as tiff:
        pages = [tiff.pages.first]
        with suppress(Exception):  # later pages may be damaged
            pages.extend(page.aspage() for page in tiff.pages[1:])
        full = [page for page in pages if not (page.is_reduced or page.is_mask)]
        page = (full or pages)[0]
        if page.is_dng or (page.is_reduced and page.subifds) or _is_canon_raw(file):
            raise Refusal("it is a camera's raw file. Export it as JPEG or TIFF first")
        _check(page, file)
        raster = _raster(page, file)
        for mask in pages:
            if mask.is_mask and mask is not page and mask.shape == raster.color.shape[:2]:
                raster.hide(mask.asarray() == 0)
        raster.note_first_of(len(full) * page.imagedepth, "pages")
        raster.profile = page.iccprofile if page.photometric != PHOTOMETRIC.CIELAB else None
        with suppress(TypeError, ValueError):
            raster.orientation = int(page.tags.valueof("Orientation", 1))
    raster.stretch_if_needed()
    return raster


def _is_canon_raw(file: BinaryIO) -> bool:
    file.seek(8)
    return file.read(3) == b"CR\x02"


def _check(page: TiffPage, file: BinaryIO) -> None:
    """Refuse what is too large, and the gaps that tifffile would fill with black."""
    if not page.tags:
        raise ValueError("the directory is blank")
    check_size(page.imagewidth, page.imagelength)
    if page.dtype is None or page.dtype.kind not in "buif":
        raise Refusal("its samples are of a type that is not supported")
    if max(page.nbytes, math.prod(page.chunks) * page.dtype.itemsize) > _MAX_BYTES:
        raise Refusal(f"it is too large: its bands take over {_MAX_BYTES / 1e9:g} GB")
    if page.compression not in TIFF.DECOMPRESSORS:
        raise Refusal(f"its compression ({_named(page.compression)}) is not supported")
    pieces = list(zip(page.dataoffsets, page.databytecounts, strict=False))
    if len(pieces) < math.prod(page.chunked):
        raise ValueError("strips are missing")
    for offset, size in pieces:
        sparse = offset == size == 0 and (
            page.is_geotiff or page.is_tiled or "GDAL_NODATA" in page.tags
        )
        if not sparse and (not offset or not size or offset + size > page.parent.filehandle.size):
            raise ValueError("a strip is missing")
        if size and page.compression == COMPRESSION.JPEG and page.bitspersample == 8:
            file.seek(offset)
            data = file.read(size)
            whole = page.jpegtables[:-2] + data[2:] if page.jpegtables else data
            strict_samples(whole, "CMYK" if page.shaped[-1] == 4 else "GRAY")


def _named(code: int) -> str:
    return str(getattr(code, "name", code))


def _needs_libtiff(page: TiffPage) -> bool:
    """Whether tifffile would fail to give RGB."""
    kind, is_jpeg = page.photometric, page.compression == COMPRESSION.JPEG
    if is_jpeg and page.shaped[0] in (1, 3):
        return page.shaped[0] == 3 and kind in (PHOTOMETRIC.RGB, PHOTOMETRIC.YCBCR)
    return kind in (PHOTOMETRIC.LOGL, PHOTOMETRIC.LOGLUV, PHOTOMETRIC.YCBCR)


def _raster(page: TiffPage, file: BinaryIO) -> Raster:
    kind = page.photometric
    if _needs_libtiff(page):
        rgba = imagecodecs.tiff_decode(contents(file), page.index, asrgb=True)
        flips = _LIBTIFF_FLIPS.get(page.tags.valueof("Orientation"), ())
        return Raster(np.flip(rgba, flips)[..., :3])
    # By plane, row, column and sample.
    planes = page.asarray(squeeze=False, maxworkers=core_count())[:, 0]
    bands = planes[0] if len(planes) == 1 else np.moveaxis(planes[..., 0], 0, -1)
    count = bands.shape[2]
    extras = page.extrasamples or (
        (EXTRASAMPLE.UNASSALPHA,) if (kind, count) == (PHOTOMETRIC.RGB, 4) else ()
    )
    roles = dict(enumerate(extras, count - len(extras)))
    alpha_band = next((band for band, role in roles.items() if role in _ALPHAS and band), None)
    available = count if alpha_band is None else alpha_band

    if kind in _GREYS or kind == PHOTOMETRIC.PALETTE:
        used = 3 if available >= 3 and kind == PHOTOMETRIC.MINISBLACK else 1
    elif kind in (PHOTOMETRIC.RGB, PHOTOMETRIC.YCBCR, PHOTOMETRIC.CIELAB) and available >= 3:
        used = 3
    elif kind == PHOTOMETRIC.SEPARATED and available >= 4:
        used = 4
    else:
        raise Refusal(f"its colour space ({_named(kind)}) is not supported")

    stored = bands[..., :used]
    raster, white = Raster(stored), full_scale(bands)
    if bands.dtype.kind == "u" and isinstance(page.bitspersample, int):
        white = 2**page.bitspersample - 1
    if kind == PHOTOMETRIC.PALETTE and page.colormap is not None:
        palette: Samples = page.colormap.T
        palette = palette if palette.max() < 256 else palette >> 8  # some writers store 8 bits
        raster.color = palette.astype(np.uint8).take(stored[..., 0], axis=0)
    elif kind == PHOTOMETRIC.CIELAB:
        raster.color = lab_to_srgb(stored)
    elif kind == PHOTOMETRIC.MINISWHITE:
        raster.span = (white, 0)
    elif white != full_scale(bands):
        raster.span = (0, white)
    if alpha_band is not None:
        alpha = bands[..., alpha_band]
        raster.alpha = alpha if white == full_scale(bands) else alpha / np.float32(white)
        raster.premultiplied = roles[alpha_band] == EXTRASAMPLE.ASSOCALPHA
    with suppress(TypeError, ValueError, OverflowError):
        raster.hide((stored == float(page.tags.valueof("GDAL_NODATA"))).all(axis=2))
    if count > used + (alpha_band is not None) or (used == 3 and kind in _GREYS):
        which = {1: "the first was", 3: "the first three were", 4: "the first four were"}[used]
        role = {1: "grey", 3: "red, green and blue", 4: "CMYK"}[used]
        raster.notes.append(f"The file has {count} bands; {which} used, as {role}.")
    return raster


def lab_to_srgb(samples: Samples) -> Bytes:
    """From TIFF's CIELAB, whose a* and b* are signed."""
    middle = samples.dtype.type(1 << (8 * samples.itemsize - 1))
    unsigned = samples ^ np.array([0, middle, middle], samples.dtype)
    return transform(unsigned, imagecodecs.cms_profile("lab4"), "lab")
