"""From SAM's coarse answer to pixels, with the thin parts and gaps that its cells are too wide for.

SAM's logits still rise a little over a wire that it leaves out, and fall over a chink that it
fills. A network that `training/fit_detail.py` fits reads them beside the picture and the marks.
"""

import math
from functools import partial
from pathlib import Path

import numpy as np

from segmenter.arrays import Bools, Floats, Ints
from segmenter.core.matting.blocks import TILE, Block, blocks_of
from segmenter.core.regions import spans
from segmenter.core.regions.cells import flooded, grown
from segmenter.core.regions.windows import Window, positive_pixels, shares_in
from segmenter.core.runtime.threads import ThreadPool
from segmenter.core.selection.detail_cues import View, cues_of, enlarged, view_of
from segmenter.core.selection.edge import gained_pixels
from segmenter.core.selection.scene import Request, Scene
from segmenter.core.selection.spread import Guess
from segmenter.core.unet import stored_unet

WEIGHTS_FILE = Path(__file__).with_name("detail.npz")

_SIDE = 650  # px: a picture larger than this square is reduced, and the matte finishes its edge
_PULL = 2  # beside the matte, which knows less
_RULED_OUT, _CERTAIN = -6, 5  # SAM's logits beyond which the network isn't asked
_TRUST = 0.7  # in the network's changes: drawn edges are clearer than real ones
_CAUTION, _MOST_CAUTIOUS = 0.15, 5  # each earlier mark makes the selection surer, up to this many
_RIM = 2  # cells beside an outline in which SAM's logits are still on their way
_AT_MARK, _NEAR_MARK = 5, 40  # cells


def detailed_gain(scene: Scene, request: Request, logits: Floats, pool: ThreadPool) -> Ints:
    """What an answer adds to the mark's side. Its logits cover the whole picture."""
    width, whole = scene.shape[1], Window.whole(scene.shape)
    reached, doubtful = open_cells(request, logits, whole)
    if not reached.any():
        return request.mark[:0]
    spacing = max(1, whole.side / _SIDE)
    window = whole.part_with(reached).widened(TILE * spacing).within(whole)
    grid = math.ceil(window.shape[0] / spacing), math.ceil(window.shape[1] / spacing)
    view = view_of(scene, request, logits, window, grid)
    tiles = math.ceil(grid[0] / TILE), math.ceil(grid[1] / TILE)
    asked = np.zeros(np.multiply(tiles, TILE), np.bool_)
    asked[: grid[0], : grid[1]] = enlarged(doubtful, scene.shape, window, grid) > 0
    rows = asked.reshape(tiles[0], TILE, -1).max(axis=1)
    blocks = blocks_of(rows.reshape(*tiles, TILE).max(axis=2))
    changes = np.zeros(asked.shape, np.float32)
    pool.map(partial(_look, view, blocks, changes), len(blocks))
    field: Floats = view.logits + _TRUST * changes[: grid[0], : grid[1]]
    field *= view.sign
    field -= _CAUTION * min(request.earlier, _MOST_CAUTIOUS)
    field[enlarged(reached, scene.shape, window, grid) < 0.5] = _RULED_OUT
    if spacing == 1:
        return spans.difference(positive_pixels(field, window, width), request.own)
    own = shares_in(request.own, width, window, grid)
    chances = own + (1 - own) * (1 + np.tanh(field / 4)) / 2  # softened, so the matte has a say
    return gained_pixels(scene, request, Guess(chances, window), pool, _PULL)


def open_cells(request: Request, logits: Floats, whole: Window) -> tuple[Bools, Bools]:
    """The cells that the mark may gain, and those of them that need a closer look.

    Far from the mark, the rim of the present outline leads nowhere, or a correction would run
    round the object.
    """
    grid = logits.shape[0], logits.shape[1]
    own, mark = (
        shares_in(pixels, whole.right, whole, grid)
        for pixels in (request.own, spans.difference(request.mark, request.own))
    )
    is_free, is_marked = own < 0.99, mark > 0
    may_be_in, may_be_out = logits > _RULED_OUT, grown(logits < _CERTAIN, 1)
    possible = is_free & (may_be_out if request.removes else may_be_in)
    if request.is_box:
        reached = possible & is_marked
        return reached, reached & may_be_out
    at_mark = grown(is_marked, _AT_MARK)
    leads = possible & (grown(is_marked, _NEAR_MARK) | ~grown(own > 0.5, _RIM))
    touched = flooded(leads | is_marked, is_marked, at_corners=True)
    reached = possible & grown(touched, _RIM + 1) | is_free & at_mark
    return reached, reached & (may_be_in & may_be_out | at_mark)


def _look(view: View, blocks: list[Block], changes: Floats, number: int) -> None:
    block = blocks[number]
    cues = cues_of(view.part(block.window), block.corners)
    found = stored_unet(WEIGHTS_FILE)(cues, block.neighbours)
    rows, columns = (block.corners[block.owned] + block.window[1::-1]).T // TILE
    changes.reshape(-1, TILE, changes.shape[1] // TILE, TILE)[rows, :, columns] = found[block.owned]
