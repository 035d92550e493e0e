"""The engine's passes over an area of whole blocks, which may be all of a picture or a tile of it.

Passes over the pixels take turns with steps that see only the seams of all the picture's blocks:

    climb_area → join_open_groups → group_regions → sew → [smoothed_regions → sew] → patchwork
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple, TypeVar

import numpy as np

from segmenter.arrays import Floats, Ints
from segmenter.core.blocks import Box, Layout
from segmenter.core.features import Pixels
from segmenter.core.meanshift.density import Part, density_of
from segmenter.core.meanshift.grouping import (
    BlockGroups,
    final_groups,
    group_block,
    join_open_groups,
)
from segmenter.core.meanshift.modes import Method, Modes, find_block_modes, method_for, path_from
from segmenter.core.meanshift.summary import Summary, summarise
from segmenter.core.meanshift.swaths import Swaths
from segmenter.core.regions.absorb import FEW_PIXELS, Minimum
from segmenter.core.regions.components import AS_THEY_ARE, BlockRegions, block_regions
from segmenter.core.regions.fit import models_of
from segmenter.core.regions.sewing import Patchwork, patchwork, sew, sewn
from segmenter.core.regions.smoothing import Smoothing, smoothed_block, smoothing_for
from segmenter.core.runtime.memory import Budget, release_freed
from segmenter.core.runtime.scratch import Scratch, new_scratch
from segmenter.core.runtime.threads import ThreadPool
from segmenter.settings import Settings, usual_smoothing

Value = TypeVar("Value")

_SMALL_SIDE = 512
_MEASURED_PLIANCY = 1 / 4  # of a photograph's, since true means matter more here than looks
_STANDING_OUT = 3.0  # flat bandwidths; more than noise and the ringing of JPEG reach
_COPIES_OF_A_POINT = 3  # about, at the peak of the passes that follow the summary
# A strip has at least this many of each for a thread, so that little is lost at its ends.
_STRIP_BLOCKS, _STRIP_CELLS = 8, 1 << 17


@dataclass(frozen=True)
class Plan:
    """How a picture of some size is segmented at some settings."""

    layout: Layout
    method: Method
    minimum: Minimum
    smoothing: Smoothing | None

    @classmethod
    @lru_cache(maxsize=16)
    def of(cls, height: int, width: int, settings: Settings) -> "Plan":
        method, radius = method_for(settings), settings.smoothing or 0
        usual = usual_smoothing(settings.spatial_bandwidth, settings.kernel)
        boldness = max(1.0, radius / max(1.0, usual)) ** 0.5
        smoothing = smoothing_for(radius, boldness) if radius > 0.5 else None
        min_size = min(settings.min_size, height * width)
        contrast = _STANDING_OUT * (2 if settings.kernel == "gaussian" else 1)
        minimum = Minimum(
            min_size, max(min_size, smoothing.speck_size if smoothing else 1), contrast
        )
        return cls(_layout(height, width, method), method, minimum, smoothing)

    def climbed_on(self, area: Box) -> Box:
        """The pixels that `climb_area` needs."""
        return area.grown(self.method.margin).clipped(self.layout.whole)

    def smoothed_with(self, area: Box) -> Box:
        """The whole blocks that `smoothed_regions` needs as a patchwork."""
        return area.grown(self.layout.side).clipped(self.layout.whole)


def _layout(height: int, width: int, method: Method) -> Layout:
    """A small picture is cut in two, since more blocks would cost more to start than they save."""
    if max(height, width) > _SMALL_SIDE or method.cell == 1:
        return Layout(height, width, method.block, method.block)
    half = -(-max(height, width) // (2 * method.cell)) * method.cell
    return Layout(height, width, *((half, width) if height > width else (height, half)))


class ClimbedBlock(NamedTuple):
    owners: Ints  # (H, W): each pixel's point; -1 if transparent
    modes: Modes
    groups: BlockGroups


def _each(
    blocks: Sequence[Box], work: Callable[[int, Box], Value], pool: ThreadPool
) -> list[Value]:
    """Large blocks go first, so that threads finish together."""
    order = sorted(range(len(blocks)), key=lambda i: -blocks[i].height * blocks[i].width)
    done = pool.map(lambda turn: work(order[turn], blocks[order[turn]]), len(blocks))
    by_place = dict(zip(order, done, strict=True))
    return [by_place[i] for i in range(len(blocks))]


class _Summaries:
    """Those of the parts of blocks that lie in an area."""

    def __init__(
        self, pixels: Pixels, area: Box, plan: Plan, pool: ThreadPool, budget: Budget
    ) -> None:
        self._plan, self._features = plan, len(pixels.scale.chosen)
        boxes = plan.layout.blocks(area)
        starts = [0, *accumulate(box.height * box.width for box in boxes)]
        owners = np.empty(starts[-1], np.int32)  # one array gets large pages

        def summarise_part(i: int, box: Box) -> Part:
            own = owners[starts[i] : starts[i + 1]].reshape(box.height, box.width)
            block = plan.layout.block_of(box)
            summary = summarise(pixels, box, block, plan.method.cell, own)
            budget.spend(_COPIES_OF_A_POINT * sum(column.nbytes for column in summary.points))
            return Part(summary, box, block)

        parts = _each(boxes, summarise_part, pool)
        self._by_number = {plan.layout.number(part.box): part for part in parts}

    def of(self, block: Box) -> Summary:
        return self._by_number[self._plan.layout.number(block)].summary

    def density(self, block: Box, around: Box, room: Scratch) -> Swaths:
        layout, method = self._plan.layout, self._plan.method
        near = [self._by_number[layout.number(box)] for box in layout.blocks(around)]
        return density_of(near, block, around, method.cell, self._features, method.reach, room)


def climb_area(pixels: Pixels, area: Box, plan: Plan, pool: ThreadPool) -> list[ClimbedBlock]:
    """The modes of each block, grouped as far as the block can tell."""
    strips, budget = _strips(area, plan, pool.threads), Budget()
    pools = pool.stages(*(strip.height for strip in strips))
    blocks = [
        block
        for strip, part in zip(strips, pools, strict=True)
        for block in _climb_strip(pixels, strip, plan, part, budget)
    ]
    if len(strips) > 1:
        release_freed()  # the last summaries
    return blocks


def _strips(area: Box, plan: Plan, threads: int) -> list[Box]:
    """Rows of blocks that are climbed together. Summaries outweigh modes, so few are held."""
    layout = plan.layout
    blocks = max(_STRIP_BLOCKS, _STRIP_CELLS * plan.method.cell**2 // layout.side**2) * threads
    height = -(-blocks // layout.columns(area)) * layout.block_height
    tops = range(area.top, area.bottom, height)
    return [area._replace(top=top, bottom=min(top + height, area.bottom)) for top in tops]


def _climb_strip(
    pixels: Pixels, area: Box, plan: Plan, pool: ThreadPool, budget: Budget
) -> list[ClimbedBlock]:
    method = plan.method
    summarising, climbing = pool.stages(1, 4)
    summaries = _Summaries(pixels, plan.climbed_on(area), plan, summarising, budget)

    def climb_block(_: int, block: Box) -> ClimbedBlock:
        summary, moves, room = summaries.of(block), method.climb.most_steps > 0, new_scratch()
        density = summaries.density(block, plan.climbed_on(block), room) if moves else None
        modes = find_block_modes(summary, density, method, pool.progress, room)
        groups = group_block(summary, modes, method.cell, block, plan.layout)
        return ClimbedBlock(summary.owners, modes, groups)

    return _each(plan.layout.blocks(area), climb_block, climbing)


def group_regions(
    pixels: Pixels,
    area: Box,
    owners: Sequence[Ints],
    groups: Sequence[Ints],
    plan: Plan,
    pool: ThreadPool,
) -> list[BlockRegions]:
    """From each block's owners and its `final_groups`."""
    # The shortcut would cost measured pictures a hundredth in the error of their means.
    joins_lone = pixels.scale.is_colour and plan.minimum.size > FEW_PIXELS

    def find_regions(i: int, block: Box) -> BlockRegions:
        room = new_scratch()
        window = pixels.window(block, room)
        return block_regions(
            window, owners[i], groups[i], block, plan.layout, plan.minimum, joins_lone, room
        )

    return _each(plan.layout.blocks(area), find_regions, pool)


def smoothed_regions(
    pixels: Pixels, area: Box, rough: Patchwork, plan: Plan, pool: ThreadPool
) -> list[BlockRegions]:
    """Smoothing can cut a segment apart or leave it too small, so its regions are found anew."""
    models, smoothing = models_of(rough.moments), plan.smoothing
    assert smoothing is not None
    if not pixels.scale.is_colour:
        smoothing = smoothing._replace(pliancy=smoothing.pliancy * _MEASURED_PLIANCY, tooth_reach=0)

    def find_regions(_: int, block: Box) -> BlockRegions:
        room = new_scratch()
        window = pixels.window(block, room)
        image = smoothed_block(window, rough, models, block, smoothing, room)
        found = block_regions(
            window, image, AS_THEY_ARE, block, plan.layout, plan.minimum, False, room
        )
        groups = found.seam.regions.open_groups
        groups[groups >= 0] = rough.segments[groups[groups >= 0]]  # as other areas know them
        return found

    return _each(plan.layout.blocks(area), find_regions, pool)


class Climbed(NamedTuple):
    """A whole picture's modes, and each point's group, block by block."""

    layout: Layout
    owners: list[Ints]
    modes: list[Modes]
    groups: list[Ints]


def climb_picture(pixels: Pixels, plan: Plan, pool: ThreadPool) -> Climbed:
    blocks = climb_area(pixels, plan.layout.whole, plan, pool)
    joined = join_open_groups([block.groups.open for block in blocks], plan.layout)
    owners, modes, groups = zip(*blocks, strict=True)
    return Climbed(plan.layout, [*owners], [*modes], [*map(final_groups, groups, joined)])


def segment_picture(pixels: Pixels, climbed: Climbed, plan: Plan, pool: ThreadPool) -> Patchwork:
    def sewn_together(blocks: list[BlockRegions]) -> Patchwork:
        stitches = sew([block.seam for block in blocks], plan.layout, plan.minimum)
        return patchwork([*map(sewn, blocks, stitches)], whole, plan.layout)

    whole, (grouping, smoothing) = plan.layout.whole, pool.stages(1, plan.smoothing is not None)
    rough = sewn_together(
        group_regions(pixels, whole, climbed.owners, climbed.groups, plan, grouping)
    )
    if plan.smoothing is None:
        return rough
    return sewn_together(smoothed_regions(pixels, whole, rough, plan, smoothing))


def path_to_mode(pixels: Pixels, x: int, y: int, plan: Plan) -> tuple[Floats, Floats]:
    """The (x, y) and the features at each step of one pixel's own climb."""
    cell = plan.method.cell
    start = Box(
        y // cell * cell, y // cell * cell + cell, x // cell * cell, x // cell * cell + cell
    )
    around = plan.climbed_on(start)
    summaries = _Summaries(pixels, around, plan, ThreadPool(), Budget())
    pixel, owners = Box(y, y + 1, x, x + 1), np.empty((1, 1), np.int32)
    own, room = summarise(pixels, pixel, plan.layout.whole, 1, owners).points, new_scratch()
    density = summaries.density(plan.layout.whole, around, room)
    return path_from(own, density, plan.method, room)
