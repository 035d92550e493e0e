"""Saving results, pictures and masks. Each file is written whole, and never over its source.

Each `save` function returns the file's size in bytes. `threads` and `progress` are as in `segment`.
"""

import json
from collections.abc import Iterable
from io import BytesIO
from typing import Any

import numpy as np
from PIL import Image

from segmenter import __version__
from segmenter.arrays import Bools, Bytes
from segmenter.atomic import FilePath, check_outputs, replacing
from segmenter.colouring import palette
from segmenter.core.runtime.threads import ThreadPool, pool_for
from segmenter.errors import InputError, OutputError
from segmenter.picture import Picture
from segmenter.progress import Progress
from segmenter.segmentation.result import Result
from segmenter.segmentation.views import distinct_colors, render
from segmenter.settings import COLORS
from segmenter.writing import png
from segmenter.writing.formats import (
    FLAT_VIEWS,
    PICTURE_SUFFIXES,
    RESULT_SUFFIXES,
    check_svg,
    suffix_of,
)
from segmenter.writing.recipe import recipe

# Pillow's name for each format but PNG, its longest side, and its options.
_JPEG = ("JPEG", 65500, {"quality": 95, "subsampling": 0})
_TIFF = ("TIFF", 2**32 - 1, {"compression": "tiff_adobe_deflate"})
_WEBP = ("WebP", 16383, {"lossless": True, "exact": True, "method": 0, "quality": 0})
_OTHER_FORMATS: dict[str, tuple[str, int, Any]] = {
    ".jpg": _JPEG,
    ".jpeg": _JPEG,
    ".tif": _TIFF,
    ".tiff": _TIFF,
    ".webp": _WEBP,
}


def save(
    result: Result,
    path: FilePath,
    *,
    view: str = "colors",
    colors: int | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> int:
    """Write a view of the result as the name says: PNG, SVG, TIFF, WebP or JPEG."""
    suffix = suffix_of(path, RESULT_SUFFIXES)
    pool = pool_for(threads, progress)
    if suffix == ".svg":
        check_svg(view)
        from segmenter.writing.svg import drawing

        parts = drawing(result, _segment_colors(result, view, colors), pool)
        return write(path, parts, result.picture, progress)
    if suffix == ".png":
        data = png_bytes(result, view=view, colors=colors, threads=threads, progress=progress)
        return write(path, [data], result.picture, progress)
    pixels = _rendered(result, view, colors, pool.part(0, 0.5))
    return save_picture(pixels, path, source=result.picture, progress=progress)


def png_bytes(
    result: Result,
    *,
    view: str = "colors",
    colors: int | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> bytes:
    """One of `settings.VIEWS` as a lossless PNG that records its settings.

    `colors`, from 1 to 256, first reduces it to a palette. It is indexed whenever it can be.
    """
    pool = pool_for(threads, progress)
    text = {
        "Software": f"Segmenter {__version__}",
        "Segmenter settings": json.dumps(recipe(result, view, colors)),
    }
    if view in FLAT_VIEWS and result.picture.alpha is None:
        table = _segment_colors(result, view, colors)
        table = np.vstack([table[1:2], table[1:]])  # no pixel has label 0
        few = palette.indexed(table[None], pool.part(0, 0))
        if few is None:
            return png.encode(result.paint(table), pool, text=text)
        return png.encode(result.paint(few[0].T), pool, palette=few[1], text=text)
    return _smallest_png(
        _rendered(result, view, colors, pool.part(0, 0.3)), pool.part(0.3, 1), text
    )


def save_picture(
    pixels: Bytes,
    path: FilePath,
    *,
    source: Picture | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> int:
    """Write uint8 grey, RGB or RGBA pixels as the name says: PNG, TIFF, WebP or JPEG.

    `source` is the picture that they were made from, whose file is never replaced.
    """
    suffix = suffix_of(path, PICTURE_SUFFIXES)
    pixels = np.asarray(pixels)
    shaped = pixels.ndim == 2 or pixels.shape[2:] in ((3,), (4,))
    if pixels.dtype != np.uint8 or not shaped or not pixels.size:
        raise InputError(
            f"Can't write {path}: the pixels must be uint8 of shape (H, W), (H, W, 3) or "
            f"(H, W, 4), not {pixels.dtype} of shape {pixels.shape}."
        )
    if suffix == ".png":
        return write(
            path, [_smallest_png(pixels, pool_for(threads, progress), {})], source, progress
        )
    name, longest, options = _OTHER_FORMATS[suffix]
    if max(pixels.shape[:2]) > longest:
        raise OutputError(f"Can't write {path}: {name} holds {longest} px a side. Use .png.")
    if name == "JPEG" and pixels.shape[2:] == (4,):
        if pixels[..., 3].min() < 255:
            raise OutputError(f"Can't write {path}: JPEG has no transparency. Use .png.")
        pixels = pixels[..., :3]
    encoded = BytesIO()
    Image.fromarray(pixels).save(encoded, name, **options)
    return write(path, [encoded.getbuffer()], source, progress)


def save_mask(
    mask: Bools | Bytes,
    path: FilePath,
    *,
    source: Picture | None = None,
    progress: Progress | None = None,
) -> int:
    """Write an (H, W) mask in 8-bit grey: white where true, or uint8 levels as they are."""
    if mask.ndim != 2:
        raise InputError(f"Can't write {path}: a mask has the shape (H, W), not {mask.shape}.")
    levels: Any = mask
    if mask.dtype == np.bool_:
        levels = levels * np.uint8(255)
    return save_picture(levels, path, source=source, progress=progress)


def _segment_colors(result: Result, view: str, colors: int | None) -> Bytes:
    """Each segment's colour in one of `FLAT_VIEWS`, from a palette if `colors` gives its size."""
    table = result.colors if view == "colors" else distinct_colors(result.count + 1)
    if colors is None:
        return table
    count = _palette_size(result, colors)
    if not result.count:
        return table
    chosen = palette.reduced(table[1:], result.sizes[1:].astype(np.float64), count)
    return np.pad(chosen[palette.nearest(table[1:], chosen)], ((1, 0), (0, 0)))


def write(
    path: FilePath,
    parts: Iterable[bytes | memoryview],
    source: Picture | None,
    progress: Progress | None,
) -> int:
    check_outputs([path], [source.path if source else None])
    with replacing(path) as file:
        file.writelines(parts)
        if progress:
            progress.report(1)  # the last chance to cancel
        return file.tell()


def _palette_size(result: Result, colors: int) -> int:
    """Transparent pixels need an entry of their own."""
    room = palette.MAX_COLORS - (result.picture.alpha is not None)
    return min(int(COLORS.check(colors)), room)


def _rendered(result: Result, view: str, colors: int | None, pool: ThreadPool) -> Bytes:
    if view in FLAT_VIEWS:
        return result.image(_segment_colors(result, view, colors))
    pixels = render(result, view)
    return (
        pixels if colors is None else palette.limited(pixels, _palette_size(result, colors), pool)
    )


def _smallest_png(pixels: Bytes, pool: ThreadPool, text: dict[str, str]) -> bytes:
    few = palette.indexed(pixels, pool.part(0, 0.2)) if pixels.ndim == 3 else None
    if few is None:
        return png.encode(pixels, pool.part(0.2, 1), text=text)
    return png.encode(few[0], pool.part(0.2, 1), palette=few[1], text=text)
