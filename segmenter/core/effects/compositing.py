"""The object alone: on nothing, or on a plain colour."""

import numpy as np

from segmenter.arrays import Bytes, Ints, Longs
from segmenter.core.matting.matte import Matte
from segmenter.core.runtime.jit import flat, frozen, kernel
from segmenter.core.runtime.threads import ThreadPool

_ROWS = 128  # of a chunk


@kernel
def _pack(rgb: Bytes, opacity: Bytes, out: Ints) -> None:
    colour, level, word = flat(rgb), flat(opacity), flat(out)
    for i in range(opacity.size):
        pixel = colour[3 * i] | colour[3 * i + 1] << 8 | colour[3 * i + 2] << 16 | level[i] << 24
        word[i] = pixel if level[i] else 0


def with_alpha(rgb: Bytes, opacity: Bytes, pool: ThreadPool) -> Bytes:
    """RGBA. Invisible pixels are black, so that the file doesn't give away what was removed."""
    out = np.empty((*opacity.shape, 4), np.uint8)
    rgb, opacity, words = frozen(rgb), frozen(opacity), out.view(np.int32)
    pool.spans(lambda a, b: _pack(rgb[a:b], opacity[a:b], words[a:b]), len(out), _ROWS)
    return out


@kernel
def _recolour(places: Longs, colours: Bytes, rgba: Bytes) -> None:
    for i in range(len(places)):
        if flat(rgba)[4 * places[i] + 3]:
            for channel in range(3):
                flat(rgba)[4 * places[i] + channel] = colours[i, channel]


def cut_out(rgb: Bytes, alpha: Bytes | None, matte: Matte, pool: ThreadPool) -> Bytes:
    """RGBA, with the object's own colours at its edge, and no more opaque than `alpha`."""
    opacity = matte.opacity
    if alpha is not None:
        opacity = ((opacity.astype(np.uint16) * alpha + 127) // 255).astype(np.uint8)
    out = with_alpha(rgb, opacity, pool)
    _recolour(matte.places, matte.colours, out)
    return out


@kernel
def _lay_over(words: Ints, red: int, green: int, blue: int, out: Bytes) -> None:
    word, level = flat(words), flat(out)
    for i in range(words.size):
        share = np.float32(word[i] >> 24 & 255) / np.float32(255)
        behind, half = np.float32(1) - share, np.float32(0.5)
        level[3 * i] = np.int32(share * np.float32(word[i] & 255) + behind * np.float32(red) + half)
        level[3 * i + 1] = np.int32(
            share * np.float32(word[i] >> 8 & 255) + behind * np.float32(green) + half
        )
        level[3 * i + 2] = np.int32(
            share * np.float32(word[i] >> 16 & 255) + behind * np.float32(blue) + half
        )


def on_colour(rgba: Bytes, colour: tuple[int, int, int], pool: ThreadPool) -> Bytes:
    """RGB, mixed in sRGB levels as browsers and photo editors mix them."""
    out, words = np.empty((*rgba.shape[:2], 3), np.uint8), frozen(rgba).view(np.int32)
    pool.spans(lambda a, b: _lay_over(words[a:b], *colour, out[a:b]), len(out), _ROWS)
    return out
