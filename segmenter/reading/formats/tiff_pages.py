"""Reading any window of one page of a TIFF file."""

import math
from threading import Lock
from weakref import WeakSet

import numpy as np
from imagecodecs import jpeg8_decode, tiff_decode
from tifffile import COMPRESSION, PHOTOMETRIC, TIFF, TiffFrame, TiffPage

from segmenter.core.runtime.threads import ThreadPool
from segmenter.reading.formats.jpeg import strict_samples
from segmenter.reading.quiet import quietly
from segmenter.reading.raster import MAX_BYTES, Refusal, Samples, Window, check_size, size_of

Page = TiffPage | TiffFrame  # a frame is a page that shares its keyframe's layout

_CHUNK_BYTES = 1 << 20
# libtiff mirrors these axes for each orientation, but never turns the picture.
_LIBTIFF_FLIPS = {2: (1,), 3: (0, 1), 4: (0,), 6: (1,), 7: (0, 1), 8: (0,)}


def named(code: int) -> str:
    return str(getattr(code, "name", code))


def check_page(page: Page, *, for_tifffile: bool = True) -> None:
    """Refuse what we can't read, and the gaps that a decoder would fill with black."""
    layout = page.keyframe
    assert layout is not None
    if not layout.tags:
        raise ValueError("the directory is blank")
    if layout.dtype is None or layout.dtype.kind not in "buif":
        raise Refusal("its samples are of a type that is not supported")
    if math.prod(layout.chunks) * layout.dtype.itemsize > MAX_BYTES and layout.compression != 1:
        check_size(layout.imagewidth, layout.imagelength)
        raise Refusal(f"it is too large: a strip or tile takes over {MAX_BYTES / 1e9:g} GB")
    if for_tifffile and layout.compression not in TIFF.DECOMPRESSORS:
        raise Refusal(f"its compression ({named(layout.compression)}) is not supported")


def check_complete(page: Page) -> None:
    layout = page.keyframe
    assert layout is not None
    offsets, sizes = np.array(page.dataoffsets, np.int64), np.array(page.databytecounts, np.int64)
    if min(len(offsets), len(sizes)) < math.prod(layout.chunked):
        raise ValueError("strips are missing")
    is_there = (offsets > 0) & (sizes > 0) & (offsets + sizes <= page.parent.filehandle.size)
    is_left_out = (offsets == 0) & (sizes == 0)  # as GDAL does with blank ones
    if not (is_there | is_left_out).all() or not (is_there.any() or layout.is_geotiff):
        raise ValueError("a strip is missing")
    if layout.is_final and sizes.sum() < layout.nbytes:
        raise ValueError("a strip is too short")


# A slide lists 100,000 tiles, and is read in hundreds of windows. A frame has no weak reference.
_complete: WeakSet[TiffPage] = WeakSet()


def read_page(page: Page, window: Window, pool: ThreadPool) -> Samples:
    """The window's (H, W, S) samples. Only the strips or tiles that it touches are decoded."""
    layout = page.keyframe
    assert layout is not None
    if page not in _complete:
        check_complete(page)
        if page is layout:
            _complete.add(layout)
    if _needs_libtiff(layout):
        return _by_libtiff(page, layout)[window]
    if layout.is_final:
        return read_uncompressed(layout, page, page.dataoffsets[0], window)
    rows, columns = window
    samples = np.empty((*size_of(window), layout.samplesperpixel), layout.dtype)
    pieces, file, lock = _pieces_in(layout, window), page.parent.filehandle, Lock()
    decode, is_jpeg = layout.decode, layout.compression == COMPRESSION.JPEG

    def place(index: int) -> None:
        data = None
        if size := page.databytecounts[index]:
            with lock:
                file.seek(page.dataoffsets[index])
                data = file.read(size)
        if data and is_jpeg and layout.bitspersample == 8:
            whole = page.jpegtables[:-2] + data[2:] if page.jpegtables else data
            strict_samples(whole, "CMYK" if layout.shaped[-1] == 4 else "GRAY")
        _, (first, _, top, left, _), (_, height, width, count) = decode(None, index)
        if data and is_jpeg and layout.shaped[0] > 1:  # tifffile would take each plane for RGB
            piece: Samples | None = jpeg8_decode(data, tables=page.jpegtables)[None, ..., None]
        else:
            piece = decode(data, index, jpegtables=page.jpegtables, jpegheader=layout.jpegheader)[0]
        top, left = top - rows.start, left - columns.start
        target = samples[max(top, 0) : top + height, max(left, 0) : left + width]
        target = target[..., first : first + count]
        if piece is None:
            target[...] = layout.nodata
        else:
            target[...] = piece[0, max(-top, 0) :, max(-left, 0) :][
                : len(target), : target.shape[1]
            ]

    def place_all(start: int, stop: int) -> None:
        with quietly():
            for index in pieces[start:stop]:
                place(index)

    pool.spans(place_all, len(pieces), max(1, _CHUNK_BYTES // math.prod(layout.chunks)))
    return samples


def read_uncompressed(layout: TiffPage, page: Page, offset: int, window: Window) -> Samples:
    """A window of the samples that lie in one piece from `offset` of the page's file."""
    assert layout.dtype is not None
    file, (rows, columns) = page.parent.filehandle, window
    separate, _, height, width, together = layout.shaped
    dtype = layout.dtype.newbyteorder(page.parent.byteorder)
    samples = np.empty((*size_of(window), separate * together), layout.dtype)
    if separate == 1 and samples.shape[1] == width:
        file.seek(offset + rows.start * samples[0].nbytes)
        return file.read_array(dtype, samples.size, out=samples)
    step = max(1, _CHUNK_BYTES // (width * together))
    for part in range(separate):
        file.seek(offset + (part * height + rows.start) * width * together * dtype.itemsize)
        for top in range(0, len(samples), step):
            target = samples[top : top + step, :, part : part + together]
            stored = np.frombuffer(
                file.read(len(target) * width * together * dtype.itemsize), dtype
            )
            target[...] = stored.reshape(len(target), width, together)[:, columns]
    return samples


def piece_of(layout: TiffPage) -> tuple[int, int] | None:
    """The rows and columns that `read_page` decodes at once; None for all."""
    if _needs_libtiff(layout):
        return None
    if layout.is_tiled:
        return layout.tilelength, layout.tilewidth
    return 1 if layout.is_final else layout.rowsperstrip, layout.imagewidth


def _pieces_in(layout: TiffPage, window: Window) -> list[int]:
    """The index of each strip or tile that the window touches."""
    separate, _, height, width, _ = layout.shaped
    is_tiled, (rows, columns) = layout.is_tiled, window
    tall, wide = (layout.tilelength, layout.tilewidth) if is_tiled else (layout.rowsperstrip, width)
    down, across = -(-height // tall), -(-width // wide)
    return [
        (part * down + row) * across + column
        for part in range(separate)
        for row in range(rows.start // tall, -(-rows.stop // tall))
        for column in range(columns.start // wide, -(-columns.stop // wide))
    ]


def _needs_libtiff(layout: TiffPage) -> bool:
    """Whether tifffile would fail to give RGB."""
    if layout.compression == COMPRESSION.JPEG and layout.shaped[0] == 1:
        return False
    return layout.photometric in (PHOTOMETRIC.LOGL, PHOTOMETRIC.LOGLUV, PHOTOMETRIC.YCBCR)


def _by_libtiff(page: Page, layout: TiffPage) -> Samples:
    check_size(layout.imagewidth, layout.imagelength)
    file = page.parent.filehandle
    file.seek(0)
    rgba: Samples = tiff_decode(file.read(), page.index, asrgb=True)
    if rgba.shape[:2] != (layout.imagelength, layout.imagewidth):  # it was not converted
        raise NotImplementedError
    return np.flip(rgba, _LIBTIFF_FLIPS.get(layout.tags.valueof("Orientation"), ()))[..., :3]
