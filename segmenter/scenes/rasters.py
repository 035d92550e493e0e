"""Picture and label files from a layer. Workers compress, and this process only joins."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import DTypeLike

from segmenter.arrays import Bytes
from segmenter.core.blocks import Box
from segmenter.core.runtime.threads import ThreadPool
from segmenter.picture import Picture
from segmenter.progress import Progress
from segmenter.scenes.scheduling import Workers
from segmenter.scenes.scratch import Layer
from segmenter.writing import png
from segmenter.writing.formats import LABELS, NPY, PNG, format_for
from segmenter.writing.marks import MARK, npy_header
from segmenter.writing.tiff import Grid, packed, write_tiff

_SIDE = 512  # of a TIFF's tiles
_TASK_PIXELS = 16 * _SIDE**2


@dataclass(frozen=True)
class Raster:
    """Colours if it has channels, classes if it has a palette, and else labels."""

    layer: Layer
    dtype: DTypeLike
    channels: int | None = None
    palette: Bytes | None = None
    text: Mapping[str, str] = field(default_factory=dict)  # for a PNG

    @property
    def _shape(self) -> tuple[int, ...]:
        return (*self.layer.grid[:2], self.channels) if self.channels else self.layer.grid[:2]

    def write(
        self, file: BinaryIO, path: Path, corner: Picture, workers: Workers, progress: Progress
    ) -> None:
        kind, (height, width) = format_for(path, LABELS), self.layer.grid[:2]
        rows = max(1, _TASK_PIXELS // width)
        if kind is NPY:
            file.write(npy_header(self._shape))
            for box in self._boxes(rows, width):
                progress.report(box.top / height)
                file.write(self.layer.window(box).data)
        elif kind is PNG:
            encoder = self._png_encoder(corner)
            pack, boxes = partial(self._png_bands, encoder), self._boxes(rows, width)
            file.writelines(encoder.parts(self._packed(pack, boxes, workers, progress)))
        else:
            boxes = self._boxes(_SIDE, _TASK_PIXELS // _SIDE)
            write_tiff(
                file,
                self._packed(self._tiff_tiles, boxes, workers, progress),
                self._shape,
                self.dtype,
                Grid.of(corner),
                labels=not self.channels,
                palette=self.palette,
                tile=_SIDE,
            )

    def _boxes(self, rows: int, columns: int) -> list[Box]:
        grid = self.layer.grid._replace(block_height=rows, block_width=columns)
        return grid.blocks(grid.whole)

    def _packed(
        self, pack: Any, boxes: list[Box], workers: Workers, progress: Progress
    ) -> Iterator[Any]:
        scratch, name = self.layer.scratch, f"{self.layer.name}_packed"
        workers.map(partial(self._keep, pack, name), list(enumerate(boxes)), progress)
        scratch.discard(self.layer.name)
        return (piece for number in range(len(boxes)) for piece in scratch.get(name, number))

    def _keep(self, pack: Any, name: str, item: tuple[int, Box], _: ThreadPool) -> None:
        self.layer.scratch.put(name, item[0], [pack(item[1])])

    def _tiff_tiles(self, box: Box) -> list[bytes]:
        pixels, short = self.layer.window(box), (-box.height % _SIDE, -box.width % _SIDE, 0)
        if any(short):
            pixels = np.pad(pixels, [(0, each) for each in short[: pixels.ndim]])
        return [packed(pixels[:, left : left + _SIDE]) for left in range(0, box.width, _SIDE)]

    def _png_encoder(self, corner: Picture) -> png.Encoder:
        are_labels = not self.channels and self.palette is None
        shape, text = (*self._shape[:2], self.channels or 1), {"Software": MARK, **self.text}
        return png.Encoder(shape, 1 + are_labels, self.palette, not are_labels, text, corner.dpi)

    def _png_bands(self, encoder: png.Encoder, box: Box) -> list[png.Band]:
        first = max(0, box.top - 1)
        pixels = self.layer.window(box._replace(top=first)).astype(f"u{encoder.depth}", copy=False)
        bands = []
        for top in range(box.top, box.bottom, encoder.band_rows):
            bottom = min(box.bottom, top + encoder.band_rows)
            bands.append(
                encoder.band(pixels[max(0, top - 1) - first : bottom - first], top, bottom)
            )
        return bands
