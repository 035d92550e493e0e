"""Keeps decoders' warnings and logs off the terminal, on the reading thread alone."""

import logging
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_reading = ContextVar("reading", default=False)


class _WhileReading(type):
    def __subclasscheck__(cls, subclass: type) -> bool:
        return _reading.get()


class _DecoderWarning(Warning, metaclass=_WhileReading):
    """Matches every warning of a reading thread. `catch_warnings` would act on all threads."""


def _is_logged(record: logging.LogRecord) -> bool:
    if not _reading.get():
        return True
    if re.search("truncated (strip|tile)", record.getMessage()):  # tifffile would pad it with black
        raise ValueError(record.getMessage())
    return False


for _name in ("imagecodecs", "rasterio._env", "rasterio._err", "tifffile"):
    logging.getLogger(_name).addFilter(_is_logged)


@contextmanager
def quietly() -> Iterator[None]:
    warnings.simplefilter("ignore", _DecoderWarning)
    token = _reading.set(True)
    try:
        yield
    finally:
        _reading.reset(token)
