"""A scene's table and polygons. Workers format the rows, and this process joins them in order."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from segmenter.core.blocks import Box
from segmenter.progress import Progress
from segmenter.scenes.measuring import WholeSegments, rings_among
from segmenter.scenes.passes import Sewn
from segmenter.segmentation.measurements import Columns
from segmenter.writing.polygons import encoded, write_encoded
from segmenter.writing.tables import blocks_of_lines, header_line, separator_for

OnRows = Callable[[Columns], None]


@dataclass(frozen=True)
class Rows:
    """Labels run along whole rows of blocks, so each tile keeps a part for each such row of it."""

    sewn: Sewn
    table: Path | None
    polygons: Path | None
    keeps_columns: bool

    def put(self, tile: Box, whole: WholeSegments, columns: Columns) -> None:
        tiles, owned, parts = self.sewn.tiles, self.sewn.owned(tile), []
        for stretch in owned:
            rows = slice(*np.searchsorted(whole.segments, [stretch.start, stretch.stop]))
            parts.append({name: column[rows] for name, column in columns.items()})
        if self.keeps_columns:
            tiles.put("columns", tile, parts)
        if self.table:
            separator = separator_for(self.table)
            tiles.put("lines", tile, [[*blocks_of_lines([*x.values()], separator)] for x in parts])
        if self.polygons and whole.rings:
            place = tiles.scene.corner.georeference
            features = [
                [*encoded(self.polygons, rings_among(whole.rings, [stretch]), part, place)]
                for stretch, part in zip(owned, parts, strict=True)
            ]
            tiles.put("features", tile, features)

    def columns(self, progress: Progress) -> Iterator[Columns]:
        return self._in_order("columns", progress)

    def write_table(self, file: BinaryIO, names: list[str], progress: Progress) -> None:
        assert self.table
        file.write(header_line(names, separator_for(self.table)))
        for lines in self._in_order("lines", progress):
            file.writelines(lines)

    def write_polygons(self, progress: Progress) -> None:
        assert self.polygons
        corner = self.sewn.tiles.scene.corner
        features = (each for part in self._in_order("features", progress) for each in part)
        write_encoded(self.polygons, features, corner.georeference, corner, progress.part(1, 1))

    def _in_order(self, name: str, progress: Progress) -> Iterator[Any]:
        tiles = self.sewn.tiles
        grid = tiles.grid._replace(block_height=tiles.plan.layout.block_height)
        for part in grid.blocks(grid.whole):
            progress.report(part.top / grid.height)
            yield tiles.get(name, part, part.top // grid.block_height % tiles.blocks)
        tiles.scene.scratch.discard(name)
