"""Conversion to sRGB, by Little CMS."""

from collections.abc import Callable
from functools import lru_cache
from io import BytesIO
from typing import Any

import numpy as np
from numpy.typing import NDArray

from segmenter.arrays import Bytes

Converter = Callable[[NDArray[Any]], Bytes]

_SPACES = {1: "gray", 3: "rgb", 4: "cmyk"}


@lru_cache(maxsize=8)
def converter(profile: bytes | None, channels: int, deep: bool) -> Converter | None:
    """What turns samples (uint16 if `deep`, else uint8) into sRGB; None if they are sRGB already.

    Raises ValueError for a profile that can't be used.
    """
    if not profile:
        return _plain_cmyk if channels == 4 else None
    top, depth = (65535, np.uint16) if deep else (255, np.uint8)
    try:
        if channels == 1:
            greys = transform(np.arange(top + 1, dtype=depth)[None, :, None], profile, "gray")
            return greys[0, :, 1].copy().take
        convert: Converter = (
            (lambda samples: transform(samples, profile, _SPACES[channels]))
            if deep
            else _eight_bit(profile, _SPACES[channels].upper())
        )
        probe = np.indices((6,) * channels).reshape(channels, -1).T[None] * 51
        shown = convert((probe * (top // 255)).astype(depth))
    except Exception as error:
        raise ValueError("unusable profile") from error
    return None if channels == 3 and np.abs(shown - probe).max() <= 1 else convert


def transform(samples: NDArray[Any], profile: bytes, space: str) -> Bytes:
    """Convert without Little CMS's interpolated shortcut, which is coarse in the shadows."""
    from imagecodecs import CMS, cms_profile, cms_transform

    return cms_transform(
        np.ascontiguousarray(samples[..., 0] if space == "gray" else samples),
        profile,
        cms_profile("srgb"),
        colorspace=space,
        outcolorspace="rgb",
        outdtype=np.uint8,
        intent=CMS.INTENT.PERCEPTUAL,
        flags=CMS.FLAGS.NOOPTIMIZE,
    )


def _eight_bit(profile: bytes, mode: str) -> Converter:
    """Pillow keeps a transform once built, which for a press profile takes a while."""
    from PIL import Image, ImageCms

    srgb = ImageCms.createProfile("sRGB")
    shared = ImageCms.Flags.NOCACHE  # the cache is all that threads could not share
    built = ImageCms.buildTransform(BytesIO(profile), srgb, mode, "RGB", flags=shared)

    def convert(samples: NDArray[Any]) -> Bytes:
        image = Image.frombytes(mode, samples.shape[1::-1], np.ascontiguousarray(samples).data)
        return np.asarray(built.apply(image))

    return convert


def _plain_cmyk(inks: NDArray[Any]) -> Bytes:
    paper = 1 - inks / np.float32(np.iinfo(inks.dtype).max)
    rgb: Bytes = (paper[..., :3] * paper[..., 3:] * 255 + 0.5).astype(np.uint8)
    return rgb
