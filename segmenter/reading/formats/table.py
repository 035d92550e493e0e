"""The formats that we read, each declared once."""

import re
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, BinaryIO, NamedTuple


class Format(NamedTuple):
    name: str
    magic: bytes  # a pattern of its opening bytes
    suffixes: str  # by which folders and file dialogs are searched
    # A function of this package, imported on first use. It gives the file's `Raster` or, if the
    # format can be read in windows, is a context manager that gives its `Reader`.
    function: str
    has_windows: bool = False
    may_be_mapped: bool = False  # by a world file beside it
    guard: str = ""  # a function that refuses, from its path, a file that is not safe to open

    def check(self, path: Path | None) -> None:
        if self.guard:
            resolve_name(f"{__package__}.{self.guard}")(path)

    def call(self, *arguments: Any) -> Any:
        return resolve_name(f"{__package__}.{self.function}")(*arguments)


_ALL = (
    Format(
        "JPEG", rb"\xff\xd8\xff", ".jpg .jpeg .jpe .jfif .mpo", "jpeg:decode", may_be_mapped=True
    ),
    Format("PNG", rb"\x89PNG\r\n\x1a\n", ".png .apng", "png:decode", may_be_mapped=True),
    Format(
        "TIFF", rb"II[*+]\0|MM\0[*+]", ".tif .tiff .btf .svs", "tiff:open_reader", has_windows=True
    ),
    Format("WebP", rb"RIFF....WEBP", ".webp", "pillow:decode_webp"),
    Format("AVIF", rb"....ftyp(....){0,8}avi[fs]", ".avif", "heif:decode_avif"),
    Format(
        "HEIC", rb"....ftyp(hei[cxms]|hev[cxms]|m[is]f1)", ".heic .heif .hif", "heif:decode_heic"
    ),
    Format("GIF", rb"GIF8[79]a", ".gif", "pillow:decode_gif"),
    Format("BMP", rb"BM.{12}[\x0c-\x7c]\0\0\0", ".bmp", "pillow:decode_bmp"),
    Format("PNM", rb"P[1-6f]\s", ".pnm .pbm .pgm .ppm", "pnm:decode"),
    Format(
        "JPEG 2000",
        rb"\0\0\0\x0cjP  |\xff\x4f\xff\x51",
        ".jp2 .j2k .jpf .jpx .j2c",
        "jpeg2000:decode",
        may_be_mapped=True,
    ),
    Format(
        "VRT",
        rb"(\xef\xbb\xbf)?\s*(<\?xml[^>]*>\s*)?<VRTDataset",
        ".vrt",
        "vrt:open_reader",
        has_windows=True,
        guard="vrt:check",
    ),
)
FORMATS = {format.name: format for format in _ALL}
SUFFIXES = tuple(suffix for format in _ALL for suffix in format.suffixes.split())


def format_of(file: BinaryIO) -> str | None:
    """The name of the file's format, known by its content."""
    file.seek(0)
    start = file.read(128)
    file.seek(0)
    return next((format.name for format in _ALL if re.match(format.magic, start, re.DOTALL)), None)
