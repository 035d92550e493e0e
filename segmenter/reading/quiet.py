"""Keeps decoders' warnings and logs off the terminal, on the reading thread alone."""

import logging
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


for _name in ("imagecodecs", "tifffile"):
    logging.getLogger(_name).addFilter(lambda _: not _reading.get())


@contextmanager
def quietly() -> Iterator[None]:
    warnings.simplefilter("ignore", _DecoderWarning)
    token = _reading.set(True)
    try:
        yield
    finally:
        _reading.reset(token)
