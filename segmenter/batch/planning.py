"""Which pictures and planes a batch takes, and what their outputs are called."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Literal, NamedTuple

from segmenter.atomic import identity, make_folder, plain_name
from segmenter.batch.folders import OWN_FOLDER_ENDING, output_stems
from segmenter.errors import SegmenterError
from segmenter.picture.metadata import Plane
from segmenter.reading.files import planes_in
from segmenter.writing.formats import LABELS, POLYGONS, RESULTS, TABLES, suffix_of, suffixes_of
from segmenter.writing.guard import is_own

Planes = Plane | Literal["all"] | None

FORMATS = {"picture": RESULTS, "labels": LABELS, "table": TABLES, "polygons": POLYGONS}
_EARLIER_OUTPUT = re.compile(rf".{OWN_FOLDER_ENDING}(-|$)")


@dataclass(frozen=True)
class Outputs:
    """The files to make of one picture."""

    picture: Path | None = None
    labels: Path | None = None
    table: Path | None = None
    polygons: Path | None = None

    def named(self) -> dict[str, Path]:
        """Those that are wanted, by their kind."""
        paths = {field.name: getattr(self, field.name) for field in fields(self)}
        return {kind: path for kind, path in paths.items() if path is not None}


class Task(NamedTuple):
    source: Path
    outputs: Outputs
    plane: Plane | None = None


def plan(
    pictures: list[Path], folder: Path | None, suffix: str, names: Outputs, plane: Planes = None
) -> list[Task]:
    """Name each picture's outputs, and make their folders.

    Pictures go into `folder` with this suffix. Each picture's name is put before those in `names`.
    """
    endings = {}
    if folder is not None:
        suffix_of(folder / f"*{suffix}", suffixes_of(RESULTS))
        endings["picture"] = folder, suffix
    for kind, path in names.named().items():
        endings[kind] = path.parent, f"-{path.stem}{suffix_of(path, suffixes_of(FORMATS[kind]))}"
    for place, _ in endings.values():
        make_folder(place)
    pictures = _without_earlier_outputs(pictures, list(endings.values()))
    planes = [dict(_planes(picture, plane)) for picture in pictures]
    own = [
        [(place, tag + end) for tag in tags for place, end in endings.values()] for tags in planes
    ]
    stems = output_stems(pictures, folder, own)
    return [
        Task(
            picture,
            Outputs(**{kind: place / (stem + tag + end) for kind, (place, end) in endings.items()}),
            number,
        )
        for picture, stem, tagged in zip(pictures, stems, planes, strict=True)
        for tag, number in tagged.items()
    ]


def _without_earlier_outputs(pictures: list[Path], endings: list[tuple[Path, str]]) -> list[Path]:
    """A batch that writes among its pictures must not feed on what it wrote the last time."""
    places = {identity(place) for place, _ in endings}
    named = tuple(plain_name(ending) for _, ending in endings if ending.startswith("-"))

    def is_earlier_output(path: Path) -> bool:
        named_so = _EARLIER_OUTPUT.search(plain_name(path.stem)) or plain_name(path).endswith(named)
        return bool(named_so) and identity(path.parent) in places and is_own(path)

    return [path for path in pictures if not is_earlier_output(path)] or pictures


def _planes(picture: Path, plane: Planes) -> Iterator[tuple[str, Plane | None]]:
    """Each plane to segment, after what it adds to its outputs' names."""
    if plane != "all":
        yield "", plane
        return
    count = 1
    with suppress(SegmenterError):  # reading it will say what is wrong
        count, _ = planes_in(picture)
    if count == 1:
        yield "", None
        return
    for number in range(1, count + 1):
        yield f"-plane{number:0{len(str(count))}}", number
