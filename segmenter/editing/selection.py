"""A set of pixels, picked through segments but independent of them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image, ImageDraw

from segmenter.arrays import Bools, Doubles, Ints, Longs
from segmenter.core.colour import mean_features
from segmenter.core.filters import gaussian_blur
from segmenter.core.regions import spans
from segmenter.core.regions.spans import Shape
from segmenter.core.regions.windows import Window, positive_pixels, shares_in
from segmenter.editing.parameters import DEFAULT_TOLERANCE, RADIUS, REACH, TOLERANCE
from segmenter.errors import InputError
from segmenter.segmentation.result import Result

Points = Sequence[Sequence[float]] | NDArray[Any]
"""Places (x, y) in pixels from the top left corner. Pixel (3, 5) reaches up to (4, 6)."""

_FARTHEST_POINT = 1e6
_run_spans: WeakKeyDictionary[Result, Ints] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False, repr=False)
class Selection:
    """An immutable set of a picture's pixels, which no change of settings affects.

    Combine selections with `|` (add), `-` (remove) and `&`, and compare them with `==`. An empty
    one is false. It takes 8 bytes for each stretch of a row, so keeping many is cheap.

    Examples
    --------
    >>> disc = Selection.of_path((100, 200), [(50, 50)], radius=20)
    >>> (disc - disc.shrunk(3)).mask().shape
    (100, 200)
    """

    shape: Shape  # the picture's height and width
    spans: Ints

    @classmethod
    def empty(cls, shape: Shape) -> "Selection":
        """Nothing of a picture of this (height, width)."""
        return cls(shape, spans.everything((0, 0)))

    @classmethod
    def from_mask(cls, mask: ArrayLike) -> "Selection":
        """The pixels where an (H, W) array is not zero."""
        mask = np.asarray(mask, np.bool_)
        if mask.ndim != 2:
            raise InputError(f"A mask's shape must be (H, W), not {mask.shape}.")
        return cls((mask.shape[0], mask.shape[1]), spans.of_mask(mask))

    @classmethod
    def of_segments(cls, result: Result, labels: ArrayLike) -> "Selection":
        """Whole segments, given by their labels or by one truth value for each, as in a table."""
        labels = np.asarray(labels)
        chosen = np.zeros(result.count + 1, np.bool_)  # the last is for transparent pixels
        if labels.dtype == np.bool_ and labels.shape == (result.count,):
            chosen[:-1] = labels
        elif labels.dtype == np.bool_ and labels.shape == (result.count + 1,):  # by label
            chosen[:-1] = labels[1:]
        elif labels.size:
            if labels.dtype.kind not in "iu" or labels.min() < 1 or labels.max() > result.count:
                raise InputError(f"Labels must be whole numbers from 1 to {result.count}.")
            chosen[labels - 1] = True
        runs, kept = _spans_of(result), np.flatnonzero(chosen[result.segments.runs.indices])
        return cls(_shape_of(result), spans.joined(runs[:, 0][kept], runs[:, 1][kept]))

    @classmethod
    def at(cls, result: Result, x: float, y: float) -> "Selection":
        """The segment under a click; nothing if it is outside or on a transparent pixel."""
        return cls.along(result, [(x, y)])

    @classmethod
    def along(cls, result: Result, path: Points, radius: float = 0) -> "Selection":
        """Every segment that a round brush touches on the straight lines between the points."""
        touched = cls.of_path(_shape_of(result), path, radius).coverage(result) > 0
        return cls.of_segments(result, touched)

    @classmethod
    def of_path(cls, shape: Shape, path: Points, radius: float = 0) -> "Selection":
        """Just the pixels under a round brush. The path may leave the picture."""
        points, radius = as_points(path), min(RADIUS.check(radius), sum(shape))
        if not len(points):
            return cls.empty(shape)
        # Discs this close leave scallops of under a hundredth of the radius.
        moves = np.diff(points, axis=0)
        counts = np.ceil(np.hypot(*moves.T) / max(0.5, radius / 4)).astype(np.int64)
        move, step = spans.ranges(np.zeros_like(counts), counts)
        between = points[move] + moves[move] * (step / counts[move])[:, None]
        x, y = np.floor(np.vstack([between, points[-1:]])).astype(np.int64).T[:, :, None]
        down = np.arange(-int(radius), int(radius) + 1)
        across = np.sqrt(radius**2 - down**2).astype(np.int64)
        return cls(shape, spans.in_rows(y + down, x - across, x + across + 1, shape))

    @classmethod
    def of_polygon(cls, shape: Shape, corners: Points) -> "Selection":
        """The pixels inside a lasso, which a straight line closes. It may leave the picture."""
        points = np.floor(as_points(corners)).astype(np.int64)
        if len(points) < 3:
            return cls.empty(shape)
        window = Window(*points.min(axis=0).tolist(), *(points.max(axis=0) + 1).tolist())
        window = window.within(Window.whole(shape))
        if min(window.shape) <= 0:
            return cls.empty(shape)
        image = Image.new("1", window.shape[::-1])
        ImageDraw.Draw(image).polygon((points - window[:2]).ravel().tolist(), fill=1)
        return cls(shape, window.placed(np.asarray(image.convert("L")) > 0, shape))

    @classmethod
    def of_box(
        cls, shape: Shape, corner: Sequence[float], opposite: Sequence[float]
    ) -> "Selection":
        """The pixels whose centres are between two corners (x, y)."""
        corners = np.sort(np.rint(as_points([corner, opposite])).astype(np.int64), axis=0)
        return cls(
            shape, Window(*corners.ravel().tolist()).within(Window.whole(shape)).pixels(shape)
        )

    def inverted(self, result: Result) -> "Selection":
        """Everything else, except transparent pixels."""
        return Selection.of_segments(result, np.ones(result.count, np.bool_)) - self

    def with_similar(self, result: Result, tolerance: float = DEFAULT_TOLERANCE) -> "Selection":
        """This and each segment, anywhere, within `tolerance` YUV levels of a selected one."""
        from scipy.spatial import KDTree

        coverage, reach = self.coverage(result), TOLERANCE.check(tolerance)
        # A selection made at finer detail may cover no segment by half.
        examples = (coverage > 0) & (coverage >= min(0.5, coverage.max(initial=0)))
        colours = mean_features(result.segments.totals)
        distances, _ = KDTree(colours[examples]).query(colours, distance_upper_bound=reach + 1e-6)
        return self | Selection.of_segments(result, np.isfinite(distances))

    def grown(self, radius: float) -> "Selection":
        """This and every pixel within `radius` of it."""
        radius = min(REACH.check(radius), sum(self.shape))
        return Selection(self.shape, spans.dilated(self.spans, radius, self.shape))

    def shrunk(self, radius: float) -> "Selection":
        """Without the pixels within `radius` of the rest. The picture's edge takes nothing."""
        return self - (Selection(self.shape, spans.everything(self.shape)) - self).grown(radius)

    def smoothed(self, radius: float) -> "Selection":
        """Without bumps, specks and holes much smaller than `radius`, a Gaussian's sigma."""
        radius = min(REACH.check(radius), sum(self.shape))
        if not self or not radius:
            return self
        width, cell = self.shape[1], max(1, radius / 2)
        window = (
            Window.round(self.spans, width).widened(3 * radius).within(Window.whole(self.shape))
        )
        grid = math.ceil(window.shape[0] / cell), math.ceil(window.shape[1] / cell)
        shares = gaussian_blur(shares_in(self.spans, width, window, grid), radius / cell)
        return Selection(self.shape, positive_pixels(shares - 0.5, window, width))

    def coverage(self, result: Result) -> Doubles:
        """The share of each segment's pixels that is selected, from 0 to 1."""
        self.check_fits(_shape_of(result))
        runs, lengths = spans.overlaps(self.spans, _spans_of(result))
        pixels = np.bincount(result.segments.runs.indices[runs] + 1, lengths, result.count + 1)
        return np.divide(pixels[1:], result.sizes[1:], dtype=np.float64)

    def segments(self, result: Result) -> Longs:
        """The labels of the segments that are at least half selected."""
        return np.flatnonzero(self.coverage(result) >= 0.5) + 1

    def mask(self) -> Bools:
        """A new (H, W) array, true on the selected pixels."""
        return spans.painted(self.spans, 1, self.shape).view(np.bool_)

    def resized(self, shape: Shape) -> "Selection":
        """The same selection on a copy of the picture resized to (height, width)."""
        return Selection(shape, spans.resized(self.spans, self.shape, shape))

    @property
    def area(self) -> int:
        """The number of selected pixels."""
        return spans.area(self.spans)

    def check_fits(self, shape: Shape) -> None:
        if shape != self.shape:
            raise InputError(
                f"The selection is {self.shape[1]}×{self.shape[0]} pixels, "
                f"but the picture is {shape[1]}×{shape[0]}."
            )

    def __contains__(self, point: Sequence[float]) -> bool:
        return bool(self & Selection.of_path(self.shape, [point]))

    def __or__(self, other: "Selection") -> "Selection":
        other.check_fits(self.shape)
        return Selection(self.shape, spans.union(self.spans, other.spans))

    def __sub__(self, other: "Selection") -> "Selection":
        other.check_fits(self.shape)
        return Selection(self.shape, spans.difference(self.spans, other.spans))

    def __and__(self, other: "Selection") -> "Selection":
        other.check_fits(self.shape)
        return Selection(self.shape, spans.intersection(self.spans, other.spans))

    def __bool__(self) -> bool:
        return len(self.spans) > 0

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Selection):
            return NotImplemented
        return self.shape == other.shape and np.array_equal(self.spans, other.spans)

    def __hash__(self) -> int:
        return hash((self.shape, self.spans.tobytes()))

    def __repr__(self) -> str:
        return f"<Selection: {self.area} pixels of {self.shape[1]}×{self.shape[0]}>"


def as_points(points: Points) -> Doubles:
    """Checked points, as an (n, 2) array. A bare (x, y) is one point."""
    problem = InputError("Points must be pairs (x, y) of pixels, such as [(120, 80), (200, 95)].")
    try:
        array = np.array(points, np.float64, ndmin=2)
    except (TypeError, ValueError) as error:
        raise problem from error
    if array.size and (array.shape[1:] != (2,) or not (np.abs(array) < _FARTHEST_POINT).all()):
        raise problem
    return array.reshape(-1, 2)


def _shape_of(result: Result) -> Shape:
    return result.picture.height, result.picture.width


def _spans_of(result: Result) -> Ints:
    if result not in _run_spans:
        _run_spans[result] = spans.of_runs(result.segments.runs)
    return _run_spans[result]
