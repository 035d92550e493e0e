"""Saving results, pictures and masks. Each file is written whole, and never over its source.

Each `save` function returns the file's size in bytes. `threads` and `progress` are as in `segment`.
"""

import json
from io import BytesIO
from typing import Any

import numpy as np
from PIL import ExifTags, Image

from segmenter.arrays import Bools, Bytes
from segmenter.atomic import FilePath
from segmenter.colouring import palette
from segmenter.colouring.coloring import Coloring
from segmenter.colouring.poster import Poster, for_layers, joined, paint
from segmenter.colouring.sampling import opaque
from segmenter.colouring.style import Style
from segmenter.core.runtime.threads import ThreadPool, pool_for
from segmenter.errors import InputError, OutputError
from segmenter.picture import Picture
from segmenter.progress import Progress
from segmenter.segmentation.result import Result, checked_result
from segmenter.segmentation.views import render
from segmenter.writing import png
from segmenter.writing.formats import (
    FLAT_VIEWS,
    JPEG,
    PICTURES,
    PNG,
    SVG,
    TIFF,
    Format,
    format_for,
    result_format,
)
from segmenter.writing.marks import MARK, seal
from segmenter.writing.output import exporting, size_of, write
from segmenter.writing.recipe import recipe
from segmenter.writing.srgb import srgb_profile

_INCH = 2  # as Exif numbers its units


def save(
    result: Result,
    path: FilePath,
    *,
    view: str = "colors",
    colors: int | Coloring | None = None,
    style: Style | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> int:
    """Write a view of the result as the name says: PNG, SVG, TIFF, WebP or JPEG.

    Parameters
    ----------
    view : "colors", "boundaries", "distinct" or "filtered"
    colors : int, Coloring or None
        The size of a palette, alone or with edits, as in `paint`.
    style : Style or None
        Smooth edges, layers, the background and the size on paper.

    Examples
    --------
    >>> save(segment("coffee.png"), "poster.svg", colors=12)
    """
    checked_result(result)
    kind = result_format(path, view)
    pool, style = pool_for(threads, progress), style or Style()
    if kind is SVG:
        from segmenter.writing.svg import drawing

        if style.layers and view == "colors":
            colors = for_layers(result.picture, Coloring.of(colors), pool.part(0, 0))
        parts = drawing(_poster(result, view, colors, pool.part(0, 0.2)), style, pool.part(0.2, 1))
        return write(path, parts, result.picture, progress)
    if kind is PNG:
        data = png_bytes(
            result, view=view, colors=colors, style=style, threads=threads, progress=progress
        )
        return write(path, [data], result.picture, progress)
    if kind is JPEG and _is_plain(result, view, style):
        poster = _poster(result, view, colors, pool.part(0, 0.2))
        pixels = poster.paint(opaque(poster.colors))  # which Pillow takes without a copy
    else:
        pixels = rendered(result, view, colors, style, pool.part(0, 0.5))
    return save_picture(pixels, path, source=result.picture, threads=threads, progress=progress)


def png_bytes(
    result: Result,
    *,
    view: str = "colors",
    colors: int | Coloring | None = None,
    style: Style | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> bytes:
    """One of `settings.VIEWS` as a lossless PNG that records its settings.

    `colors` and `style` are as in `save`. The PNG is indexed whenever it can be.

    Examples
    --------
    >>> size = len(png_bytes(segment("coffee.png"), colors=32))
    """
    pool, style = pool_for(threads, progress), style or Style()
    text = {"Software": MARK, "Segmenter settings": json.dumps(recipe(result, view, colors, style))}
    dpi = result.picture.dpi
    if _is_plain(result, view, style):
        poster = _poster(result, view, colors, pool.part(0, 0))
        table = np.vstack([poster.colors[1:2], poster.colors[1:]])  # no pixel has label 0
        if (few := palette.indexed(table[None], pool.part(0, 0))) is None:
            data = png.encode(poster.paint(table), pool, text=text, dpi=dpi)
        else:
            data = png.encode(poster.paint(few[0].T), pool, palette=few[1], text=text, dpi=dpi)
    else:
        pixels = rendered(result, view, colors, style, pool.part(0, 0.3))
        data = _smallest_png(pixels, pool.part(0.3, 1), text, dpi)
    seal(file := BytesIO(data))
    return file.getvalue()


def save_picture(
    pixels: Bytes,
    path: FilePath,
    *,
    source: Picture | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> int:
    """Write uint8 grey, RGB or RGBA pixels as the name says: PNG, TIFF, WebP or JPEG.

    Parameters
    ----------
    pixels : (H, W), (H, W, 3) or (H, W, 4) uint8
    source : Picture, optional
        What they were made from, whose file is never replaced. Its resolution is kept, and in a
        TIFF of the same size its place on the map or its calibration.

    Examples
    --------
    >>> picture = load("coffee.png")
    >>> save_picture(255 - picture.rgb, "negative.png", source=picture)
    """
    kind = format_for(path, PICTURES)
    pixels = np.asarray(pixels)
    shaped = pixels.ndim == 2 or pixels.shape[2:] in ((3,), (4,))
    if pixels.dtype != np.uint8 or not shaped or not pixels.size:
        raise InputError(
            f"Can't write {path}: the pixels must be uint8 of shape (H, W), (H, W, 3) or "
            f"(H, W, 4), not {pixels.dtype} of shape {pixels.shape}."
        )
    pool, dpi = pool_for(threads, progress), source.dpi if source else None
    if max(pixels.shape[:2]) > kind.longest_side:
        raise OutputError(
            f"Can't write {path}: {kind.name} holds {kind.longest_side} px a side. Use .png."
        )
    if not kind.transparent and _has_transparency(pixels):
        raise OutputError(f"Can't write {path}: {kind.name} has no transparency. Use .png.")
    with exporting(path, source, progress) as file:
        if kind is PNG:
            file.write(_smallest_png(pixels, pool, {"Software": MARK}, dpi))
        elif kind is TIFF:
            from segmenter.writing.tiff import Grid, write_tiff

            fits = source and source.rgb.shape[:2] == pixels.shape[:2]
            grid = Grid.of(source) if fits else Grid(dpi=dpi)
            write_tiff(file, pixels, pixels.shape, pixels.dtype, grid, pool=pool)
        else:
            file.write(_by_pillow(pixels, kind, dpi))
    return size_of(path)


def _has_transparency(pixels: Bytes) -> bool:
    return pixels.shape[2:] == (4,) and np.ascontiguousarray(pixels).view("<u4").min() >> 24 < 255


def _by_pillow(pixels: Bytes, kind: Format, dpi: tuple[float, float] | None) -> memoryview:
    options: dict[str, Any]
    if kind is JPEG:
        options = {"quality": 95, "subsampling": 0, "comment": MARK, "dpi": dpi or (0, 0)}
    else:
        tags, names = Image.Exif(), ExifTags.Base
        tags[names.Software] = MARK
        if dpi:
            tags[names.XResolution], tags[names.YResolution] = dpi
            tags[names.ResolutionUnit] = _INCH
        options = {"lossless": True, "exact": True, "method": 0, "quality": 0, "exif": tags}
    if pixels.ndim == 3:  # an RGB profile doesn't fit grey
        options["icc_profile"] = srgb_profile()
    if kind is JPEG and pixels.shape[2:] == (4,):
        image = Image.frombuffer("RGBX", pixels.shape[1::-1], np.ascontiguousarray(pixels))
    else:
        image = Image.fromarray(pixels)
    image.save(encoded := BytesIO(), kind.name, **options)
    return encoded.getbuffer()


def save_mask(
    mask: Bools | Bytes,
    path: FilePath,
    *,
    source: Picture | None = None,
    progress: Progress | None = None,
) -> int:
    """Write an (H, W) mask in 8-bit grey: white where true, or uint8 levels as they are.

    Parameters
    ----------
    mask : (H, W) bool or uint8
    path, source
        As in `save_picture`.

    Examples
    --------
    >>> save_mask(result.labels == 7, "mask.tif", source=result.picture)
    """
    levels: Any = np.asarray(mask)
    if levels.ndim != 2:
        raise InputError(f"Can't write {path}: a mask has the shape (H, W), not {levels.shape}.")
    if levels.dtype == np.bool_:
        levels = levels * np.uint8(255)
    return save_picture(levels, path, source=source, progress=progress)


def rendered(
    result: Result, view: str, colors: int | Coloring | None, style: Style, pool: ThreadPool
) -> Bytes:
    """The pixels of an export."""
    if view in FLAT_VIEWS:
        poster = _poster(result, view, colors, pool.part(0, 0.4))
        if style.keeps_pixels:
            return poster.image()
        from segmenter.colouring.outlines import styled_image

        return styled_image(poster, style, pool.part(0.4, 1))
    coloring = Coloring.of(colors)
    pixels = render(joined(result, coloring), view)
    return pixels if coloring.count is None else palette.limited(pixels, coloring.count, pool)


def _is_plain(result: Result, view: str, style: Style) -> bool:
    """Whether an export is just a poster's opaque regions, pixel for pixel."""
    return view in FLAT_VIEWS and result.picture.alpha is None and style.keeps_pixels


def _poster(result: Result, view: str, colors: int | Coloring | None, pool: ThreadPool) -> Poster:
    distinct = view == "distinct"
    return paint(result, colors, distinct=distinct, threads=pool.threads, progress=pool.progress)


def _smallest_png(
    pixels: Bytes, pool: ThreadPool, text: dict[str, str], dpi: tuple[float, float] | None
) -> bytes:
    few = palette.indexed(pixels, pool.part(0, 0.2)) if pixels.ndim == 3 else None
    if few is None:
        return png.encode(pixels, pool.part(0.2, 1), text=text, dpi=dpi)
    return png.encode(few[0], pool.part(0.2, 1), palette=few[1], text=text, dpi=dpi)
