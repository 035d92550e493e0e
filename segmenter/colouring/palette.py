"""Palettes of pixels: the exact one of a picture with few colours, or one of a given size."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from segmenter.arrays import Bytes
from segmenter.colouring.perceptual import reduced
from segmenter.core.runtime.threads import ThreadPool

Words = NDArray[np.uint32]

MAX_COLORS = 256
_SAMPLE = 1 << 16
_BAND_PIXELS = 1 << 18


def indexed(pixels: Bytes, pool: ThreadPool) -> tuple[Bytes, Bytes] | None:
    """The (H, W) indices and palette of RGB or RGBA pixels; None if they have too many colours."""
    if len(np.unique(_words(sample_of(pixels)))) > MAX_COLORS:
        return None
    height, width, channels = pixels.shape
    indices = np.empty((height, width), np.uint8)
    rows = max(1, _BAND_PIXELS // width)

    def index_band(top: int, bottom: int) -> Words:
        words = _words(pixels[top:bottom].reshape(-1, channels))
        starts = np.append(0, np.flatnonzero(words[1:] != words[:-1]) + 1)
        colors, which = np.unique(words[starts], return_inverse=True)
        lengths = np.diff(starts, append=len(words))
        indices[top:bottom] = which.astype(np.uint8).repeat(lengths).reshape(-1, width)
        return colors[: MAX_COLORS + 1]

    bands = pool.spans(index_band, height, rows)
    palette = np.unique(np.concatenate(bands))
    if len(palette) > MAX_COLORS:
        return None

    def renumber(top: int, bottom: int) -> None:
        band = indices[top:bottom]
        band[...] = np.searchsorted(palette, bands[top // rows]).astype(np.uint8).take(band)

    pool.part(1, 1).spans(renumber, height, rows)
    return indices, palette.astype("<u4").view(np.uint8).reshape(-1, 4)[:, :channels]


def sample_of(pixels: Bytes) -> Bytes:
    """Up to 65,536 of the pixels, the same ones every time."""
    listed = pixels.reshape(-1, pixels.shape[-1])
    if len(listed) <= _SAMPLE:
        return listed
    # Steps of the golden ratio spread evenly and fall in with no pattern of rows or columns.
    return listed[(np.arange(_SAMPLE) * 0.6180339887498949 % 1 * len(listed)).astype(np.intp)]


def _words(colors: Bytes) -> Words:
    """One number for each colour of a list."""
    padded = np.zeros((len(colors), 4), np.uint8)
    for channel in range(colors.shape[1]):
        padded[:, channel] = colors[:, channel]
    return padded.view("<u4")[:, 0]


def limited(pixels: Bytes, count: int, pool: ThreadPool) -> Bytes:
    """RGB or RGBA pixels in at most `count` colours, with their alpha as it was."""
    sample, count = sample_of(pixels), min(count, MAX_COLORS - (pixels.shape[2] == 4))
    if pixels.shape[2] == 4 and sample[:, 3].any():
        sample = sample[sample[:, 3] > 0]
    guide = Image.new("P", (1, 1))
    guide.putpalette(reduced(sample[:, :3], np.ones(len(sample)), count)[0].tobytes())
    out = pixels.copy()

    def limit(top: int, bottom: int) -> None:
        band = Image.fromarray(pixels[top:bottom]).convert("RGB")
        band = band.quantize(palette=guide, dither=Image.Dither.NONE)
        out[top:bottom, :, :3] = np.asarray(band.convert("RGB"))

    pool.spans(limit, len(pixels), max(1, 8 * _BAND_PIXELS // pixels.shape[1]))
    if pixels.shape[2] == 4:
        out[out[..., 3] == 0] = 0
    return out
