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

    @property
    def fitted_zoom(self) -> float:
        fits = min(room / size for room, size in zip(self.pane, self.picture, strict=True))
        return min(_FIT_MARGIN * fits, _LARGEST_FITTED_ZOOM)

    @property
    def zoom(self) -> float:
        return self.chosen_zoom or self.fitted_zoom

    def origin(self, axis: int) -> int:
        """Where the picture's corner is in the pane. No side leaves a gap that it could fill."""
        spare = self.pane[axis] - self.picture[axis] * self.zoom
        if spare >= 0:
            return round(spare / 2)
        return round(min(0, max(spare, self.pane[axis] / 2 - self.centre[axis] * self.zoom)))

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
        middle = self.pane[0] / 2, self.pane[1] / 2
        about = about or middle
        x, y = self.to_picture(*about)
        centre = x + (middle[0] - about[0]) / zoom, y + (middle[1] - about[1]) / zoom
        return replace(self, chosen_zoom=zoom, centre=centre)

    def panned(self, right: float, down: float) -> "Viewport":
        x, y = self.to_picture(self.pane[0] / 2 - right, self.pane[1] / 2 - down)
        return replace(self, centre=(x, y))

    def revealing(self, x: float, y: float) -> "Viewport":
        """Centred on this point of the picture, unless it is already in sight."""
        across, down = self.to_pane(x, y)
        in_sight = 0 <= across < self.pane[0] and 0 <= down < self.pane[1]
        return self if in_sight else replace(self, centre=(x, y))
