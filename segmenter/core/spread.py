"""Spreading marks on the object and the background over the graph of pieces."""

import numpy as np

from segmenter.arrays import Doubles, Ints
from segmenter.core import spans
from segmenter.core.jit import kernel
from segmenter.core.pieces import Pieces


@kernel
def _relax(pairs: Ints, costs: Doubles, distances: Doubles) -> None:
    changed = True
    while changed:
        changed = False
        for step in range(2 * len(pairs)):
            edge = min(step, 2 * len(pairs) - 1 - step)
            one, other = pairs[edge, 0], pairs[edge, 1]
            limit = min(distances[one], distances[other]) + costs[edge]
            changed |= max(distances[one], distances[other]) > limit
            distances[one], distances[other] = (
                min(distances[one], limit),
                min(distances[other], limit),
            )


def spread_marks(pieces: Pieces, inside: Ints, outside: Ints) -> Ints:
    """The object's spans: each piece follows the mark that it reaches over the weakest borders."""
    votes = []
    for marks in inside, outside:
        runs, lengths = spans.overlaps(marks, pieces.run_spans)
        votes.append(np.bincount(pieces.run_pieces[runs], lengths, len(pieces.areas)))
    one, other = pieces.colours[pieces.pairs.T]
    costs = 1 + (((one - other) * (1, 3, 3)) ** 2).sum(axis=1) ** 0.75
    seeds = votes[0] > votes[1], votes[1] > votes[0] if len(outside) else pieces.on_frame > 0
    near, far = (np.where(seed, 0, 1e9) for seed in seeds)
    _relax(pieces.pairs, costs, near)
    _relax(pieces.pairs, costs, far)
    chosen = ((near < far) | seeds[0])[pieces.run_pieces]
    found = spans.joined(*pieces.run_spans[chosen].T)
    visible = spans.joined(*pieces.run_spans.T)
    return spans.difference(spans.union(found, spans.intersection(inside, visible)), outside)
