"""What `segment` returns."""

import io
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from segmenter.arrays import Bytes, Doubles, Ints, Longs
from segmenter.core.colour import centroid_colours
from segmenter.core.engine import Plan, path_to_mode
from segmenter.core.regions.labelling import connected_runs
from segmenter.core.regions.runs import Runs, paint, relabelled, run_lengths
from segmenter.core.regions.segments import Segments, band_sums, joined_totals, segments_with_totals
from segmenter.core.runtime.threads import ThreadPool, core_count
from segmenter.errors import InputError, SettingError
from segmenter.picture import Picture
from segmenter.progress import Progress
from segmenter.segmentation.features import in_own_units, origins_of, pixels_of, scale_for
from segmenter.segmentation.guide import guide_of
from segmenter.segmentation.modes import PixelModes
from segmenter.segmentation.pretrained import Pretrained
from segmenter.segmentation.survey import Survey
from segmenter.settings import Level, Settings

if TYPE_CHECKING:
    from segmenter.core.merging.tree import Tree


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """A picture's segments.

    Attributes
    ----------
    picture : Picture
    settings : Settings
        The values used, automatic ones included.
    count : int
        Labels run from 1 to this.
    level : Level or None
        How far the segments were merged, if they were.
    models : bool
        Whether merging, selecting and classifying use the pretrained models.
    notes : tuple of str
        What the user should be told about how the picture was read, and about the level.

    Examples
    --------
    >>> result = segment("coffee.png").merged(count=12)
    >>> result.labels.max(), result.colors.shape
    (12, (13, 3))
    """

    picture: Picture
    settings: Settings
    runs: Runs
    count: int
    _modes: PixelModes | None = None
    _threads: int = field(default_factory=core_count)
    level: Level | None = None
    notes: tuple[str, ...] = ()
    _base: "Result | None" = None
    _numbers: Ints | None = None  # the index here of each of `_base`'s segments
    _trees: "list[Tree]" = field(default_factory=list)  # at most one, which all levels share
    _pretrained: Pretrained | None = None  # `api.pretrained.equipped` sets it

    @classmethod
    def from_labels(cls, picture: Picture, labels: ArrayLike, settings: Settings) -> "Result":
        """A result with these (H, W) labels, 0 being no segment.

        Labels that run from 1 without a gap, each of one connected area, are kept. Otherwise each
        connected area becomes a segment, numbered in the order of the given labels.
        """
        given, shape = np.asarray(labels), (picture.height, picture.width)
        if given.shape != shape or given.dtype.kind not in "biu" or (given >> 31).any():
            raise InputError(f"Labels must be whole numbers from 0 up, of shape {shape}.")
        return cls(picture, settings, *connected_runs(given.astype(np.int32)), notes=picture.notes)

    def merged(
        self,
        count: int | None = None,
        detail: float | None = None,
        *,
        progress: Progress | None = None,
    ) -> "Result":
        """Join similar neighbours. Levels are nested, and count from the unmerged segments.

        Parameters
        ----------
        count : int, optional
            How many segments to leave. One that the picture can't give becomes the nearest, as
            `notes` then says.
        detail : float, optional
            In place of `count`: from 1, which keeps all, to 0, which joins all.
        progress : Progress, optional
            Of the first call, which builds the merge tree.
        """
        from segmenter.core.merging.tree import cut, merges_at

        level, base = Level(count, detail), self.base
        if level.detail == 1:
            return replace(base.joined(np.arange(base.count, dtype=np.int32)), level=level)
        tree, notes = self._tree(progress), base.notes
        if level.count is None:
            merges = merges_at(tree, level.detail or 0)
        else:
            merges = min(max(base.count - level.count, 0), len(tree.pairs))
            if (given := base.count - merges) != level.count:
                limit = "separate opaque areas" if given > level.count else "segments at most"
                notes += (
                    f"Asked for {level.count:,} segments, but gave {given:,}: "
                    f"at these settings the picture has {given:,} {limit}.",
                )
        return replace(base.joined(cut(tree, base.count, merges)), level=level, notes=notes)

    def joined(self, numbers: Ints) -> "Result":
        """With the touching segments that get the same number, from 0 with no gap, made one."""
        numbers = np.asarray(numbers)
        if (
            numbers.shape != (self.count,)
            or not np.bincount(numbers.clip(0)).all()
            or (numbers < 0).any()
        ):
            raise InputError(f"There must be {self.count} new numbers, from 0 and with no gap.")
        numbers = numbers.astype(np.int32)
        is_known = self._base is None or self._numbers is not None
        from_base = numbers if self._numbers is None else numbers[self._numbers]
        result = self.with_runs(relabelled(self.runs, numbers), int(numbers.max(initial=-1)) + 1)
        return replace(result, _numbers=from_base if is_known else None)

    def with_runs(self, runs: Runs, count: int) -> "Result":
        """Other connected segments, made from the same unmerged ones."""
        return replace(self, runs=runs, count=count, _base=self.base, _numbers=None)

    @property
    def base(self) -> "Result":
        """The unmerged result."""
        return self._base or self

    @property
    def models(self) -> bool:
        return self.settings.models

    @property
    def pretrained(self) -> Pretrained:
        """What to ask, if `models` is true."""
        if self._pretrained is None:
            raise SettingError("This needs the pretrained models: segment with models=True.")
        return self._pretrained

    def without_models(self) -> "Result":
        """The unmerged segments, which the models have no part in."""
        settings = replace(self.settings, models=False)
        return replace(self.base, settings=settings, _trees=[], _pretrained=None)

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
            reading, merging = (progress or Progress()).stages(9 * self.models, 1)
            meaning = None
            if self.models:
                from segmenter.segmentation.meaning import meaning_of

                meaning = meaning_of(self.pretrained.patches(reading))
            pool, segments = ThreadPool(self._threads, merging), self.base.segments
            self._trees[:] = [build_tree(self.guide, self.picture.alpha, segments, pool, meaning)]
        return self._trees[0]

    @cached_property
    def guide(self) -> Bytes:
        """The (H, W, 3) colours that merging and strokes look at."""
        return self._base.guide if self._base else guide_of(self.picture, self._pool)

    @cached_property
    def segments(self) -> Segments:
        """The runs, with each segment's size and sums of `guide`."""
        if self._numbers is not None:
            return Segments(self.runs, joined_totals(self.base.segments.totals, self._numbers))
        return segments_with_totals(self.runs, self.count, self.guide, self._pool)

    @cached_property
    def sizes(self) -> Longs:
        """Each label's number of pixels. Row 0 counts those in no segment."""
        return np.bincount(self.runs.indices + 1, run_lengths(self.runs), self.count + 1).astype(
            np.int64
        )

    @cached_property
    def colors(self) -> Bytes:
        """Each label's centroid, as RGB. Row 0, for no segment, is black."""
        picture, colors = self.picture, np.zeros((self.count + 1, 3), np.uint8)
        if bands := picture.measured:
            means = np.zeros((self.count, len(bands.names)))
            sums = band_sums(self.runs, self.count, bands.values, bands.shown, self._pool)
            means[:, bands.shown] = sums / self.sizes[1:, None]
            colors[1:] = bands.levels(means)
        elif self.guide is picture.rgb:
            colors[1:] = centroid_colours(self.segments.totals)
        else:
            shown = segments_with_totals(self.runs, self.count, picture.rgb, self._pool)
            colors[1:] = centroid_colours(shown.totals)
        return colors

    @cached_property
    def labels(self) -> Ints:
        """Each pixel's segment, from 1 to `count`; 0 where there is none."""
        table = np.arange(self.count + 1, dtype=np.int32)
        return self.paint(table.view(np.uint8).reshape(-1, 4)).view(np.int32)[:, :, 0]

    def paint(self, table: Bytes) -> Bytes:
        """Give each pixel its label's row of a uint8 table with 1, 3 or 4 columns."""
        return paint(self.runs, self._checked(table, (1, 3, 4)), self._pool)

    def image(self, colors: Bytes | None = None) -> Bytes:
        """Segments in their centroids' colours, or in these; RGBA if the picture has alpha."""
        table = self.colors if colors is None else self._checked(colors, (3,))
        return self._with_alpha(paint(self.runs, self._with_room_for_alpha(table), self._pool))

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
        """Each pixel in its mode's colour; RGBA if the picture has alpha.

        Where a shown band is not segmented, it has no modes, and this is `image()`.
        """
        bands = self.picture.measured
        if self._modes is None or (bands and not {*bands.shown} <= {*self._modes.units.chosen}):
            return self.image()
        channels = 3 if self.picture.alpha is None else 4
        return self._with_alpha(self._modes.colours(self.picture, channels, self._pool))

    def path(self, x: float, y: float) -> Doubles:
        """The steps of one pixel's own climb, from the pixel to its mode.

        Parameters
        ----------
        x, y : float
            A place in the picture.

        Returns
        -------
        (steps + 1, 2 + features) float
            Rows as in `find_modes`; none outside the picture or where alpha is 0.
        """
        picture, survey = self.picture, Survey.of(self.picture)
        is_inside = 0 <= x < picture.width and 0 <= y < picture.height
        if not is_inside or (picture.alpha is not None and not picture.alpha[int(y), int(x)]):
            return np.empty((0, 2 + len(survey.units.chosen)))
        scale = scale_for(survey.units, origins_of(survey), self.settings)
        plan = Plan.of(picture.height, picture.width, self.settings)
        places, features = path_to_mode(pixels_of(picture, scale), int(x), int(y), plan)
        return np.hstack([places, in_own_units(features, scale)])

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


def checked_result(result: Result) -> Result:
    """Refuse what is often given in its place, such as the picture or the labels."""
    if not isinstance(result, Result):
        raise InputError(f"This takes what `segment` returns, not {type(result).__name__}.")
    return result
