"""A selection's matte: how opaque each pixel is, and what colour the object has there."""

from typing import NamedTuple

import numpy as np
from PIL import Image, ImageFilter

from segmenter.arrays import Bytes, Doubles, Ints, Longs
from segmenter.core.matting.foreground import own_colours
from segmenter.core.matting.opacity import Subject, find_opacity
from segmenter.core.regions import spans
from segmenter.core.runtime.threads import ThreadPool


class Matte(NamedTuple):
    opacity: Bytes  # (H, W): 255 on the object
    places: Longs  # flat indices of the pixels whose colour is not the object's own
    colours: Bytes  # (n, 3): the object's there

    def restore_colours(self, rgb: Bytes, laid: Bytes, top: int) -> None:
        """Mend rows, from `top` on, in which `rgb` itself was laid over a new background."""
        first = top * rgb.shape[1]
        inside = (self.places >= first) & (self.places < first + laid.shape[0] * laid.shape[1])
        places, pixels = self.places[inside], laid.reshape(-1, 3)
        change = self.colours[inside].astype(np.float32) - rgb.reshape(-1, 3)[places]
        change *= self.opacity.reshape(-1, 1)[places] / np.float32(255)
        pixels[places - first] = (pixels[places - first] + change + 0.5).clip(0, 255)


def hard_matte(inside: Ints, shape: spans.Shape) -> Matte:
    return Matte(
        spans.painted(inside, 255, shape), np.empty(0, np.int64), np.empty((0, 3), np.uint8)
    )


def find_matte(
    subject: Subject,
    alpha: Bytes | None,
    exact: Ints,
    smooth: float,
    feather: float,
    pool: ThreadPool,
) -> Matte:
    """The pixels of `exact` follow the selection. `smooth` and `feather` are in pixels."""
    finding, unmixing = pool.stages(3, 1)
    shown = opacity = find_opacity(subject, finding)
    if len(exact):
        _impose(subject.inside, exact, opacity)
    levels = np.arange(256) / 255
    if smooth:  # a blur, made as steep again as a sharp edge
        shown = _blurred(shown, alpha, smooth, (levels - 0.5) * max(1, 1.4 * smooth) + 0.5)
    if feather:  # squaring moves the fade inwards, off the background
        shown = _blurred(shown, alpha, feather / 2, levels**2)
    return Matte(shown, *own_colours(subject.rgb, alpha, opacity, shown, unmixing))


def _impose(inside: Ints, exact: Ints, opacity: Bytes) -> None:
    """Make these pixels solid or clear, and smooth the steps in those near them."""
    height, width = shape = opacity.shape[0], opacity.shape[1]
    spans.fill(exact, 0, opacity)
    spans.fill(spans.intersection(exact, inside), 255, opacity)
    rows, lefts, rights = spans.rows_of(
        spans.difference(spans.grown(exact, 2, shape), exact), width
    )
    span, x = spans.ranges(lefts, rights - lefts)
    y, taps = rows[span], np.array([-1, 0, 1])[:, None]
    around = (y + taps).clip(0, height - 1)[:, None], (x + taps).clip(0, width - 1)
    # The exact pixels stay as they are, so they draw these twice as far as a blur would. The others
    # draw them half as far, which keeps an edge that the matte found about as crisp.
    pulls = np.where(spans.painted(exact, 1, shape)[around], 4, 1)
    steps = opacity[around].astype(np.int64) - opacity[y, x]
    change = np.einsum("i,j,ijn->n", [1, 2, 1], [1, 2, 1], pulls * steps)  # times 32
    opacity[y, x] = (opacity[y, x] + (change + 16) // 32).clip(0, 255)


def _blurred(opacity: Bytes, alpha: Bytes | None, sigma: float, curve: Doubles) -> Bytes:
    """`curve` then gives each of the 256 levels its new opacity, from 0 to 1."""

    def blurred(levels: Bytes) -> Image.Image:
        return Image.fromarray(levels).filter(ImageFilter.GaussianBlur(sigma))

    soft = blurred(opacity)
    if alpha is not None:  # the picture's own transparency is no edge of the selection
        visible = np.asarray(blurred((alpha > 0) * np.uint8(255))).clip(1)
        soft = Image.fromarray(
            (np.asarray(soft) * np.uint16(255) // visible).clip(0, 255).astype(np.uint8)
        )
    return np.asarray(soft.point(np.rint(255 * curve.clip(0, 1)).astype(int).tolist()))
