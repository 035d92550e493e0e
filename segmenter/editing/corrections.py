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
from segmenter.core.selection.edge import gained_pixels, with_specks
from segmenter.core.selection.plain import plain_area
from segmenter.core.selection.scene import Request, Scene, scene_of
from segmenter.core.selection.spread import Guess, pointed_at, spread
from segmenter.editing.marks import Box, Mark, Stroke, marked_pixels
from segmenter.editing.prompts import guess_of
from segmenter.editing.selection import Selection
from segmenter.progress import Progress
from segmenter.segmentation.result import Result

Guesser = Callable[[Selection, tuple[Mark, ...]], Guess | None]
"""From the selection so far and all marks, the new one last, to the chances of the object.

With None, it leaves a mark to `spread`, which looks more closely.
"""

_MODELS_PULL = 2  # SAM's cells are finer than those of `spread`, and it knows more than the matte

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
    cross. A stroke that lies wholly on its own side changes nothing.
    """
    scene, marks = scene_for(result), tuple(marks)
    selection.check_fits(scene.shape)
    request = _request(scene, selection, marks)
    claimed = spans.difference(request.mark, request.own)
    if not len(claimed):
        return selection
    pool, cell = ThreadPool(progress=progress or Progress()), 1.5
    gained = None if request.is_box else plain_area(scene, request)
    if guesser is None and result.models:
        guesser = partial(guess_of, result.pretrained, progress=pool.progress)
    if gained is None:
        if given := guesser and guesser(selection, marks):
            guess = Guess(1 - given.chances if request.removes else given.chances, given.window)
            guess = pointed_at(guess, request, scene.shape[1])
            gained = gained_pixels(scene, request, guess, pool, _MODELS_PULL)
        else:
            guess = spread(scene, request)
            gained = gained_pixels(scene, request, guess, pool)
        cell = guess.window.side / math.sqrt(guess.chances.size)
    changed = Selection(scene.shape, _by_the_rules(scene, request, gained, claimed, cell))
    return selection - changed if request.removes else selection | changed


def selection_of_guess(
    result: Result, chances: Floats, *, progress: Progress | None = None
) -> Selection:
    """The object of a coarse grid of chances, from 0 to 1, that covers the whole picture."""
    scene, guess = scene_for(result), Guess(chances, Window.whole(result.guide.shape[:2]))
    nothing = Selection.empty(scene.shape).spans
    request = Request(scene.visible, nothing, nothing, nothing, False, True, 0, None)
    pool = ThreadPool(progress=progress or Progress())
    gained = gained_pixels(scene, request, guess, pool, _MODELS_PULL)
    cell = guess.window.side / math.sqrt(chances.size)
    gained = spans.intersection(gained, scene.visible)
    return Selection(scene.shape, with_specks(scene, request, gained, cell))


def _request(scene: Scene, selection: Selection, marks: tuple[Mark, ...]) -> Request:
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


def _by_the_rules(scene: Scene, request: Request, gained: Ints, claimed: Ints, cell: float) -> Ints:
    width, barred = scene.shape[1], spans.union(request.own, request.other_marks)
    gained = spans.difference(spans.intersection(gained, scene.visible), barred)
    if not request.is_box:
        return with_specks(
            scene, request, spans.joined_to(spans.union(gained, claimed), claimed, width), cell
        )
    gained = spans.intersection(gained, claimed)
    parts = spans.parts(gained, width)
    areas = np.bincount(parts, gained[:, 1] - gained[:, 0])
    gained = gained[areas[parts] >= areas.max(initial=0) / 20]
    return spans.intersection(with_specks(scene, request, gained, cell), claimed)
