"""What commands show while they work."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from segmenter.progress import Progress


@contextmanager
def progress_bar(title: str) -> Iterator[Progress]:
    """A `Progress` that draws a bar if standard error is a terminal."""
    if not sys.stderr.isatty():
        yield Progress()
        return
    from rich import console, markup, progress

    with progress.Progress(console=console.Console(stderr=True), transient=True) as display:
        task = display.add_task(markup.escape(title), total=1)
        yield Progress(lambda done: display.update(task, completed=done))
