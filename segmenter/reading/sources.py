"""Whatever a caller passes as a picture: a `Picture`, a path, a PIL image or an array."""

import os
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from segmenter.errors import InputError
from segmenter.picture import Picture
from segmenter.reading.decoders import from_pillow
from segmenter.reading.files import decode, explained, format_of, load
from segmenter.reading.raster import Raster, Refusal, check_size

Source: TypeAlias = Picture | str | os.PathLike[str] | Image.Image | NDArray[Any]


def as_picture(source: Source) -> Picture:
    """The source as a `Picture`. It is never modified, and uint8 RGB is not even copied."""
    if isinstance(source, Picture):
        return source
    if isinstance(source, str | os.PathLike):
        return load(source)
    if isinstance(source, Image.Image):
        return _from_image(source)
    if hasattr(source, "__array__"):
        try:
            return _from_array(source).to_picture()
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
            return decode(file).to_picture(path)
        return from_pillow(image).to_picture(path)


def _from_array(source: Any) -> Raster:
    array = np.asarray(source)
    if array.ndim not in (2, 3) or array.shape[2:] not in ((), (1,), (2,), (3,), (4,)):
        raise Refusal(f"its shape must be (H, W), (H, W, 3) or (H, W, 4), not {array.shape}")
    check_size(array.shape[1], array.shape[0])
    if array.dtype.kind not in "bf" and array.dtype.name not in ("uint8", "uint16"):
        raise Refusal(
            f"its type must be uint8 (0–255), uint16 (0–65535), float (0–1) or bool, "
            f"not {array.dtype}. Convert it with astype"
        )
    raster = Raster.of(array)
    if np.ma.is_masked(source):
        raster.hide(np.atleast_3d(source.mask).any(axis=2))
        raster.color = Raster.of(source.filled(0)).color
    if array.dtype.kind == "f":
        raster.check_range()
    return raster
