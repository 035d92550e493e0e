"""The flags that commands share, made from the declarations in `settings`."""

import glob
import os
from collections.abc import Callable
from dataclasses import fields
from functools import wraps
from typing import Any

import click

from segmenter.api.options import Options
from segmenter.errors import InputError, SettingError
from segmenter.settings import (
    DETAIL,
    EXACT_HELP,
    KERNEL_HELP,
    KERNELS,
    MIN_SIZE,
    MODELS_HELP,
    RANGE,
    SEGMENTS,
    SMOOTHING,
    SPATIAL,
    THREADS,
    VALUE,
    Number,
)

Command = Callable[..., None]

_IS_WINDOWS = os.name == "nt"


def number_option(
    number: Number, metavar: str, default: str = "", *, several: bool = False
) -> Callable[[Command], Command]:
    """A flag whose value is checked as in the library. `default` is only shown."""

    def checked(_: click.Context, __: click.Parameter, text: str | None) -> object:
        if text is None:
            return None
        return tuple(map(read, text.split(","))) if several else read(text)

    def read(text: str) -> float:
        try:
            value: object = float(text)
        except ValueError:
            value = text
        try:
            valid = number.check(
                int(value) if isinstance(value, float) and value.is_integer() else value
            )
        except SettingError as error:
            raise SettingError(f"{number.flag}: {error}") from error
        return int(valid) if number.whole else valid

    shown = f"{number.help}  [default: {default}]" if default else number.help
    return click.option(number.flag, number.name, metavar=metavar, callback=checked, help=shown)


FORCE_FLAG = click.option(
    "--force", is_flag=True, help="Also replace files that Segmenter didn't write."
)
MODELS_FLAG = click.option("--models", is_flag=True, help=MODELS_HELP)


def inputs_argument(name: str, metavar: str, *, several: bool) -> Callable[[Command], Command]:
    """The input files: a tuple of names if there may be `several`, else one name."""

    def expanded(_: click.Context, __: click.Parameter, given: Any) -> tuple[str, ...] | str:
        names = [match for text in (given if several else [given]) for match in _matches(text)]
        if not several and len(names) > 1:
            raise InputError(f"{given} stands for {len(names)} files, and only one is taken.")
        return tuple(names) if several else names[0]

    count = -1 if several else 1
    return click.argument(name, metavar=metavar, nargs=count, required=True, callback=expanded)


def _matches(name: str) -> list[str]:
    """Windows' shells leave * and ? to the program. Brackets are plain letters there."""
    if not _IS_WINDOWS:
        return [name]
    return sorted(glob.glob(name.replace("[", "[[]"), recursive=True)) or [name]  # noqa: PTH207


AUTOMATIC_FLAGS = (
    number_option(SPATIAL, "PX", "automatic"),
    number_option(RANGE, "LEVELS", "automatic"),
    number_option(MIN_SIZE, "PX", "automatic"),
)


def with_flags(command: Command, flags: list[Callable[[Command], Command]]) -> Command:
    """The command with these flags, in this order in its help."""
    for flag in reversed(flags):
        command = flag(command)
    return command


def engine_options(command: Command) -> Command:
    """Add the engine's flags. The command gets them as one argument, `options: Options`."""

    @wraps(command)
    def gathered(**arguments: Any) -> None:
        chosen = {field.name: arguments.pop(field.name) for field in fields(Options)}
        if chosen["count"] is not None and chosen["detail"] is not None:
            raise SettingError(f"Give either {SEGMENTS.flag} or {DETAIL.flag}, not both.")
        options = Options(**chosen)
        options.fetch_models()
        command(options=options, **arguments)

    kernels = click.Choice(KERNELS, case_sensitive=False)
    flags = [
        *AUTOMATIC_FLAGS,
        number_option(SMOOTHING, "PX", "automatic"),
        number_option(VALUE, "V[,V...]", several=True),
        click.option("--kernel", type=kernels, default="flat", show_default=True, help=KERNEL_HELP),
        click.option("--exact", is_flag=True, help=EXACT_HELP),
        number_option(SEGMENTS, "N"),
        number_option(DETAIL, "D"),
        MODELS_FLAG,
        number_option(THREADS, "N"),
    ]
    return with_flags(gathered, flags)
