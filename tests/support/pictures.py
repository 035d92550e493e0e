"""Small picture files in every format, made by other encoders than ours."""

import struct
import zlib
from io import BytesIO

import numpy as np
import tifffile
from PIL import Image


def scene(height=64, width=96):
    """Four unlike quarters with a little noise."""
    pixels = np.zeros((height, width, 3), np.uint8)
    top, left = height // 2, width // 2
    pixels[:top, :left], pixels[:top, left:] = (200, 40, 40), (40, 180, 60)
    pixels[top:, :left], pixels[top:, left:] = (40, 60, 200), (230, 220, 90)
    return pixels + np.random.default_rng(0).integers(0, 4, pixels.shape, np.uint8)


def by_pillow(pixels, name, mode=None, **options):
    image, file = Image.fromarray(pixels), BytesIO()
    (image.convert(mode) if mode else image).save(file, name, **options)
    return file.getvalue()


def tiff(pixels, **options):
    file = BytesIO()
    tifffile.imwrite(file, pixels, **options)
    return file.getvalue()


def heic(pixels):
    import pillow_heif

    file = BytesIO()
    pillow_heif.from_pillow(Image.fromarray(pixels)).save(file, quality=90)
    return file.getvalue()


def png(width, height, bits, color_type, rows, **chunks):
    """A PNG put together by hand, for the kinds that Pillow can't write."""
    header = struct.pack(">IIBB3x", width, height, bits, color_type)
    data = zlib.compress(b"".join(b"\0" + row for row in rows))
    parts = [b"\x89PNG\r\n\x1a\n"]
    for name, body in {"IHDR": header, **chunks, "IDAT": data, "IEND": b""}.items():
        named = name.encode() + body
        parts += [struct.pack(">I", len(body)), named, struct.pack(">I", zlib.crc32(named))]
    return b"".join(parts)


ENCODERS = {
    "jpeg": lambda pixels: by_pillow(pixels, "JPEG", quality=92),
    "progressive jpeg": lambda pixels: by_pillow(pixels, "JPEG", quality=92, progressive=True),
    "cmyk jpeg": lambda pixels: by_pillow(pixels, "JPEG", "CMYK", quality=92),
    "png": lambda pixels: by_pillow(pixels, "PNG"),
    "tiff": lambda pixels: tiff(pixels, rowsperstrip=16),
    "deflate tiff": lambda pixels: tiff(pixels, compression="zlib", tile=(32, 32)),
    "lzw tiff": lambda pixels: by_pillow(pixels, "TIFF", compression="tiff_lzw"),
    "packbits tiff": lambda pixels: by_pillow(pixels, "TIFF", compression="packbits"),
    "jpeg tiff": lambda pixels: by_pillow(pixels, "TIFF", compression="jpeg", quality=92),
    "webp": lambda pixels: by_pillow(pixels, "WEBP", quality=92),
    "lossless webp": lambda pixels: by_pillow(pixels, "WEBP", lossless=True),
    "avif": lambda pixels: by_pillow(pixels, "AVIF", quality=92, speed=10),
    "heic": heic,
    "gif": lambda pixels: by_pillow(pixels, "GIF"),
    "bmp": lambda pixels: by_pillow(pixels, "BMP"),
    "ppm": lambda pixels: by_pillow(pixels, "PPM"),
    "jp2": lambda pixels: by_pillow(pixels, "JPEG2000"),
    "tiled j2k": lambda pixels: by_pillow(pixels, "JPEG2000", no_jp2=True, tile_size=(32, 32)),
}
