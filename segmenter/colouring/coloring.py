"""What the user has decided about a picture's colours."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from PIL import ImageColor

from segmenter.colouring.areas import Area
from segmenter.errors import SettingError
from segmenter.settings import COLORS

RGB = tuple[int, int, int]
ColorLike = str | Sequence[int]


class Lock(NamedTuple):
    """A colour that stays in the palette."""

    source: RGB  # the picture's colour that it stands for
    color: RGB


class Edit(NamedTuple):
    area: Area
    color: RGB | None  # None joins the area's segments


@dataclass(frozen=True)
class Coloring:
    """A number of colours, and edits to them. Each method returns a new `Coloring`.

    Edits remember colours and areas, not labels, so they carry over to other settings. A colour is
    (red, green, blue) from 0 to 255, or text such as "#12355b" or "navy".

    Parameters
    ----------
    count : int from 1 to 256, or None
        The palette's size. With None, each segment keeps its centroid's colour.

    Examples
    --------
    >>> coloring = Coloring(5).changed("#e63946", "orange").recolored(result.labels == 7, "black")
    >>> segmenter.save(result, "poster.svg", colors=coloring)
    """

    count: int | None = None
    locks: tuple[Lock, ...] = ()
    edits: tuple[Edit, ...] = ()

    def __post_init__(self) -> None:
        if self.count is not None:
            object.__setattr__(self, "count", int(COLORS.check(self.count)))

    @classmethod
    def of(cls, colors: "int | Coloring | None") -> "Coloring":
        return colors if isinstance(colors, Coloring) else cls(colors)

    def with_count(self, count: int | None) -> "Coloring":
        return replace(self, count=count)

    def is_locked(self, color: ColorLike) -> bool:
        return rgb_of(color) in (lock.color for lock in self.locks)

    def locked(self, color: ColorLike) -> "Coloring":
        """With this colour in the palette at any settings, in the place of the one most like it."""
        return self.changed(color, color)

    def unlocked(self, color: ColorLike) -> "Coloring":
        """With this colour left to the picture again."""
        return replace(self, locks=tuple(x for x in self.locks if x.color != rgb_of(color)))

    def changed(self, color: ColorLike, to: ColorLike) -> "Coloring":
        """With one of the palette's colours replaced by another, which is then locked."""
        old, new = rgb_of(color), rgb_of(to)
        locks = self.locks if self.is_locked(old) else (*self.locks, Lock(old, old))
        locks = tuple(lock._replace(color=new) if lock.color == old else lock for lock in locks)
        return replace(self, locks=locks).repainted(old, new)

    def repainted(self, color: ColorLike, to: ColorLike) -> "Coloring":
        """With all that was recoloured in one colour in another."""
        old, new = rgb_of(color), rgb_of(to)
        edits = (edit._replace(color=new) if edit.color == old else edit for edit in self.edits)
        return replace(self, edits=tuple(edits))

    def recolored(self, mask: ArrayLike, color: ColorLike) -> "Coloring":
        """With the segments that lie mostly in an (H, W) mask painted in this colour."""
        area = Area.of(mask)
        kept = (edit for edit in self.edits if edit.area != area or edit.color is None)
        return replace(self, edits=(*kept, Edit(area, rgb_of(color))))

    def joined(self, mask: ArrayLike) -> "Coloring":
        """With the segments mostly in a mask given one colour. Those that touch become one."""
        return replace(self, edits=(*self.edits, Edit(Area.of(mask), None)))

    def to_json(self) -> dict[str, Any]:
        return {
            "count": self.count,
            "locks": [[hex_of(lock.source), hex_of(lock.color)] for lock in self.locks],
            "edits": [
                {**edit.area.to_json(), "color": edit.color and hex_of(edit.color)}
                for edit in self.edits
            ],
        }

    @classmethod
    def from_json(cls, record: dict[str, Any]) -> "Coloring":
        return cls(
            record["count"],
            tuple(Lock(rgb_of(source), rgb_of(color)) for source, color in record["locks"]),
            tuple(
                Edit(Area.from_json(edit), None if edit["color"] is None else rgb_of(edit["color"]))
                for edit in record["edits"]
            ),
        )


def rgb_of(color: ColorLike) -> RGB:
    try:
        levels = np.asarray(ImageColor.getrgb(color) if isinstance(color, str) else color)
    except ValueError:
        levels = np.empty(0)
    if levels.shape != (3,) or levels.dtype.kind not in "iu" or (levels >> 8).any():
        raise SettingError(
            f"A colour must be three whole numbers from 0 to 255, or like '#12355b', not {color!r}."
        )
    red, green, blue = levels.tolist()
    return red, green, blue


def hex_of(color: RGB) -> str:
    return f"#{bytes(color).hex()}"
