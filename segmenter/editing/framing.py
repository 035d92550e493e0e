"""What makes a cut-out a finished picture: its background, crop, padding and size."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image, ImageColor

from segmenter.arrays import Bytes
from segmenter.editing.parameters import PADDING, SIZE
from segmenter.errors import InputError, SettingError
from segmenter.picture.picture import MAX_PIXELS

if TYPE_CHECKING:
    from segmenter.core.runtime.threads import ThreadPool

Color = str | tuple[int, int, int]
Size = int | tuple[int, int]
_UNSEEN = 2  # of 255: a speck this faint must not widen the crop


@dataclass(frozen=True)
class Framing:
    """The arguments of `remove_background` of these names, checked."""

    color: Color | None = None
    crop: bool = False
    padding: float = 0
    size: Size | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "color", None if self.color is None else as_rgb(self.color))
        object.__setattr__(self, "crop", bool(self.crop))
        object.__setattr__(self, "padding", PADDING.check(self.padding))
        object.__setattr__(self, "size", None if self.size is None else _as_size(self.size))

    @property
    def keeps_grid(self) -> bool:
        """Whether each pixel stays where it was."""
        return not (self.crop or self.padding or self.size)

    def apply(self, rgba: Bytes, pool: "ThreadPool") -> Bytes:
        from segmenter.core.effects.compositing import on_colour

        if not self.keeps_grid:
            rgba = self._framed(rgba)
        return rgba if self.color is None else on_colour(rgba, as_rgb(self.color), pool)

    def _framed(self, rgba: Bytes) -> Bytes:
        """A side where the picture's edge cuts the object off gets no room, or it would float."""
        image, alpha = Image.fromarray(rgba), rgba[:, :, 3]
        cut = np.array(
            [side.max() > 127 for side in (alpha[:, 0], alpha[0], alpha[:, -1], alpha[-1])]
        )
        if self.crop:
            image = image.crop(Image.fromarray(alpha > _UNSEEN).getbbox())
        room = ~cut * self.padding / 100 * max(image.size)
        padded = image.size + room[:2] + room[2:]
        if isinstance(self.size, tuple):
            scale, canvas = (self.size / padded).min(), np.array(self.size)
        else:
            scale = (self.size or padded.max()) / padded.max()
            canvas = np.rint(scale * padded).astype(int).clip(1)
        if canvas.prod() > MAX_PIXELS:
            raise InputError(
                f"With its padding, the cut-out would be over {MAX_PIXELS // 10**6} megapixels."
            )
        size = np.rint(scale * np.array(image.size)).astype(int).clip(1, canvas)
        shares = np.where(cut[:2] == cut[2:], 0.5, cut[2:])  # of the spare room, before the object
        framed = Image.new("RGBA", tuple(canvas.tolist()))
        corner = np.rint(shares * (canvas - size)).astype(int)
        framed.paste(
            image.resize(tuple(size.tolist()), Image.Resampling.LANCZOS), tuple(corner.tolist())
        )
        return np.array(framed)


def as_rgb(color: Color) -> tuple[int, int, int]:
    try:
        levels: Sequence[int] = (
            ImageColor.getrgb(color.strip()) if isinstance(color, str) else color
        )
        red, green, blue = levels
        if all(level == int(level) and 0 <= level <= 255 for level in (red, green, blue)):
            return int(red), int(green), int(blue)
    except (TypeError, ValueError, OverflowError):
        pass
    raise SettingError(
        f"The background colour must be a name such as white, a code such as #f4f0e8, or red, "
        f"green and blue from 0 to 255, not {color!r}."
    )


def _as_size(size: Size) -> Size:
    if isinstance(size, tuple | list) and len(size) == 2:
        return int(SIZE.check(size[0])), int(SIZE.check(size[1]))
    return int(SIZE.check(size))
