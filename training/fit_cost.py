"""Fit the weights of core/merging/cost.py: python -m training.fit_cost SHARED_FOLDER

Each round merges the photographs with the weights so far, and learns from the borders that it
meets on the way how much of what people drew each merge would wipe out.
"""

import sys
from pathlib import Path
from typing import NamedTuple

import numba
import numpy as np
import torch
from scipy.sparse import coo_array
from scipy.special import entr
from torch import nn

import segmenter
from segmenter.arrays import Bools, Floats, Ints, Longs, each_column
from segmenter.core.merging import cost
from segmenter.core.merging.evidence import PERIMETER, SIDES, Evidence, gather
from segmenter.core.merging.greedy import Merges, merge_greedily
from segmenter.core.merging.likeness import Likeness, Meaning
from segmenter.core.merging.premerging import premerge
from segmenter.core.merging.tree import TYPICAL_COUNT, coarsened
from segmenter.core.regions.runs import sample_labels
from segmenter.core.runtime.threads import ThreadPool
from segmenter.core.union_find import join_pairs, number_sets
from training.photographs import Photograph, read, varied

ROUNDS, STEPS, BATCH, HIDDEN = 5, 4000, 1024, 32
COUNTS = (400, 200, 100, 60, 40, 28, 20, 14, 10, 7, 5, 3)  # where borders are looked at
MOST_BORDERS = 120  # at each count
SIZE_POWER = 0.06
WEIGHT_POWER = 0.5


class Case(NamedTuple):
    evidence: Evidence
    overlaps: Floats  # (regions, people's segments): shares of the picture, averaged over people


def prepare(photograph: Photograph, meaning: Meaning | None = None) -> Case:
    rgb, humans = photograph
    result = segmenter.segment(rgb, threads=1)
    premerged = premerge(result.segments, ThreadPool(1))
    segments = (coarsened(rgb, None, premerged, ThreadPool(1)) if meaning else premerged).segments
    labels = sample_labels(segments.runs, *rgb.shape[:2]).ravel()
    tables = []
    for human in humans.reshape(len(humans), -1):
        shape = len(segments.totals), int(human.max()) + 1
        tables.append(np.bincount(labels * shape[1] + human, None, np.prod(shape)).reshape(shape))
    overlaps = (np.hstack(tables) / humans.size).astype(np.float32)
    return Case(gather(rgb, None, segments, ThreadPool(1), meaning), overlaps)


def merge(case: Case, weights: Floats) -> Merges:
    *sums, side, contrast, likeness = case.evidence
    copy = Evidence(*map(np.copy, sums), side, contrast, each_column(likeness, np.copy))
    return merge_greedily(copy, weights)


def _add_up(rows: Floats, groups: Ints) -> Floats:
    ones = np.ones(len(rows), np.float32)
    return coo_array((ones, (groups, np.arange(len(rows))))) @ rows


def after(case: Case, pairs: Ints) -> Case:
    """The case once these merges are made."""
    evidence = case.evidence
    numbers = np.arange(len(evidence.regions), dtype=np.int32)
    join_pairs(numbers, pairs)
    count = number_sets(numbers)
    sides = np.sort(numbers[evidence.pairs], axis=1)
    apart = sides[:, 0] != sides[:, 1]
    keys, groups = np.unique(sides[apart] @ [count, 1], return_inverse=True)
    sides = np.stack(np.divmod(keys, count), axis=1).astype(np.int32)
    regions, borders = _add_up(evidence.regions, numbers), _add_up(evidence.borders[apart], groups)
    regions[:, PERIMETER] = np.bincount(sides.ravel(), borders[:, SIDES].repeat(2))
    likeness = _joined(evidence.likeness, numbers, apart, groups)
    joined = Evidence(regions, borders, sides, evidence.side, evidence.contrast, likeness)
    return Case(joined, _add_up(case.overlaps, numbers))


def _joined(likeness: Likeness, numbers: Ints, apart: Bools, groups: Longs) -> Likeness:
    if not likeness.feature_count:
        return likeness
    products = likeness.products
    for _ in "rows", "columns":
        added = _add_up(products.reshape(len(products), -1), numbers)
        products = added.reshape(-1, *products.shape[1:]).swapaxes(0, 1).copy()
    patches = _add_up(likeness.patches[:, None], numbers).ravel()
    contrasts = _add_up(likeness.contrasts[apart], groups)
    return Likeness(patches, products, _add_up(likeness.traits, numbers), contrasts)


@numba.njit
def _describe_all(evidence: Evidence, borders: Ints, count: int) -> Floats:
    features = np.empty((len(borders), count), np.float32)
    for i, border in enumerate(borders):
        cost.describe(evidence, border, features[i])
    return features


def _mixing(one: Floats, other: Floats) -> Floats:
    """The entropy that pooling two shares removes."""
    return entr(one) + entr(other) - entr(one + other)


def examples(case: Case, merges: Merges, random: np.random.Generator) -> Floats:
    """Rows of features, the share of the border's information that people agree with, a weight."""
    rows = []
    for count in COUNTS:
        done = len(case.evidence.regions) - max(2, round(count * random.uniform(0.85, 1.15)))
        if done < 0:
            continue
        evidence, overlaps = after(case, merges.pairs[:done])
        areas = overlaps.sum(1).astype(float)
        at_stake = _mixing(*areas[evidence.pairs.T])
        weights = at_stake**WEIGHT_POWER
        chances = np.minimum(1, MOST_BORDERS * weights / weights.sum())
        borders = np.flatnonzero(random.random(len(chances)) < chances)
        needless = _mixing(*overlaps[evidence.pairs[borders].T].astype(float)).sum(1)
        agreed = np.clip(1 - needless / at_stake[borders], 0, 1)
        features = _describe_all(evidence, borders, cost.FEATURES + evidence.likeness.feature_count)
        rows.append(np.column_stack([features, agreed, (weights / chances)[borders]]))
    return np.vstack(rows).astype(np.float32)


def fit(rows: Floats, units: int = HIDDEN, decay: float = 0.1, steps: int = STEPS) -> Floats:
    table = torch.from_numpy(rows)
    features, agreed, weights = table[:, :-2], table[:, -2], table[:, -1]
    mean, spread = features.mean(0), features.std(0)
    features = (features - mean) / spread
    hidden, output = nn.Linear(len(mean), units - 1), nn.Linear(units - 1, 1)
    network = nn.Sequential(hidden, nn.ReLU(), output)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=decay, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.01, steps)
    for batch in torch.multinomial(weights, steps * BATCH, True).view(steps, BATCH):
        optimiser.zero_grad()
        odds = network(features[batch])[:, 0]
        nn.functional.binary_cross_entropy_with_logits(odds, agreed[batch]).backward()
        optimiser.step()
        schedule.step()
    fitted = by_size_alone(len(mean), units)
    slopes = (hidden.weight / spread).detach()
    fitted[: cost.BIASES, :-1] = slopes.T
    fitted[cost.BIASES, :-1] = hidden.bias.detach() - slopes @ mean
    fitted[cost.OUTPUTS, :-1] = output.weight.detach()[0]
    return fitted.astype(np.float16).astype(np.float32)


def by_size_alone(features: int = cost.FEATURES, units: int = HIDDEN) -> Floats:
    """The last hidden unit passes the log of the size through, so that specks go first."""
    weights = np.zeros((features - cost.BIASES, units), np.float32)
    weights[[0, cost.BIASES, cost.OUTPUTS], -1] = 1, 17, SIZE_POWER
    return weights


def cost_at_detail(cases: list[Case], weights: Floats) -> Floats:
    """The costs at which the median photograph has each detail's typical number of segments."""
    counts = TYPICAL_COUNT ** np.linspace(0, 1, weights.shape[1])
    reached = [np.maximum.accumulate(merge(case, weights).costs)[::-1] for case in cases]
    costs = np.median([np.interp(counts, np.arange(len(c)) + 1.5, c) for c in reached], axis=0)
    costs[0] += 1  # leaves room for pictures with starker objects
    return costs


def main(shared: Path) -> None:
    torch.manual_seed(0)
    torch.set_num_threads(1)
    random, photographs = np.random.default_rng(0), read(shared)
    plain = [prepare(photograph) for photograph in photographs]
    weights, rows = by_size_alone(), []
    for turn in range(ROUNDS):
        cases = plain if turn == 0 else [prepare(varied(each, random)) for each in photographs * 2]
        cases += plain if turn == ROUNDS - 1 else []
        rows.append(np.vstack([examples(case, merge(case, weights), random) for case in cases]))
        weights = fit(np.vstack(rows[1:] or rows))
        print(f"round {turn + 1} of {ROUNDS}", flush=True)
    weights[cost.COST_AT_DETAIL] = cost_at_detail(plain, weights)
    np.save(cost.WEIGHTS_FILE, weights.astype(np.float16))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
