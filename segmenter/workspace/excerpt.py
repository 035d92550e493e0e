"""The part of a scene that the window holds, when the scene is too large to tune whole."""

import math
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Self

from segmenter.api.options import Options
from segmenter.core.runtime.threads import pool_for
from segmenter.picture import Picture, Plane
from segmenter.progress import Progress
from segmenter.projects.pictures import Reading
from segmenter.reading.files import has_windows, open_picture
from segmenter.scenes.tiling import Tiling
from segmenter.workspace.display.viewport import Viewport
from segmenter.workspace.tasks import engine

if TYPE_CHECKING:
    from segmenter.core.blocks import Box
    from segmenter.scenes.browsing import BrowsedScene

LARGEST_WHOLE = 100_000_000  # pixels: beyond it, each move of a slider would take many seconds
_LARGEST_PIECE = 4096**2
FIRST_ZOOM = 0.5
_FIRST_SIDE, _LARGEST_SIDE, _MOST_BYTES = 1536, 2048, 1 << 28
_MARGIN = 1.25  # times the view, so that a small pan needs no new part
_WASTE = 3  # a part of this many times the pixels that are needed is cut down


def is_scene(path: Path, reading: Reading, *, wants_whole: bool = False) -> bool:
    """Whether a file is opened in parts. With `wants_whole`, only if it doesn't fit in memory."""
    if not has_windows(path):
        return False
    with open_picture(path, reading.plane_in(path)) as opened:
        header = opened.header
    # One large strip would be decoded again for every part.
    has_parts = header.piece is not None and math.prod(header.piece) <= _LARGEST_PIECE
    is_slow = header.height * header.width > LARGEST_WHOLE and has_parts and not wants_whole
    tiling = Tiling()
    if not is_slow and tiling.surely_holds(header):
        return False
    engine.load()
    return is_slow or not tiling.holds(header, Options())


@dataclass(frozen=True)
class Excerpt:
    scene: "BrowsedScene"
    box: "Box"

    @classmethod
    def open(cls, path: Path, plane: Plane | None, progress: Progress) -> Self:
        """Runs on a worker."""
        from segmenter.scenes.browsing import BrowsedScene

        scene = BrowsedScene.open(path, plane, pool_for(None, progress))
        return cls(scene, scene.whole).around(scene.middle, (_FIRST_SIDE, _FIRST_SIDE))

    @property
    def size(self) -> tuple[int, int]:
        """The scene's width and height."""
        return self.scene.whole.width, self.scene.whole.height

    @property
    def corner(self) -> tuple[int, int]:
        return self.box.left, self.box.top

    def read(self, reading: Reading, progress: Progress) -> Picture:
        """Runs on a worker."""
        return reading.with_bands(self.scene.part(self.box, pool_for(None, progress)))

    def around(self, middle: tuple[float, float], size: tuple[float, float]) -> Self:
        """A part of about this size, pushed back inside the scene."""
        edges = []
        for at, wanted, whole in zip(middle, size, self.size, strict=True):
            side = min(math.ceil(wanted), self._largest_side, whole)
            start = min(max(round(at - side / 2), 0), whole - side)
            edges.append((start, start + side))
        (left, right), (top, bottom) = edges
        return replace(self, box=self.box._replace(top=top, bottom=bottom, left=left, right=right))

    def serving(self, viewport: Viewport) -> Self:
        """This one if it covers the view, or the middle of a wide view; else one that does."""
        x, y = viewport.to_picture(viewport.pane[0] / 2, viewport.pane[1] / 2)
        middle, most = (x + self.box.left, y + self.box.top), self._largest_side / _MARGIN
        width, height = (min(side / viewport.zoom, most) for side in viewport.pane)
        needed = self.around(middle, (width, height)).box
        wanted = self.around(middle, (width * _MARGIN, height * _MARGIN))
        waste = self.box.height * self.box.width / (wanted.box.height * wanted.box.width)
        return self if needed.clipped(self.box) == needed and waste < _WASTE else wanted

    @property
    def _largest_side(self) -> int:
        return min(_LARGEST_SIDE, math.isqrt(_MOST_BYTES // self.scene.source.corner.bands.nbytes))
