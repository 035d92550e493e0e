"""What `segment` returns."""

import io
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from segmenter.arrays import Bytes, Ints, Longs
from segmenter.core.colour import centroid_colours, to_rgb
from segmenter.core.meanshift.modes import Modes, spread_to_pixels
from segmenter.core.regions.labelling import segments_of
from segmenter.core.regions.runs import paint
from segmenter.core.regions.segments import Segments
from segmenter.core.runtime.threads import ThreadPool, core_count
from segmenter.errors import InputError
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
    _modes: Modes | None = None
    _threads: int = field(default_factory=core_count)
    level: Level | None = None
    notes: tuple[str, ...] = ()  # what the user should be told about the level
    _base: "Result | None" = None
    _trees: "list[Tree]" = field(default_factory=list)  # at most one, which all levels share

    @classmethod
    def from_labels(cls, picture: Picture, labels: ArrayLike, settings: Settings) -> "Result":
        """A result with these (H, W) labels, 0 being no segment.

        Labels that run from 1 without a gap, each of one connected area, are kept. Otherwise each
        connected area becomes a segment, numbered in the order of the given labels.
        """
        given, shape = np.asarray(labels), (picture.height, picture.width)
        if given.shape != shape or given.dtype.kind not in "biu" or (given >> 31).any():
            raise InputError(f"Labels must be whole numbers from 0 up, of shape {shape}.")
        return cls(picture, settings, segments_of(given.astype(np.int32), picture.rgb))

    @property
    def guide(self) -> Bytes:
        """The (H, W, 3) colours that merging and strokes look at, and `segments.totals` sums."""
        return self.picture.rgb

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
            pool = ThreadPool(self._threads, progress or Progress())
            picture = self.picture
            self._trees[:] = [build_tree(picture.rgb, picture.alpha, self.base.segments, pool)]
        return self._trees[0]

    @property
    def count(self) -> int:
        return len(self.segments.totals)

    @cached_property
    def sizes(self) -> Longs:
        """Each label's number of pixels. Row 0 counts those in no segment."""
        sizes = self.segments.totals[:, 0].astype(np.int64)
        return np.append(self.picture.width * self.picture.height - sizes.sum(), sizes)

    @cached_property
    def colors(self) -> Bytes:
        """Each label's centroid, as RGB. Row 0, for no segment, is black."""
        return np.pad(centroid_colours(self.segments.totals), ((1, 0), (0, 0)))

    @cached_property
    def labels(self) -> Ints:
        """Each pixel's segment, from 1 to `count`; 0 where there is none."""
        table = np.arange(self.count + 1, dtype=np.int32)
        return self.paint(table.view(np.uint8).reshape(-1, 4)).view(np.int32)[:, :, 0]

    def paint(self, table: Bytes) -> Bytes:
        """Give each pixel its label's row of a uint8 table with 1, 3 or 4 columns."""
        return paint(self.segments.runs, self._checked(table, (1, 3, 4)), self._pool)

    def image(self, colors: Bytes | None = None) -> Bytes:
        """Segments in their centroids' colours, or in these; RGBA if the picture has alpha."""
        table = self.colors if colors is None else self._checked(colors, (3,))
        return self._with_alpha(self.paint(self._with_room_for_alpha(table)))

    def _checked(self, table: Bytes, columns: tuple[int, ...]) -> Bytes:
        table = np.asarray(table)
        shapes = [(self.count + 1, each) for each in columns]
        if table.shape not in shapes or table.dtype.kind not in "iu" or (table >> 8).any():
            raise InputError(
                "Colours must be whole numbers from 0 to 255, with a row for each label from 0 to "
                f"{self.count}: the shape {' or '.join(map(str, shapes))}, not {table.shape}."
            )
        return table.astype(np.uint8, copy=False)

    def filtered(self) -> Bytes:
        """Each pixel in its mode's colour; RGBA if the picture has alpha."""
        if self._modes is None:
            return self.image()
        colors = to_rgb(self._modes.modes[:, 2:])
        table = self._with_room_for_alpha(np.vstack([colors, np.zeros((1, 3), np.uint8)]))
        return self._with_alpha(spread_to_pixels(self._modes.summary, table, self._pool))

    @property
    def _pool(self) -> ThreadPool:
        return ThreadPool(self._threads)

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
