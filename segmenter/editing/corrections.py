"""The rules for what one mark does to a selection, whoever guesses at the object.

Which object is meant is a coarse guess. Exactly where its edge lies is found from the picture.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial
from weakref import WeakKeyDictionary

import numpy as np

from segmenter.arrays import Floats, Ints
from segmenter.core.regions import spans
from segmenter.core.regions.windows import Window
from segmenter.core.runtime.threads import ThreadPool
from segmenter.core.selection.detail import detailed_gain
from segmenter.core.selection.edge import gained_pixels, with_specks
from segmenter.core.selection.gaps import gap_at
from segmenter.core.selection.ground import without_false_edges
from segmenter.core.selection.overreach import restrained
from segmenter.core.selection.plain import plain_area
from segmenter.core.selection.scene import Request, Scene, scene_of
from segmenter.core.selection.spread import spread
from segmenter.editing.marks import Box, Mark, Stroke, marked_pixels
from segmenter.editing.prompts import object_logits
from segmenter.editing.selection import Selection
from segmenter.progress import Progress
from segmenter.segmentation.result import Result

Guesser = Callable[[Selection, tuple[Mark, ...]], Floats | None]
"""From the selection so far and all marks, the new one last, to the object's logits on a grid.

With None, it leaves a mark to `spread`, which looks more closely.
"""

_GAP = 16  # cells. SAM knows that a thing goes on behind a pole, and a wire shows in pieces.
_LEAST_CELL = 2  # px, so that no look, however close, leaves pinholes
_CRUMB = 0.002  # of the largest piece: a smaller one that lies apart is left out

_scenes: WeakKeyDictionary[Result, Scene] = WeakKeyDictionary()


def scene_for(result: Result) -> Scene:
    """What marks are spread over. Call it early to spare the first mark the wait."""
    base = result.base
    if base not in _scenes:
        # No click waits for DINOv2, and `spread` was fitted on the tree that is made without it.
        plain = base.without_models() if base.models else base
        _scenes[base] = scene_of(base.guide, base.runs, base.count, plain.tree)
    return _scenes[base]


def corrected(
    result: Result,
    selection: Selection,
    marks: Sequence[Mark],
    *,
    guesser: Guesser | None = None,
    progress: Progress | None = None,
) -> Selection:
    """The selection after the last of the marks. The earlier ones are already part of it.

    A box or a stroke on the object only adds, and a stroke on the background only removes. Each
    changes just the area that it touches, and no pixel under an earlier stroke that it doesn't
    cross. A stroke that lies wholly on its own side changes nothing. With the models, an area may
    go on across a narrow gap.
    """
    scene, marks = scene_for(result), tuple(marks)
    selection.check_fits(scene.shape)
    request = request_of(scene, selection, marks)
    claimed = spans.difference(request.mark, request.own)
    if not len(claimed):
        return selection
    pool, cell, gap = ThreadPool(progress=progress or Progress()), 1.5, 0
    gained = None if request.is_box else plain_area(scene, request)
    if guesser is None and result.models:
        guesser = partial(object_logits, result.pretrained, progress=pool.progress)
    if gained is None and guesser and (logits := guesser(selection, marks)) is not None:
        gained, cell = detailed_gain(scene, request, logits, pool), _cell_of(logits, scene)
        gap = round(_GAP * cell)
    if gained is None:
        guess = (None if guesser else gap_at(scene, request)) or spread(scene, request)
        guess = restrained(scene, request, guess)
        gained = gained_pixels(scene, request, guess, pool)
        if not request.is_box:
            gained = without_false_edges(scene, request, gained, pool)
        cell = max(guess.window.side / math.sqrt(guess.chances.size), _LEAST_CELL)
    changed = Selection(scene.shape, _by_the_rules(scene, request, gained, claimed, cell, gap))
    return selection - changed if request.removes else selection | changed


def selection_of_logits(
    result: Result, logits: Floats, *, progress: Progress | None = None
) -> Selection:
    """The object of a coarse grid of logits that covers the whole picture."""
    scene = scene_for(result)
    nothing = Selection.empty(scene.shape).spans
    request = Request(scene.visible, nothing, nothing, nothing, False, True, 0, None)
    gained = detailed_gain(scene, request, logits, ThreadPool(progress=progress or Progress()))
    gained = _large_parts(spans.intersection(gained, scene.visible), scene.shape[1], _CRUMB)
    return Selection(scene.shape, with_specks(scene, request, gained, _cell_of(logits, scene)))


def _cell_of(logits: Floats, scene: Scene) -> float:
    """In pixels: half a cell of the logits, since `detailed_gain` is finer than they are."""
    return math.sqrt(math.prod(scene.shape) / logits.size) / 2


def request_of(scene: Scene, selection: Selection, marks: tuple[Mark, ...]) -> Request:
    mark, visible = marks[-1], Selection(scene.shape, scene.visible)
    inside, outside = marked_pixels(scene.shape, marks)
    under = mark.pixels(scene.shape) & visible
    # Other tools may have overruled a stroke since.
    sides = [(selection, inside & selection), (visible - selection, outside - selection)]
    removes = isinstance(mark, Stroke) and mark.background
    (own, own_marks), (_, other_marks) = sides[::-1] if removes else sides
    view = None
    if isinstance(mark, Stroke) and mark.view:
        view = Window(*np.rint(mark.view).astype(int).tolist())
    is_box, earlier = isinstance(mark, Box), len(marks) - 1
    own_marks = own_marks if is_box else own_marks - under
    return Request(
        under.spans, own.spans, own_marks.spans, other_marks.spans, removes, is_box, earlier, view
    )


def _by_the_rules(
    scene: Scene, request: Request, gained: Ints, claimed: Ints, cell: float, gap: int
) -> Ints:
    width, barred = scene.shape[1], spans.union(request.own, request.other_marks)
    gained = spans.difference(spans.intersection(gained, scene.visible), barred)
    if not request.is_box:
        gained = spans.union(gained, claimed)
        joined = spans.joined_to(spans.grown(gained, gap // 2, scene.shape), claimed, width)
        gained = spans.intersection(gained, joined)
        touched = spans.joined_to(gained, claimed, width)
        gained = spans.union(touched, _large_parts(gained, width, _CRUMB))
        return with_specks(scene, request, gained, cell)
    gained = _large_parts(spans.intersection(gained, claimed), width, 1 / 20)
    return spans.intersection(with_specks(scene, request, gained, cell), claimed)


def _large_parts(pixels: Ints, width: int, share: float) -> Ints:
    """The connected parts with at least this share of the largest one's area."""
    parts = spans.parts(pixels, width)
    areas = np.bincount(parts, pixels[:, 1] - pixels[:, 0])
    large: Ints = pixels[areas[parts] >= share * areas.max(initial=0)]
    return large
