"""A selection as the screen sees it, so that outlines are equally thin at any zoom."""

from enum import IntEnum
from typing import TYPE_CHECKING

import numpy as np

from segmenter.arrays import Bools, Bytes
from segmenter.workspace.display.viewport import Viewport

if TYPE_CHECKING:
    from segmenter.editing.selection import Selection


class Zone(IntEnum):
    OUTSIDE = 0
    OUTER_LINE = 1
    INNER_LINE = 2
    INSIDE = 3


def zones(selection: "Selection", viewport: Viewport, line_width: int) -> Bytes:
    """The `Zone` of each of a pane's pixels."""
    inside = _sampled(selection, viewport)
    near, deep = inside, inside
    for _ in range(line_width):
        near, deep = _grown(near), ~_grown(~deep)
    return near.view(np.uint8) + inside.view(np.uint8) + deep.view(np.uint8)


def _sampled(selection: "Selection", viewport: Viewport) -> Bools:
    height, width = selection.shape
    # No span reaches the row below the picture, or the column beside it.
    columns, across = np.unique(viewport.pixels(0).clip(-1, width) % (width + 1), False, True)
    rows, down = np.unique(viewport.pixels(1).clip(-1, height), False, True)
    places = (rows[:, None] * (width + 1)).astype(np.int32) + columns.astype(np.int32)
    edges = np.searchsorted(places.ravel(), selection.spans.ravel())
    lengths = np.diff(edges, prepend=0, append=places.size)
    inside = np.repeat(np.arange(len(lengths)) % 2 == 1, lengths).reshape(places.shape)
    sampled: Bools = inside.take(across, axis=1).take(down, axis=0)
    return sampled


def _grown(mask: Bools) -> Bools:
    grown = mask.copy()
    grown[1:] |= mask[:-1]
    grown[:-1] |= mask[1:]
    grown[:, 1:] |= mask[:, :-1]
    grown[:, :-1] |= mask[:, 1:]
    return grown
