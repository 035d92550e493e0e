"""The flags for pictures that are larger than memory."""

import signal
import threading
from functools import wraps
from typing import Any

import click

from segmenter.cli.flags import Command, number_option, with_flags
from segmenter.scenes.settings import TILE

# How a job queue and a closed terminal end a command. Either would leave large scratch files.
_ENDINGS = [number for number in signal.Signals if number.name in ("SIGTERM", "SIGHUP")]

_FLAGS = [
    number_option(TILE, "PX", "tiles only where memory is short"),
    click.option(
        "--max-memory",
        metavar="2GB",
        help="A TIFF or VRT that would take more is worked on in tiles.  [default: what is free]",
    ),
    click.option(
        "--scheduler",
        metavar="ADDRESS",
        help="Give the tiles to a Dask cluster that shares the files.  [default: threads]",
    ),
]


def tiling_options(command: Command) -> Command:
    """Add the flags. The command gets them as one argument, `tiling: Tiling`."""

    @wraps(command)
    def gathered(tile: int | None, max_memory: Any, scheduler: Any, **arguments: Any) -> None:
        from segmenter.scenes.tiling import Tiling

        tiling = Tiling(tile, max_memory, scheduler)
        if threading.current_thread() is not threading.main_thread():
            return command(tiling=tiling, **arguments)
        usual = {
            number: signal.signal(number, signal.default_int_handler)
            for number in _ENDINGS
            if signal.getsignal(number) != signal.SIG_IGN  # as under nohup
        }
        try:
            return command(tiling=tiling, **arguments)
        finally:
            for number, handler in usual.items():
                signal.signal(number, handler)

    return with_flags(gathered, _FLAGS)
