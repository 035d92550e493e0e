"""BSDS500 training photographs, varied at random."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageEnhance

from segmenter.arrays import Bytes

Photograph = tuple[Bytes, Bytes]  # pixels, and a stack of people's label images


def paths(shared: Path) -> list[Path]:
    return sorted(Path(shared, "bsds500", "train").glob("*.jpg"))


def read(shared: Path) -> list[Photograph]:
    return [
        (np.asarray(Image.open(path)), np.load(path.with_suffix(".npz"))["humans"].astype(np.uint8))
        for path in paths(shared)
    ]


def varied(
    photograph: Photograph, random: np.random.Generator, *, mirror: bool = True
) -> Photograph:
    """The photograph rescaled, perhaps mirrored or softened, in other light."""
    rgb, humans = photograph
    height, width = rgb.shape[:2]
    image = Image.fromarray(rgb)
    scale = random.uniform(0.75, 1.3)
    size = [max(320, 2 * round(side * scale * random.uniform(0.45, 0.55))) for side in image.size]
    if random.random() < 0.1:
        image = image.reduce(2)
    image = image.resize((size[0], size[1]), Image.Resampling.LANCZOS)
    image = ImageEnhance.Color(image).enhance(random.uniform(0.7, 1.3) * (random.random() > 0.04))
    gains = random.uniform(0.92, 1.0, 3) * random.uniform(0.7, 1.0)
    tones = 255 * np.linspace(0, 1, 256) ** random.uniform(0.8, 1.25)
    rgb = np.asarray(image.point(np.rint(gains[:, None] * tones).astype(int).ravel().tolist()))
    ys = ((np.arange(size[1]) + 0.5) * height / size[1]).astype(int)
    xs = ((np.arange(size[0]) + 0.5) * width / size[0]).astype(int)
    if random.random() < 0.5 and mirror:
        rgb, xs = rgb[:, ::-1], xs[::-1]
    return np.ascontiguousarray(rgb), humans.take(ys, axis=1).take(xs, axis=2)
