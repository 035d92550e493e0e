"""Timing, and reporting a figure against its target."""

import time
from collections.abc import Callable


def seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The fastest of several runs, which leaves out compiling and most noise."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def report(
    what: str,
    figure: float,
    detail: str = "",
    *,
    at_least: float | None = None,
    at_most: float | None = None,
) -> None:
    verdict = ""
    if at_least is not None:
        verdict = f"{'met' if figure >= at_least else 'MISSED'} (≥ {at_least:g})"
    if at_most is not None:
        verdict = f"{'met' if figure <= at_most else 'MISSED'} (≤ {at_most:g})"
    print(f"{what:<58} {figure:8.3f}  {verdict:<17} {detail}", flush=True)
