"""The first pass: a scene is decoded once, into scratch files, and surveyed on the way."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from segmenter.arrays import Bools, Bytes, Doubles
from segmenter.core.blocks import Box, Layout
from segmenter.core.runtime.threads import ThreadPool
from segmenter.picture import Picture
from segmenter.picture.ownership import sealed
from segmenter.picture.ranges import extremes
from segmenter.picture.sampling import sample_places
from segmenter.progress import Progress
from segmenter.reading.colours import scaled
from segmenter.scenes.scheduling import Workers
from segmenter.scenes.scratch import Layer, ScratchFolder
from segmenter.scenes.sources import Part, Source, ranges_of_sample, with_ranges
from segmenter.segmentation.survey import Survey, Units


@dataclass(frozen=True)
class Scene:
    scratch: ScratchFolder
    slabs: Layout
    corner: Picture  # one pixel, with the whole scene's bands, ranges, place and notes
    has_alpha: bool = False
    deep_type: Any = None  # that of its `deep_rgb`, if any part has one

    def layer(self, name: str) -> Layer:
        return Layer(self.scratch, name, self.slabs)

    def bands(self, box: Box) -> NDArray[Any]:
        return self.layer("bands").window(box)

    def alpha(self, box: Box) -> Bytes | None:
        if not self.has_alpha:
            return None
        return self.layer("alpha").overlay(box, np.full((box.height, box.width), 255, np.uint8))

    def picture(self, box: Box) -> Picture:
        """A part, to be segmented. Nothing shows it, so a measured one's `rgb` is left black."""
        bands, alpha, measured = sealed(self.bands(box)), self.alpha(box), self.corner.measured
        alpha = None if alpha is None or alpha.all() else sealed(alpha)
        if measured:
            black = sealed(np.zeros((box.height, box.width, 3), np.uint8))
            return Picture(black, alpha, measured=replace(measured, values=bands))
        if self.deep_type is None:
            return Picture(bands, alpha)
        deep_rgb = self.layer("deep_rgb").overlay(box, scaled(bands, self.deep_type))
        return Picture(bands, alpha, deep_rgb=sealed(deep_rgb))


class _Sample(NamedTuple):
    """The pixels of the survey that lie in a slab."""

    places: NDArray[Any]  # among all of them
    part: Part


def read_scene(
    source: Source, slabs: Layout, scratch: ScratchFolder, workers: Workers, progress: Progress
) -> tuple[Scene, Survey]:
    scene, boxes = Scene(scratch, slabs, source.corner), slabs.blocks(slabs.whole)
    requests = list(zip(boxes, source.requests(slabs), strict=True))
    samples = workers.map(partial(_read_slab, source, scene), requests, progress)
    parts = [sample.part for sample in samples]
    depths = [part.deep_rgb.dtype.type for part in parts if part.deep_rgb is not None]
    has_alpha, deep_type = any(part.alpha is not None for part in parts), next(iter(depths), None)
    scene = replace(scene, has_alpha=has_alpha, deep_type=deep_type)

    rows, columns = sample_places(*source.shape)
    pixels = rows * slabs.width + columns
    values = np.empty((pixels.size, parts[0].bands.shape[-1]), deep_type or parts[0].bands.dtype)
    valid = np.ones(pixels.size, np.bool_)
    for places, (bands, alpha, deep_rgb) in samples:
        usual = scaled(bands, deep_type) if deep_type else bands
        values[places] = usual if deep_rgb is None else deep_rgb
        valid[places] = True if alpha is None else alpha > 0
    if span := source.span:

        def find_extremes() -> Doubles:
            found = np.array(workers.map(partial(_extremes, scene), boxes, progress.part(1, 1)))
            return np.column_stack([found[..., 0].min(axis=0), found[..., 1].max(axis=0)])

        ranges = ranges_of_sample(source.shape, values, valid, find_extremes, span)
        scene = replace(scene, corner=with_ranges(scene.corner, ranges))
    patches, mask = values.reshape(*pixels.shape, -1), valid.reshape(pixels.shape)
    return scene, Survey(
        *source.shape, Units.of(scene.corner), patches, mask if has_alpha else None
    )


def _read_slab(source: Source, scene: Scene, item: tuple[Box, Any], pool: ThreadPool) -> _Sample:
    box, request = item
    part = source.read(request, pool)
    for name, values in part._asdict().items():
        if values is not None:
            scene.layer(name).put(box, values)
    rows, columns = (each.ravel() for each in np.broadcast_arrays(*sample_places(*source.shape)))
    rows, columns = rows - box.top, columns - box.left
    places = np.flatnonzero(_below(rows, box.height) & _below(columns, box.width))
    sampled: list[Any] = [x if x is None else x[rows[places], columns[places]] for x in part]
    return _Sample(places, Part(*sampled))


def _below(indices: NDArray[Any], stop: int) -> Bools:
    return (indices >= 0) & (indices < stop)


def _extremes(scene: Scene, box: Box, _: ThreadPool) -> Doubles:
    alpha = scene.alpha(box)
    return extremes(scene.bands(box), None if alpha is None else alpha > 0)
