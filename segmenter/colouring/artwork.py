"""Flat artwork's pixels, sorted into its inks."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from segmenter.arrays import Bytes, Doubles
from segmenter.colouring.smears import as_seen
from segmenter.core.runtime.threads import ThreadPool
from segmenter.core.tracing.closest import Closest, closest_inks
from segmenter.core.tracing.deblurring import deblurred
from segmenter.core.tracing.local_inks import Inks
from segmenter.core.tracing.mixing import Sheet, mixable
from segmenter.core.tracing.unmixing import Mixes, ink_map, unmix

_KEPT_HUE = 0.5  # the share of its hue that a JPEG leaves on a thin stroke


@dataclass(frozen=True, eq=False)
class Artwork:
    sheet: Sheet
    pixels: Bytes  # (H, W, 3): the sheet's, with a JPEG's hue as sharp as it was drawn
    inks: Bytes  # (n, 4) RGBA
    indices: Bytes  # (H, W): each pixel's ink
    mixes: Mixes
    solid: int  # the number of inks, from the first, that aren't thin
    is_lossy: bool
    # For thin inks near a mix of the others: the share of their area in which their loss shows.
    showing: dict[int, float] = field(default_factory=dict)
    without: "dict[tuple[int, ...], Artwork]" = field(default_factory=dict)  # some of its inks

    @cached_property
    def areas(self) -> Doubles:
        """Each ink's pixels."""
        return np.bincount(self.indices.ravel(), minlength=len(self.inks)).astype(np.float64)


def sorted_into(
    sheet: Sheet,
    solid: Bytes,
    thin: Bytes,
    closest: Closest | None,
    pool: ThreadPool,
    *,
    is_lossy: bool,
) -> tuple[Artwork, Mixes]:
    """The pixels sorted into these inks, and the mixes that they are as they were saved."""
    inks, (finding, unmixing, deblurring) = np.vstack([solid, thin]), pool.stages(1, 4, 2)
    looks = _looks(inks, is_lossy=is_lossy)
    saved = unmix(sheet, looks, closest or closest_inks(sheet, looks.pure, finding), unmixing)
    pixels, mixes = sheet.rgb, saved
    if is_lossy and not len(sheet.alpha):
        pixels, mixes = deblurred(sheet, looks.pure, saved, deblurring)
    return Artwork(sheet, pixels, inks, ink_map(mixes), mixes, len(solid), is_lossy), saved


def _looks(inks: Bytes, *, is_lossy: bool) -> Inks:
    strokes = np.tile(inks, (len(inks), 1, 1))
    if is_lossy:
        seen = as_seen(inks.astype(float), inks[:, None].astype(float), _KEPT_HUE)
        is_opaque = np.minimum.outer(inks[:, 3], inks[:, 3]) == 255
        strokes[is_opaque] = seen[is_opaque].clip(0, 255).round()
    return Inks(mixable(inks), mixable(strokes))
