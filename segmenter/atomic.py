"""Writing a file whole or not at all, and never over an input."""

import os
import stat
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from segmenter.errors import OutputError

FilePath = str | os.PathLike[str]


@contextmanager
def replacing(path: FilePath) -> Iterator[BinaryIO]:
    """Yield a file that takes the place of `path` only once the block has ended without error."""
    with drafting(path) as draft, draft.open("r+b") as file:
        yield file


@contextmanager
def drafting(path: FilePath, suffix: str = "") -> Iterator[Path]:
    """`replacing` for libraries that write by name: yield that of an empty file, with `suffix`."""
    with explained(path):
        target = Path(os.path.realpath(path))
        earlier = _check_target(path)
        draft = target.with_name(f".segmenter-{os.urandom(8).hex()}.part{suffix}")
        try:
            draft.touch(exist_ok=False)
            if earlier:
                _inherit(draft, earlier)  # a private file's draft is private too
            yield draft
            with draft.open("r+b") as file:
                os.fsync(file.fileno())
            if earlier:
                _inherit(draft, earlier)  # a library may have made it anew
            draft.replace(target)
        except BaseException:
            with suppress(OSError):
                draft.unlink()
            raise


def make_folder(path: FilePath) -> None:
    with explained(path):
        if Path(path).exists() and not Path(path).is_dir():
            raise OSError("it is a file, and a folder is needed")
        Path(path).mkdir(parents=True, exist_ok=True)
        if not _writable(path):
            raise OSError("the folder is read-only")


def check_outputs(outputs: Iterable[FilePath | None], inputs: Iterable[FilePath | None]) -> None:
    """Refuse, before any work, an output that is an input, is named twice or can't be written.

    Files are compared by identity, so links and other spellings of a name are seen through.
    """
    taken = {identity(path) for path in inputs if path is not None} - {None}
    names = set()
    for path in outputs:
        if path is None:
            continue
        with explained(path):
            if identity(path) in taken:
                raise OSError("it is an input, which is never replaced. Choose another name")
            name = plain_name(os.path.realpath(path))
            if name in names:
                raise OSError("it is named for two outputs")
            names.add(name)
            _check_target(path)


def identity(path: FilePath) -> tuple[int, int | str] | None:
    """What all names of one file have in common; None if there is no such file."""
    try:
        found = Path(path).stat()
    except (OSError, ValueError):
        return None
    return found.st_dev, found.st_ino or os.path.realpath(path)  # some shares number no files


def plain_name(name: FilePath) -> str:
    """A name as most desktops' disks compare it, whatever its letter case or form of accents."""
    return unicodedata.normalize("NFD", os.fspath(name)).casefold()


@contextmanager
def explained(path: FilePath) -> Iterator[None]:
    """Turn a failure to write into an error that names the file and the cause."""
    try:
        yield
    except OSError as error:
        raise OutputError(f"Can't write {path}: {error.strerror or error}.") from error


def _check_target(path: FilePath) -> os.stat_result | None:
    """Return the status of the file that would be replaced, if there is one."""
    try:
        earlier = Path(path).stat()
    except FileNotFoundError:
        earlier = None
    if earlier and not stat.S_ISREG(earlier.st_mode):
        is_folder = stat.S_ISDIR(earlier.st_mode)
        raise OSError("it is a folder" if is_folder else "it is not an ordinary file")
    if earlier and not _writable(path):
        raise OSError("the file is read-only")
    folder = Path(os.path.realpath(path)).parent
    if not folder.is_dir():
        raise OSError("its folder doesn't exist")
    if not _writable(folder):
        raise OSError("its folder is read-only")
    return earlier


def _writable(path: FilePath) -> bool:
    return os.access(path, os.W_OK, effective_ids=os.access in os.supports_effective_ids)


def _inherit(draft: Path, earlier: os.stat_result) -> None:
    """Pass on the owner and permissions, as far as the user and the disk allow."""
    if hasattr(os, "chown"):
        for owner in ((-1, earlier.st_gid), (earlier.st_uid, -1)):
            with suppress(OSError):
                os.chown(draft, *owner)
    with suppress(OSError):
        draft.chmod(stat.S_IMODE(earlier.st_mode))
