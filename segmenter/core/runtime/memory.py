"""Refuses work that won't fit in memory, before the system kills the process for it.

It also hands freed memory back.
"""

import ctypes
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

_ALWAYS_FITS = 1 << 28  # so that ordinary work is spared importing psutil

_OWN_GROUPS = Path("/proc/self/cgroup")
_GROUPS = Path("/sys/fs/cgroup")
# For each version of Linux's control groups, by its controller's name: the files with a group's
# limit and its use, and the prefix of its totals in memory.stat.
_GROUP_FILES = {
    "": ("memory.max", "memory.current", ""),
    "memory": ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_"),
}

_libc = ctypes.CDLL(None) if sys.platform == "linux" else None
_trim, _tune = getattr(_libc, "malloc_trim", None), getattr(_libc, "mallopt", None)
_M_ARENA_MAX = -8  # from glibc's malloc.h


def release_freed() -> None:
    """glibc keeps what each thread has freed, so the process would seem to grow and grow."""
    if _trim:
        _trim(0)


def share_one_heap() -> None:
    """glibc reserves 64 MB of addresses for each new thread, and Polars starts a dozen or more."""
    if _tune:
        _tune(_M_ARENA_MAX, 1)


def available_memory(*, swap: bool = False) -> int:
    """The bytes that this process can still take, within the limit of its container or job.

    Args:
        swap: Count free swap too, to learn what is possible and not what is fast.
    """
    import psutil

    memory = psutil.virtual_memory()
    # macOS keeps its memory full, and compresses or pages out all but the wired part on demand.
    free = memory.total - memory.wired if sys.platform == "darwin" else memory.available
    if swap:
        with suppress(OSError, RuntimeError):  # Windows' performance counters can be switched off
            free += psutil.swap_memory().free
    return max(0, min([int(free), *_room_in_groups()]))


def _room_in_groups() -> Iterator[int]:
    """What is left in each control group that limits this process. psutil sees only the host."""
    with suppress(OSError):
        for line in _OWN_GROUPS.read_text().splitlines():
            _, controller, path = line.split(":", 2)
            if controller in _GROUP_FILES:
                own = Path(path.lstrip("/"))
                for group in own, *own.parents:
                    with suppress(OSError, ValueError):  # hidden from a container, or "max"
                        yield _room_in(_GROUPS / controller / group, *_GROUP_FILES[controller])


def _room_in(group: Path, limit: str, use: str, prefix: str) -> int:
    room = int((group / limit).read_text()) - int((group / use).read_text())
    with suppress(OSError):  # cached files count as use, but give way
        totals = dict(line.split() for line in (group / "memory.stat").read_text().splitlines())
        room += sum(int(totals.get(f"{prefix}{kind}_file", 0)) for kind in ("active", "inactive"))
    return room


class Budget:
    """Counts the bytes that a job will need, as it finds out."""

    def __init__(self) -> None:
        self._needed = 0

    @cached_property
    def _available(self) -> int:
        return available_memory(swap=True)

    def spend(self, size: int) -> None:
        self._needed += size
        if self._needed > _ALWAYS_FITS and self._needed > self._available:
            raise MemoryError(f"The job needs more than the {self._available >> 20} MB free.")
