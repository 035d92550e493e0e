"""What JPEG does to a thin stroke's colour, and how to undo it.

It keeps the lightness but smears the hue over the ground. The hue's sum stays the same, except for
what decoding clips: a white stroke can't show the red that it takes from its ground.
"""

import numpy as np

from segmenter.arrays import Bytes, Doubles, Floats, Longs
from segmenter.colouring.sampling import LUMA, opaque, spaced
from segmenter.core.scale import TO_RGB, TO_YUV
from segmenter.core.tracing.deblurring import covers_at
from segmenter.core.tracing.mixing import Sheet
from segmenter.core.tracing.unmixing import Mixes

_HALO = 0.2  # the share of a stroke's hue that the ground beside it takes
_AROUND = 4  # times a stroke's area, over which its hue is gathered
_KEPT_AT_BEST = 0.78  # the share of its hue that the purest part of a stroke keeps


def with_own_hue(colours: Doubles, grounds: Doubles, smears: Doubles) -> Doubles:
    """RGBA crests with their hue gathered from `smears`, the mean step from the ground nearby.

    Where that is NaN, they stay as they are.
    """
    lumas, spread = _lumas(colours), _lumas(smears)
    gains = ((lumas - _lumas(grounds)) * spread / (spread**2 + 1)).clip(1, 16)
    restored = grounds + gains * smears
    hues = restored[..., :3] - _lumas(restored)
    room = np.where(hues > 0, 255 - lumas, lumas) / (np.abs(hues) + 1e-9)
    rgb = lumas + hues * room.min(axis=-1, keepdims=True, initial=1)
    return np.where(np.isnan(smears), colours, np.concatenate([rgb, colours[..., 3:]], axis=-1))


def as_seen(inks: Doubles, grounds: Doubles, kept: float | Doubles) -> Doubles:
    """What `with_own_hue` makes of strokes whose crests kept this share of their hue."""
    steps = inks - grounds
    hues = (steps - _lumas(steps)) * [1, 1, 1, 0]
    crests = (inks - (1 - kept) * hues).clip(0, 255)
    halos = ((grounds + _HALO * hues).clip(0, 255) - grounds) * ((1 - kept) / _HALO)
    return with_own_hue(crests, grounds, (crests - grounds + halos) / _AROUND)


def unclipped(seen: Doubles, ground: Doubles) -> Doubles:
    """The ink whose purest crests are seen like this."""
    ink = seen
    for _ in range(3):
        ink = (ink + seen - as_seen(ink, ground, _KEPT_AT_BEST)).clip(0, 255)
    return ink


def refitted(sheet: Sheet, mixes: Mixes, inks: Bytes, fixed: int) -> Bytes:
    """The inks from `fixed` on, with the hues whose blur best explains the pixels.

    Unlike a crest's surroundings, this allows for other inks nearby, such as a letter's outline.
    """
    places = spaced(np.flatnonzero(np.maximum(mixes.major, mixes.minor) >= fixed))
    sharp, soft = covers_at(sheet, mixes, places, len(inks))
    colours, pixels = inks[:, :3] @ TO_YUV, sheet.rgb.reshape(-1, 3)[places]
    free = soft[:, fixed:].astype(np.float64)
    solver = np.linalg.solve(free.T @ free + np.eye(free.shape[1]), free.T)
    for _ in range(3):  # decoding clips
        colours[fixed:, 1:] += solver @ (pixels - _decoded(sharp, soft, colours)) @ TO_YUV[:, 1:]
        colours = (colours @ TO_RGB).clip(0, 255) @ TO_YUV
    return opaque((colours[fixed:] @ TO_RGB).round().astype(np.uint8))


def smeared(sheet: Sheet, mixes: Mixes, inks: Bytes, places: Longs) -> Doubles:
    """The RGB that a JPEG of these mixes has at these flat indices."""
    sharp, soft = covers_at(sheet, mixes, places, len(inks))
    return _decoded(sharp, soft, inks[:, :3] @ TO_YUV)


def _decoded(sharp: Floats, soft: Floats, yuv: Doubles) -> Doubles:
    rgb: Doubles = np.column_stack([sharp @ yuv[:, 0], soft @ yuv[:, 1:]]) @ TO_RGB
    return rgb.clip(0, 255)


def _lumas(colours: Doubles) -> Doubles:
    lumas: Doubles = colours @ LUMA[:, None]
    return lumas
