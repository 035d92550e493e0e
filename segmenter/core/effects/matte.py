"""The soft edge of a selection.

In a narrow band along the outline, each pixel is read as a mix of the object's and the
background's nearby colours. Where the two are too alike or too mottled to tell, the selection
stands. The result is then feathered.
"""

from typing import NamedTuple

import numpy as np

from segmenter.arrays import Bytes, Floats, Ints
from segmenter.core.regions import spans
from segmenter.core.runtime.jit import flat, kernel
from segmenter.core.runtime.threads import ThreadPool

# What a zone map holds. Transparent pixels are _UNSURE too, so that their colours never count.
BACKGROUND, NEAR_OBJECT, _UNSURE, _OBJECT = 0, 1, 2, 3
_PIXELS_PER_BAND_PIXEL = 700  # of the longer side
_SAMPLES = 3  # each way from a pixel, in rows and columns
_NOISE = 300.0  # squared RGB distance under which two colours count as alike
_SPANS_PER_CHUNK = 2048


class Matte(NamedTuple):
    opacity: Bytes  # (H, W): 255 on the object
    zones: Bytes  # (H, W): BACKGROUND, NEAR_OBJECT (background in the band), or higher


@kernel
def _unmix(band: Ints, rgb: Bytes, zones: Bytes, step: int, opacity: Bytes) -> None:
    height, width = zones.shape
    colour, zone = flat(rgb), flat(zones)
    for i in range(len(band)):
        y, left = divmod(band[i, 0], width + 1)
        for x in range(left, left + band[i, 1] - band[i, 0]):
            here = 3 * (y * width + x)
            # Sums of the samples' differences from this pixel, inside and outside the object.
            n_in = r_in = g_in = b_in = square_in = n_out = r_out = g_out = b_out = square_out = 0
            for row in range(-_SAMPLES, _SAMPLES + 1):
                start = min(max(y + row * step, 0), height - 1) * width
                for column in range(-_SAMPLES, _SAMPLES + 1):
                    at = start + min(max(x + column * step, 0), width - 1)
                    if zone[at] == _OBJECT or zone[at] == BACKGROUND:
                        r = np.int64(colour[3 * at]) - colour[here]
                        g = np.int64(colour[3 * at + 1]) - colour[here + 1]
                        b = np.int64(colour[3 * at + 2]) - colour[here + 2]
                        if zone[at] == _OBJECT:
                            n_in, r_in, g_in, b_in = n_in + 1, r_in + r, g_in + g, b_in + b
                            square_in += r * r + g * g + b * b
                        else:
                            n_out, r_out, g_out, b_out = n_out + 1, r_out + r, g_out + g, b_out + b
                            square_out += r * r + g * g + b * b
            if n_in == 0 or n_out == 0:
                continue
            fr, fg, fb = r_in / n_in, g_in / n_in, b_in / n_in
            br, bg, bb = r_out / n_out, g_out / n_out, b_out / n_out
            contrast = (fr - br) ** 2 + (fg - bg) ** 2 + (fb - bb) ** 2 + 1e-6
            share = min(max(-(br * (fr - br) + bg * (fg - bg) + bb * (fb - bb)) / contrast, 0), 1)
            misfit = (
                (br + share * (fr - br)) ** 2
                + (bg + share * (fg - bg)) ** 2
                + (bb + share * (fb - bb)) ** 2
            )
            mottle = square_in / n_in - fr * fr - fg * fg - fb * fb
            mottle += square_out / n_out - br * br - bg * bg - bb * bb
            trust = contrast**2 / (contrast**2 + (_NOISE + 2 * mottle + 4 * misfit) ** 2)
            # Shares near 0 and 1 are mostly noise, which would leave a faint fringe.
            unmixed = 255 * min(max(1.5 * share - 0.25, 0), 1)
            opacity[y, x] = opacity[y, x] + trust * (unmixed - opacity[y, x]) + 0.5


@kernel
def _feather(band: Ints, source: Bytes, weights: Floats, down: int, out: Bytes) -> None:
    """Smooth the band's pixels along rows (`down` is 0) or columns (1)."""
    height, width = source.shape
    value, reach = flat(source), len(weights) // 2
    for i in range(len(band)):
        y, left = divmod(band[i, 0], width + 1)
        for x in range(left, left + band[i, 1] - band[i, 0]):
            total = 0.0
            for k in range(len(weights)):
                row = min(max(y + (k - reach) * down, 0), height - 1)
                column = min(max(x + (k - reach) * (1 - down), 0), width - 1)
                total += weights[k] * value[row * width + column]
            # Squaring at the end moves the fade inwards, off the background's colour.
            out[y, x] = (total * total / 255 if down else total) + 0.5


def soft_edge(
    rgb: Bytes, alpha: Bytes | None, chosen: Ints, feather: float, pool: ThreadPool
) -> Matte:
    """The matte of a set of spans, fading over `feather` pixels each way; with 0 it is hard."""
    shape = rgb.shape[0], rgb.shape[1]
    visible = spans.everything(shape) if alpha is None else spans.of_mask(alpha > 0)
    inside, outside = spans.intersection(chosen, visible), spans.difference(visible, chosen)

    def within(reach: int) -> Ints:
        return spans.intersection(*(spans.grown(side, reach, shape) for side in (inside, outside)))

    reach = max(2, round(max(shape) / _PIXELS_PER_BAND_PIXEL))
    band = within(reach)
    zones = np.full(shape, _UNSURE, np.uint8)
    spans.fill(spans.difference(inside, band), _OBJECT, zones)
    spans.fill(outside, NEAR_OBJECT, zones)
    spans.fill(spans.difference(outside, band), BACKGROUND, zones)
    opacity = spans.painted(inside, 255, shape)
    if feather > 0:
        pool.spans(
            lambda start, stop: _unmix(band[start:stop], rgb, zones, reach, opacity),
            len(band),
            _SPANS_PER_CHUNK,
        )
        fade = int(np.ceil(feather))
        tent = (feather + 1 - np.abs(np.arange(-fade, fade + 1))).astype(np.float32) ** 2
        tent /= tent.sum()
        wider, across = within(reach + fade), opacity.copy()

        def smooth(source: Bytes, down: int, out: Bytes) -> None:
            pool.spans(
                lambda start, stop: _feather(wider[start:stop], source, tent, down, out),
                len(wider),
                _SPANS_PER_CHUNK,
            )

        smooth(opacity, 0, across)
        smooth(across, 1, opacity)
    return Matte(opacity, zones)


@kernel
def _cut_rows(rgb: Bytes, opacity: Bytes, out: Ints) -> None:
    colour, level, word = flat(rgb), flat(opacity), flat(out)
    for i in range(opacity.size):
        pixel = colour[3 * i] | colour[3 * i + 1] << 8 | colour[3 * i + 2] << 16 | level[i] << 24
        word[i] = pixel if level[i] else 0


def cut_out(rgb: Bytes, opacity: Bytes, pool: ThreadPool) -> Bytes:
    """RGBA. Invisible pixels are black, so that the file doesn't give away what was removed."""
    out = np.empty((*opacity.shape, 4), np.uint8)
    words = out.view(np.int32)
    pool.spans(lambda a, b: _cut_rows(rgb[a:b], opacity[a:b], words[a:b]), len(out), 128)
    return out
