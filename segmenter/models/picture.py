"""The models' work on one picture, which is done once and kept as long as the picture is."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from threading import Lock
from typing import TYPE_CHECKING, Any

import numpy as np
from PIL import Image

from segmenter.arrays import Bytes, Floats
from segmenter.errors import MissingExtraError
from segmenter.models.catalogue import DINO, HOW_TO_INSTALL, SAM
from segmenter.models.store import folder_of
from segmenter.progress import Progress
from segmenter.segmentation.pretrained import Cue, Masks, Patches

if TYPE_CHECKING:
    from segmenter.models.networks import Dino, Embedding, Sam

_PATCHES, _PATCH_SIDE = 800, 14  # what the merge cost was fitted on; DINOv2's pixels
_SAM_SIDE = 1024
_reading = Lock()  # a network that reads a picture takes all the cores, and carries our hooks


class PictureModels:
    """What `segmentation.pretrained.Pretrained` describes."""

    def __init__(self, rgb: Bytes, alpha: Bytes | None) -> None:
        self._rgb, self._alpha = rgb, alpha
        self._patches: Patches | None = None
        self._embedding: Embedding | None = None

    @property
    def has_patches(self) -> bool:
        return self._patches is not None

    def patches(self, progress: Progress) -> Patches:
        if self._patches is None:
            with _turn(progress):
                if self._patches is None:
                    height, width = self._rgb.shape[:2]
                    scale = math.sqrt(_PATCHES / (width * height))
                    size = [_PATCH_SIDE * _cells(side * scale) for side in (width, height)]
                    rgb = self._resized(size[0], size[1], Image.Resampling.BICUBIC)
                    self._patches = dino().patches(rgb, progress)
        return self._patches

    def embedding(self, progress: Progress) -> "Embedding":
        if self._embedding is None:
            with _turn(progress):
                if self._embedding is None:
                    rgb = self._resized(_SAM_SIDE, _SAM_SIDE, Image.Resampling.BILINEAR)
                    self._embedding = sam().embedding(rgb, progress)
        return self._embedding

    def masks(
        self, cues: list[Cue], before: Floats | None, progress: Progress, *, several: bool = False
    ) -> Masks:
        embedding = self.embedding(progress)
        return sam().masks(embedding, cues, before, several=several)

    def _resized(self, width: int, height: int, method: Image.Resampling) -> Bytes:
        image = Image.fromarray(self._rgb)
        if self._alpha is not None:  # hidden colours have no part
            grey = Image.new("RGB", image.size, "grey")
            image = Image.composite(image, grey, Image.fromarray(self._alpha))
        return np.asarray(image.resize((width, height), method, reducing_gap=3))


def _cells(side: float) -> int:
    return min(max(round(side), 2), _PATCHES // 2)


@contextmanager
def _turn(progress: Progress) -> Iterator[None]:
    while not _reading.acquire(timeout=0.02):
        progress.check()
    try:
        yield
    finally:
        _reading.release()


@cache
def dino() -> "Dino":
    folder = folder_of(DINO)
    network: Dino = _networks().Dino(folder)
    return network


@cache
def sam() -> "Sam":
    folder = folder_of(SAM)
    network: Sam = _networks().Sam(folder)
    return network


def _networks() -> Any:
    try:
        return import_module("segmenter.models.networks")
    except (ImportError, OSError) as error:  # a library of PyTorch's that doesn't load
        raise MissingExtraError(f"PyTorch doesn't start ({error}). {HOW_TO_INSTALL}") from error
