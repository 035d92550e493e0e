"""Progress reports and cancelling, for work on any thread."""

from collections.abc import Callable
from copy import copy
from threading import Event


class Cancelled(Exception):
    """Raised by work whose `Progress` was cancelled."""


class Progress:
    """Passes the fraction done (0 to 1) to `on_report`, on the thread that started the work."""

    def __init__(self, on_report: Callable[[float], None] | None = None) -> None:
        self._on_report = on_report
        self._cancelled = Event()
        self._start, self._span = 0.0, 1.0

    def cancel(self) -> None:
        """Make the work raise `Cancelled`. Safe from any thread."""
        self._cancelled.set()

    def check(self) -> None:
        if self._cancelled.is_set():
            raise Cancelled

    def report(self, fraction: float) -> None:
        self.check()
        if self._on_report:
            self._on_report(self._start + self._span * fraction)

    def part(self, start: float, end: float) -> "Progress":
        """The progress of one stage, which fills `start` to `end` of this one."""
        part = copy(self)
        part._start = self._start + self._span * start
        part._span = self._span * (end - start)
        return part
