"""PBM, PGM, PPM and PFM."""

import math
import re
from typing import BinaryIO

import numpy as np

from segmenter.reading.formats.pillow import contents, from_pillow, open_header
from segmenter.reading.raster import Raster


def decode(file: BinaryIO) -> Raster:
    image = open_header(file, "Ppm")
    if image.mode in ("1", "F"):
        return from_pillow(image)
    # Pillow would scale the samples, one by one in Python.
    codec, _, offset, arguments = image.tile[0]
    white = 65535 if image.mode == "I" else 255
    if codec != "raw" and isinstance(arguments, tuple):
        white = arguments[-1]
    shape, data = (image.height, image.width, len(image.getbands())), contents(file)
    dtype = np.dtype("u2" if white > 255 else "u1")
    if codec == "ppm_plain":
        text = re.sub(rb"#[^\r\n]*", b"", data[offset:]).decode("latin-1")
        samples = np.fromstring(text, dtype, sep=" ")[: math.prod(shape)]
    else:
        samples = np.frombuffer(data, dtype.newbyteorder(">"), math.prod(shape), offset)
    raster = Raster.of(samples.astype(dtype, copy=False).reshape(shape))
    raster.description.span = None if white in (255, 65535) else (0, white)
    return raster
