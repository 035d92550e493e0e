"""Refuses work that won't fit in memory, before the system kills the process for it."""

from functools import cached_property

_ALWAYS_FITS = 1 << 28  # so that ordinary work is spared importing psutil


class Budget:
    """Counts the bytes that a job will need, as it finds out."""

    def __init__(self) -> None:
        self._needed = 0

    @cached_property
    def _available(self) -> int:
        import psutil

        return int(psutil.virtual_memory().available + psutil.swap_memory().free)

    def spend(self, size: int) -> None:
        self._needed += size
        if self._needed > _ALWAYS_FITS and self._needed > self._available:
            raise MemoryError(f"The job needs more than the {self._available >> 20} MB free.")
