"""Which plane and bands of its file a picture is, and making the picture of others."""

from dataclasses import dataclass
from typing import Self

from segmenter.picture import Picture, Plane
from segmenter.progress import Progress


@dataclass(frozen=True)
class Slice:
    """Bands count from 0 here. A colour picture has none."""

    plane: Plane | None = None
    chosen: tuple[int, ...] = ()
    shown: tuple[int, ...] = ()

    @classmethod
    def of(cls, picture: Picture) -> Self:
        bands = picture.measured
        return cls(picture.plane, bands.chosen, bands.shown) if bands else cls(picture.plane)

    def taken_from(self, picture: Picture, progress: Progress) -> Picture:
        """The file is read again only for another plane."""
        if self.plane != picture.plane and picture.path:
            from segmenter.reading.files import load

            picture = load(picture.path, plane=self.plane, progress=progress)
        present = Slice.of(picture)
        if self.chosen != present.chosen:
            picture = picture.choosing([band + 1 for band in self.chosen])
        if self.shown != present.shown:
            picture = picture.showing([band + 1 for band in self.shown])
        return picture
