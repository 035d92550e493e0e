"""What `segment` returns."""

import io
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from segmenter.arrays import Bytes, Ints, Longs
from segmenter.core.colour import centroid_colours, to_rgb
from segmenter.core.modes import Modes, spread_to_pixels
from segmenter.core.runs import paint
from segmenter.core.segments import Segments
from segmenter.core.team import Team
from segmenter.picture import Picture
from segmenter.progress import Progress
from segmenter.settings import Level, Settings

if TYPE_CHECKING:
    from segmenter.core.merging.tree import Tree


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """A picture's segments. `level` is None unless they were merged."""

    picture: Picture
    settings: Settings
    segments: Segments
    _modes: Modes
    _threads: int
    level: Level | None = None
    notes: tuple[str, ...] = ()  # what the user should be told about the level
    _base: "Result | None" = None
    _trees: "list[Tree]" = field(default_factory=list)  # at most one, which all levels share

    def merged(
        self,
        count: int | None = None,
        detail: float | None = None,
        *,
        progress: Progress | None = None,
    ) -> "Result":
        """Similar neighbours joined into `count` segments, or to a `detail` from 0 to 1.

        Levels are nested, and always count from the unmerged segments. The first call builds the
        merge tree. A count that the picture can't give becomes the nearest, as `notes` then says.
        """
        from segmenter.core.merging.tree import cut, merges_at

        level, base, notes = Level(count, detail), self.base, []
        if level.detail == 1:
            return replace(base, level=level, _base=base)
        tree = self._tree(progress)
        if level.count is None:
            merges = merges_at(tree, level.detail or 0)
        else:
            merges = min(max(base.count - level.count, 0), len(tree.pairs))
            if (given := base.count - merges) != level.count:
                limit = "separate opaque areas" if given > level.count else "segments at most"
                notes.append(
                    f"Asked for {level.count:,} segments, but gave {given:,}: "
                    f"at these settings the picture has {given:,} {limit}."
                )
        segments = cut(tree, base.segments, merges)
        return replace(base, segments=segments, level=level, notes=tuple(notes), _base=base)

    @property
    def base(self) -> "Result":
        """The unmerged result."""
        return self._base or self

    @property
    def tree(self) -> "Tree":
        """The merges of `base`'s segments, in order."""
        return self._tree(None)

    @property
    def level_detail(self) -> float:
        """The detail that gives this number of segments, or comes closest."""
        if self.level and self.level.detail is not None:
            return self.level.detail
        merges = self.base.count - self.count
        return float(np.append(self.tree.details, 0)[merges]) if merges else 1.0

    def _tree(self, progress: Progress | None) -> "Tree":
        from segmenter.core.merging.tree import build_tree

        if not self._trees:
            team = Team(self._threads, progress or Progress())
            picture = self.picture
            self._trees[:] = [build_tree(picture.rgb, picture.alpha, self.base.segments, team)]
        return self._trees[0]

    @property
    def count(self) -> int:
        return len(self.segments.totals)

    @cached_property
    def sizes(self) -> Longs:
        """Each segment's number of pixels."""
        return self.segments.totals[:, 0].astype(np.int64)

    @cached_property
    def colors(self) -> Bytes:
        """Each segment's centroid, as RGB."""
        return centroid_colours(self.segments.totals)

    @cached_property
    def labels(self) -> Ints:
        """Each pixel's segment, from 0 to `count` - 1; -1 where alpha is 0."""
        table = np.arange(self.count + 1, dtype=np.int32)
        table[-1] = -1
        painted = paint(self.segments.runs, table.view(np.uint8).reshape(-1, 4), self._team)
        return painted.view(np.int32)[:, :, 0]

    def paint(self, table: Bytes) -> Bytes:
        """Give each pixel its segment's row of a (count, 1, 3 or 4) table; 0 where alpha is 0."""
        blank = np.zeros((1, table.shape[1]), np.uint8)
        return paint(self.segments.runs, np.vstack([table, blank]), self._team)

    def image(self, colors: Bytes | None = None) -> Bytes:
        """Segments in their centroids' colours, or in these; RGBA if the picture has alpha."""
        image = self.paint(self._with_room_for_alpha(self.colors if colors is None else colors))
        return self._with_alpha(image)

    def filtered(self) -> Bytes:
        """Each pixel in its mode's colour; RGBA if the picture has alpha."""
        colors = to_rgb(self._modes.modes[:, 2:])
        table = self._with_room_for_alpha(np.vstack([colors, np.zeros((1, 3), np.uint8)]))
        return self._with_alpha(spread_to_pixels(self._modes.summary, table, self._team))

    @property
    def _team(self) -> Team:
        return Team(self._threads)

    def _with_room_for_alpha(self, colors: Bytes) -> Bytes:
        return colors if self.picture.alpha is None else np.pad(colors, ((0, 0), (0, 1)))

    def _with_alpha(self, image: Bytes) -> Bytes:
        if self.picture.alpha is not None:
            image[:, :, 3] = self.picture.alpha
        return image

    def __repr__(self) -> str:
        return f"<Result: {self.count} segments in {self.picture.width}×{self.picture.height}>"

    def _repr_png_(self) -> bytes:
        from PIL import Image

        image, file = Image.fromarray(self.image()), io.BytesIO()
        image.thumbnail((1600, 1600))  # a notebook stores what it shows
        image.save(file, "PNG", compress_level=1)
        return file.getvalue()
