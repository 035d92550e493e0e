"""Union-find on an int32 array of parents. A parent never has a higher index than its child."""

from segmenter.arrays import Ints
from segmenter.core.runtime.bitmasks import chosen
from segmenter.core.runtime.jit import flat, inline, kernel


@inline
def find(parents: Ints, item: int) -> int:
    parent = flat(parents)
    while parent[item] != parent[parent[item]]:
        parent[item] = parent[parent[item]]
        item = parent[item]
    root: int = parent[item]
    return root


@inline
def join(parents: Ints, one: int, other: int) -> None:
    one, other = find(parents, one), find(parents, other)
    flat(parents)[max(one, other)] = min(one, other)


@kernel
def join_pairs(parents: Ints, pairs: Ints) -> None:
    for i in range(len(pairs)):
        join(parents, pairs[i, 0], pairs[i, 1])


@kernel
def number_sets(parents: Ints) -> int:
    """Replace each parent by the number of its set, in order of first item. Returns the count."""
    parent = flat(parents)
    count = 0
    for item in range(len(parents)):
        is_root = parent[item] == item
        parent[item] = chosen(is_root, count, parent[parent[item]])
        count += is_root
    return count
