"""Fit the networks that spread strokes, on bsds500/train alone.

python -m training.fit_strokes SHARED_FOLDER
"""

import sys
import warnings
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

import segmenter
from segmenter import Result, Selection, Stroke
from segmenter.arrays import Bools, Doubles, Floats, Ints, Longs
from segmenter.core.selection import spread
from segmenter.editing.strokes import marks_of, terrain_of
from training.simulation import depth_in, regions_of, strokes_in

_OBJECTS_PER_PICTURE = 8
_TRIES_PER_OBJECT = 3
_PIECES_PER_TRY = 100
_HIDDEN = (48, 24)
_SCHEDULE = ((5, 2e-3), (2, 2e-4))  # epochs and learning rates


class Example(NamedTuple):
    terrain: spread.Terrain
    inside: Doubles  # each piece's marked pixels
    outside: Doubles
    drawn: Longs  # the pieces to learn from
    truth: Bools  # of those


def _an_object(labels: Ints, random: np.random.Generator) -> Bools | None:
    """A region, or as often several that touch, since people outline an object's parts."""
    regions = regions_of(labels, smallest=0.01)
    if not regions:
        return None
    rim = np.pad(np.zeros(np.array(labels.shape) - 2, bool), 1, constant_values=True)
    framed = np.bincount(labels[rim], minlength=labels.max() + 1) / rim.sum()
    odds = np.array([np.sqrt(area.mean()) / (0.1 + area[rim].mean()) for area in regions])
    area = regions[random.choice(len(regions), p=odds / odds.sum())]
    for _ in range(random.choice([0, 0, 2, 6, 30])):
        touching = labels[depth_in(~area) < 2]
        touching = touching[(framed[touching] < 0.06) & ~np.isin(touching, np.unique(labels[area]))]
        if not len(touching):
            break
        area = area | (labels == random.choice(touching))
    return area if area.mean() < 0.75 else None


def _some_strokes(area: Bools, random: np.random.Generator) -> list[Stroke]:
    dots = random.random() < 0.4
    length = 0 if dots else random.uniform(0.3, 1.5) * np.sqrt(area.sum())
    radius = 0 if dots else random.choice([0, 2, 3, 5])
    away = cv2.distanceTransform(np.uint8(~area), cv2.DIST_L2, 3)
    around = ~area & (away < random.choice([25, 80, np.inf, np.inf]))
    counts = random.choice([1, 1, 2, 3, 4, 6]), random.choice([0, 0, 1, 1, 2, 3, 4, 6])
    return [
        *islice(strokes_in(area, random, length, radius, False), counts[0]),
        *islice(strokes_in(around, random, 1.5 * length, radius, True), counts[1]),
    ]


def _example(
    result: Result, area: Bools, strokes: list[Stroke], random: np.random.Generator
) -> Example:
    terrain = terrain_of(result)
    sizes = terrain.pieces.areas * area.size
    inside, outside, covered = (
        spread.marked_pixels(terrain.pieces, selection.spans)
        for selection in (*marks_of(area.shape, strokes), Selection.from_mask(area))
    )
    drawn = random.choice(len(sizes), _PIECES_PER_TRY, p=sizes**0.7 / (sizes**0.7).sum())
    return Example(terrain, inside, outside, drawn, (covered > sizes / 2)[drawn])


def _drawn_examples(seed: int) -> list[Example]:
    """Plain shapes, as in logos and product shots, which the photographs lack.

    Some have holes, and some have a neighbour's colour, so that only the strokes divide them.
    """
    random = np.random.default_rng(seed)
    labels = np.zeros((240, 320), np.int32)
    for label in [1, *random.choice([0, 2, 3, 4], random.integers(4))]:
        centre, sizes = random.integers((40, 30), (280, 210)), random.integers(16, 260, 2)
        sizes *= random.choice([1, 1, 2, 3])
        box = (centre.tolist(), sizes.tolist(), random.choice([0.0, random.uniform(0, 180)]))
        if label == 0 and labels.any():
            box = (np.argwhere(labels).mean(axis=0)[::-1].tolist(), (sizes / 4).tolist(), 0)
        if random.random() < 0.5:
            cv2.ellipse(labels, box, int(label), cv2.FILLED)
        else:
            cv2.fillConvexPoly(labels, cv2.boxPoints(box).astype(np.int32), int(label))
    colours = random.uniform(0, 255, (5, 3 if random.random() < 0.7 else 1)) + np.zeros(3)
    colours[2] = colours[random.choice([1, 2])]
    noise = random.normal(0, random.choice([0, 0, 3, 10]), (*labels.shape, 3))
    picture = (colours[labels] + noise).clip(0, 255).astype(np.uint8)
    return _examples([segmenter.segment(picture)], labels[None], 2, random)


def examples_of(path: Path) -> list[Example]:
    random = np.random.default_rng(int(path.stem))
    humans = np.load(path.with_suffix(".npz"))["humans"].astype(np.int32)
    settings = random.integers((4, 5, 8), (14, 18, 80))
    results = [segmenter.segment(path), segmenter.segment(path, *settings)]
    return _examples(results, humans, _OBJECTS_PER_PICTURE, random) + _drawn_examples(
        int(path.stem)
    )


def _examples(
    results: list[Result], humans: Ints, count: int, random: np.random.Generator
) -> list[Example]:
    objects = (_an_object(random.choice(humans), random) for _ in range(count))
    return [
        _example(results[attempt % len(results)], area, _some_strokes(area, random), random)
        for area in objects
        if area is not None
        for attempt in range(_TRIES_PER_OBJECT)
    ]


def _fit(cues: list[Floats], truth: Bools) -> spread.Network:
    rows = np.concatenate(cues)
    mean, scale = rows.mean(axis=0), rows.std(axis=0) + 1e-6
    rows = (rows - mean) / scale
    model = MLPClassifier(_HIDDEN, alpha=0.3, batch_size=1024, warm_start=True, random_state=0)
    with warnings.catch_warnings(category=ConvergenceWarning, action="ignore"):
        for epochs, rate in _SCHEDULE:
            model.set_params(max_iter=epochs, learning_rate_init=rate).fit(rows, truth)
    model.coefs_[0] /= scale[:, None]
    model.intercepts_[0] -= mean @ model.coefs_[0]
    layers = zip(model.coefs_, model.intercepts_, strict=True)
    return [np.vstack(layer).astype(np.float32) for layer in layers]


def train(examples: list[Example]) -> None:
    truth = np.concatenate([example.truth for example in examples])
    cues = [spread.first_cues(e.terrain, e.inside, e.outside) for e in examples]
    pairs = list(zip(examples, cues, strict=True))
    first = _fit([rows[example.drawn] for example, rows in pairs], truth)
    revised = [
        spread.second_cues(example.terrain, rows, spread.log_odds(first, rows))[example.drawn]
        for example, rows in pairs
    ]
    np.savez(spread.WEIGHTS_FILE, *first, *_fit(revised, truth))


if __name__ == "__main__":
    pictures = sorted(Path(sys.argv[1], "bsds500", "train").glob("*.jpg"))
    train([example for path in pictures for example in examples_of(path)])
