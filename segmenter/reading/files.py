"""Opening a picture file, whose format is known by its content."""

import os
import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import BinaryIO

from PIL.Image import DecompressionBombError

from segmenter.errors import InputError, MissingExtraError
from segmenter.picture import Picture
from segmenter.progress import Progress
from segmenter.reading import decoders
from segmenter.reading.quiet import quietly
from segmenter.reading.raster import Raster, Refusal

# Each format's opening bytes, and the suffixes by which folders and file dialogs are searched.
FORMATS = {
    "JPEG": (rb"\xff\xd8\xff", ".jpg .jpeg .jpe .jfif .mpo"),
    "PNG": (rb"\x89PNG\r\n\x1a\n", ".png .apng"),
    "TIFF": (rb"II[*+]\0|MM\0[*+]", ".tif .tiff .btf"),
    "WebP": (rb"RIFF....WEBP", ".webp"),
    "AVIF": (rb"....ftyp(....){0,8}avi[fs]", ".avif"),
    "HEIC": (rb"....ftyp(hei[cxms]|hev[cxms]|m[is]f1)", ".heic .heif .hif"),
    "GIF": (rb"GIF8[79]a", ".gif"),
    "BMP": (rb"BM.{12}[\x0c-\x7c]\0\0\0", ".bmp"),
    "PNM": (rb"P[1-6f]\s", ".pnm .pbm .pgm .ppm"),
    "JPEG 2000": (rb"\0\0\0\x0cjP  |\xff\x4f\xff\x51", ".jp2 .j2k .jpf .jpx .j2c"),
}
SUFFIXES = tuple(suffix for _, suffixes in FORMATS.values() for suffix in suffixes.split())


def load(path: str | os.PathLike[str], *, progress: Progress | None = None) -> Picture:
    """Read a picture file as upright 8-bit sRGB. `notes` says what else was done to it."""
    path = Path(path)
    with explained(str(path)):
        mode = path.stat().st_mode
        if not stat.S_ISREG(mode):  # a pipe or a device could block for ever
            raise Refusal("it is a folder" if stat.S_ISDIR(mode) else "it is not an ordinary file")
        with path.open("rb") as file:
            return decode(file).to_picture(path, progress)


@contextmanager
def explained(name: str) -> Iterator[None]:
    """Turn whatever goes wrong in reading into one error that names the source and the cause."""
    try:
        with quietly():
            yield
    except MissingExtraError as error:
        raise MissingExtraError(f"Can't read {name}: {error}") from error
    except MemoryError as error:
        raise InputError(f"Can't read {name}: there isn't enough memory.") from error
    except (Refusal, OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"Can't read {name}: {cause}.") from error


def format_of(file: BinaryIO) -> str | None:
    file.seek(0)
    start = file.read(64)
    file.seek(0)
    matches = (name for name, (magic, _) in FORMATS.items() if re.match(magic, start, re.DOTALL))
    return next(matches, None)


def decode(file: BinaryIO) -> Raster:
    name = format_of(file)
    if name is None:
        known = f"it is not a picture in a supported format ({', '.join(FORMATS)})"
        raise Refusal(known if file.read(1) else "the file is empty")
    try:
        return _decode_as(name, file)
    except (Refusal, MemoryError, ImportError):
        raise
    except DecompressionBombError as error:
        raise Refusal(f"it is too large for the {name} decoder") from error
    except Exception as error:  # decoders meet damage with errors of every type
        raise Refusal(f"the {name} file is damaged or cut short") from error


def _decode_as(name: str, file: BinaryIO) -> Raster:
    match name:
        case "JPEG" | "TIFF":
            raster: Raster = import_module(f"segmenter.reading.{name.lower()}").decode(file)
            return raster
        case "PNG":
            return decoders.decode_png(file)
        case "PNM":
            return decoders.decode_pnm(file)
        case "JPEG 2000":
            return decoders.decode_jpeg2000(file)
        case "HEIC":
            return decoders.decode_heic(file)
        case "WebP":
            return decoders.decode_webp(file)
        case "AVIF":
            return decoders.decode_avif(file)
        case _:
            return decoders.decode_with_pillow(name.title(), file)
