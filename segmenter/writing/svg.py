"""A result as vector shapes: one path for each segment."""

from base64 import b64encode

import numpy as np
import shapely

from segmenter.arrays import Bytes, Doubles, Longs
from segmenter.core.runtime.threads import ThreadPool
from segmenter.core.tracing.borders import Borders, find_borders
from segmenter.core.tracing.svg_paths import path_data
from segmenter.segmentation.result import Result
from segmenter.writing import png
from segmenter.writing.marks import MARK

_TOLERANCE = 0.45  # px: under a half, so the two sides of a thin line never meet


def drawing(result: Result, colors: Bytes, pool: ThreadPool) -> list[bytes]:
    """The parts of an SVG with each segment in its colour, with smooth outlines and no gaps."""
    fills = colors[1:].tobytes().hex(" ", 3).encode().split()
    borders = _simplified(find_borders(result.labels - 1, pool.part(0, 0.4)), pool.part(0.4, 0.8))
    hole, *outlines = path_data(borders, result.count, pool.part(0.8, 0.95))
    width, height, alpha = result.picture.width, result.picture.height, result.picture.alpha
    size = f'width="{width}" height="{height}"'
    head = (
        '<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" '
        f'{size} viewBox="0 0 {width} {height}" fill-rule="evenodd">\n<!-- {MARK} -->\n'
    )
    clipped = masked = ""
    if alpha is not None and ((alpha > 0) & (alpha < 255)).any():
        data = b64encode(png.encode(alpha, pool.part(0.95, 0.95))).decode()
        image = f'<image {size} xlink:href="data:image/png;base64,{data}"/>'
        head += f'<mask id="alpha">{image}</mask>\n'
        masked = ' mask="url(#alpha)"'
    elif hole:
        opaque = f'<path clip-rule="evenodd" d="M0 0H{width}V{height}H0z{hole.decode()}"/>'
        head += f'<clipPath id="opaque">{opaque}</clipPath>\n'
        clipped = ' clip-path="url(#opaque)"'
    # Anti-aliasing lets the background through where two shapes meet exactly. A stroked copy
    # underneath fills those hairlines, even when the picture is shown at 500 pixels.
    stroke = f'stroke-width="{max(2, max(width, height) // 250)}" stroke-linejoin="round"'
    head += (
        f'<g{masked}>\n<use id="seams" xlink:href="#segments" {stroke}{clipped}/>\n'
        '<g stroke-opacity="0">\n<g id="segments">\n'
    )
    paths = [
        b'<path id="segment-%d" fill="#%s" stroke="#%s" d="%s"/>\n' % (label, fill, fill, outline)
        for label, (fill, outline) in enumerate(zip(fills, outlines, strict=True), 1)
    ]
    return [head.encode(), *paths, b"</g>\n</g>\n</g>\n</svg>\n"]


def _simplified(borders: Borders, pool: ThreadPool) -> Borders:
    def simplify(first: int, last: int) -> tuple[Doubles, Longs]:
        starts = borders.starts[first : last + 1]
        lines = shapely.from_ragged_array(
            shapely.GeometryType.LINESTRING,
            borders.points[starts[0] : starts[-1]],
            (starts - starts[0],),
        )
        lines = shapely.simplify(lines, _TOLERANCE, preserve_topology=False)
        return shapely.get_coordinates(lines), shapely.get_num_coordinates(lines)

    points, lengths = zip(*pool.spans(simplify, len(borders.sides), 2048), strict=True)
    starts = np.append(0, np.concatenate(lengths).cumsum(dtype=np.int64))
    return Borders(np.concatenate(points), starts, borders.sides)
