"""What commands show while they work."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from segmenter.progress import Progress

if TYPE_CHECKING:
    import rich.progress

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_bars: list["rich.progress.Progress"] = []


def printable(text: str, encoding: str | None = None) -> str:
    """Text as it is, but for what would steer the terminal or can't be encoded."""
    encoding = encoding or "utf-8"
    shown = _CONTROL.sub(lambda found: repr(found[0])[1:-1], text)
    return shown.encode(encoding, "backslashreplace").decode(encoding)


def tell(line: str, *, err: bool = False) -> None:
    """Print a line, above the progress bar if there is one."""
    stream = sys.stderr if err else sys.stdout
    for bar in _bars:
        bar.stop()
    print(printable(line, stream.encoding), file=stream, flush=True)
    for bar in _bars:
        bar.start()


@contextmanager
def progress_bar(title: str) -> Iterator[Progress]:
    """A `Progress` that draws a bar if standard error is a terminal."""
    if not sys.stderr.isatty():
        yield Progress()
        return
    from rich import console, progress, table

    name = table.Column(no_wrap=True, max_width=40)
    bar = progress.Progress(
        progress.TextColumn("{task.description}", markup=False, table_column=name),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
        console=console.Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )
    task = bar.add_task(printable(title, sys.stderr.encoding), total=1)
    _bars.append(bar)
    try:
        with bar:
            yield Progress(lambda done: bar.update(task, completed=done))
    finally:
        _bars.remove(bar)
