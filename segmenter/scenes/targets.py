"""The files to make of a scene."""

from pathlib import Path
from typing import NamedTuple

from segmenter.errors import OutputError
from segmenter.writing.formats import LABELS, PNG, POLYGONS, RESULTS, TABLES, TIFF, format_for


class Targets(NamedTuple):
    picture: Path | None = None
    labels: Path | None = None
    table: Path | None = None
    polygons: Path | None = None

    def check(self) -> None:
        for path, formats in zip(self, (RESULTS, LABELS, TABLES, POLYGONS), strict=True):
            if path:
                format_for(path, formats)
        if self.picture and (kind := format_for(self.picture, RESULTS)) not in (PNG, TIFF):
            raise OutputError(
                f"Can't write {self.picture}: {kind.name} can't be written in tiles. "
                "Use .tif or .png."
            )
