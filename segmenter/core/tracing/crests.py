"""The crests of thin strokes: the pixels that differ most from the ground on both sides."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from segmenter.arrays import Bools, Bytes, Doubles, Floats, Longs
from segmenter.core.runtime.jit import flat, inline, kernel
from segmenter.core.runtime.threads import ThreadPool
from segmenter.core.tracing.mixing import (
    Colour,
    Sheet,
    index_of,
    premultiplied_at,
    row_of,
    squared_distance,
)
from segmenter.core.tracing.unmixing import THINNEST

BROAD = 2.3  # px: a stroke this wide covers its crest wholly
_OVERSHOOT = 1.12  # resizing with a sharp filter takes a stroke past its ink
_TASK_PLACES = 4096
_REACH = 4  # px to each side of a crest, within which the ground shows
_RINGING = 0.25  # of the step at an edge, that the ripples beside it reach
_SEAM, _COVERS, _SEAM_MISS = 2, 32, 8  # px to its sides; the covers tried, and levels between two
_AROUND = 6  # px to each side, over which JPEG smears a stroke's hue


class Crests(NamedTuple):
    """Colours are RGBA, multiplied by alpha, and distances are between those."""

    places: Longs  # flat indices
    colours: Doubles
    grounds: Longs  # indices of solid inks
    surroundings: Doubles  # the mean colour around; NaN if a solid ink but the ground is there
    strengths: Doubles  # the most ink near the crest, as a distance from the ground times px
    widths: Doubles  # px, were the stroke all in its crest's colour; infinite in a calm area
    is_peak: Bools  # whether nothing nearby is further from the ground

    def where(self, chosen: Bools) -> "Crests":
        rows = np.flatnonzero(chosen)
        return Crests(*(field.take(rows, axis=0) for field in self))  # type: ignore[arg-type]


def find_crests(
    sheet: Sheet, inks: Floats, closest: Bytes, places: Longs, least: float, pool: ThreadPool
) -> Crests:
    """Those of these pixels that are crests of `least` contrast, in none of the solid inks."""
    colours, surroundings = np.empty((2, len(places), 4))
    strengths, widths = np.empty((2, len(places)))
    grounds, is_peak = np.full(len(places), -1), np.empty(len(places), np.bool_)
    out = Crests(places, colours, grounds, surroundings, strengths, widths, is_peak)
    pool.spans(partial(_find, sheet, inks, closest, float(least), out), len(places), _TASK_PLACES)
    return out.where(out.grounds >= 0)


def misses(crests: Crests, solid: Doubles, inks: Doubles) -> Doubles:
    """(inks, crests): how far each crest is from the mixes of an ink with its ground.

    `inks` is (inks, solid inks, 4), for how each looks on each ground, or (inks, 1, 4).
    """
    out = np.empty((len(inks), len(crests.places)))
    _fill_misses(crests, solid, np.broadcast_to(inks, (len(inks), *solid.shape)).copy(), out)
    return out


@kernel
def _fill_misses(crests: Crests, solid: Doubles, inks: Doubles, out: Doubles) -> None:
    for crest in range(out.shape[1]):
        under, colour = crests.grounds[crest], row_of(crests.colours, crest)
        ground, least = row_of(solid, under), 0.9 * (crests.widths[crest] >= BROAD)
        for index in range(len(inks)):
            ink = row_of(inks, index * len(solid) + under)
            span = squared_distance(ink, ground) + 1e-9
            share = min(max(_product(ground, ink, colour) / span, least), _OVERSHOOT)
            share *= (
                crests.strengths[crest] ** 2 >= THINNEST**2 * span
            )  # else it is too thin to draw
            total = 0.0
            for i in range(4):
                total += (
                    min(max(ground[i] + share * (ink[i] - ground[i]), 0), 255) - colour[i]
                ) ** 2
            out[index, crest] = math.sqrt(total)


@inline
def _product(origin: Colour, one: Colour, other: Colour) -> float:
    """The dot product of two colours' offsets from a third."""
    total = 0.0
    for i in range(4):
        total += (one[i] - origin[i]) * (other[i] - origin[i])
    return total


@inline
def _is_slope(sheet: Sheet, x: int, y: int, dx: int, dy: int, least: float) -> bool:
    one, other = index_of(sheet, x - dx, y - dy), index_of(sheet, x + dx, y + dy)
    own = premultiplied_at(sheet, index_of(sheet, x, y))
    return _product(own, premultiplied_at(sheet, one), premultiplied_at(sheet, other)) < -(least**2)


@kernel
def _ground_across(
    sheet: Sheet, inks: Floats, closest: Bytes, x: int, y: int, dx: int, least: float
) -> int:
    """The ink beside a crest, along its row if `dx` is 1 and else its column; -1 if it is none."""
    dy, at = 1 - dx, index_of(sheet, x, y)
    own, left, right, to_left, to_right = premultiplied_at(sheet, at), at, at, 0.0, 0.0
    for step in range(1, _REACH + 1):
        before = index_of(sheet, x - step * dx, y - step * dy)
        after = index_of(sheet, x + step * dx, y + step * dy)
        left, to_left = _further(sheet, own, before, left, to_left)
        right, to_right = _further(sheet, own, after, right, to_right)
    far = left if to_left > to_right else right
    ground = row_of(inks, flat(closest)[far])
    is_crest = (
        _product(own, premultiplied_at(sheet, left), premultiplied_at(sheet, right)) > least**2
        and squared_distance(premultiplied_at(sheet, far), ground) < 4 * sheet.noise**2
        and _is_highest(sheet, ground, x, y, dx, dy)
        and not _is_seam(sheet, inks, closest, x, y, dx, dy)
    )
    return int(flat(closest)[far]) if is_crest else -1


@inline
def _is_highest(sheet: Sheet, ground: Colour, x: int, y: int, dx: int, dy: int) -> bool:
    """Whether neither of two opposite neighbours is further from the ground."""
    one = premultiplied_at(sheet, index_of(sheet, x - dx, y - dy))
    other = premultiplied_at(sheet, index_of(sheet, x + dx, y + dy))
    height = squared_distance(premultiplied_at(sheet, index_of(sheet, x, y)), ground)
    return height >= max(squared_distance(one, ground), squared_distance(other, ground))


@kernel
def _is_seam(sheet: Sheet, inks: Floats, closest: Bytes, x: int, y: int, dx: int, dy: int) -> bool:
    """Whether a third ink shows here only because two anti-aliased edges lie on each other.

    If the upper shape covers c of the pixel, that ink gets c (1 - c), and the far side the rest.
    """
    left = flat(closest)[index_of(sheet, x - _SEAM * dx, y - _SEAM * dy)]
    right = flat(closest)[index_of(sheet, x + _SEAM * dx, y + _SEAM * dy)]
    own = premultiplied_at(sheet, index_of(sheet, x, y))
    for upper, lower in ((left, right), (right, left)):
        top, far = row_of(inks, upper), row_of(inks, lower)
        for step in range(1, _COVERS if upper != lower else 0):
            cover = step / _COVERS
            for index in range(len(inks)):
                third, miss = row_of(inks, index), 0.0
                for i in range(4):
                    beneath = cover * third[i] + (1 - cover) * far[i]
                    miss += (cover * top[i] + (1 - cover) * beneath - own[i]) ** 2
                if miss < _SEAM_MISS**2:
                    return True
    return False


@inline
def _further(sheet: Sheet, own: Colour, at: int, best: int, most: float) -> tuple[int, float]:
    gap = squared_distance(own, premultiplied_at(sheet, at))
    return (at, gap) if gap > most else (best, most)


@kernel
def _width(sheet: Sheet, ground: Colour, x: int, y: int) -> float:
    """That of the stroke through a crest, were it all in the crest's colour."""
    own, area = premultiplied_at(sheet, index_of(sheet, x, y)), 0.0
    for dx in range(2):
        total = 1.0
        for sign in (-1, 1):
            for step in range(1, _REACH + 1):
                at = index_of(sheet, x + sign * step * dx, y + sign * step * (1 - dx))
                share = _product(ground, own, premultiplied_at(sheet, at)) / (
                    squared_distance(own, ground) + 1e-9
                )
                total += min(max(share, 0.0), 1.0)
                if share < 0.3:
                    break
        area += 1 / total**2
    return 1 / math.sqrt(area)


@kernel
def _find(
    sheet: Sheet, inks: Floats, closest: Bytes, least: float, out: Crests, first: int, last: int
) -> None:
    """Fill in the rows of those of `out.places` that are crests."""
    height, columns = closest.shape
    for crest in range(first, last):
        at = out.places[crest]
        y, x = divmod(at, columns)
        own, ink = premultiplied_at(sheet, at), np.int64(flat(closest)[at]).item()
        if squared_distance(own, row_of(inks, ink)) <= sheet.noise**2:
            continue
        is_calm = flat(sheet.ranges)[at] <= sheet.noise
        # Along an edge, its pixels can pass for a crest. Across it they can't.
        if _is_slope(sheet, x, y, 1, 0, least) or _is_slope(sheet, x, y, 0, 1, least):
            continue
        across = max(
            _ground_across(sheet, inks, closest, x, y, np.int64(0).item(), least),
            _ground_across(sheet, inks, closest, x, y, np.int64(1).item(), least),
        )
        if across < 0 and not is_calm:
            continue
        ink = across if across >= 0 else ink
        ground, is_alone, most = row_of(inks, ink), across >= 0, 0.0
        red = green = blue = alpha = 0.0
        top, bottom = max(y - _AROUND, 0), min(y + _AROUND + 1, height)
        left, right = max(x - _AROUND, 0), min(x + _AROUND + 1, columns)
        for row in range(top * columns, bottom * columns, columns):
            for near in range(row + left, row + right):
                pixel, other = premultiplied_at(sheet, near), flat(closest)[near]
                red, green = red + pixel[0], green + pixel[1]
                blue, alpha = blue + pixel[2], alpha + pixel[3]
                most = max(most, squared_distance(pixel, ground))
                if (other != ink) & (flat(sheet.ranges)[near] <= int(sheet.noise) // 2):
                    is_alone &= squared_distance(pixel, row_of(inks, other)) > sheet.noise**2
        if squared_distance(own, ground) < min(_RINGING**2 * most, 6 * sheet.noise**2):
            continue
        width, weight = _width(sheet, ground, x, y), 1 / ((bottom - top) * (right - left))
        for i, total in enumerate((red, green, blue, alpha)):
            out.colours[crest, i] = own[i]
            out.surroundings[crest, i] = total * weight if is_alone else np.nan
        out.strengths[crest] = math.sqrt(max(most, width**2 * squared_distance(own, ground)))
        out.is_peak[crest] = most < squared_distance(own, ground) + 1
        out.grounds[crest], out.widths[crest] = ink, np.inf if is_calm else width
