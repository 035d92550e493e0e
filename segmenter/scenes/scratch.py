"""What passes leave for each other, in a private folder that all workers can reach.

A file appears whole or not at all, and a task that runs twice writes the same bytes twice. So a
worker may die at any moment.
"""

import os
import pickle
import shutil
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import mkdtemp
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from segmenter.atomic import explained
from segmenter.core.blocks import Box, Layout
from segmenter.errors import OutputError
from segmenter.phrases import size_text

_OFFSET = 8  # bytes
_REMOVAL_TRIES = 50  # a tenth of a second apart


@dataclass(frozen=True)
class ScratchFolder:
    folder: Path
    output: Path  # which messages name

    def put(self, name: str, number: int, items: Iterable[object]) -> None:
        """The file ends with where each item begins, last first, so any can be read by itself."""
        with self.writing(name, number) as file:
            starts = []
            for item in items:
                starts.append(file.tell())
                pickle.dump(item, file, protocol=5)
            file.writelines(start.to_bytes(_OFFSET) for start in reversed(starts))

    def get(self, name: str, number: int, index: int = 0) -> Any:
        with explained(self.output), self.path(name, number).open("rb") as file:
            file.seek(-_OFFSET * (index + 1), os.SEEK_END)
            file.seek(int.from_bytes(file.read(_OFFSET)))
            return pickle.load(file)

    def path(self, name: str, number: int) -> Path:
        return self.folder / f"{name}-{number}"

    @contextmanager
    def writing(self, name: str, number: int) -> Iterator[BinaryIO]:
        """Unlike an output, it need not survive a power cut, and so is never flushed to disk."""
        path = self.path(name, number)
        draft = path.with_suffix(f".{os.urandom(8).hex()}")
        with explained(self.output):
            if not self.folder.is_dir():
                raise OSError("a worker can't see its folder, which the cluster must share")
            with draft.open("wb") as file:
                yield file
            if not path.exists():  # Windows won't replace a file that is being read
                draft.replace(path)

    def discard(self, *names: str) -> None:
        """Free the disk of what no later pass needs."""
        for path in (path for name in names for path in self.folder.glob(f"{name}-*")):
            with suppress(OSError):
                path.unlink()


@contextmanager
def scratch_beside(output: Path, needed: float) -> Iterator[ScratchFolder]:
    """A temporary folder may be small, in memory, or unknown to a cluster; the output's is not."""
    with explained(output):
        place = Path(os.path.realpath(output)).parent
        if (free := shutil.disk_usage(place).free) < needed:
            raise OutputError(
                f"Can't write {output}: the work needs about {size_text(round(needed))} of its "
                f"disk for a while, and only {size_text(free)} is free."
            )
        folder = Path(mkdtemp(prefix=".segmenter-", suffix=".scratch", dir=place))
    try:
        yield ScratchFolder(folder, output)
    finally:
        _remove(folder)


def _remove(folder: Path) -> None:
    """A cluster's tasks can't be stopped, so for a moment they may add files or hold them open."""
    interrupt = None
    for _ in range(_REMOVAL_TRIES):
        try:
            shutil.rmtree(folder, ignore_errors=True)
            if not folder.exists():
                break
            time.sleep(0.1)
        except KeyboardInterrupt as second:
            interrupt = second
    if interrupt:
        raise interrupt


@dataclass(frozen=True)
class Layer:
    """An array as large as the scene, written in the pieces of a grid and read in any window."""

    scratch: ScratchFolder
    name: str
    grid: Layout

    def put(self, box: Box, values: NDArray[Any]) -> None:
        with self.scratch.writing(self.name, self.grid.number(box)) as file:
            values = np.ascontiguousarray(values)
            header = np.lib.format.header_data_from_array_1_0(values)
            np.lib.format.write_array_header_1_0(file, header)
            file.write(values.data)  # np.save would lose the cause of a failed write

    def window(self, box: Box) -> NDArray[Any]:
        values = np.empty(0)
        for part, piece in self.parts(box):
            if not values.size:
                values = np.empty((box.height, box.width, *piece.shape[2:]), piece.dtype)
            values[part] = piece
        return values

    def overlay(self, box: Box, values: NDArray[Any]) -> NDArray[Any]:
        """For a layer that has only some of its pieces: lay those over a window's usual values."""
        for part, piece in self.parts(box, required=False):
            values[part] = piece
        return values

    def parts(
        self, box: Box, *, required: bool = True
    ) -> Iterator[tuple[tuple[slice, slice], NDArray[Any]]]:
        for part in self.grid.blocks(box):
            path = self.scratch.path(self.name, self.grid.number(part))
            if required or path.exists():
                with explained(self.scratch.output):
                    piece = np.load(path, mmap_mode="r")
                top, left = part.top % self.grid.block_height, part.left % self.grid.block_width
                yield part.within(box).slices(), piece[top:, left:][: part.height, : part.width]
