"""A store of compiled kernels that can only ever cost a compile, never a failure.

Numba's own cache misses edits to functions in other files, trusts damaged files, shares one index
between processes, and raises or hangs where a folder is not writable. This one keeps a checksummed
file for each kernel, signature, CPU and state of the source that the kernel can reach.
"""

import hashlib
import os
import pickle
import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core import config
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys
from numba.core.serialize import dumps

_CORE = Path(__file__).parents[1]
_CORE_IMPORT = re.compile(r"^from segmenter\.core\b\.?([\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
# These run kernels and put no code into them, so an edit there needs no compile.
_DRIVERS = {
    _CORE / "runtime" / f"{name}.py" for name in ("cache", "compiling", "memory", "threads")
}
_DIGEST_BYTES = 32
_PATIENCE_SECONDS = 3  # the other process may be stopped, or starved by its low priority
_KEPT_SECONDS = 7 * 24 * 3600  # other builds of a kernel may belong to another installed copy


@cache
def _source(path: Path) -> tuple[str, list[Path]]:
    """A module's text, and the modules of `core` that it imports."""
    text = path.read_text(encoding="utf-8")
    candidates = [
        _CORE.joinpath(*package.split("."), name).with_suffix(".py")
        for package, names in _CORE_IMPORT.findall(text)
        for name in ["", *re.findall(r"\w+", names)]
    ]
    return text, [each for each in candidates if each not in _DRIVERS and each.is_file()]


@cache
def _source_digest(path: Path) -> str:
    reached = [path]
    for each in reached:
        reached += [module for module in dict.fromkeys(_source(each)[1]) if module not in reached]
    return hashlib.sha256("".join(_source(each)[0] for each in reached).encode()).hexdigest()


def _candidate_folders() -> Iterator[Path]:
    if config.CACHE_DIR:
        yield Path(config.CACHE_DIR, "segmenter").absolute()
    yield _CORE / "__pycache__"
    from platformdirs import user_cache_path

    yield user_cache_path("segmenter", appauthor=False)


@cache
def cache_folder() -> Path | None:
    """The first that can be written of NUMBA_CACHE_DIR, the package's folder and the user's."""
    for folder in _candidate_folders():
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            # Only a real write tells on Windows, where os.access ignores permissions.
            probe = folder / f"probe-{os.urandom(8).hex()}"
            probe.touch()
            probe.unlink()
            return folder
    return None


def _hash(*values: object) -> str:
    return hashlib.sha256(repr(values).encode()).hexdigest()[:12]


def _described(value: Any) -> object:
    """What a kernel's closure holds, in a form that is the same in every process."""
    if isinstance(value, tuple):
        return [_described(each) for each in value]
    function = getattr(value, "py_func", value)
    if isinstance(function, FunctionType):
        cells = tuple(cell.cell_contents for cell in function.__closure__ or ())
        return function.__module__, function.__qualname__, _described(cells)
    return value.tolist() if isinstance(value, np.ndarray) else value


def unique_name(function: Callable[..., Any]) -> str:
    """Kernels made from one source differ in their closures, and so must their symbols."""
    name = function.__qualname__.rpartition(".")[2]
    return f"{name}_{_hash(_described(function))}" if function.__closure__ else name


class KernelCache(NullCache):  # type: ignore[misc]
    """The stored builds of one kernel. Numba calls `load_overload` and `save_overload`."""

    def __init__(self, function: Callable[..., Any], codegen: Any) -> None:
        self._name = f"{function.__module__.removeprefix('segmenter.')}.{function.__qualname__}"
        source = _source_digest(Path(function.__code__.co_filename))  # as it was imported
        versions = numba.__version__, llvmlite.__version__, sys.version
        self._build = _hash(source, versions, codegen.magic_tuple(), bool(config.BOUNDSCHECK))

    def _path(self, ending: str) -> Path:
        folder = cache_folder()
        if folder is None:
            raise OSError("no folder is writable")
        return folder / f"{self._name}-{self._build}-{ending}"

    def stored(self, signature: Any) -> bytes | None:
        with suppress(OSError):
            stored = self._path(f"{_hash(str(signature))}.nbc").read_bytes()
            checksum, payload = stored[:_DIGEST_BYTES], stored[_DIGEST_BYTES:]
            if checksum == hashlib.sha256(payload).digest():
                return payload
        return None

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Let another process finish this kernel, if it does so soon, and then hold others off."""
        from filelock import FileLock

        with ExitStack() as held:
            with suppress(OSError):  # a timeout is one too
                held.enter_context(FileLock(self._path("lock"), timeout=_PATIENCE_SECONDS))
            yield

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        payload = self.stored(sig)
        rtsys.initialize(target_context)  # routines allocate through it
        return payload and CompileResult._rebuild(target_context, *pickle.loads(payload))

    def save_overload(self, sig: Any, cres: Any) -> None:
        with suppress(OSError):
            path, payload = self._path(f"{_hash(str(sig))}.nbc"), dumps(cres._reduce())
            # Written in place, so that a kill leaves no draft. The checksum tells if it is whole.
            path.write_bytes(hashlib.sha256(payload).digest() + payload)
            for other in path.parent.glob(f"{self._name}-*"):
                is_old = other.stat().st_mtime < time.time() - _KEPT_SECONDS
                if is_old and self._build not in other.name:
                    other.unlink()
