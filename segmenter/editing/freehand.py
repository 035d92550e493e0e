"""Outlines drawn by hand: a loop round an area, a line along the edge, and a brush over hair.

`scale` is the picture's pixels to one of the screen on which they were drawn.
"""

import math
from operator import itemgetter

import numpy as np
from scipy.spatial import KDTree

from segmenter.arrays import Doubles
from segmenter.core.matting.opacity import outline_of
from segmenter.core.regions import spans
from segmenter.core.selection.freehand import normals_of, settled, spaced
from segmenter.editing.selection import Points, Selection, as_points
from segmenter.segmentation.result import Result

_LEEWAY = 2  # px each side of the line, in which the matte still finds a soft edge
_MATTE_REACH = 0.06  # of the object's side: about as far as the matte looks
_LEAST_REACH = 30  # px
_MERGE = 10  # px of the screen by which a line may miss the outline, and still merge into it
_TAPER = 6  # times that miss, over which it does
_WISP = 0.25  # of the hair brush: a part of the selection that is thinner counts as hair
_SPECK = 0.02  # of all outline: a shorter piece is no place for a line to end


def lassoed(result: Result, path: Points, scale: float) -> Selection:
    """The pixels in a loop, once it is rounded and has settled on the picture's edges nearby."""
    points, shape = as_points(path), (result.picture.height, result.picture.width)
    if len(np.unique(points, axis=0)) < 3:
        return Selection.empty(shape)
    loop = settled(result.base.guide, points, scale)
    aside = normals_of(loop, 1)
    inwards = -np.sign((aside * (loop - loop.mean(axis=0))).sum()) * aside
    return Selection.of_polygon(shape, loop + inwards / 2)  # a polygon includes its outline


def vouched_by_loop(loop: Selection, selection: Selection) -> Selection:
    """Where the matte is to follow a selection that has just gained or lost the loop.

    Hair may still be found outside a loop that adds.
    """
    line = _outline(selection) & loop.grown(_LEEWAY + 1)
    return (loop.shrunk(_LEEWAY + 1) | _beside(line, selection) & selection) - line.grown(_LEEWAY)


def retraced(
    result: Result, selection: Selection, path: Points, scale: float
) -> tuple[Selection, Selection]:
    """The selection with its outline led along a line, and where the matte is to follow it.

    The line settles as a lasso does, and its ends are joined to the outline. The pieces that it
    cuts off change sides, but never the bulk of the object or of the background.
    """
    points = as_points(path)
    if len(np.unique(points, axis=0)) < 2:
        return selection, Selection.empty(selection.shape)
    line = settled(result.base.guide, points, scale)
    line, rest = spaced(_joined_up(line, selection, scale), 0.5), selection.inverted(result)
    cut = Selection.of_path(selection.shape, line, _LEEWAY)
    banks = _banks_of(line, cut.grown(_LEEWAY))

    def with_object_on(inner: Selection, outer: Selection) -> tuple[int, Selection]:
        """Also how much of the banks is still on the wrong side."""
        added, removed = _cut_off(rest - cut, inner, outer), _cut_off(selection - cut, outer, inner)
        inside, outside = (selection - removed | added) - cut, (rest - added | removed) - cut
        # Where the line strays over the bulk of either side, it leaves no scratch.
        added |= inner & cut & rest & (inside & inner).grown(_LEEWAY + 1)
        removed |= outer & cut & (outside & outer).grown(_LEEWAY + 1)
        return (inner & outside | outer & inside).area, (selection | added) - removed

    _, changed = min(with_object_on(*banks), with_object_on(*banks[::-1]), key=itemgetter(0))
    anchors = (changed - cut.grown(_reach_of(changed))) | (changed & cut)  # the rest is crumbs
    changed = Selection(cut.shape, spans.joined_to(changed.spans, anchors.spans, cut.shape[1]))
    outline = _outline(changed)
    vouched = (changed - selection) | (selection - changed) | _beside(outline & cut, changed)
    return changed, vouched - outline.grown(_LEEWAY - 1)


def hair_under(selection: Selection, path: Points, radius: float) -> Selection:
    """Where a brush means hair: in the body of the selection, only while its middle is on that.

    A brush over whiskers also covers the face, whose dark lines would pass for gaps.
    """
    shape, thin = selection.shape, _WISP * radius
    under = Selection.of_path(shape, path, radius)
    body = (selection & under.grown(3 * thin + 2)).shrunk(thin).grown(thin)
    body = Selection(shape, spans.joined_to(body.spans, (body - under).spans, shape[1]))
    return under - (body - (Selection.of_path(shape, path) & body).grown(radius))


def _joined_up(line: Doubles, selection: Selection, scale: float) -> Doubles:
    """Each end goes on to the outline or the picture's frame, unless the other end is nearer."""
    (height, width), outline = selection.shape, _outline(selection).spans
    parts = spans.parts(outline, width)
    is_speck = np.bincount(parts, outline[:, 1] - outline[:, 0]) < _SPECK * spans.area(outline)
    rim = _centres_of(Selection(selection.shape, outline[~is_speck[parts]]))
    ways = []
    for end in line[[0, -1]]:
        x, y = end.clip(0, (width, height))
        places = np.vstack([rim, (0, y), (width, y), (x, 0), (x, height)]) - end
        ways.append(places[np.hypot(*places.T).argmin()])
    if 2 * math.dist(line[0], line[-1]) < min(math.hypot(*way) for way in ways):
        return np.vstack([line, line[0]])
    for way in ways:
        if (gap := math.hypot(*way)) > _MERGE * scale:
            line = np.vstack([line[0] + way, line])
        elif gap > 1:  # it bends over to the outline, and so leaves no step
            along = np.hypot(*(line - line[0]).T)
            along = np.maximum.accumulate(along) / min(_TAPER * gap, along.max() / 2)
            line = line + way * (1 + np.cos(np.pi * along.clip(0, 1)))[:, None] / 2
        line = line[::-1]
    return line


def _banks_of(line: Doubles, pixels: Selection) -> tuple[Selection, Selection]:
    """The pixels on the one side of the line, and those on the other."""
    centres = _centres_of(pixels)
    nearest = KDTree(line).query(centres)[1]
    is_aside = ((centres - line[nearest]) * normals_of(line, 2)[nearest]).sum(axis=1) > 0
    columns, rows = centres[is_aside].astype(np.int64).T
    bank = Selection(pixels.shape, spans.in_rows(rows, columns, columns + 1, pixels.shape))
    return bank, pixels - bank


def _cut_off(pixels: Selection, bank: Selection, other: Selection) -> Selection:
    """The connected parts that have more of `bank` than of `other`, but for the largest."""
    parts = spans.parts(pixels.spans, pixels.shape[1])
    areas = np.bincount(parts, pixels.spans[:, 1] - pixels.spans[:, 0])
    shared, against = (
        np.bincount(parts[touched], lengths, len(areas))
        for touched, lengths in (spans.overlaps(side.spans, pixels.spans) for side in (bank, other))
    )
    is_cut_off = (shared > against) & (areas < areas.max(initial=0))
    return Selection(pixels.shape, pixels.spans[is_cut_off[parts]])


def _beside(stretch: Selection, selection: Selection) -> Selection:
    """The pixels within the matte's reach that are nearer to this stretch than to other outline."""
    beside, others = stretch, _outline(selection) - stretch
    for reach in np.geomspace(_LEEWAY, _reach_of(selection), 8):
        near = stretch.grown(reach)
        beside |= near - others.grown(reach)
    return beside


def _reach_of(selection: Selection) -> float:
    return max(_MATTE_REACH * math.sqrt(selection.area), _LEAST_REACH)


def _outline(selection: Selection) -> Selection:
    shape = selection.shape
    return Selection(shape, outline_of(selection.spans, spans.everything(shape), shape))


def _centres_of(pixels: Selection) -> Doubles:
    rows, lefts, rights = spans.rows_of(pixels.spans, pixels.shape[1])
    span, columns = spans.ranges(lefts, rights - lefts)
    centres: Doubles = np.column_stack([columns, rows[span]]) + 0.5
    return centres
