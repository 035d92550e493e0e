"""A poster as vector shapes: one path for each region, or one layer for each colour."""

from base64 import b64encode

import numpy as np

from segmenter.arrays import Ints
from segmenter.colouring.outlines import Outlines, is_background, outlines_of
from segmenter.colouring.palette import MAX_COLORS
from segmenter.colouring.perceptual import distinct_rows
from segmenter.colouring.poster import Poster
from segmenter.colouring.sampling import alpha_of
from segmenter.colouring.stacking import SEE_THROUGH, stacked
from segmenter.colouring.style import Style
from segmenter.core.runtime.threads import ThreadPool
from segmenter.core.tracing.svg_paths import path_data
from segmenter.errors import SettingError
from segmenter.writing import png
from segmenter.writing.marks import MARK

_XLINK = 'xmlns:xlink="http://www.w3.org/1999/xlink"'
_INKSCAPE = 'xmlns:inkscape="http://www.inkscape.org/namespaces/inkscape"'
_FINE_TOLERANCE = 0.2  # px; below it, coordinates get a second decimal


def drawing(poster: Poster, style: Style, pool: ThreadPool) -> list[bytes]:
    """The parts of an SVG file."""
    if style.layers and len(distinct_rows(poster.colors[1:])[0]) > MAX_COLORS:
        raise SettingError("Layers need a palette: choose a number of colours.")
    joining = style.layers or poster.artwork is not None
    outlines = outlines_of(poster, style, pool.part(0, 0.85), joining=joining)
    height, width = poster.result.picture.rgb.shape[:2]
    size = f'width="{width}" height="{height}"'
    if style.width_mm:
        size = f'width="{style.width_mm:.7g}mm" height="{style.width_mm * height / width:.7g}mm"'
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" {_INKSCAPE if style.layers else _XLINK} '
        f'{size} viewBox="0 0 {width} {height}" fill-rule="evenodd">\n<!-- {MARK} -->\n'
    )
    if style.layers:
        body = _layers(poster, style, outlines, pool.part(0.85, 1))
    else:
        body = _shapes(poster, outlines, pool.part(0.85, 1))
    return [head.encode(), *body, b"</svg>\n"]


def _fills(outlines: Outlines) -> list[str]:
    """Each label's colour, as six hexadecimal digits."""
    return outlines.colours[:, :3].tobytes().hex(" ", 3).split()


def _turns(poster: Poster) -> dict[str, int]:
    """When each colour is painted: the background first, and then the commonest."""
    ground = poster.colors[1:][is_background(poster)[1:]][:1].tolist()
    fills = (bytes(rgb).hex() for rgb in (*ground, *(swatch.color for swatch in poster.palette)))
    return {fill: turn for turn, fill in enumerate(dict.fromkeys(fills))}


def _paths(outlines: Outlines, sides: Ints, pool: ThreadPool) -> list[bytes]:
    decimals = 2 if outlines.tolerance < _FINE_TOLERANCE else 1
    return path_data(outlines.curves, sides, len(outlines.colours) - 1, decimals, pool)


def _by_colour(
    turns: dict[str, int], outlines: Outlines, paths: list[bytes]
) -> dict[str, list[int]]:
    """The labels that are drawn in each colour, in turn."""
    groups: dict[str, list[int]] = {colour: [] for colour in turns}
    for label, (colour, data) in enumerate(zip(_fills(outlines), paths, strict=True)):
        if label and data:
            groups[colour].append(label)
    return {colour: labels for colour, labels in groups.items() if labels}


def _layers(poster: Poster, style: Style, outlines: Outlines, pool: ThreadPool) -> list[bytes]:
    """One compound path in each layer, which is how cutting software keeps holes as holes."""
    paths = _paths(outlines, outlines.curves.sides[None], pool)
    picture, groups = poster.result.picture, _by_colour(_turns(poster), outlines, paths)
    layers = {f"#{colour}": b"".join(paths[i] for i in labels) for colour, labels in groups.items()}
    names = {fill: fill for fill in layers}
    if style.background and picture.alpha is None:
        # A whole sheet beneath the rest: no line shows round them, and none is cut twice.
        fill = f"#{poster.colors[is_background(poster).argmax()].tobytes().hex()}"
        del layers[fill]
        layers = {fill: b"M0 0h%dv%dH0z" % (picture.width, picture.height), **layers}
        names[fill] = f"Background {fill}"
    return [
        b'<g id="colour-%s" inkscape:groupmode="layer" inkscape:label="%s">\n'
        b'<path fill="%s" d="%s"/>\n</g>\n'
        % (fill[1:].encode(), names[fill].encode(), fill.encode(), data)
        for fill, data in layers.items()
    ]


def _shapes(poster: Poster, outlines: Outlines, pool: ThreadPool) -> list[bytes]:
    picture, sides = poster.result.picture, outlines.curves.sides[None]
    is_opaque = np.append(outlines.colours[:, 3] == 255, False)  # the last is the outside
    if turns := _turns(poster) if poster.artwork else {}:
        own = np.array([turns.get(fill, SEE_THROUGH) for fill in _fills(outlines)])
        sides = stacked(sides[0], np.where(is_opaque[:-1], own, SEE_THROUGH))
    paths, (right, left) = _paths(outlines, sides, pool.part(0, 0.7)), sides[0].T
    has_seams = bool((is_opaque[right] & is_opaque[left] & (right != left)).any())
    names, parts = _groups(turns, outlines, paths, has_seams=has_seams)
    if has_seams:
        see_through = b"".join(paths[i] for i in np.flatnonzero(~is_opaque[:-1]))
        seams = _seams(names, see_through, poster).encode()
        parts = [seams, b'<g stroke-opacity="0">\n', *parts, b"</g>\n"]
    if outlines.is_soft:
        size = f'width="{picture.width}" height="{picture.height}"'
        data = b64encode(png.encode(alpha_of(picture), pool.part(0.7, 1))).decode()
        image = f'<image {size} xlink:href="data:image/png;base64,{data}"/>'
        mask = f'<mask id="alpha">{image}</mask>\n<g mask="url(#alpha)">\n'
        parts = [mask.encode(), *parts, b"</g>\n"]
    return parts


def _groups(
    turns: dict[str, int], outlines: Outlines, paths: list[bytes], *, has_seams: bool
) -> tuple[list[str], list[bytes]]:
    """The ids of the groups of paths, and their text: one for each turn, or else one for all.

    The strokes show only in the seams' clone.
    """
    look = 'fill="#{0}" stroke="#{0}"' if has_seams else 'fill="#{0}"'
    if not turns:
        segments = [
            b'<path id="segment-%d" %s d="%s"/>\n' % (label, look.format(fill).encode(), data)
            for label, (fill, data) in enumerate(zip(_fills(outlines), paths, strict=True))
            if label and data
        ]
        return ["segments"], [b'<g id="segments">\n', *segments, b"</g>\n"]
    names, parts, alphas = [], [], outlines.colours[:, 3].tolist()
    for colour, labels in _by_colour(turns, outlines, paths).items():
        names.append(f"colour-{colour}")
        parts.append(f'<g id="{names[-1]}" {look.format(colour)}>\n'.encode())
        for label in labels:
            alpha = alphas[label]
            opacity = b' fill-opacity="%.3g"' % (alpha / 255) if alpha < 255 else b""
            parts.append(b'<path%s d="%s"/>\n' % (opacity, paths[label]))
        parts.append(b"</g>\n")
    return names, parts


def _seams(groups: list[str], see_through: bytes, poster: Poster) -> str:
    """A stroked clone, to lie beneath the shapes.

    Anti-aliasing lets the page through where two shapes meet exactly. The clone fills those
    hairlines, even when the picture is shown at 500 pixels. Its groups are in reverse, so that each
    edge mixes its two colours in their true shares.
    """
    height, width = poster.result.picture.rgb.shape[:2]
    stroke = f'stroke-width="{max(2, max(width, height) // 250)}" stroke-linejoin="round"'
    clones = "".join(f'<use xlink:href="#{name}"/>' for name in reversed(groups))
    if not see_through:
        return f'<g id="seams" {stroke}>{clones}</g>\n'
    return (
        f'<mask id="opaque"><path fill="#fff" d="M0 0h{width}v{height}H0z"/>'
        f'<path stroke="#000" stroke-width="1.4" stroke-linejoin="round" '
        f'd="{see_through.decode()}"/></mask>\n'
        f'<g id="seams" {stroke} mask="url(#opaque)">{clones}</g>\n'
    )
