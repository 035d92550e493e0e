"""Points that are made from a table's rows on demand, since as float64 they may dwarf it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from segmenter.arrays import Doubles, Ints, Longs, Numbers

_BLOCK_VALUES = 1 << 17


@dataclass(frozen=True)
class Places:
    """`convert` turns any rows into C-ordered points. By default they are such points already."""

    rows: Numbers
    convert: Callable[[Numbers], Doubles] = np.asarray

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, which: slice | Ints | Longs) -> Doubles:
        if isinstance(which, slice):
            return self.convert(self.rows[which])
        return self.convert(self.rows.take(which, axis=0))  # several times as fast as rows[which]

    @property
    def dimensions(self) -> int:
        return len(self[:1][0])

    def blocks(self) -> Iterator[tuple[slice, Doubles]]:
        """All the points, a few at a time."""
        return ((span, self[span]) for span in spans_of(self.rows))


def spans_of(rows: Numbers) -> Iterator[slice]:
    """Of so few rows that copies of them take little memory."""
    size = _BLOCK_VALUES // rows[0].size + 1
    return (slice(start, min(start + size, len(rows))) for start in range(0, len(rows), size))
