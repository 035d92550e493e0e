"""The part of a picture that an edit was made on, which outlasts the segments that it named."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from segmenter.arrays import Bools, Longs
from segmenter.errors import InputError

if TYPE_CHECKING:
    from segmenter.core.regions.runs import Runs


def run_starts(runs: "Runs") -> Longs:
    """Each run's first pixel, counted along the rows; then the number of pixels."""
    rows = np.arange(len(runs.row_starts) - 1).repeat(np.diff(runs.row_starts))
    return np.append(0, rows * int(runs.ends[-1]) + runs.ends)


@dataclass(frozen=True)
class Area:
    width: int
    height: int
    bounds: bytes = field(repr=False)  # int64: where it starts and stops, counted along the rows

    @classmethod
    def of(cls, mask: ArrayLike) -> "Area":
        inside = np.asarray(mask)
        if inside.ndim != 2 or inside.dtype != np.bool_ or not inside.any():
            raise InputError("An area must be an (H, W) array of bools, with at least one True.")
        bounds = np.flatnonzero(np.diff(inside.ravel(), prepend=False, append=False))
        return cls(inside.shape[1], inside.shape[0], bounds.astype(np.int64).tobytes())

    def to_json(self) -> dict[str, Any]:
        lengths = np.diff(np.frombuffer(self.bounds, np.int64), prepend=0)
        return {"width": self.width, "height": self.height, "lengths": lengths.tolist()}

    @classmethod
    def from_json(cls, record: dict[str, Any]) -> "Area":
        width, height = int(record["width"]), int(record["height"])
        lengths = np.array(record["lengths"], np.int64).reshape(-1, 2).ravel()
        if min(width, height, len(lengths)) < 1 or lengths.min() < 0 or not lengths[1::2].all():
            raise InputError("An edited area is damaged.")
        return cls(width, height, lengths.cumsum().tobytes())

    def regions_in(self, runs: "Runs") -> Bools:
        """The regions that lie mostly inside, or that are much the same as the whole area.

        The runs may be those of a resized copy of the picture.
        """
        starts, width, height = run_starts(runs), int(runs.ends[-1]), len(runs.row_starts) - 1
        rows, lefts = np.divmod(starts[:-1], width)
        row_starts = (2 * rows + 1) * self.height // (2 * height) * self.width
        scale = self.width / width
        bounds = np.frombuffer(self.bounds, np.int64)
        passed = np.append(0, (np.diff(bounds) * (np.arange(1, len(bounds)) % 2)).cumsum())
        before, after = (
            np.interp(row_starts + x * scale, bounds, passed) for x in (lefts, runs.ends)
        )
        inside = np.bincount(runs.indices + 1, (after - before) / scale)[1:]
        sizes = np.bincount(runs.indices + 1, np.diff(starts))[1:]
        is_in: Bools = (2 * inside > sizes) | ((2 * inside > inside.sum()) & (4 * inside > sizes))
        return is_in
