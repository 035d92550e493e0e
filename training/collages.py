"""Pictures of things with rods, wheels, railings and lines, whose every pixel is known.

COCO's outlines are too rough to show such parts, so they are drawn onto its objects, and those are
laid over other photographs.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator
from PIL import Image

from segmenter.arrays import Bools, Bytes, Floats
from training import photographs
from training.composites import blurred, waves
from training.simulation import depth_in, regions_of

_SIZES = (854, 480), (854, 480), (854, 480), (720, 560), (520, 780), (600, 400)
_DRAWN = 2  # things are drawn this many times as large, and reduced
_SUBPIXELS = 4  # bits of OpenCV's coordinates
_COVERED = 0.42  # of a pixel that counts as the thing's: people outline an edge on its outside


class Outlined(NamedTuple):
    rgb: Bytes
    mask: Bools


class Thing(NamedTuple):
    mask: Bools
    is_exact: bool  # drawn, rather than outlined by a person


class _Sketch:
    """A layer, with colours multiplied by their opacity. `solid` is what a person would outline."""

    def __init__(self, shape: tuple[int, int], random: Generator) -> None:
        self.random = random
        self.rgba = np.zeros((_DRAWN * shape[0], _DRAWN * shape[1], 4), np.uint8)
        self.solid = np.zeros(self.rgba.shape[:2], np.uint8)

    def line(self, points: Floats, width: float, colour: Floats, opacity: float = 1) -> None:
        path = [np.int32(points * _DRAWN * 2**_SUBPIXELS)]
        thickness = max(1, round(_DRAWN * width) - 1)  # smoothing adds one
        rgba = (opacity * np.append(colour, 255)).tolist()
        cv2.polylines(self.rgba, path, False, rgba, thickness, cv2.LINE_AA, _SUBPIXELS)
        if opacity > 0.3:
            cv2.polylines(self.solid, path, False, 255, max(thickness, 2), cv2.LINE_AA, _SUBPIXELS)
        if width > 3 and self.random.random() < 0.6:  # a highlight, or a shaded side
            path[0] += np.int32(self.random.normal(0, 0.13, 2) * thickness * 2**_SUBPIXELS)
            rgba = [*(colour + self.random.normal(0, 50)).clip(0, 255), 255]
            cv2.polylines(self.rgba, path, False, rgba, thickness // 3, cv2.LINE_AA, _SUBPIXELS)

    def curve(self, start: Floats, heading: float, length: float, bend: float) -> Floats:
        headings = heading + self.random.normal(bend * self.random.normal(), bend, 9).cumsum()
        steps = np.stack([np.cos(headings), np.sin(headings)], axis=1) * length / 9
        return start + np.vstack([[0, 0], steps.cumsum(axis=0)])


def _between(random: Generator, least: float, most: float) -> float:
    return float(np.exp(random.uniform(np.log(least), np.log(most))))


def _add_rods(sketch: _Sketch, root: Floats, heading: float, paints: Floats) -> None:
    random, width = sketch.random, _between(sketch.random, 1.5, 14)
    stem = sketch.curve(root, heading, random.uniform(25, 110), random.choice([0, 0.05, 0.15]))
    for _ in range(random.integers(6)):
        start, turned = stem[random.integers(3, 10)], heading + random.normal(0, 1.2)
        branch = sketch.curve(start, turned, _between(random, 4, 60), random.choice([0, 0.2]))
        sketch.line(branch, max(1, width * _between(random, 0.3, 1.6)), random.choice(paints))
    sketch.line(stem, width, paints[0])


def _add_wheel(sketch: _Sketch, root: Floats, heading: float, paints: Floats) -> None:
    random, radius = sketch.random, sketch.random.uniform(15, 55)
    hub = sketch.curve(root, heading, radius * random.uniform(0.8, 1.6), 0)[-1]
    turns = np.linspace(0, 2 * np.pi, 41)
    rim = hub + radius * np.stack([np.cos(turns) * random.uniform(0.5, 1), np.sin(turns)], axis=1)
    faintness = random.uniform(0, 0.25)
    for end in rim[::2]:
        sketch.line(np.array([hub, end]), 0.5, paints[1], faintness)
    sketch.line(rim, random.uniform(2.5, 9), paints[0])
    for _ in range(random.integers(1, 4)):
        strut = np.array([root + random.normal(0, 9, 2), hub])
        sketch.line(strut, random.uniform(1.5, 7), random.choice(paints))


def _add_railing(sketch: _Sketch, root: Floats, heading: float, paints: Floats) -> None:
    random, height = sketch.random, sketch.random.uniform(15, 55)
    foot = sketch.curve(root, heading + random.choice([-1.6, 1.6]), random.uniform(40, 170), 0.02)
    top = foot + sketch.curve(np.zeros(2), heading, height, 0)[-1]
    for post in np.flatnonzero(random.random(10) < 0.65):
        ends = np.array([foot[post], top[post] + random.normal(0, 2, 2)])
        sketch.line(ends, _between(random, 1, 4), random.choice(paints[:2]))
    for bar in foot, top:
        sketch.line(bar, _between(random, 2, 8), paints[0])


def _add_lines(sketch: _Sketch, root: Floats, heading: float, paints: Floats) -> None:
    random, length = sketch.random, sketch.random.uniform(50, 330)
    for _ in range(random.integers(1, 5)):
        start, turned = root + random.normal(0, 5, 2), heading + random.normal(0, 0.2)
        line = sketch.curve(start, turned, length, random.choice([0, 0.01, 0.04]))
        sketch.line(
            line, random.uniform(0.8, 2), random.choice(paints[:2]), random.uniform(0.35, 1)
        )


def _add_fur(sketch: _Sketch, root: Floats, heading: float, paints: Floats) -> None:
    random, length = sketch.random, sketch.random.uniform(10, 30)
    for _ in range(random.integers(10, 60)):
        start, turned = root + random.normal(0, 7, 2), heading + random.normal(0, 0.4)
        hair = sketch.curve(start, turned, length * random.uniform(0.5, 1), 0.08)
        sketch.line(hair, 1, (paints[0] * random.normal(1, 0.12)).clip(0, 255))


_PARTS = _add_rods, _add_rods, _add_rods, _add_wheel, _add_railing, _add_lines, _add_fur


def _paints(colour: Bytes, random: Generator) -> Floats:
    """A colour of the thing's own, two greys and any other, in some order."""
    greys = random.choice([20, 45, 90, 150, 205, 235], (2, 1)) + random.normal(0, 7, (2, 3))
    paints = np.vstack([colour, greys, random.uniform(20, 235, 3)]).clip(0, 255)
    return paints if random.random() < 0.4 else random.permutation(paints)


def _thing(shape: tuple[int, int], middle: Floats, source: Outlined, random: Generator) -> _Sketch:
    sketch = _Sketch(shape, random)
    body = depth_in(source.mask) > 2.5  # clear of what a rough outline takes in
    rows, columns = np.nonzero(body)
    scale = min(_DRAWN * random.uniform(110, 260) / max(np.ptp(rows), np.ptp(columns)), 2.4)
    centre = np.array([columns.mean(), rows.mean()])
    move = cv2.getRotationMatrix2D(centre.tolist(), random.normal(0, 15), scale)
    move[:, 2] += _DRAWN * middle - centre
    for _ in range(random.choice([0, 0, 2, 5])):
        at = random.integers(len(rows))
        hole = np.int32(random.normal((columns[at], rows[at]), 18 / scale, (4, 2)))
        cv2.fillConvexPoly(body.view(np.uint8), hole, 0)
    rgba = np.dstack([source.rgb, np.uint8(255 * blurred(np.float32(body), 1))])
    rgba = cv2.warpAffine(rgba, move, sketch.solid.shape[::-1])
    covered = rgba[:, :, 3] > 127
    roots = np.argwhere(covered[::3, ::3] & (depth_in(covered[::3, ::3]) < 4)) * 3
    for _ in range(random.choice([0, 2, 3, 4, 6]) if len(roots) else 0):
        y, x = random.choice(roots)
        root = np.array([x, y]) / _DRAWN
        heading = np.arctan2(*(root - middle)[::-1]) + random.normal(0, 0.4)
        random.choice(_PARTS)(sketch, root, heading, _paints(rgba[y, x, :3], random))
    rgba[:, :, 3] = 255
    cv2.copyTo(rgba, covered.view(np.uint8), sketch.rgba)
    sketch.solid[covered] = 255
    return sketch


def _clutter(rgb: Floats, count: int, random: Generator) -> _Sketch:
    """Poles, twigs and wires that belong to nothing."""
    sketch = _Sketch(rgb.shape[:2], random)
    for _ in range(count):
        y, x = random.integers(rgb.shape[:2])
        add = random.choice([_add_rods, _add_rods, _add_lines, _add_railing])
        add(sketch, np.array([x, y]), random.uniform(0, 7), _paints(rgb[y, x], random))
    return sketch


def _lay(sketch: _Sketch, rgb: Floats, things: list[Thing]) -> Bools:
    """Put the sketch over the picture, as a camera might show it, and over the things in that."""
    random, size = sketch.random, rgb.shape[1::-1]
    rgba, solid = (
        np.float32(cv2.resize(plane, size, interpolation=cv2.INTER_AREA))
        for plane in (sketch.rgba, sketch.solid)
    )
    grain = cv2.resize(waves(random, 60), size, interpolation=cv2.INTER_LINEAR)
    rgba[:, :, :3] *= 1 + np.float32(random.uniform(0, 0.12)) * grain[:, :, None]
    rgba = blurred(rgba, random.choice([0, 0, 0.5, 0.7, 1.1]))
    if random.random() < 0.2:  # it moves
        smear = (int(random.choice([3, 3, 5, 7])), 1)
        rgba, solid = cv2.blur(rgba, smear), np.maximum(solid, cv2.blur(solid, smear))
    opacity = rgba[:, :, 3] / 255
    if random.random() < 0.3:
        shadow = np.roll(blurred(opacity, random.uniform(1, 4)), random.integers(-6, 7, 2), (0, 1))
        rgb *= 1 - np.float32(random.uniform(0.2, 0.6)) * shadow[:, :, None]
    rgb[:] = rgba[:, :, :3] + (1 - opacity[:, :, None]) * rgb
    mask: Bools = solid > 255 * _COVERED
    for thing in things:
        thing.mask[mask] = False
    return mask


def _backdrop(
    sources: list[Outlined], size: tuple[int, int], random: Generator
) -> tuple[Floats, list[Thing]]:
    """One, two or four photographs side by side, and the things that people outlined in them."""
    rgb, things = np.empty((*size[::-1], 3), np.float32), []
    across, down = [(1, 1), (2, 1), (2, 2)][random.choice(3, p=[0.45, 0.15, 0.4])]
    width, height = size[0] // across, size[1] // down
    for row, column in np.ndindex(down, across):
        source, mask = sources[random.integers(len(sources))], np.zeros(size[::-1], np.bool_)
        part = np.s_[row * height : (row + 1) * height, column * width : (column + 1) * width]
        rgb[part] = Image.fromarray(source.rgb).resize((width, height), Image.Resampling.LANCZOS)
        mask[part] = cv2.resize(np.float32(source.mask), (width, height)) > 0.5
        if across > 1:  # enlarged, the outline would be too rough
            things.append(Thing(mask, is_exact=False))
    return rgb, things


def _collage(
    sources: list[Outlined], bodies: list[Outlined], random: Generator
) -> tuple[Bytes, list[Thing]]:
    size = _SIZES[random.integers(len(_SIZES))]
    rgb, things = _backdrop(sources, size, random)
    things = things[:2]
    _lay(_clutter(rgb, random.integers(7), random), rgb, things)
    for _ in range(round(size[0] * size[1] / 90_000)):
        room = depth_in(
            ~np.any([np.zeros(size[::-1], np.bool_), *(t.mask for t in things)], axis=0)
        )
        middle = np.array(np.unravel_index(np.argmax(room * random.random(room.shape)), room.shape))
        sketch = _thing(size[::-1], middle[::-1], bodies[random.integers(len(bodies))], random)
        things.append(Thing(_lay(sketch, rgb, things), is_exact=True))
    _lay(_clutter(rgb, random.integers(4), random), rgb, things)
    rgb = blurred(rgb, random.choice([0, 0, 0.5]))
    if random.random() < 0.3:
        rgb += np.float32(random.uniform(0.2, 0.8)) * (rgb - blurred(rgb, 1.2))
    rgb += random.standard_normal((*size[::-1], 1), np.float32) * np.float32(random.uniform(0, 2))
    quality = [cv2.IMWRITE_JPEG_QUALITY, int(random.integers(78, 99))]
    saved = cv2.imencode(".jpg", np.uint8(rgb[:, :, ::-1].clip(0, 255)), quality)[1]
    return cv2.imdecode(saved, cv2.IMREAD_COLOR_RGB), [t for t in things if t.mask.sum() > 1500]


def collages(shared: Path, random: Generator) -> Iterator[tuple[Bytes, list[Thing]]]:
    """Endless pictures from objects/coco and bsds500/train, and the things in each."""
    folder, coco, regions = shared / "objects" / "coco", [], []
    for path in sorted((folder / "masks").glob("*.png")):
        rgb = np.asarray(Image.open(folder / "images" / f"{path.stem}.jpg").convert("RGB"))
        coco.append(Outlined(rgb, np.asarray(Image.open(path)) == 255))
    for rgb, humans in photographs.read(shared):
        inner = [m for m in regions_of(humans[0]) if m[1:-1, 1:-1].sum() > m.sum() - 100]
        regions += [Outlined(rgb, max(inner, key=np.sum))] if inner else []
    large = [source for source in coco if np.count_nonzero(depth_in(source.mask) > 5) > 4000]
    while True:
        yield _collage(large + 6 * regions, large + 2 * regions, random)
