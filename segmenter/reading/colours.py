"""A colour picture's samples, of any depth and colour space, as sRGB."""

from typing import Any

import numpy as np

from segmenter.arrays import Bytes
from segmenter.core.runtime.threads import ThreadPool
from segmenter.picture.ranges import Span, type_span
from segmenter.reading.orientation import upright
from segmenter.reading.profiles import converter, lab_to_srgb
from segmenter.reading.raster import COLOUR_SAMPLES, Raster, Samples


def srgb_of(
    raster: Raster, pool: ThreadPool, notes: list[str], *, keep_depth: bool = False
) -> tuple[Bytes, Samples | None]:
    """The upright picture in 8 bits and, if they lose any precision or `keep_depth`, in more."""
    description, samples = raster.description, raster.samples
    model, span, alpha = description.model, description.span, description.alpha
    stored = COLOUR_SAMPLES[model]
    is_deep = description.is_deep and model not in ("palette", "lab")
    channels = 3 if model == "palette" else stored
    try:
        convert = converter(description.profile, channels, is_deep)
    except ValueError:
        convert = converter(None, channels, is_deep)
        notes.append("The colour profile is damaged or doesn't fit, and was ignored.")
    depth: type[np.number[Any]] = np.uint16 if is_deep else np.uint8
    if is_deep and not convert and (samples.dtype.kind == "f" or samples.itemsize > 2):
        depth = np.float32

    def srgb(tile: Samples) -> Samples:
        colour = tile[..., :stored]
        if description.palette is not None:
            colour = description.palette.take(colour[..., 0], axis=0, mode="clip")
        elif model == "lab":
            return lab_to_srgb(colour)
        elif description.premultiplied and alpha is not None:
            black_white = span or (0, type_span(tile.dtype)[1])
            cover = tile[..., alpha, None] / np.float32(max(black_white))
            colour = scaled(colour / np.where(cover > 0, cover, 1), depth, black_white)
        else:
            colour = scaled(colour, depth, span)
        colour = convert(colour) if convert else colour
        return np.broadcast_to(colour, (*tile.shape[:2], 3))

    is_plain = model == "rgb" and description.count == 3 and not (convert or span)
    if is_plain and description.orientation == 1 and samples.dtype in (np.uint8, np.uint16):
        colours = samples
    else:
        colours = upright(samples, description.orientation, pool, srgb)
    if not is_deep:
        return colours, None
    is_kept = keep_depth

    def rounded(tile: Samples) -> Bytes:
        nonlocal is_kept
        levels = scaled(tile, np.uint8)
        if not is_kept and not np.allclose(scaled(levels, depth), tile, 0, 1e-6):
            is_kept = True
        return levels

    rgb = upright(colours, 1, pool.part(1, 1), rounded)
    return rgb, colours if is_kept else None


def scaled(samples: Samples, depth: type[np.number[Any]], span: Span | None = None) -> Samples:
    """The samples over the full scale of `depth`, rounded and clipped. NaN becomes 0."""
    if span is None and samples.dtype.kind == "u":
        if samples.dtype == depth:
            return samples
        if samples.dtype == np.uint16 and depth is np.uint8:
            return ((samples.astype(np.uint32) + 128) // 257).astype(depth)
    low, high = span or (0, type_span(samples.dtype)[1])
    top = type_span(np.dtype(depth))[1]
    with np.errstate(all="ignore"):
        levels: Samples = (samples.astype(np.float64) - low) * (top / (high - low))
        levels += 0 if depth is np.float32 else 0.5
        return np.fmin(np.fmax(levels, 0, out=levels), top, out=levels).astype(depth)
