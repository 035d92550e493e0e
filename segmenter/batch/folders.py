"""The pictures in a folder, and names for their outputs that clash with nothing."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path

from segmenter.atomic import FilePath, identity, plain_name
from segmenter.reading.files import FORMATS, SUFFIXES, explained, format_of
from segmenter.reading.raster import Refusal

OWN_FOLDER_ENDING = "-segmented"

_LONGEST_STEM = 200  # bytes, which leaves room for endings within a file system's 255


def pictures_in(paths: Iterable[FilePath]) -> list[Path]:
    """The files among these paths, and the pictures directly in the folders, each once."""
    found: list[Path] = []
    for path in map(Path, paths):
        found += _listed(path) if _is_folder(path) else [path]
    return list({path.absolute(): path for path in found}.values())


def _is_folder(path: Path) -> bool:
    with suppress(OSError):  # reading it will say what is wrong
        return path.is_dir()
    return False


def _listed(folder: Path) -> list[Path]:
    with explained(str(folder)):
        visible = (path for path in folder.iterdir() if not path.name.startswith("."))
        if pictures := sorted(filter(_is_picture, visible)):
            return pictures
        raise Refusal(f"the folder holds no pictures ({', '.join(FORMATS)})")


def _is_picture(path: Path) -> bool:
    if path.suffix.lower() in SUFFIXES:
        return not _is_folder(path)
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return format_of(file) not in (None, "TIFF")  # raw files open like a TIFF
    return False


def output_stems(
    pictures: list[Path], folder: Path | None, endings: list[list[tuple[Path, str]]]
) -> list[str]:
    """A stem for each picture, so that no `place / (stem + ending)` of its own clashes."""
    inputs, home = set(map(identity, pictures)) - {None}, folder and identity(folder)
    uses = Counter(plain_name(picture.stem) for picture in pictures)
    taken: set[str] = set()

    def candidates(picture: Path) -> Iterator[str]:
        stem = picture.stem
        while len(stem.encode(errors="replace")) > _LONGEST_STEM:
            stem = stem[:-1]
        if uses[plain_name(picture.stem)] > 1:
            stem += picture.suffix[:10].replace(".", "-")
        if home and identity(picture.parent) == home:  # a.png beside a.jpg may be an original
            stem += OWN_FOLDER_ENDING
        yield stem
        yield from (f"{stem}-{number}" for number in count(2))

    def claim(stem: str, own_endings: list[tuple[Path, str]]) -> bool:
        paths = [place / (stem + ending) for place, ending in own_endings]
        names = {plain_name(path.absolute()) for path in paths}
        if names & taken or inputs.intersection(map(identity, paths)):
            return False
        taken.update(names)
        return True

    return [
        next(stem for stem in candidates(picture) if claim(stem, own_endings))
        for picture, own_endings in zip(pictures, endings, strict=True)
    ]


def file_names(pictures: Iterable[Path]) -> dict[Path, str]:
    """What each is called in a file about them all: its name, or its path if names repeat."""
    paths = set(pictures)
    names_differ = len({path.name for path in paths}) == len(paths)
    return {path: path.name if names_differ else path.as_posix() for path in paths}
