"""The engine's passes, on tiles of whole blocks. Only seams come back to this process."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from segmenter.core.blocks import Box, Layout
from segmenter.core.engine import Plan, climb_area, group_regions, smoothed_regions
from segmenter.core.features import Pixels
from segmenter.core.meanshift.grouping import OpenGroups, final_groups, join_open_groups
from segmenter.core.regions.absorb import Minimum
from segmenter.core.regions.components import BlockRegions, Seam
from segmenter.core.regions.sewing import Patchwork, SewnBlock, patchwork, sew, sewn
from segmenter.core.runtime.threads import ThreadPool
from segmenter.core.scale import Scale
from segmenter.errors import InputError
from segmenter.progress import Progress
from segmenter.scenes.scene import Scene
from segmenter.scenes.scheduling import Value, Work, Workers
from segmenter.scenes.scratch import Layer
from segmenter.segmentation.features import pixels_of


@dataclass(frozen=True)
class Tiles:
    """A scene, cut up. It is small, and goes with every task."""

    scene: Scene
    plan: Plan
    scale: Scale
    blocks: int  # along a tile's side

    @property
    def grid(self) -> Layout:
        height, width, high, wide = self.plan.layout
        return Layout(height, width, high * self.blocks, wide * self.blocks)

    @property
    def boxes(self) -> list[Box]:
        return self.grid.blocks(self.grid.whole)

    def layer(self, name: str) -> Layer:
        return Layer(self.scene.scratch, name, self.grid)

    def pixels(self, area: Box) -> Pixels:
        return pixels_of(self.scene.picture(area), self.scale, area.top, area.left)

    def put(self, name: str, tile: Box, items: Sequence[object]) -> None:
        self.scene.scratch.put(name, self.grid.number(tile), items)

    def get(self, name: str, tile: Box, index: int = 0) -> Any:
        return self.scene.scratch.get(name, self.grid.number(tile), index)

    def of_blocks(self, name: str, area: Box) -> list[Any]:
        """What was put for each block of an area, whichever tiles they lie in."""
        layout, items = self.plan.layout, []
        for block in layout.blocks(area):
            row, column = divmod(layout.number(block), layout.columns(layout.whole))
            columns = min(self.blocks, layout.columns(layout.whole) - column + column % self.blocks)
            items.append(self.get(name, block, row % self.blocks * columns + column % self.blocks))
        return items

    def gathered(
        self, work: Work[list[Value]], workers: Workers, progress: Progress
    ) -> list[Value]:
        """What a pass gives for each block, in the order of the picture's blocks."""
        layout = self.plan.layout
        found: dict[int, Value] = {}
        for tile, items in zip(self.boxes, workers.map(work, self.boxes, progress), strict=True):
            found.update(zip(map(layout.number, layout.blocks(tile)), items, strict=True))
        return [found[number] for number in range(len(found))]

    def deal(self, name: str, items: Sequence[object]) -> None:
        """Put one item for each of the picture's blocks."""
        layout = self.plan.layout
        for tile in self.boxes:
            self.put(name, tile, [items[layout.number(block)] for block in layout.blocks(tile)])


@dataclass(frozen=True)
class Sewn:
    """A scene's segments, which lie in scratch files block by block."""

    tiles: Tiles
    name: str
    count: int

    @classmethod
    def of(
        cls,
        tiles: Tiles,
        name: str,
        find: Callable[[Box, ThreadPool], list[BlockRegions]],
        minimum: Minimum,
        workers: Workers,
        progress: Progress,
    ) -> "Sewn":
        """Find each tile's regions, and sew them."""
        seams = tiles.gathered(partial(_keep_regions, tiles, name, find), workers, progress)
        if sum(seam.total for seam in seams) > np.iinfo(np.int32).max:
            raise InputError(
                f"Can't segment {tiles.scene.corner.path or 'the array'}: it has more segments "
                "than labels can count. Use a larger minimum size."
            )
        stitches = sew(seams, tiles.plan.layout, minimum)
        tiles.deal(f"{name}_stitches", stitches)
        return cls(tiles, name, stitches[-1].stop)

    def blocks(self, area: Box) -> list[SewnBlock]:
        stitches = self.tiles.of_blocks(f"{self.name}_stitches", area)
        return [*map(sewn, self.tiles.of_blocks(self.name, area), stitches)]

    def patchwork(self, area: Box) -> Patchwork:
        return patchwork(self.blocks(area), area, self.tiles.plan.layout)

    def owned(self, tile: Box) -> list[range]:
        """For each row of a tile's blocks, the indices of the segments that first appear there."""
        stitches = self.tiles.of_blocks(f"{self.name}_stitches", tile)
        columns = self.tiles.plan.layout.columns(tile)
        ends = zip(stitches[::columns], stitches[columns - 1 :: columns], strict=True)
        return [range(first.start, last.stop) for first, last in ends]


def segment_tiles(tiles: Tiles, workers: Workers, progress: Progress) -> Sewn:
    """As `climb_picture` and then `segment_picture`."""
    plan, scratch = tiles.plan, tiles.scene.scratch
    climbing, grouping, smoothing = progress.stages(4, 1, 1.5 * (plan.smoothing is not None))
    waiting = tiles.gathered(partial(_climb, tiles), workers, climbing)
    tiles.deal("joined", join_open_groups(waiting, plan.layout))
    del waiting
    rough = Sewn.of(tiles, "rough", partial(_group, tiles), plan.minimum, workers, grouping)
    scratch.discard("climbed", "joined")
    if plan.smoothing is None:
        return rough
    smooth = Sewn.of(tiles, "smooth", partial(_smooth, rough), plan.minimum, workers, smoothing)
    scratch.discard("rough")
    return smooth


def _climb(tiles: Tiles, tile: Box, pool: ThreadPool) -> list[OpenGroups]:
    blocks = climb_area(tiles.pixels(tiles.plan.climbed_on(tile)), tile, tiles.plan, pool)
    tiles.put("climbed", tile, [(block.owners, block.groups) for block in blocks])
    return [block.groups.open for block in blocks]


def _group(tiles: Tiles, tile: Box, pool: ThreadPool) -> list[BlockRegions]:
    owners, undecided = zip(*tiles.of_blocks("climbed", tile), strict=True)
    groups = [*map(final_groups, undecided, tiles.of_blocks("joined", tile))]
    return group_regions(tiles.pixels(tile), tile, owners, groups, tiles.plan, pool)


def _smooth(rough: Sewn, tile: Box, pool: ThreadPool) -> list[BlockRegions]:
    tiles = rough.tiles
    around = rough.patchwork(tiles.plan.smoothed_with(tile))
    return smoothed_regions(tiles.pixels(tile), tile, around, tiles.plan, pool)


def _keep_regions(
    tiles: Tiles, name: str, find: Work[list[BlockRegions]], tile: Box, pool: ThreadPool
) -> list[Seam]:
    blocks = find(tile, pool)
    tiles.put(name, tile, blocks)
    return [block.seam for block in blocks]
