"""The profile by which exports say that they are sRGB."""

from functools import cache

_DATE = slice(24, 36)  # of an ICC header
_FIXED_DATE = bytes.fromhex("07d0 0001 0001 0000 0000 0000")


@cache
def srgb_profile() -> bytes:
    """Little CMS's, without the time of day, so that the same export has the same bytes."""
    from PIL import ImageCms

    profile = bytearray(ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes())
    profile[_DATE] = _FIXED_DATE
    return bytes(profile)
