"""A store of compiled kernels that can only ever cost a compile, never a failure.

Numba's own cache misses edits to functions in other files, raises where no folder is writable,
trusts damaged files, and shares one index between processes. This one keeps a checksummed file
for each kernel, signature and CPU, in the folder that Numba would choose.
"""

import hashlib
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import CompileResultCacheImpl, NullCache
from numba.core.serialize import dumps

from segmenter.atomic import replacing
from segmenter.errors import OutputError

_DIGEST_BYTES = 32


@cache
def _source_digest() -> bytes:
    sources = sorted(Path(__file__).parent.rglob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).digest()


def _checksum(payload: bytes) -> bytes:
    return hashlib.sha256(_source_digest() + payload).digest()


class KernelCache(NullCache):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    def _locate(self, signature: Any, codegen: Any) -> tuple[Any, Path]:
        """Raises RuntimeError where no folder is writable."""
        store = CompileResultCacheImpl(self._function)
        build = (str(signature), codegen.magic_tuple(), numba.__version__, sys.version)
        key = hashlib.sha256(repr(build).encode()).hexdigest()[:16]
        name = f"{self._function.__module__}.{self._function.__qualname__}-{key}.nbc"
        return store, Path(store.locator.get_cache_path(), name)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            store, path = self._locate(sig, target_context.codegen())
            stored = path.read_bytes()
        except (RuntimeError, OSError):
            return None
        checksum, payload = stored[:_DIGEST_BYTES], stored[_DIGEST_BYTES:]
        if checksum != _checksum(payload):
            return None
        return store.rebuild(target_context, pickle.loads(payload))

    def save_overload(self, sig: Any, cres: Any) -> None:
        with suppress(RuntimeError, OutputError):
            store, path = self._locate(sig, cres.codegen)
            payload = dumps(store.reduce(cres))
            with replacing(path) as file:
                file.write(_checksum(payload) + payload)
