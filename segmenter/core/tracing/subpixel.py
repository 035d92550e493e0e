"""Where borders truly lie, read from the anti-aliasing of the picture.

A pixel that an edge crosses mixes the colours on its two sides, by the area that each covers. So
the shares in the two pixels beside a border say how far the edge is from the side between them.
"""

from typing import NamedTuple

import numpy as np

from segmenter.arrays import Bools, Bytes, Doubles, Floats, Ints
from segmenter.core.runtime.jit import flat, inline, kernel
from segmenter.core.runtime.threads import ThreadPool
from segmenter.core.tracing.borders import Borders
from segmenter.core.tracing.deblurring import EDGE_CHROMA
from segmenter.core.tracing.mixing import Colour, colour_at, mix_of, row_of
from segmenter.core.tracing.plane import Points, times

STAIR_SLACK = 0.55  # px: a border without anti-aliasing is only known to within its stairs
_LEAST_SLACK = 0.1
_LEAST_CONTRAST = 40.0  # levels; a photograph's fainter edges are mostly noise
_MOST_MISFIT = 0.25  # of the contrast: a pixel further than this from a mix isn't one
_WIDTH_SHARE = 0.33  # of a thin region's width, that each of its outlines may stray
_THIN_SHARE = 0.7  # of the tolerance, that they may stray however thin it is
_MOST_DOUBT = 0.8  # px by which an outline may stray to pass over noise,
_BROAD = 9  # and the width in px that a region needs for that: a letter's wiggles are its shape
_SOFT = 3  # px: a narrower region's two edges share their pixels
_SLOPE_PACE = 0.15  # of a running mean along a border, since a sharp edge's corners seem soft
_SHEER = 0.3  # of their contrast: at a plain stair's step, two pixels are mixed by less


class Evidence(NamedTuple):
    """What the picture says about its borders."""

    rgb: Bytes
    alpha: Bytes  # with no rows if all is opaque
    framed: Ints  # labels, in a frame one pixel wide
    colours: Floats  # (labels, 4): what each label looks like in the picture, as `mixing` has it
    chroma: float  # the weight of colour beside lightness
    noise: float  # levels by which a pixel on an edge may be off
    is_flat: bool  # whether every pixel is known to be one of these colours, or a mix


class Samples(NamedTuple):
    """Each border's two ends and, between them, a point for each pixel side."""

    points: Points
    slack: Doubles
    is_rough: Bools  # for each border: whether it is made of plain stairs
    is_thin: Bools  # and whether it mostly runs beside something one pixel wide


def sample_borders(
    borders: Borders, evidence: Evidence, tolerance: float, pool: ThreadPool
) -> Samples:
    count = len(borders.sides)
    total = len(borders.corners) + count
    out = Samples(np.empty(total, np.complex128), np.empty(total), *np.empty((2, count), np.bool_))
    pool.spans(
        lambda first, last: _sample(borders, evidence, tolerance, first, last, out),
        count,
        16 + count // 16,
    )
    return out


@inline
def _label(evidence: Evidence, x: int, y: int) -> int:
    height, stride = evidence.framed.shape
    at = min(max(y + 1, 0), height - 1) * stride + min(max(x + 1, 0), stride - 1)
    label: int = flat(evidence.framed)[at]
    return label


@inline
def _spill(evidence: Evidence, x: int, y: int, own: Colour, other: Colour) -> tuple[float, float]:
    """The share of `other` in a pixel of `own`, and the pixel's distance² from that mix."""
    pixel = colour_at(evidence.rgb, evidence.alpha, x, y)
    return mix_of(pixel, own, other, EDGE_CHROMA if evidence.noise else evidence.chroma)


@inline
def _intrusion(evidence: Evidence, x: int, y: int, dx: int, dy: int) -> float:
    """How far the region at (x - dx, y - dy) reaches into the pixel (x, y). NaN if unreadable."""
    label, facing = _label(evidence, x, y), _label(evidence, x - dx, y - dy)
    own, other = row_of(evidence.colours, label), row_of(evidence.colours, facing)
    share, misfit = _spill(evidence, x, y, own, other)
    behind = _label(evidence, x + dx, y + dy)
    if not evidence.is_flat:
        contrast = mix_of(other, own, own, evidence.chroma)[1]
        if contrast < _LEAST_CONTRAST**2 or misfit > _MOST_MISFIT**2 * contrast:
            return np.nan
    if behind == label or behind < 0:
        return share
    # The region is one pixel wide here, and what it lacks may be missing on either side.
    beyond = row_of(evidence.colours, behind)
    if mix_of(beyond, other, other, evidence.chroma)[1] > 0:
        return share if misfit < _spill(evidence, x, y, own, beyond)[1] else 0.0
    ahead = _spill(evidence, x - dx, y - dy, other, own)[0]
    back = _spill(evidence, x + dx, y + dy, other, own)[0]
    return share * (back + 0.02) / (ahead + back + 0.04)


@inline
def _width(evidence: Evidence, x: int, y: int, dx: int, dy: int, most: int) -> int:
    """The pixels, up to `most`, for which a region goes on in one direction."""
    label, width = _label(evidence, x, y), 1
    while width < most and _label(evidence, x + width * dx, y + width * dy) == label:
        width += 1
    return width


@inline
def _heading(corners: Ints, i: int) -> int:
    """A number for the direction of the pixel side that ends at this corner."""
    corner = flat(corners)
    heading: int = corner[2 * i] - corner[2 * i - 2] + 2 * (corner[2 * i + 1] - corner[2 * i - 1])
    return heading


@inline
def _is_riser(corners: Ints, i: int) -> bool:
    """Whether a side is the step of a shallow stair."""
    tread = _heading(corners, i - 1)
    is_step = _heading(corners, i) != tread == _heading(corners, i + 1)
    return is_step and (_heading(corners, i - 2) == tread or _heading(corners, i + 2) == tread)


@kernel
def _sample(
    borders: Borders, evidence: Evidence, tolerance: float, first: int, last: int, out: Samples
) -> None:
    corner, point, slack = flat(borders.corners), flat(out.points), flat(out.slack)
    wide = int(max(min(tolerance, 4.0) / _WIDTH_SHARE, _BROAD if evidence.noise else _SOFT - 1)) + 1
    for border in range(first, last):
        start, stop = borders.starts[border], borders.starts[border + 1]
        is_frame = min(borders.sides[border, 0], borders.sides[border, 1]) < 0
        turns, moved, unread, narrow, risers, sheer, vague, slope = 0, 0, 0, 0, 0, 0, -1, 0.75
        for i in range(start + 1, stop):
            # The side lies between the pixel (x, y) and the one before it, left of it or above.
            x, y = min(corner[2 * i - 2], corner[2 * i]), min(corner[2 * i - 1], corner[2 * i + 1])
            dx = int(corner[2 * i - 2] == corner[2 * i])
            dy = 1 - dx
            width = min(
                _width(evidence, x, y, dx, dy, wide),
                _width(evidence, x - dx, y - dy, -dx, -dy, wide),
            )
            shift, narrow = 0.0, narrow + (width == 1)
            if not is_frame and 4 * unread <= stop - start:
                ahead = _intrusion(evidence, x, y, dx, dy)
                behind = _intrusion(evidence, x - dx, y - dy, -dx, -dy)
                shift = ahead - behind
                if evidence.is_flat:
                    # A soft edge spreads beyond these two pixels, so its slope places it.
                    slope += _SLOPE_PACE * (1 - ahead - behind - slope)
                    if width >= _SOFT:
                        shift /= min(1.0, max(2 * slope, abs(shift), 0.1))
                if start + 2 < i < stop - 2 and _is_riser(borders.corners, i):
                    # A smooth edge runs lengthwise through both pixels, so they hardly differ.
                    risers, sheer = risers + 1, sheer + (ahead + behind < _SHEER)
                    vague = i if ahead + behind > 0.5 else vague
                if np.isnan(shift):
                    shift, unread = 0.0, unread + 1
                moved += abs(shift) > 0.08
            if i > start + 1:
                turns += _heading(borders.corners, i) != _heading(borders.corners, i - 1)
            point[i + border] = complex(x + dy / 2 + dx * shift, y + dx / 2 + dy * shift)
            if vague == i - 1:  # its neighbours place it better
                point[i + border - 1] = times(0.5, point[i + border - 2] + point[i + border])
            slack[i + border] = min(tolerance, _WIDTH_SHARE * width)
            if evidence.noise and not is_frame:
                own = row_of(evidence.colours, _label(evidence, x, y))
                other = row_of(evidence.colours, _label(evidence, x - dx, y - dy))
                doubt = evidence.noise / (1 + mix_of(other, own, own, evidence.chroma)[1]) ** 0.5
                doubt = min(doubt, _MOST_DOUBT * min(1.0, width / _BROAD))
                slack[i + border] = max(slack[i + border], doubt)
        # A side that runs along the grid looks the same with anti-aliasing, so only turns count.
        is_rough = 4 * unread > stop - start or 16 * moved <= turns
        if evidence.noise:  # ringing moves even plain stairs; but corners have a few sheer steps
            is_rough |= 2 * sheer > risers + 5 + (stop - start) // 50
        out.is_rough[border], out.is_thin[border] = is_rough, 2 * narrow > stop - start
        # A short border has no stairs, and cutting across it could leave a pixel with no area.
        least = max(STAIR_SLACK if is_rough else _LEAST_SLACK, _THIN_SHARE * tolerance)
        least = min(least, 0.08 * (stop - start))
        for i in range(start + 1, stop):
            slack[i + border] = max(slack[i + border], least)
            if is_rough:
                across, down = (
                    corner[2 * i - 2] + corner[2 * i],
                    corner[2 * i - 1] + corner[2 * i + 1],
                )
                point[i + border] = complex(across / 2, down / 2)
        point[start + border] = complex(corner[2 * start], corner[2 * start + 1])
        point[stop + border] = complex(corner[2 * stop - 2], corner[2 * stop - 1])
        slack[start + border] = slack[stop + border] = 1.0
