"""What each kind of output may be called, so that names are checked before any work."""

from importlib.util import find_spec
from pathlib import Path

from segmenter.atomic import FilePath
from segmenter.errors import MissingExtraError, OutputError, SettingError
from segmenter.settings import check_view

# The first suffix gives the format of a name that has none.
PICTURE_SUFFIXES = (".png", ".tif", ".tiff", ".webp", ".jpg", ".jpeg")
RESULT_SUFFIXES = (*PICTURE_SUFFIXES, ".svg")
LABEL_SUFFIXES = (".tif", ".tiff", ".npy", ".png")
TABLE_SUFFIXES = (".csv", ".tsv", ".txt")

FLAT_VIEWS = ("colors", "distinct")  # those that give each segment one colour


def suffix_of(path: FilePath, allowed: tuple[str, ...]) -> str:
    """The suffix that decides the format. No file gets a name that belies its content."""
    suffix = Path(path).suffix.lower() or allowed[0]
    if suffix not in allowed:
        choices = " or ".join(filter(None, [", ".join(allowed[:-1]), allowed[-1]]))
        raise OutputError(f"Can't write {path}: the name must end in {choices}.")
    return suffix


def check_svg(view: str) -> None:
    if view not in FLAT_VIEWS:
        raise SettingError(f"An SVG shows the view {' or '.join(FLAT_VIEWS)}, not {view!r}.")
    if not find_spec("shapely"):
        raise MissingExtraError.of("SVG", "vector")


def check_result_name(path: FilePath, view: str) -> None:
    check_view(view)
    if suffix_of(path, RESULT_SUFFIXES) == ".svg":
        check_svg(view)
