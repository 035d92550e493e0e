"""Telling the tables that `segmenter cluster` wrote from a user's own.

A table has no room for a mark, and anybody's may end in a `cluster` column. So one is known by the
input's columns or, if it came from another input, by a checksum that was noted when it was written.
"""

import hashlib
import os
from collections import Counter
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path

from segmenter.errors import InputError, OutputError
from segmenter.progress import Progress
from segmenter.tables.columns import LABEL_COLUMN
from segmenter.tables.table import Table, read_table
from segmenter.tables.writing import SIZE_COLUMN, output_names, output_separator


def note_as_own(path: Path) -> None:
    """If the note can't be kept, the file is still known by its columns."""
    with suppress(OSError):
        note = _note_for(path)
        note.parent.mkdir(parents=True, exist_ok=True)
        note.write_bytes(_checksum(path))


def is_own_table(path: Path, table: Table, progress: Progress, *, has_all_columns: bool) -> bool:
    """Whether a file is as we left it, or has this table's columns and clusters in our order."""
    with suppress(OSError):
        if _note_for(path).read_bytes() == _checksum(path):
            return True
    try:
        saved = read_table(path, progress, table.encoding, output_separator(path, table), row=1)
    except InputError:
        return False
    names = [name.strip() for name in saved.header or [""]]
    given = [name.strip() for name in output_names(table, range(len(table.names)))]
    if names[:2] == [LABEL_COLUMN, SIZE_COLUMN]:
        return set(names[2:]) <= set(given)
    if names[-1] != LABEL_COLUMN:
        return False
    sizes: Counter[str] = Counter()
    for _, rows in saved.blocks():
        sizes.update(
            dict(rows.arr.last().replace("", None).drop_nulls().value_counts().iter_rows())
        )
    ranked = [sizes[str(number)] for number in range(len(sizes))]
    is_alike = names[:-1] == given if has_all_columns else set(names[:-1]) <= set(given)
    if not (is_alike and sizes and ranked == sorted(sizes.values(), reverse=True)):
        raise OutputError(
            f"Can't write {path}: it holds clusters that Segmenter didn't find in {table.path}. "
            "Choose another name, or use --force to replace it."
        )
    return True


def _note_for(path: Path) -> Path:
    name = hashlib.sha256(os.fsencode(path.resolve())).hexdigest()
    return user_cache_path("segmenter", appauthor=False) / "tables" / name


def _checksum(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
