"""Fit the merge cost that has DINOv2's features: python -m training.fit_cost_with_models SHARED

The heads of `fit_patches` know their own photographs too well, and a cost that was fitted beside
them would trust them too much. So here each photograph is read by heads that never saw it.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch

from segmenter import download_models
from segmenter.arrays import Floats
from segmenter.core.merging import cost
from segmenter.core.merging.likeness import Meaning
from segmenter.segmentation.meaning import meaning_of
from training import fit_cost, fit_patches
from training.fit_cost import Case
from training.photographs import Photograph, varied

FOLDS, ROUNDS, NETWORKS = 4, 3, 5
UNITS, DECAY, STEPS = 32, 0.7, 2000


def unbiased_meanings(shared: Path, photographs: list[Photograph]) -> list[Meaning]:
    patches = list(map(fit_patches.patches_of, photographs))
    lessons = fit_patches.lessons_of(shared, photographs, patches)
    heads = [
        fit_patches.fit([each for i, each in enumerate(lessons) if i % FOLDS != fold])
        for fold in range(FOLDS)
    ]
    return [meaning_of(each, heads[i % FOLDS]) for i, each in enumerate(patches)]


def fitted(rounds: Iterator[list[Case]], random: np.random.Generator) -> Floats:
    """The first round merges by the plain cost. The last fits several networks, to average."""
    weights, rows = cost.cost_weights(), []
    for cases in rounds:
        if not rows:
            blank = [cost.FEATURES] * cases[0].evidence.likeness.feature_count
            weights = np.insert(weights, blank, 0, axis=0)
        rows += [fit_cost.examples(case, fit_cost.merge(case, weights), random) for case in cases]
        weights = fit_cost.fit(np.vstack(rows), UNITS, DECAY, STEPS)
    others = (fit_cost.fit(np.vstack(rows), UNITS, DECAY, STEPS) for _ in range(NETWORKS - 1))
    weights = np.hstack([weights, *others])
    weights[cost.OUTPUTS] /= NETWORKS
    return weights


def main(shared: Path) -> None:
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    download_models()
    random, photographs = np.random.default_rng(0), fit_patches.both_ways(shared)
    meanings = unbiased_meanings(shared, photographs)

    # Another size or light changes the segments, but hardly what DINOv2 sees.
    def varied_cases() -> list[Case]:
        variants = (varied(each, random, mirror=False) for each in photographs)
        return list(map(fit_cost.prepare, variants, meanings))

    plain = list(map(fit_cost.prepare, photographs[: len(photographs) // 2], meanings))
    weights = fitted((plain + (varied_cases() if turn else []) for turn in range(ROUNDS)), random)
    weights[cost.COST_AT_DETAIL] = fit_cost.cost_at_detail(plain, weights)
    np.save(cost.MODELS_WEIGHTS_FILE, weights.astype(np.float16))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
