"""Spreading marks on the object and the background over the graph of pieces.

Each piece gets cues: how far it is from either kind of mark and from the picture's edge, by paths
that pay for the borders they cross, and how much it looks like what was marked. A small network
turns them into odds. A second one revises those from the first's guess at the whole object.
`training/fit_strokes.py` fits both.
"""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from segmenter.arrays import Bools, Doubles, Floats, Ints
from segmenter.core.regions import spans
from segmenter.core.runtime.jit import flat, kernel
from segmenter.core.selection.graph_cut import settle
from segmenter.core.selection.pieces import Pieces

WEIGHTS_FILE = Path(__file__).with_name("spread.npz")
Network = list[Floats]  # each layer's weights, with the biases as the last row

_COSTS = 5  # ways to measure a path
_LANES = 16  # of distances: each cost from three sources, padded to a vector
_BY_LOOK = 1  # the cost that counts only changes of colour and texture
_PLAIN = 0.02  # of that cost
_FAR = 1e4
_LOOKS = 64  # typical appearances in a picture
_CHROMA_WEIGHT = np.array([1, 3, 3])


class Terrain(NamedTuple):
    """What is known of a picture before any mark is made."""

    pieces: Pieces
    visible: Ints  # spans
    costs: Floats  # (m, _LANES)
    bonds: Floats  # (m,): how strongly two neighbours tend to go together
    looks: Floats  # (2, n, _LOOKS): each piece's shares of typical looks; anywhere, and nearby


def survey(pieces: Pieces) -> Terrain:
    (one, other), heights = pieces.pairs.T, pieces.heights
    steps = np.linalg.norm(pieces.places[one] - pieces.places[other], axis=1)
    texture = np.log(pieces.roughness + 4)
    appearance = np.column_stack([pieces.colours * _CHROMA_WEIGHT / 20, 2 * texture])
    unlike = np.linalg.norm(appearance[one] - appearance[other], axis=1)
    relief = pieces.contrasts / (12 + np.minimum(pieces.roughness[one], pieces.roughness[other]))
    kinds = [steps, unlike**2 / 20, relief**2 / 10, heights**2 + steps / 5, heights**6]
    costs = np.zeros((len(steps), _LANES), np.float32)
    costs[:, : 3 * _COSTS] = np.tile(np.column_stack(kinds), 3)
    bonds = pieces.lengths * np.exp(-relief / 2 - 3 * heights)
    located = np.column_stack([appearance, 8 * pieces.places])
    looks = np.stack([_looks(features, pieces.areas) for features in (appearance, located)])
    visible = spans.joined(*pieces.run_spans.T)
    return Terrain(pieces, visible, costs, bonds.astype(np.float32), looks)


def _looks(features: Doubles, areas: Doubles) -> Floats:
    """Soft k-means memberships."""
    points = features.astype(np.float32)
    reached = np.cumsum(np.sqrt(areas))
    centres = points[np.searchsorted(reached, (np.arange(_LOOKS) + 0.5) / _LOOKS * reached[-1])]
    for _ in range(2):
        closeness = 2 * points @ centres.T - (centres**2).sum(axis=1)
        shares: Floats = np.exp((closeness - closeness.max(axis=1, keepdims=True)).clip(-30))
        shares /= shares.sum(axis=1, keepdims=True)
        centres = shares.T @ points / shares.sum(axis=0)[:, None]
    return shares


@kernel
def _shorten_paths(pairs: Ints, costs: Floats, distances: Floats) -> None:
    """Bellman–Ford. Pieces are in reading order, so sweeping to and fro takes few rounds."""
    cost, distance = flat(costs), flat(distances)
    changes = 1
    while changes:
        changes = 0
        for step in range(2 * len(pairs)):
            edge = min(step, 2 * len(pairs) - 1 - step)
            forward = 1 if step < len(pairs) else 0
            source, target = _LANES * pairs[edge, 1 - forward], _LANES * pairs[edge, forward]
            for lane in range(_LANES):
                old = distance[target + lane]
                new = distance[source + lane] + cost[_LANES * edge + lane]
                changes += new < old
                distance[target + lane] = min(old, new)


@kernel
def _diffuse(pairs: Ints, bonds: Floats, steps: int, values: Floats, sums: Floats) -> None:
    """Move each value halfway to the weighted mean of its neighbours', again and again."""
    for _ in range(steps):
        for piece in range(len(values)):
            sums[piece, 0], sums[piece, 1] = 1e-9 * values[piece], 1e-9
        for edge in range(len(pairs)):
            for side in range(2):
                sums[pairs[edge, side], 0] += bonds[edge] * values[pairs[edge, 1 - side]]
                sums[pairs[edge, side], 1] += bonds[edge]
        for piece in range(len(values)):
            values[piece] = (values[piece] + sums[piece, 0] / sums[piece, 1]) / 2


def _diffused(terrain: Terrain, values: Floats, steps: int) -> Floats:
    values, sums = values.astype(np.float32), np.empty((len(values), 2), np.float32)
    _diffuse(terrain.pieces.pairs, terrain.bonds, steps, values, sums)
    return values


def _distances(terrain: Terrain, sources: list[Bools]) -> Floats:
    distances = np.full((len(sources[0]), _LANES), _FAR, np.float32)
    for i, source in enumerate(sources):
        distances[source, i * _COSTS : (i + 1) * _COSTS] = 0
    _shorten_paths(terrain.pieces.pairs, terrain.costs, distances)
    scaled: Floats = np.log(distances[:, : len(sources) * _COSTS].clip(max=20) + 0.003)
    return scaled


def _likeness(terrain: Terrain, weights: Doubles) -> Floats:
    """How much commoner each piece's look is under each column of weights than in the picture."""
    weights = np.column_stack([weights, terrain.pieces.areas])
    shares = (weights / (weights.sum(axis=0) + 1e-12)).astype(np.float32)
    counts = terrain.looks.transpose(0, 2, 1) @ shares
    ratios = terrain.looks @ (counts[..., :-1] / (counts[..., -1:] + np.float32(1e-6)))
    likeness: Floats = np.log(np.hstack(list(ratios)) + np.float32(0.03))
    return likeness


def marked_pixels(pieces: Pieces, marks: Ints) -> Doubles:
    runs, lengths = spans.overlaps(marks, pieces.run_spans)
    return np.bincount(pieces.run_pieces[runs], lengths, len(pieces.areas)).astype(np.float64)


def first_cues(terrain: Terrain, inside: Doubles, outside: Doubles) -> Floats:
    """(n, cues), from each piece's number of pixels marked as object and as background."""
    pieces = terrain.pieces
    seeds = [inside > outside, outside > inside, pieces.on_frame > 0]
    distances = _distances(terrain, seeds)
    likeness = _likeness(terrain, np.column_stack([inside, outside, pieces.on_frame]))
    extents = [np.log(pieces.areas[seed].sum() + 1e-4) for seed in seeds[:2]]
    clearance = distances[inside > 0, _COSTS:].mean(axis=0)
    overall = np.broadcast_to(np.append(clearance, extents), (len(inside), 2 * _COSTS + 2))
    return np.column_stack([distances, likeness, np.log(pieces.areas), overall]).astype(np.float32)


def second_cues(terrain: Terrain, cues: Floats, odds: Floats) -> Floats:
    chance, areas = _chance(odds), terrain.pieces.areas
    likeness = _likeness(terrain, np.column_stack([chance**2 * areas, (1 - chance) ** 2 * areas]))
    near = _diffused(terrain, chance, 2)
    wider = _diffused(terrain, near, 8)
    widest = _diffused(terrain, wider, 24)
    segments = terrain.pieces.segments
    whole = np.bincount(segments, chance * areas)[segments] / np.bincount(segments, areas)[segments]
    size = np.full(len(areas), np.log(chance @ areas + 1e-4))
    added = [odds.clip(-8, 8), chance, likeness, near, wider, widest, whole, size]
    return np.column_stack([cues, *added]).astype(np.float32)


def log_odds(network: Network, cues: Floats) -> Floats:
    for layer in network[:-1]:
        cues = np.maximum(cues @ layer[:-1] + layer[-1], 0)
    odds: Floats = (cues @ network[-1][:-1] + network[-1][-1])[:, 0]
    return odds


def _chance(odds: Floats) -> Floats:
    chance: Floats = (1 + np.tanh(odds / 2)) / 2
    return chance


@cache
def _networks() -> tuple[Network, Network]:
    with np.load(WEIGHTS_FILE) as stored:
        layers = [stored[name] for name in stored.files]
    return layers[: len(layers) // 2], layers[len(layers) // 2 :]


def _decide_plain_areas(cues: Floats, odds: Floats) -> None:
    """However far it reaches, a plain area goes with its marks; with the nearer, if they differ."""
    changes = cues[:, [_BY_LOOK, _COSTS + _BY_LOOK]]
    inside, outside = (changes < np.log(_PLAIN)).T
    nearness = 4 * (cues[:, _COSTS] - cues[:, 0])
    odds[:] = np.select([inside & outside, inside, outside], [nearness, 4, -4], odds)


def spread_marks(terrain: Terrain, inside: Ints, outside: Ints) -> Ints:
    """The object's spans, given those marked as object and as background."""
    pieces, inside = terrain.pieces, spans.intersection(inside, terrain.visible)
    if not len(inside):
        return inside
    votes = marked_pixels(pieces, inside), marked_pixels(pieces, outside)
    first, second = _networks()
    cues = first_cues(terrain, *votes)
    odds = log_odds(second, second_cues(terrain, cues, log_odds(first, cues)))
    _decide_plain_areas(cues, odds)
    chosen = settle(pieces, terrain.bonds, terrain.looks[0], odds, votes[0] - votes[1])
    runs = np.flatnonzero(chosen[pieces.run_pieces])
    found = spans.joined(pieces.run_spans[:, 0][runs], pieces.run_spans[:, 1][runs])
    return spans.difference(spans.union(found, inside), outside)
