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
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core import config
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.serialize import dumps

from segmenter.atomic import make_folder, replacing
from segmenter.errors import OutputError

_CORE = Path(__file__).parents[1]
_CORE_IMPORT = re.compile(r"^from segmenter\.core\b\.?([\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
_DIGEST_BYTES = 32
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
    return text, [each for each in candidates if each.is_file()]


@cache
def _source_digest(path: Path) -> str:
    reached = [path]
    for each in reached:
        reached += [module for module in dict.fromkeys(_source(each)[1]) if module not in reached]
    return hashlib.sha256("".join(_source(each)[0] for each in reached).encode()).hexdigest()


@cache
def cache_folder() -> Path | None:
    """The first that can be written of NUMBA_CACHE_DIR, the package's folder and the user's."""
    from platformdirs import user_cache_path

    chosen = [Path(config.CACHE_DIR, "segmenter")] if config.CACHE_DIR else []
    for folder in [*chosen, _CORE / "__pycache__", user_cache_path("segmenter", False)]:
        with suppress(OutputError, OSError):
            make_folder(folder)
            # Only a real write tells on Windows, where os.access ignores permissions.
            probe = folder / f"probe-{os.urandom(8).hex()}"
            probe.touch()
            probe.unlink()
            return folder
    return None


class KernelCache(NullCache):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any]) -> None:
        self._name = f"{function.__module__}.{function.__qualname__}"
        self._digest = _source_digest(Path(function.__code__.co_filename))  # as it was imported

    def _path(self, signature: Any, codegen: Any) -> Path:
        folder = cache_folder()
        if folder is None:
            raise OSError("no folder is writable")
        versions = numba.__version__, sys.version, config.BOUNDSCHECK
        build = str(signature), codegen.magic_tuple(), versions, self._digest
        return folder / f"{self._name}-{hashlib.sha256(repr(build).encode()).hexdigest()[:16]}.nbc"

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            stored = self._path(sig, target_context.codegen()).read_bytes()
        except OSError:
            return None
        checksum, payload = stored[:_DIGEST_BYTES], stored[_DIGEST_BYTES:]
        if checksum != hashlib.sha256(payload).digest():
            return None
        return CompileResult._rebuild(target_context, *pickle.loads(payload))

    def save_overload(self, sig: Any, cres: Any) -> None:
        with suppress(OSError, OutputError):
            path, payload = self._path(sig, cres.codegen), dumps(cres._reduce())
            with replacing(path) as file:
                file.write(hashlib.sha256(payload).digest() + payload)
            for other in path.parent.glob(f"{self._name}-*.nbc"):
                if other.stat().st_mtime < time.time() - _KEPT_SECONDS:
                    other.unlink()
