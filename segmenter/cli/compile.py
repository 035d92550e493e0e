"""`segmenter compile`."""

import click

from segmenter.cli.terminal import progress_bar, tell


@click.command()
def command() -> None:
    """Compile the engine now, on all cores.

    Otherwise that is done in the background, from the first use on. Run this while you build an
    image for a container, or before you time anything.
    """
    from segmenter.ahead.running import compile_all

    with progress_bar("Compiling") as progress:
        for failure in compile_all(progress):
            tell(failure, err=True)
