"""Whatever a caller passes as a picture: a `Picture`, a path, a PIL image or an array."""

import os
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from segmenter.core.runtime.threads import ThreadPool
from segmenter.errors import InputError
from segmenter.picture import Picture
from segmenter.reading.conversion import to_picture
from segmenter.reading.failures import decoding, explained
from segmenter.reading.files import load
from segmenter.reading.formats.pillow import from_pillow
from segmenter.reading.formats.table import format_of
from segmenter.reading.meaning import is_far_outside
from segmenter.reading.opened import OpenPicture, open_reader
from segmenter.reading.raster import Raster, Refusal, check_size

Source: TypeAlias = Picture | str | os.PathLike[str] | Image.Image | NDArray[Any]


def as_picture(source: Source) -> Picture:
    """The source as a `Picture`. It is never modified, and never shared with the picture."""
    if isinstance(source, Picture):
        return source
    if isinstance(source, str | os.PathLike):
        return load(source)
    if isinstance(source, Image.Image):
        return _from_image(source)
    if hasattr(source, "__array__"):
        try:
            return to_picture(_from_array(source), None, ThreadPool())
        except Refusal as error:
            raise InputError(f"Can't use the array: {error}.") from error
    raise InputError(
        f"A picture must be a path, a PIL image or a NumPy array, not {type(source).__name__}."
    )


def _from_image(image: Image.Image) -> Picture:
    name, file = getattr(image, "filename", None), getattr(image, "fp", None)
    path = Path(os.fsdecode(name)) if name else None
    with explained(str(path or "the PIL image")):
        # An image that is only opened is read as its file is, with all its depth and checks.
        untouched = getattr(image, "tile", None) and not getattr(image, "decoderconfig", None)
        if file and untouched and image.tell() == 0 and format_of(file):
            with open_reader(file, path) as (format, reader):
                with decoding(format.name):
                    is_frame_of_stack = reader.describe(0).stack is not None
                if not is_frame_of_stack:
                    return OpenPicture(format, reader, path).load(ThreadPool())
        return to_picture(from_pillow(image), path, ThreadPool())


def _from_array(source: Any) -> Raster:
    array = np.asarray(source)
    for_bands = "For measurements in (H, W, bands), use Picture.from_bands"
    if array.ndim not in (2, 3) or array.shape[2:] not in ((), (1,), (3,), (4,)):
        raise Refusal(
            f"its shape must be (H, W), (H, W, 3) or (H, W, 4), not {array.shape}. {for_bands}"
        )
    check_size(array.shape[1], array.shape[0])
    if array.dtype.kind not in "biuf":
        raise Refusal(f"it must hold real numbers, not {array.dtype}")
    raster = Raster.of(array.astype(array.dtype.newbyteorder("="), copy=False))
    if np.ma.is_masked(source):
        raster.valid = np.asarray(~np.atleast_3d(source.mask).any(axis=2))
    if raster.description.model == "grey":
        return raster
    if array.dtype.kind not in "bf" and array.dtype.name not in ("uint8", "uint16"):
        raise Refusal(
            f"a colour picture must be uint8 (0–255), uint16 (0–65535), float (0–1) or bool, "
            f"not {array.dtype}. Convert it with astype. {for_bands}"
        )
    if array.dtype.kind == "f":
        shown = array if raster.valid is None else array[raster.valid]
        ends = np.array([find.reduce(shown, None, initial=np.nan) for find in (np.fmin, np.fmax)])
        if is_far_outside(ends).any():
            raise Refusal(
                f"a colour picture's {array.dtype.name} values must lie in 0–1, but they run from "
                f"{ends[0]:g} to {ends[1]:g}. For levels of 0–255, divide by 255. {for_bands}"
            )
    return raster
