"""`segmenter [PICTURE | FOLDER | PROJECT]`: the window."""

import os
from pathlib import Path

import click

from segmenter.errors import InputError
from segmenter.gui.libraries import check_system


@click.command()
@click.argument("picture", required=False, type=click.Path(readable=False, path_type=Path))
def command(picture: Path | None) -> None:
    """Open the window, with a picture, a folder or a project if one is given."""
    if picture and not os.path.lexists(picture):  # it may as well be a mistyped command
        raise InputError(f"Can't read {picture}: No such file or directory. See: segmenter --help")
    check_system()
    from segmenter.gui.application import run

    run(picture)
