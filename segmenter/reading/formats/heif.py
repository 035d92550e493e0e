"""AVIF and HEIC, which are two codings in one kind of container."""

import struct
from io import BytesIO
from typing import BinaryIO

import numpy as np

from segmenter.core.runtime.threads import core_count
from segmenter.errors import MissingExtraError
from segmenter.reading.formats.boxes import boxes, first_box, is_cut_in
from segmenter.reading.formats.pillow import contents, described, from_pillow, open_header
from segmenter.reading.raster import Cicp, Raster, Refusal, check_size


def decode_avif(file: BinaryIO) -> Raster:
    data = contents(file)
    properties = _main_properties(data)
    for width, height in (struct.unpack(">4xII", b) for kind, b in properties if kind == b"ispe"):
        check_size(width, height)
        if width * height > 16384**2 or max(width, height) > 32768:  # libavif would say "broken"
            raise Refusal(f"it is too large for the AVIF decoder: {width} × {height} pixels")
    image, space = open_header(BytesIO(data), "Avif"), _colour_space(properties)
    bits = max((body[5] for kind, body in properties if kind == b"pixi"), default=8)
    if bits > 8:  # Pillow keeps only 8
        from imagecodecs import avif_decode

        raster = described(Raster.of(avif_decode(data, 0, numthreads=core_count())), image)
        raster.description.span = (0, 2**bits - 1)
    else:
        raster = from_pillow(image)
    raster.description.profile = raster.description.profile or space
    raster.description.note_first_of(getattr(image, "n_frames", 1), "frames")
    return raster


def decode_heic(file: BinaryIO) -> Raster:
    try:
        from pillow_heif import open_heif
    except ImportError as error:
        raise MissingExtraError.of("HEIC", "heic") from error

    data = contents(file)
    if is_cut_in(data, b"mdat"):  # libheif would leave a phone picture's missing tiles blank
        raise ValueError("tiles are missing")
    heif = open_heif(data, convert_hdr_to_8bit=False)  # turns the picture upright by itself
    check_size(*heif.size)
    raster = Raster.of(np.array(heif))
    description = raster.description
    if description.is_deep:  # the samples are shifted to the top of 16 bits
        description.span = (0, 2**16 - 2 ** (16 - heif.info["bit_depth"]))
    description.premultiplied = heif.premultiplied_alpha
    description.profile = heif.info.get("icc_profile") or _colour_space(_main_properties(data))
    if len(heif) > 1:
        description.notes.append(f"The file has {len(heif)} pictures; the main one was used.")
    return raster


def _colour_space(properties: list[tuple[bytes, bytes]]) -> Cicp | None:
    for kind, body in properties:
        if kind == b"colr" and body.startswith(b"nclx"):
            return Cicp(*struct.unpack_from(">HH", body, 4))
    return None


def _main_properties(data: bytes) -> list[tuple[bytes, bytes]]:
    """The kind and contents of each property of the main picture. A gain map has others."""
    meta = first_box(data, b"meta")[4:]
    main, group = int.from_bytes(first_box(meta, b"pitm")[4:]), first_box(meta, b"iprp")
    listed = [(kind, bytes(body)) for kind, body in boxes(first_box(group, b"ipco"))]
    links = BytesIO(first_box(group, b"ipma"))

    def number(size: int) -> int:
        return int.from_bytes(links.read(size))

    id_size, index_size = 4 if number(1) else 2, 1 + number(3) % 2
    for _ in range(min(number(4), len(group))):
        item = number(id_size)
        # The top bit of an index only says whether the property is essential.
        indices = [number(index_size) % 2 ** (8 * index_size - 1) for _ in range(number(1))]
        if item == main:
            return [listed[index - 1] for index in indices if index]
    return []
