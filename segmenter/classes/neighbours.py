"""A photograph's segments lean to the class of the neighbours that look like them."""

from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from segmenter.arrays import Floats
from segmenter.classes.appearance import colour, texture
from segmenter.core.regions.graph import region_graph
from segmenter.core.runtime.threads import ThreadPool
from segmenter.segmentation.result import Result

_ROUNDS = 5
_ALIKE = 0.5  # spreads of the picture's colours
_LEAST_SPREAD = 0.02
_OTHER_TEXTURE = 2.5  # in the logarithm of the detail across times that down

_links: WeakKeyDictionary[Result, Any] = WeakKeyDictionary()


def shared_with_neighbours(result: Result, scores: Floats) -> Floats:
    """Weighted means: a segment counts by its width, a neighbour by their border and likeness."""
    if result not in _links:
        _links[result] = _links_of(result)
    links, widths = _links[result], np.sqrt(result.sizes[1:, None], dtype=np.float32)
    own, totals = scores * widths, links.sum(axis=1)[:, None] + widths
    for _ in range(_ROUNDS):
        scores = (own + links @ scores) / totals
    return scores


def _links_of(result: Result) -> Any:
    from scipy import sparse

    colours = np.column_stack(list(colour(result).values()))
    colours /= _ALIKE * (colours.std(axis=0) + _LEAST_SPREAD)
    pairs, lengths, _ = region_graph(result.runs, result.count, ThreadPool())
    detail, (one, other) = texture(result)["detail1"] / _OTHER_TEXTURE, pairs.T
    unlike = ((colours[one] - colours[other]) ** 2).mean(axis=1) + (
        detail[one] - detail[other]
    ) ** 2
    weights = lengths * np.exp(-unlike)
    links = sparse.csr_array((weights, pairs.T), (result.count, result.count), np.float32)
    return links + links.T
