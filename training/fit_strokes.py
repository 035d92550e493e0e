"""Fit the network that spreads a mark: python -m training.fit_strokes SHARED_FOLDER

A simulated user selects objects of objects/coco, regions of bsds500/train, and pasted and drawn
shapes, each time correcting what the network got wrong. It takes about 35 minutes on one core
that has instructions for bfloat16.
"""

import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import torch
from PIL import Image
from scipy import ndimage
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

import segmenter
from segmenter import Selection
from segmenter.arrays import Bools, Bytes, Floats, Ints
from segmenter.core.regions import spans
from segmenter.core.regions.windows import Window, shares_in
from segmenter.core.runtime.threads import ThreadPool
from segmenter.core.selection.cues import CUES, GRID
from segmenter.core.selection.edge import gained_pixels
from segmenter.core.selection.scene import Request, Scene, scene_of
from segmenter.core.selection.spread import WEIGHTS_FILE, spread
from training.simulation import depth_in, regions_of, strokes_in
from training.unet import Example, Network, UNet, fit

WIDTHS = (32, 32, 64, 64, 96)
STEPS = 18000
HELD_OUT = 8  # one photograph in so many is left for choosing settings
Task = tuple[Scene, list[Ints]]  # a picture, and the spans of the objects in it


def _task(rgb: Bytes, objects: list[Bools]) -> Task:
    result = segmenter.segment(rgb, threads=1)
    scene = scene_of(result.guide, result.runs, result.count, result.tree)
    return scene, [spans.of_mask(area) for area in objects]


def _objects_in(labels: Ints, random: np.random.Generator) -> Iterator[Bools]:
    """What stands clear of the frame; and some regions that touch, since people outline parts."""
    regions = regions_of(labels, smallest=0.005)
    rim = np.pad(np.zeros(np.array(labels.shape) - 2, bool), 1, constant_values=True)
    framed = np.bincount(labels[rim], minlength=labels.max() + 1) / rim.sum()
    odds = np.array([np.sqrt(area.mean()) / (0.05 + area[rim].mean()) for area in regions])
    things, count = ndimage.label(framed[labels] < 0.04)
    yield from (things == n for n in range(1, count + 1) if 0.004 < (things == n).mean() < 0.6)
    for _ in range(1 if regions else 0):
        area = regions[random.choice(len(regions), p=odds / odds.sum())]
        for _ in range(random.choice([0, 2, 8])):
            touching = labels[cv2.dilate(area.view(np.uint8), None) > area]
            touching = touching[framed[touching] < 0.06]
            if len(touching):
                area = area | np.isin(labels, random.choice(touching, 3))
        if area.mean() < 0.75:
            yield area


def _drawn(photographs: list[Bytes], random: np.random.Generator) -> Task:
    """Shapes with holes and thin limbs, which rough outlines lack: plain or textured."""
    labels = np.zeros((240, 320), np.uint8)
    for label in [*random.choice([2, 3], random.integers(3)), 1]:
        centre, sizes = random.integers((60, 50), (260, 190)), random.integers(20, 170, 2)
        box = (centre.tolist(), sizes.tolist(), random.choice([0.0, random.uniform(0, 180)]))
        if random.random() < 0.6:
            cv2.ellipse(labels, box, int(label), cv2.FILLED)
        else:
            cv2.fillConvexPoly(labels, cv2.boxPoints(box).astype(np.int32), int(label))
        for _ in range(random.choice([0, 2, 5])):
            limb = centre + np.cumsum([(0, 0), *random.normal(0, sizes.mean() / 2, (2, 2))], axis=0)
            cv2.polylines(
                labels, [limb.astype(np.int32)], False, int(label), random.integers(3, 14)
            )
    if random.random() < 0.3:
        cv2.circle(labels, (centre + sizes // 6).tolist(), int(sizes.min() // 5), 0, cv2.FILLED)
    picture, plain = np.zeros((*labels.shape, 3)), random.choice([0, 0.3, 1])
    for label in range(4):
        fill = cv2.resize(photographs[random.integers(len(photographs))][:200, :200], (320, 240))
        share = cv2.GaussianBlur(np.float32(labels == label), (0, 0), 0.6)[:, :, None]
        picture += share * (random.uniform(0, 255, 3) if random.random() < plain else fill)
    picture += random.normal(0, random.choice([0, 0, 3, 8]), picture.shape)
    return _task(picture.clip(0, 255).astype(np.uint8), [labels == 1])


def _pasted(source: Task, behind: Bytes, random: np.random.Generator) -> Task:
    """An object, turned and resized, before another photograph. Its outline is then exact."""
    scene, objects = source
    area = Selection(scene.shape, objects[random.integers(len(objects))]).mask()
    size, centre = np.array(behind.shape[1::-1]), np.argwhere(area).mean(axis=0)[::-1]
    zoom = min(1.3, np.sqrt(random.uniform(0.02, 0.2) * size.prod() / area.sum()))
    move = cv2.getRotationMatrix2D(centre.tolist(), random.normal(0, 25), zoom)
    move[:, 2] += size * random.uniform(0.3, 0.7, 2) - centre
    front, share = (cv2.warpAffine(np.float32(p), move, size) for p in (scene.guide, area))
    front += random.uniform(0, 0.7) * (behind.mean(axis=(0, 1)) - scene.guide[area].mean(axis=0))
    picture = behind + cv2.GaussianBlur(share, (0, 0), 0.6)[:, :, None] * (front - behind)
    picture = cv2.GaussianBlur(picture, (0, 0), random.uniform(0.2, 1))
    return _task(picture.clip(0, 255).astype(np.uint8), [share > 0.5])


def _close_up(source: Task, random: np.random.Generator) -> Task:
    """An object that fills the picture and is cut off by it, as in a portrait."""
    scene, objects = source
    area = Selection(scene.shape, objects[random.integers(len(objects))])
    box = Window.round(area.spans, scene.shape[1])
    margins = random.uniform((-0.15, -0.05, -0.15, -0.45), (0.4, 0.25, 0.4, 0.05))
    crop = Window(
        *(box + margins * np.tile(box.shape[::-1], 2) * (-1, -1, 1, 1)).astype(int).tolist()
    )
    crop = crop.within(Window.whole(scene.shape))
    mask, zoom = area.mask()[crop.slices], 300 / max(crop.side, 1)
    if crop.side < 100 or not 0.1 < mask.mean() < 0.85:
        return source
    rgb, share = (
        cv2.resize(p, None, fx=zoom, fy=zoom) for p in (scene.guide[crop.slices], np.float32(mask))
    )
    return _task(rgb, [share > 0.5])


def _fitting_photographs(folder: Path) -> list[Path]:
    return [path for n, path in enumerate(sorted(folder.glob("*.jpg"))) if n % HELD_OUT]


def tasks_in(shared: Path) -> list[Task]:
    random, rough, fine = np.random.default_rng(0), [], []
    for path in _fitting_photographs(shared / "objects" / "coco" / "images"):
        mask = np.asarray(Image.open(path.parents[1] / "masks" / f"{path.stem}.png")) == 255
        rough.append(_task(np.asarray(Image.open(path).convert("RGB")), [mask]))
    for path in _fitting_photographs(shared / "bsds500" / "train"):
        humans = np.load(path.with_suffix(".npz"))["humans"].astype(np.int32)
        objects = [area for labels in humans for area in _objects_in(labels, random)]
        fine += [_task(np.asarray(Image.open(path)), objects)] if objects else []
    photographs = [scene.guide for scene, _ in rough + fine]
    drawn = [_drawn(photographs, random) for _ in range(150)]
    pasted = [
        _pasted(task, photographs[random.integers(len(photographs))], random) for task in fine
    ]
    close = [_close_up(task, random) for task in rough + fine]
    return rough + 4 * fine + drawn + pasted + close


def _recoloured(scene: Scene, random: np.random.Generator) -> Scene:
    """As another camera might show it. The segments would be much the same."""
    gammas = np.exp(random.normal(0, 0.2) + random.normal(0, 0.1, 3))
    curves = 255 * np.linspace(0, 1, 256)[:, None, None] ** gammas
    saturation = random.uniform(0.5, 1.2)
    mixed = cv2.transform(scene.guide, saturation * np.eye(3) + (1 - saturation) / 3)
    return scene._replace(guide=cv2.LUT(mixed, np.rint(curves).astype(np.uint8)))


def _next_mark(
    truth: Selection, chosen: Selection, habit: str, random: np.random.Generator
) -> tuple[Ints, bool]:
    """The pixels that the user marks on the worst mistake, and whether to remove it."""
    wrong = (truth - chosen) | (chosen - truth)
    left, top, right, bottom = Window.round(wrong.spans, truth.shape[1])
    inside, marked = (each.mask()[top:bottom, left:right] for each in (truth, chosen))
    depths = np.array([depth_in(inside & ~marked), depth_in(marked & ~inside)])
    kind, y, x = np.unravel_index(depths.argmax(), depths.shape)
    deepest, points, radius = depths.max(), np.array([(x, y)]), 0.0
    if habit == "careless":
        places = np.argwhere(depths > random.uniform(0.2, 0.8) * deepest)
        kind, y, x = places[random.integers(len(places))]
        points, radius = np.array([(x, y)]), random.uniform(0, 0.5) * min(depths[kind, y, x], 10)
    elif habit == "strokes":
        radius = random.uniform(0, 0.5) * min(deepest, 10)
        area = depths[kind] > 0
        length = random.uniform(2, 10) * deepest
        points = np.array(next(strokes_in(area, random, length, radius, bool(kind))).points)
    return Selection.of_path(truth.shape, points + np.array([left, top]), radius).spans, bool(kind)


def _session(task: Task, network: Network, random: np.random.Generator) -> list[Example]:
    """Every look that the network takes while one object is selected."""
    scene, objects = _recoloured(task[0], random), task[1]
    shape, examples = scene.shape, []
    truth = Selection(shape, objects[random.integers(len(objects))])
    chosen = Selection.empty(shape)
    marks, habit = (
        [chosen.spans] * 2,
        random.choice(["centred", "careless", "strokes"], p=[0.6, 0.2, 0.2]),
    )

    def look(request: Request, cues: Floats, window: Window) -> Floats:
        wanted = spans.difference(scene.visible, truth.spans) if request.removes else truth.spans
        sets = spans.difference(wanted, request.own), spans.difference(scene.visible, request.own)
        examples.append((cues, np.dstack([shares_in(s, shape[1], window, GRID) for s in sets])))
        return network(cues[None])[0]

    turns = random.choice([1, 2, 4, 8, 14], p=[0.4, 0.12, 0.16, 0.16, 0.16])
    for earlier in range(turns):
        if is_box := earlier == 0 and random.random() < (0.8 if turns == 1 else 0.15):
            box = Window.round(truth.spans, shape[1])
            slack = random.uniform(-0.02, 0.15, 4) * box.side * (-1, -1, 1, 1)
            mark, removes = Window(*(box + slack).astype(int).tolist()).pixels(shape), False
        else:
            mark, removes = _next_mark(truth, chosen, habit, random)
        own = spans.difference(scene.visible, chosen.spans) if removes else chosen.spans
        if not len(spans.difference(mark, own)):
            break
        request = Request(
            mark, own, marks[removes], marks[not removes], removes, is_box, earlier, None
        )
        guess = spread(scene, request, partial(look, request))
        gained = gained_pixels(scene, request, guess, ThreadPool(1))
        gained = spans.difference(gained, request.other_marks)
        if not is_box:
            marks[removes] = spans.union(marks[removes], mark)
            gained = spans.joined_to(spans.union(gained, mark), mark, shape[1])
        chosen = chosen - Selection(shape, gained) if removes else chosen | Selection(shape, gained)
        if (chosen & truth).area > 0.93 * (chosen | truth).area:
            break
    return examples


def _loss(logits: Tensor, wanted: Tensor) -> Tensor:
    """Cross-entropy and overlap, on the cells that the mark could gain."""
    gain, free = wanted[:, 0], wanted[:, 1]
    entropy = cross_entropy(logits, (gain / (free + 1e-6)).clamp(0, 1), free, reduction="none")
    found, size = logits.sigmoid() * free, gain.sum((1, 2))
    shared = torch.minimum(found, gain).sum((1, 2))
    overlap = (shared + 1) / (found.sum((1, 2)) + size - shared + 1)
    return (entropy.sum((1, 2)) / (size + 300) + 1 - overlap).mean()


def train(tasks: list[Task], network: UNet, steps: int = STEPS, rate: float = 0.013) -> None:
    random = np.random.default_rng(steps)

    def examples_from(current: Network) -> Iterator[Example]:
        while True:
            yield from _session(tasks[random.integers(len(tasks))], current, random)

    fit(
        network,
        examples_from,
        _loss,
        WEIGHTS_FILE,
        steps=steps,
        uses=6,
        rate=rate,
        precision=torch.bfloat16,
    )


if __name__ == "__main__":
    torch.manual_seed(0)
    train(tasks_in(Path(sys.argv[1])), UNet(CUES, WIDTHS))
