"""GDAL's virtual rasters. One can name anything that GDAL opens; we allow only local files."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO
from xml.etree import ElementTree

from segmenter.errors import MissingExtraError
from segmenter.reading.formats import gdal
from segmenter.reading.raster import Reader, Refusal

# GDAL reads names in any case, and takes an attribute for an element.
_SOURCES = "sourcefilename", "sourcedataset"
_KINDS = "vrtsourcedrasterband", "vrtderivedrasterband", "vrtwarpedrasterband", "vrtwarpeddataset"
_UNSUPPORTED = re.compile(
    "(rpc|geoloc)transformer|pixelfunctioncode|verticalshiftgrids|arraysource|group|cutlinedsname"
)
# URLs, drivers' prefixes, GDAL's virtual file systems, inline XML and Windows' network shares.
_NOT_A_FILE = re.compile(r"^[^/\\]{2,}:|://|^[/\\]vsi|<|^[/\\]{2}")


@contextmanager
def open_reader(file: BinaryIO, path: Path | None) -> Iterator[Reader]:
    """Only after `check`."""
    with gdal.opened(file, path, "VRT") as dataset:
        yield gdal.GdalReader(dataset)


def check(path: Path | None) -> None:
    if not gdal.is_installed():
        raise MissingExtraError.of("VRT", "geo")
    if path is None:
        raise Refusal("a VRT can be read only by its path")
    _check(path, set())


def _check(path: Path, checked: set[Path]) -> None:
    """Refuse a VRT unless all its sources, and theirs, are files of the formats that we read."""
    for source in _sources(path):
        if source.resolve() in checked:
            continue
        checked.add(source.resolve())
        if not source.is_file():
            raise Refusal(f"its source {source} is missing")
        with source.open("rb") as file:
            if b"<VRTDataset" in file.read(1024):
                gdal.check_sidecars(source)
                _check(source, checked)
                continue
            try:
                with gdal.opened(file, source, *gdal.DRIVERS) as dataset:
                    if dataset.tags(ns="OVERVIEWS"):
                        raise Refusal(f"its source {source} keeps its overviews elsewhere")
            except OSError as error:
                formats = "TIFF, JPEG 2000, PNG, JPEG or VRT"
                raise Refusal(f"its source {source} can't be opened as {formats}") from error


def _sources(path: Path) -> Iterator[Path]:
    text = path.read_text("utf-8")
    if "<!" in text.replace("<!--", ""):  # GDAL's parser would read entities differently
        raise Refusal("a VRT with a document type or CDATA is not supported")
    for element in ElementTree.fromstring(text).iter():
        name = _plain(element.tag)
        attributes = {_plain(key): value for key, value in element.attrib.items()}
        kind = attributes.get("subclass", _KINDS[0])
        if (
            kind.lower() not in _KINDS
            or name == "subclass"
            or any(map(_UNSUPPORTED.fullmatch, (name, *attributes)))
            or attributes.get("key", "").upper() in ("ROOT_PATH", "OVERVIEW_FILE")
            or attributes.keys() & _SOURCES
            or (name in _SOURCES and len(element))
        ):
            raise Refusal(f"a VRT with this {element.tag} is not supported")
        if name in _SOURCES:
            source = (element.text or "").lstrip()
            is_same_share = path.drive and source.replace("/", "\\").startswith(path.drive + "\\")
            if _NOT_A_FILE.search(source.removeprefix(path.drive) if is_same_share else source):
                raise Refusal(f"its source {source} is not a local file. Download it first")
            is_relative = attributes.get("relativetovrt", "0") != "0"
            yield path.resolve().parent / source if is_relative else Path(source)


def _plain(name: str) -> str:
    return name.rpartition("}")[2].lower()
