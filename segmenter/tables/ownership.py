"""Telling the tables that `segmenter cluster` wrote from a user's own, by their columns."""

from collections import Counter
from contextlib import suppress
from pathlib import Path

from segmenter.errors import InputError
from segmenter.progress import Progress
from segmenter.tables.cells import NUMBER, matches
from segmenter.tables.columns import LABEL_COLUMN
from segmenter.tables.table import Table, read_table
from segmenter.tables.writing import SIZE_COLUMN, table_suffix


def is_own_table(path: Path, encoding: str | None, progress: Progress) -> bool:
    """Whether a file holds centres, or ends in clusters that are numbered from 0 by size."""
    for separator in "\t" if table_suffix(path) == ".tsv" else ",;":
        with suppress(InputError):
            if _is_ours(read_table(path, progress, encoding, separator, row=1)):
                return True
    return False


def _is_ours(table: Table) -> bool:
    if table.names[:2] == [LABEL_COLUMN, SIZE_COLUMN]:
        return bool(matches(table.sample(), NUMBER).all())
    if len(table.names) < 2 or table.names[-1] != LABEL_COLUMN:
        return False
    sizes: Counter[str] = Counter()
    for _, frame in table.blocks():
        sizes.update(dict(frame.to_series(-1).drop_nulls().value_counts().iter_rows()))
    ranked = [sizes[str(number)] for number in range(len(sizes))]
    return bool(sizes) and ranked == sorted(sizes.values(), reverse=True)
