"""Segmenting, merging and the views."""

import numpy as np

import segmenter
from segmenter.ahead.exercises import Need, exercise, photograph, segmented
from segmenter.core.engine import Plan, smoothed_regions
from segmenter.core.regions.absorb import Moments
from segmenter.core.regions.runs import Runs
from segmenter.core.regions.sewing import Patchwork, sew
from segmenter.core.runtime.threads import ThreadPool
from segmenter.segmentation.features import pixels_of, scale_for
from segmenter.segmentation.survey import Units
from segmenter.settings import Settings


@exercise(Need.AT_ONCE)
def regions() -> None:
    """The engine's second half comes first, since whoever is waiting is compiling the other."""
    picture, settings = segmenter.Picture(photograph()), Settings(8, 16, 20)
    pixels = pixels_of(picture, scale_for(Units.of(picture), np.zeros(3), settings))
    plan = Plan.of(picture.height, picture.width, settings)
    height, whole = picture.height, plan.layout.whole
    ends, starts = np.full(height, picture.width, np.int32), np.arange(height + 1, dtype=np.int32)
    runs = Runs(ends, np.zeros(height, np.int32), starts)
    moments = Moments(np.ones(1, np.int64), np.zeros((1, 4), np.float32), np.zeros(1, np.float32))
    rough = Patchwork(whole, runs, np.zeros(1, np.int32), moments)
    blocks = smoothed_regions(pixels, whole, rough, plan, ThreadPool())
    sew([block.seam for block in blocks], plan.layout, plan.minimum)
    segmenter.Result(picture, settings, runs, 1).image()


@exercise(Need.AT_ONCE)
def segments() -> None:
    segmented().image()
    segmented().labels.max()
    segmenter.segment(photograph(), 8, smoothing=8)  # as a large picture's, which trims teeth


@exercise(Need.SOON)
def merging() -> None:
    segmented().merged(count=5).image()
    segmenter.segment(photograph(), 1, 1, 1).merged(count=5)  # so many that some merge cheaply


@exercise(Need.SOON)
def views() -> None:
    for view in "boundaries", "distinct", "filtered":
        segmenter.png_bytes(segmented(), view=view)


@exercise(Need.SOON)
def bands() -> None:
    for kind, count in (np.uint16, 1), (np.uint8, 4), (np.float32, 6), (np.int16, 1):
        segmenter.segment(_measured(kind, count), 4, smoothing=2).image()


def _measured(kind: type, count: int) -> segmenter.Picture:
    return segmenter.Picture.from_bands(
        np.tile(segmented().picture.rgb, 2)[..., :count].astype(kind)
    )


@exercise(Need.RARELY)
def other_climbs() -> None:
    for count in 4, 6:
        segmenter.segment(_measured(np.uint16, count), kernel="gaussian")
    segmented().path(1, 1)
    segmenter.segment(photograph(), kernel="gaussian")
    segmenter.find_modes(photograph(), exact=True)
