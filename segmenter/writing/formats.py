"""Each output format, declared once, so that names are checked before any work."""

from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from segmenter.atomic import FilePath
from segmenter.errors import MissingExtraError, OutputError, SettingError
from segmenter.settings import check_view


@dataclass(frozen=True)
class Format:
    name: str
    suffixes: tuple[str, ...]  # the usual one first
    transparent: bool = False
    longest_side: int = 2**31 - 1  # px
    marked: bool = True  # whether it has room for `marks.MARK`
    extra: str = ""  # the optional part of Segmenter that writes it,
    modules: tuple[str, ...] = ()  # and what that installs

    def check_installed(self) -> None:
        if not all(map(find_spec, self.modules)):
            raise MissingExtraError.of(self.name, self.extra)


PNG = Format("PNG", (".png",), transparent=True)
TIFF = Format("TIFF", (".tif", ".tiff"), transparent=True)
WEBP = Format("WebP", (".webp",), transparent=True, longest_side=16383)
JPEG = Format("JPEG", (".jpg", ".jpeg"), longest_side=65500)
SVG = Format("SVG", (".svg",), transparent=True)
NPY = Format("NumPy", (".npy",), marked=False)
CSV = Format("CSV", (".csv", ".txt"), marked=False)
TSV = Format("TSV", (".tsv",), marked=False)
GEOPACKAGE = Format("GeoPackage", (".gpkg",), extra="geo", modules=("pyogrio", "shapely"))
GEOJSON = Format("GeoJSON", (".geojson",))
COCO = Format("COCO JSON", (".json",))

# What each kind of output may be. The first is the format of a name without a suffix.
PICTURES = (PNG, TIFF, WEBP, JPEG)
RESULTS = (*PICTURES, SVG)
LABELS = (TIFF, NPY, PNG)
CLASS_PICTURES = (PNG, TIFF)
TABLES = (CSV, TSV)
POLYGONS = (GEOPACKAGE, GEOJSON)

BY_SUFFIX = {
    suffix: each
    for each in (*RESULTS, *LABELS, *TABLES, *POLYGONS, COCO)
    for suffix in each.suffixes
}


def suffixes_of(formats: tuple[Format, ...]) -> tuple[str, ...]:
    return tuple(suffix for each in formats for suffix in each.suffixes)


PICTURE_SUFFIXES = suffixes_of(PICTURES)
TRANSPARENT_SUFFIXES = suffixes_of(tuple(each for each in PICTURES if each.transparent))
RESULT_SUFFIXES = suffixes_of(RESULTS)
TABLE_SUFFIXES = suffixes_of(TABLES)

FLAT_VIEWS = ("colors", "distinct")  # those that give each segment one colour


def suffix_of(path: FilePath, allowed: tuple[str, ...]) -> str:
    """The suffix that decides the format. No file gets a name that belies its content."""
    suffix = Path(path).suffix.lower() or allowed[0]
    if suffix not in allowed:
        choices = " or ".join(filter(None, [", ".join(allowed[:-1]), allowed[-1]]))
        raise OutputError(f"Can't write {path}: the name must end in {choices}.")
    return suffix


def format_for(path: FilePath, allowed: tuple[Format, ...]) -> Format:
    """The format that this name asks for, if it is allowed and can be written here."""
    chosen = BY_SUFFIX[suffix_of(path, suffixes_of(allowed))]
    chosen.check_installed()
    return chosen


def result_format(path: FilePath, view: str) -> Format:
    check_view(view)
    chosen = format_for(path, RESULTS)
    if chosen is SVG and view not in FLAT_VIEWS:
        raise SettingError(f"An SVG shows the view {' or '.join(FLAT_VIEWS)}, not {view!r}.")
    return chosen
