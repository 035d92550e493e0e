"""Fit the network that spreads a mark: python -m training.fit_strokes SHARED_FOLDER

A simulated user selects objects of objects/coco, regions of bsds500/train and drawn shapes, each
time correcting what the network got wrong. It takes about ten minutes on one core.
"""

import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

import segmenter
from segmenter import Selection
from segmenter.arrays import Bools, Bytes, Floats, Ints
from segmenter.core import unet
from segmenter.core.regions import spans
from segmenter.core.regions.windows import Window, positive_pixels, shares_in
from segmenter.core.selection.cues import CUES, GRID
from segmenter.core.selection.scene import Request, Scene, scene_of
from segmenter.core.selection.spread import WEIGHTS_FILE, spread
from training.simulation import depth_in, regions_of, strokes_in
from training.unet import Example, UNet, fit

WIDTHS = (24, 24, 32, 48)
STEPS = 4000
Task = tuple[Scene, list[Ints]]  # a picture, and the spans of the objects in it


def _task(rgb: Bytes, objects: list[Bools]) -> Task:
    result = segmenter.segment(rgb, threads=1)
    scene = scene_of(result.guide, result.runs, result.count, result.tree)
    return scene, [spans.of_mask(area) for area in objects]


def _objects_in(labels: Ints, random: np.random.Generator) -> Iterator[Bools]:
    """Regions, or as often several that touch, since people outline an object's parts."""
    regions = regions_of(labels, smallest=0.005)
    rim = np.pad(np.zeros(np.array(labels.shape) - 2, bool), 1, constant_values=True)
    framed = np.bincount(labels[rim], minlength=labels.max() + 1) / rim.sum()
    odds = np.array([np.sqrt(area.mean()) / (0.05 + area[rim].mean()) for area in regions])
    for _ in range(2 if regions else 0):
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


def tasks_in(shared: Path) -> list[Task]:
    random, tasks = np.random.default_rng(0), []
    for path in sorted((shared / "objects" / "coco" / "images").glob("*.jpg")):
        mask = np.asarray(Image.open(path.parents[1] / "masks" / f"{path.stem}.png")) == 255
        tasks.append(_task(np.asarray(Image.open(path).convert("RGB")), [mask]))
    for path in sorted((shared / "bsds500" / "train").glob("*.jpg")):
        humans = np.load(path.with_suffix(".npz"))["humans"].astype(np.int32)
        objects = [area for labels in humans[:4] for area in _objects_in(labels, random)]
        tasks += 2 * [_task(np.asarray(Image.open(path)), objects)] if objects else []
    photographs = [scene.guide for scene, _ in tasks]
    return tasks + [_drawn(photographs, random) for _ in range(150)]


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


def _session(task: Task, network: unet.UNet, random: np.random.Generator) -> list[Example]:
    """Every look that the network takes while one object is selected."""
    scene, objects = task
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

    for earlier in range(random.choice([2, 4, 7, 12])):
        if is_box := earlier == 0 and random.random() < 0.15:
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
        chances, window = spread(scene, request, partial(look, request))
        gained = spans.difference(
            positive_pixels(chances - 0.5, window, shape[1]), request.other_marks
        )
        if not is_box:
            marks[removes], gained = spans.union(marks[removes], mark), spans.union(gained, mark)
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


def train(tasks: list[Task], network: UNet, steps: int = STEPS, rate: float = 0.02) -> None:
    random = np.random.default_rng(steps)

    def examples_from(current: unet.UNet) -> Iterator[Example]:
        while True:
            yield from _session(tasks[random.integers(len(tasks))], current, random)

    fit(network, examples_from, _loss, WEIGHTS_FILE, steps=steps, uses=4, rate=rate)


if __name__ == "__main__":
    torch.manual_seed(0)
    train(tasks_in(Path(sys.argv[1])), UNet(CUES, WIDTHS))
