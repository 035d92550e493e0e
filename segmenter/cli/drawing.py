"""The flags for colours and outlines."""

from dataclasses import fields
from functools import wraps
from typing import Any

import click

from segmenter.cli.flags import Command, number_option, with_flags
from segmenter.colouring.style import (
    ANTIALIAS_HELP,
    BACKGROUND_HELP,
    LAYERS_HELP,
    TOLERANCE,
    WIDTH_MM,
    Style,
)
from segmenter.errors import SettingError
from segmenter.settings import COLORS

_LOCK_HELP = (
    "Colours that the palette must have, such as '#12355b,white'. "
    "OLD=NEW paints NEW in the place of the colour most like OLD."
)


def drawing_options(command: Command) -> Command:
    """Add the flags. The command gets them as `colors: Coloring` and `style: Style`."""

    @wraps(command)
    def gathered(colors: int | None, lock: tuple[str, ...], **arguments: Any) -> None:
        from segmenter.colouring.coloring import Coloring, Lock, rgb_of

        if lock and colors is None:
            raise SettingError(f"--lock needs {COLORS.flag}.")
        pairs = [item.strip().partition("=") for items in lock for item in items.split(",")]
        locks = tuple(Lock(rgb_of(old), rgb_of(new or old)) for old, _, new in pairs)
        style = Style(**{field.name: arguments.pop(field.name) for field in fields(Style)})
        command(colors=Coloring(colors, locks), style=style, **arguments)

    flags = [
        number_option(COLORS, "N"),
        click.option("--lock", metavar="COLOURS", multiple=True, help=_LOCK_HELP),
        click.option("--antialias", is_flag=True, help=ANTIALIAS_HELP),
        number_option(TOLERANCE, "PX", "automatic"),
        click.option("--layers", is_flag=True, help=LAYERS_HELP),
        click.option(
            "--no-background", "background", flag_value=False, default=True, help=BACKGROUND_HELP
        ),
        number_option(WIDTH_MM, "MM"),
    ]
    return with_flags(gathered, flags)
