"""Handing freed memory back to the system."""

import ctypes
import sys

_trim = getattr(ctypes.CDLL(None), "malloc_trim", None) if sys.platform == "linux" else None


def release_freed() -> None:
    """glibc keeps what each thread has freed, so a window left open would seem to grow and grow."""
    if _trim:
        _trim(0)
