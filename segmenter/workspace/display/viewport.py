"""Which part of the picture the panes show. Pane coordinates count the screen's own pixels."""

import math
from dataclasses import dataclass, replace

import numpy as np

from segmenter.arrays import Longs

_LARGEST_ZOOM = 64
_LARGEST_FITTED_ZOOM = 16
_FIT_MARGIN = 0.97


@dataclass(frozen=True)
class Viewport:
    picture: tuple[int, int] = (1, 1)  # width and height
    pane: tuple[int, int] = (1, 1)
    chosen_zoom: float | None = None  # None fits the picture to the pane
    centre: tuple[float, float] = (0.0, 0.0)  # the point of the picture in the pane's middle
    scene: tuple[int, int] | None = None  # the size of what the picture is a part of,
    corner: tuple[int, int] = (0, 0)  # and where in that it lies

    @property
    def _whole(self) -> tuple[int, int]:
        return self.scene or self.picture

    @property
    def fitted_zoom(self) -> float:
        fits = min(room / size for room, size in zip(self.pane, self._whole, strict=True))
        return min(_FIT_MARGIN * fits, _LARGEST_FITTED_ZOOM)

    @property
    def zoom(self) -> float:
        return self.chosen_zoom or self.fitted_zoom

    def origin(self, axis: int) -> int:
        """Where the picture's corner is in the pane. Halves round down, so that parts align."""
        return math.ceil(self.pane[axis] / 2 - self._middle(axis) * self.zoom - 0.5)

    def _middle(self, axis: int) -> float:
        """The picture always covers the pane's middle, so that it can't be lost from sight."""
        start, size = -self.corner[axis], self._whole[axis]
        if self.chosen_zoom is None:
            return start + size / 2
        return min(max(self.centre[axis], start), start + size)

    def of_part(self, picture: tuple[int, int], corner: tuple[int, int]) -> "Viewport":
        """The same view of the scene, counted from another part of it."""
        x, y = (self.centre[axis] + self.corner[axis] - corner[axis] for axis in (0, 1))
        return replace(self, picture=picture, corner=corner, centre=(x, y))

    def of_scene(self) -> "Viewport":
        return self.of_part(self._whole, (0, 0))

    def to_picture(self, x: float, y: float) -> tuple[float, float]:
        return (x - self.origin(0)) / self.zoom, (y - self.origin(1)) / self.zoom

    def to_pane(self, x: float, y: float) -> tuple[float, float]:
        return self.origin(0) + x * self.zoom, self.origin(1) + y * self.zoom

    def holds(self, x: float, y: float) -> bool:
        return 0 <= x < self.picture[0] and 0 <= y < self.picture[1]

    def pixels(self, axis: int) -> Longs:
        """The picture's column or row under each of the pane's; it may lie outside the picture."""
        places = np.arange(self.pane[axis]) + (0.5 - self.origin(axis))
        return np.floor(places / self.zoom).astype(np.int64)

    def visible(self, axis: int, step: int, size: int) -> tuple[int, int]:
        """The span to draw of an image of `size`, whose pixels each cover `step` of the picture."""
        scale = self.zoom * step
        start, stop = -self.origin(axis) / scale, (self.pane[axis] - self.origin(axis)) / scale
        return max(0, math.floor(start) - 1), min(size, math.ceil(stop) + 1)

    def fitted(self) -> "Viewport":
        return replace(self, chosen_zoom=None)

    def zoomed(self, zoom: float, about: tuple[float, float] | None = None) -> "Viewport":
        """Zoom, keeping the pane's point `about` (by default its middle) in place."""
        if zoom <= self.fitted_zoom <= 1:
            return self.fitted()
        zoom = min(max(zoom, min(1, self.fitted_zoom)), _LARGEST_ZOOM)
        x, y = (self._under(axis, about) for axis in (0, 1))
        right, down = (
            (about[0] - self.pane[0] / 2, about[1] - self.pane[1] / 2) if about else (0, 0)
        )
        return replace(self, chosen_zoom=zoom, centre=(x - right / zoom, y - down / zoom))

    def _under(self, axis: int, place: tuple[float, float] | None) -> float:
        """Unrounded, since each further step of zooming would magnify the error."""
        offset = place[axis] - self.pane[axis] / 2 if place else 0
        return self._middle(axis) + offset / self.zoom

    def panned(self, right: float, down: float) -> "Viewport":
        centre = self._middle(0) - right / self.zoom, self._middle(1) - down / self.zoom
        return replace(self, centre=centre)

    def revealing(self, x: float, y: float) -> "Viewport":
        """Centred on this point of the picture, unless it is already in sight."""
        across, down = self.to_pane(x, y)
        in_sight = 0 <= across < self.pane[0] and 0 <= down < self.pane[1]
        return self if in_sight else replace(self, centre=(x, y))
