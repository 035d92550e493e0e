"""Progress reports and cancelling, for work on any thread."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar, Token
from itertools import accumulate, pairwise

_heeded: ContextVar[tuple["Progress", ...]] = ContextVar("heeded", default=())


class Cancelled(Exception):
    """Raised by work whose `Progress` was cancelled."""


class Progress:
    """Passes the fraction done (0 to 1) to `on_report`, on the thread that started the work."""

    def __init__(self, on_report: Callable[[float], None] | None = None) -> None:
        self._on_report = on_report
        self._cancelled = [False]  # shared with its parts
        self._start, self._span = 0.0, 1.0

    def cancel(self) -> None:
        """Make the work raise `Cancelled`. Safe from any thread."""
        self._cancelled[0] = True

    def check(self) -> None:
        if self._cancelled[0]:
            raise Cancelled

    def report(self, fraction: float) -> None:
        self.check()
        if self._on_report:
            self._on_report(self._start + self._span * fraction)

    def part(self, start: float, end: float) -> "Progress":
        """The progress of one stage, which fills `start` to `end` of this one."""
        part = object.__new__(type(self))  # `copy` takes several times as long
        vars(part).update(vars(self))
        part._start = self._start + self._span * start
        part._span = self._span * (end - start)
        return part

    def stages(self, *weights: float) -> list["Progress"]:
        """The progress of each stage in turn, whose shares of this one are as the weights."""
        if self._on_report is None:  # nobody hears of the shares
            return [self] * len(weights)
        ends = [done / sum(weights) for done in accumulate(weights, initial=0)]
        return [self.part(start, end) for start, end in pairwise(ends)]

    def heed(self) -> "Token[tuple[Progress, ...]]":
        """From now on in this context, cancelling also ends the waits for the compiler."""
        return _heeded.set((*_heeded.get(), self))

    @contextmanager
    def heeded(self) -> Iterator[None]:
        """As `heed`, within the block."""
        token = self.heed()
        try:
            yield
        finally:
            _heeded.reset(token)


def check_heeded() -> None:
    """Raise `Cancelled` if the work that this thread is doing has been cancelled."""
    for progress in _heeded.get():
        progress.check()
