"""The object's own colour in the pixels that it shares with the background.

Each starts from the two sides' nearby means, and what those leave unexplained is shared out between
them, as in Forte and Pitié's "Approximate fast foreground colour estimation" (2021).
"""

import numpy as np

from segmenter.arrays import Bytes, Floats, Longs
from segmenter.core.matting import colour_models as cm
from segmenter.core.matting.blocks import TILE, Block, blocks_of, padded
from segmenter.core.regions.windows import Window
from segmenter.core.runtime.jit import flat, frozen, inline, kernel
from segmenter.core.runtime.threads import ThreadPool

_DOUBT = 8  # how far a colour may be moved off the background's, for each unit of transparency
_ALIKE = 0.3  # the squared distance under which the sides' means give no direction
_BLACK = 128 * cm.LEVEL  # below mid-grey
_USUAL = 2  # the squared Mahalanobis distance of a change in hue of which half is kept


@kernel
def _find_mixed(opacity: Bytes, shown: Bytes, columns: Bytes) -> None:
    """In each row of tiles, mark the columns with a pixel that is shown but not solid."""
    height, width = opacity.shape
    for y in range(height):
        level, kept, mixed = flat(opacity[y]), flat(shown[y]), flat(columns[y // TILE])
        for x in range(width):
            mixed[x] |= (level[x] < 255) & (kept[x] > 0)


@inline
def _keep_hue(model: Floats, alpha: float, shift: Floats) -> None:
    """Let a shift from the object's mean colour change its hue no more than the object varies.

    A camera keeps hue more coarsely than brightness, so unmixing leaves specks of false colour.
    Light and shade, which scale a colour, are left as they are.
    """
    along = length = 0.0
    for c in range(3):
        front = model[cm.OBJECT_MEAN + c] + _BLACK
        along, length = along + front * shift[c], length + front * front
    shade = along / (length + 1e-6)
    r = shift[0] - shade * (model[cm.OBJECT_MEAN] + _BLACK)
    g = shift[1] - shade * (model[cm.OBJECT_MEAN + 1] + _BLACK)
    b = shift[2] - shade * (model[cm.OBJECT_MEAN + 2] + _BLACK)
    at = cm.OBJECT_PRECISION
    strangeness = model[at] * r * r + model[at + 1] * g * g + model[at + 2] * b * b
    strangeness += 2 * (model[at + 3] * r * g + model[at + 4] * r * b + model[at + 5] * g * b)
    # A nearly solid pixel has little to unmix, and must match the solid ones beside it.
    dropped = strangeness / (strangeness + _USUAL) * min(_DOUBT * (1 - alpha), 1)
    shift[0], shift[1], shift[2] = (
        shift[0] - dropped * r,
        shift[1] - dropped * g,
        shift[2] - dropped * b,
    )


@kernel
def _unmix(
    rgb: Bytes,
    opacity: Bytes,
    shown: Bytes,
    block: Block,
    models: Floats,
    model: Floats,
    shift: Floats,
    places: Longs,
    colours: Bytes,
) -> int:
    (height, width), count = opacity.shape, 0
    for tile in range(len(block.corners)):
        for i in range(TILE * TILE * block.owned[tile]):
            y, x = block.corners[tile, 0] + i // TILE, block.corners[tile, 1] + i % TILE
            row, column = block.window.top + y, block.window.left + x
            if (
                row >= height
                or column >= width
                or opacity[row, column] == 255
                or not shown[row, column]
            ):
                continue
            cm.model_at(models, y, x, model)
            alpha, seen = opacity[row, column] / 255, cm.colour_at(rgb, row * width + column)
            # The more mottled the background is, the more of what is unexplained is its own.
            mottle = min(max(model[cm.MOTTLE], 0.1), 0.7)
            gain = alpha / (alpha**2 + mottle / (1 - mottle) * (1 - alpha) ** 2)
            along = apart = 0.0
            for c in range(3):
                gap = model[cm.BACKGROUND_MEAN + c] - model[cm.OBJECT_MEAN + c]
                along += gain * (seen[c] - model[cm.OBJECT_MEAN + c] - (1 - alpha) * gap) * gap
                apart += gap * gap
            # A shift along the line to the background's colour is an error in the opacity: a rim.
            limit = _DOUBT * (1 - alpha)
            along = min(max(along / (apart + _ALIKE), -limit), limit)
            for c in range(3):
                front = model[cm.OBJECT_MEAN + c]
                gap = model[cm.BACKGROUND_MEAN + c] - front
                shift[c] = gain * (seen[c] - front - (1 - alpha) * gap) - along * gap
            _keep_hue(model, alpha, shift)
            for c in range(3):
                own = model[cm.OBJECT_MEAN + c] + shift[c]
                colours[count, c] = min(max(own / cm.LEVEL + 128.5, 0), 255)
            places[count] = row * width + column
            count += 1
    return count


def own_colours(
    rgb: Bytes, alpha: Bytes | None, opacity: Bytes, shown: Bytes, pool: ThreadPool
) -> tuple[Longs, Bytes]:
    """The flat indices of the pixels that are `shown` but not solid, and their (n, 3) colours."""
    rgb, opacity, shown = frozen(rgb), frozen(opacity), frozen(shown)
    height, width = opacity.shape
    mixed = np.zeros((-(-height // TILE), -(-width // TILE), TILE), np.uint8)
    _find_mixed(opacity, shown, mixed)
    blocks = blocks_of(np.asarray(mixed.any(axis=2)))

    def unmix(number: int) -> tuple[Longs, Bytes]:
        block = blocks[number]
        part = block.window.within(Window.whole((height, width))).slices
        shares = np.divide(padded(opacity[part], block.window), 255, dtype=np.float32)
        trust = np.ones_like(shares)
        if alpha is not None:
            trust *= padded(alpha[part], block.window) > 0
        pixels, strands = frozen(padded(rgb[part], block.window)), np.zeros(trust.shape, np.float32)
        models = cm.models_of(pixels, shares, trust, strands, block.corners, strict=True)
        most, model = TILE * TILE * len(block.corners), np.empty(cm.MODEL, np.float32)
        shift = np.empty(3, np.float32)
        places, colours = np.empty(most, np.int64), np.empty((most, 3), np.uint8)
        count = _unmix(rgb, opacity, shown, block, models.near, model, shift, places, colours)
        return places[:count].copy(), colours[:count].copy()

    nothing = np.empty(0, np.int64), np.empty((0, 3), np.uint8)
    places, colours = zip(nothing, *pool.map(unmix, len(blocks)), strict=True)
    return np.concatenate(places), np.concatenate(colours)
