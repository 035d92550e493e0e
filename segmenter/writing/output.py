"""The one way that an export reaches the disk: whole, sealed, and never over its source."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from segmenter.atomic import FilePath, check_outputs, replacing
from segmenter.picture import Picture
from segmenter.progress import Progress
from segmenter.writing.formats import BY_SUFFIX, PNG
from segmenter.writing.marks import seal


@contextmanager
def exporting(
    path: FilePath, source: Picture | None = None, progress: Progress | None = None
) -> Iterator[BinaryIO]:
    """Yield a file that is sealed and put at `path` when the block ends without error."""
    check_outputs([path], [source.path if source else None])
    with replacing(path) as file:
        yield file
        if BY_SUFFIX.get(Path(path).suffix.lower(), PNG).marked:
            seal(file)
        if progress:
            progress.report(1)  # the last chance to cancel


def write(
    path: FilePath,
    parts: Iterable[bytes | memoryview],
    source: Picture | None,
    progress: Progress | None,
) -> int:
    """Export these bytes, and return the file's size."""
    with exporting(path, source, progress) as file:
        file.writelines(parts)
    return size_of(path)


def size_of(path: FilePath) -> int:
    return Path(path).stat().st_size
