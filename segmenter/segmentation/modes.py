"""Each pixel's mode, as a caller sees it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from segmenter.arrays import Bytes, Doubles, Floats
from segmenter.core.blocks import Box
from segmenter.core.colour import to_rgb
from segmenter.core.engine import Climbed
from segmenter.core.meanshift.modes import Modes
from segmenter.core.runtime.threads import ThreadPool
from segmenter.core.scale import Scale
from segmenter.picture import Picture
from segmenter.segmentation.features import in_own_units
from segmenter.segmentation.survey import Units


@dataclass(frozen=True)
class PixelModes:
    climbed: Climbed
    scale: Scale
    units: Units

    def points(self, pool: ThreadPool) -> Floats:
        """(H, W, 2 + features): x, y and the features; NaN where a pixel has no mode."""

        def rows(block: Box, modes: Modes) -> Floats:
            places = modes.places[:, :2] + (block.left, block.top)
            return np.hstack([places, self._values(modes)], dtype=np.float32)

        return self._spread(rows, np.full(2 + len(self.scale.chosen), np.nan, np.float32), pool)

    def colours(self, picture: Picture, channels: int, pool: ThreadPool) -> Bytes:
        """(H, W, channels): how the modes are shown. A fourth channel is left for alpha."""

        def rows(_: Box, modes: Modes) -> Bytes:
            values = self._values(modes)
            if picture.measured:
                bands = np.zeros((len(values), self.units.count))
                bands[:, self.scale.chosen] = values
                colours = picture.measured.levels(bands)
            else:
                colours = to_rgb(values)
            return np.pad(colours, ((0, 0), (0, channels - 3)))

        return self._spread(rows, np.zeros(channels, np.uint8), pool)

    def _values(self, modes: Modes) -> Doubles:
        return in_own_units(modes.features, self.scale)

    def _spread(
        self, rows: Callable[[Box, Modes], NDArray[Any]], blank: NDArray[Any], pool: ThreadPool
    ) -> NDArray[Any]:
        layout, owners, modes, _ = self.climbed
        blocks = layout.blocks(layout.whole)
        out = np.empty((layout.height, layout.width, len(blank)), blank.dtype)

        def spread(i: int) -> None:
            table = np.vstack([rows(blocks[i], modes[i]).take(modes[i].of_point, axis=0), blank])
            out[blocks[i].slices()] = table.take(owners[i], axis=0, mode="wrap")

        pool.map(spread, len(blocks))
        return out
