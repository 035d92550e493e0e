"""Fit the network that finds a matte: python -m training.fit_matte SHARED_FOLDER

It sees only drawn figures, with textures from objects/coco, and selections of them that are a
little off. It takes about four minutes on one core.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
import torch
from numpy.random import Generator
from PIL import Image
from torch import Tensor

from segmenter.arrays import Bytes, Floats
from segmenter.core.filters import doubled
from segmenter.core.matting.blocks import TILE
from segmenter.core.matting.cues import CUES, Crop, cues_of
from segmenter.core.matting.opacity import WEIGHTS_FILE
from training.composites import SIDE, Figure, blurred, composite, figure, waves
from training.unet import Example, Network, UNet, fit

WIDTHS = (16, 16, 24)
STEPS = 2800
_HALF = SIDE // 2
_TILES = _HALF // TILE
_CORNERS = TILE * np.argwhere(np.ones((_TILES, _TILES))).astype(np.int32, order="C")
_ROWS, _COLUMNS = np.mgrid[:SIDE, :SIDE].astype(np.float32)


def _selection(opacity: Floats, slack: float, sigma: float, random: Generator) -> Floats:
    """The figure as a selection has it: without its finest parts, and up to a few pixels off."""
    error = random.choice([0, 0, 0.5, 1, 1.5]) + 3 * slack * random.uniform(0.3, 1)
    smooth = blurred(opacity, sigma + 1.5 * slack)
    if error:
        down, across = (np.float32(error) * waves(random, random.integers(3, 16)) for _ in range(2))
        smooth = cv2.remap(
            smooth, _COLUMNS + across, _ROWS + down, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE
        )
    return np.float32(smooth > 0.5 + np.clip(random.normal(0, 0.1 * error), -0.3, 0.3))


def _example(crop: Crop, opacity: Floats, start: int) -> Example:
    tiles = cues_of(crop, _CORNERS + np.int32(start)).reshape(_TILES, _TILES, TILE, TILE, CUES)
    part = np.s_[start : start + _HALF, start : start + _HALF]
    return tiles.swapaxes(1, 2).reshape(_HALF, _HALF, CUES), np.dstack(
        [opacity[part], crop.guess[part]]
    )


def _both_levels(
    shape: Figure, photographs: list[Bytes], network: Network, random: Generator
) -> list[Example]:
    """The picture at half size, then its middle at full size with the network's first answer."""
    rgb, opacity = composite(shape, photographs, random)
    slack, widened = random.choice([0, 0, 0, 0.5, 1]), np.zeros_like(opacity)
    sigma = random.uniform(0.7, 3)
    if random.random() < 0.15:
        sigma = random.uniform(2, 7)
        doubt = np.float32(abs(opacity - (blurred(opacity, sigma) > 0.5)) > 0.1)
        widened = np.float32(blurred(doubt, random.uniform(2, 7)) > 0.03)
    mask = _selection(opacity, slack, sigma, random)
    if random.random() < 0.06:  # where the picture has no edge, the selection stands
        rgb = composite(shape._replace(opacity=np.ones_like(opacity)), photographs, random)[0]
        opacity = (2.2 * blurred(mask, 1.3) - 0.6).clip(0, 1)
    small_rgb, small_mask, small_widened, small_opacity = (
        cv2.resize(plane, (_HALF, _HALF), interpolation=cv2.INTER_AREA)
        for plane in (rgb, mask, widened, opacity)
    )
    crop = Crop(
        small_rgb, small_mask, small_mask, small_widened, np.ones_like(small_mask), slack, True
    )
    first = _example(crop, small_opacity, 0)
    found = (255 * (small_mask + network(first[0][None])[0]).clip(0, 1) + 0.5).astype(np.uint8)
    crop = Crop(
        rgb, mask, doubled(found, 0, 0, mask.shape), widened, np.ones_like(mask), slack, False
    )
    return [first, _example(crop, opacity, _HALF // 2)]


def _loss(change: Tensor, wanted: Tensor) -> Tensor:
    """The error in opacity and in its slopes. Overshooting a clear or solid pixel is no error."""
    opacity, found = wanted[:, 0], wanted[:, 1] + change
    beyond = (found < 0) & (opacity < 0.01) | (found > 1) & (opacity > 0.99)
    error = (found - opacity) * ~beyond
    slopes = error.diff(dim=1).abs().mean() + error.diff(dim=2).abs().mean()
    misses = (error.square() + 0.02**2).sqrt().mean() / 2 + error.abs().mean() / 2
    return 10 * (misses + error.square().mean() + slopes / 4)


def train(shared: Path, network: UNet, steps: int = STEPS, rate: float = 0.02) -> None:
    random = np.random.default_rng(steps)
    paths = sorted((shared / "objects" / "coco" / "images").glob("*.jpg"))
    photographs = [np.asarray(Image.open(path).convert("RGB")) for path in paths]
    figures: list[Figure] = []

    def examples_from(current: Network) -> Iterator[Example]:
        while True:
            if len(figures) < 100 or random.random() < 0.2:
                figures.append(figure(random))
            yield from _both_levels(
                figures[random.integers(len(figures))], photographs, current, random
            )

    fit(network, examples_from, _loss, WEIGHTS_FILE, steps=steps, uses=4, rate=rate)


if __name__ == "__main__":
    torch.manual_seed(0)
    train(Path(sys.argv[1]), UNet(CUES, WIDTHS))
