"""Conversion to sRGB, by Little CMS."""

from collections.abc import Callable
from functools import lru_cache
from io import BytesIO

import numpy as np

from segmenter.arrays import Bytes
from segmenter.reading import cicp
from segmenter.reading.raster import Cicp, Samples

Converter = Callable[[Samples], Samples]

_SPACES = {1: "gray", 3: "rgb", 4: "cmyk"}


@lru_cache(maxsize=8)
def converter(profile: bytes | Cicp | None, channels: int, deep: bool) -> Converter | None:
    """What turns samples (uint16 if `deep`, else uint8) into sRGB as deep; None if they are sRGB.

    Raises ValueError for a profile that can't be used.
    """
    if not profile:
        return _plain_cmyk if channels == 4 else None
    top, depth = (65535, np.uint16) if deep else (255, np.uint8)
    if isinstance(profile, Cicp):
        return None if cicp.is_srgb(profile) else cicp.converter(profile, top)
    try:
        if channels == 1:
            greys = _transform(np.arange(top + 1, dtype=depth)[None, :, None], profile, "gray")
            return greys[0, :, 1].copy().take
        convert: Converter = (
            (lambda samples: _transform(samples, profile, _SPACES[channels]))
            if deep
            else _eight_bit(profile, _SPACES[channels].upper())
        )
        probe = np.indices((6,) * channels).reshape(channels, -1).T[None] * 51
        shown = convert((probe * (top // 255)).astype(depth)) / (top // 255)
    except Exception as error:
        raise ValueError("unusable profile") from error
    return None if channels == 3 and np.abs(shown - probe).max() < 1.5 else convert


def lab_to_srgb(samples: Samples) -> Bytes:
    """From TIFF's CIELAB, whose a* and b* are signed."""
    from imagecodecs import cms_profile

    middle = samples.dtype.type(1 << (8 * samples.itemsize - 1))
    unsigned = samples ^ np.array([0, middle, middle], samples.dtype)
    return _transform(unsigned, cms_profile("lab4"), "lab")


def _transform(samples: Samples, profile: bytes, space: str) -> Samples:
    """Convert without Little CMS's interpolated shortcut, which is coarse in the shadows."""
    from imagecodecs import CMS, cms_profile, cms_transform

    return cms_transform(
        np.ascontiguousarray(samples[..., 0] if space == "gray" else samples),
        profile,
        cms_profile("srgb"),
        colorspace=space,
        outcolorspace="rgb",
        outdtype=np.uint8 if space == "lab" else samples.dtype,
        intent=CMS.INTENT.PERCEPTUAL,
        flags=CMS.FLAGS.NOOPTIMIZE,
    )


def _eight_bit(profile: bytes, mode: str) -> Converter:
    """Pillow keeps a transform once built, which for a press profile takes a while."""
    from PIL import Image, ImageCms

    srgb = ImageCms.createProfile("sRGB")
    shared = ImageCms.Flags.NOCACHE  # the cache is all that threads could not share
    built = ImageCms.buildTransform(BytesIO(profile), srgb, mode, "RGB", flags=shared)

    def convert(samples: Samples) -> Bytes:
        image = Image.frombytes(mode, samples.shape[1::-1], np.ascontiguousarray(samples).data)
        return np.asarray(built.apply(image))

    return convert


def _plain_cmyk(inks: Samples) -> Samples:
    top = np.iinfo(inks.dtype).max
    paper = 1 - inks / np.float32(top)
    rgb: Samples = (paper[..., :3] * paper[..., 3:] * top + 0.5).astype(inks.dtype)
    return rgb
