"""`segmenter-window [PICTURE]`: the window, without the console that Windows opens for commands."""

import os
import sys
from pathlib import Path

from segmenter import cli


def main() -> None:
    # Without a console there are no streams, which libraries don't expect.
    with Path(os.devnull).open("w", encoding="utf-8", errors="replace") as nowhere:
        sys.stdout, sys.stderr = sys.stdout or nowhere, sys.stderr or nowhere
        cli.main()
