"""The command line. Commands import their heavy modules only when they run."""

import atexit
import gc
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

import click

from segmenter import __version__
from segmenter.errors import SegmenterError

# Each is a module here with a click command named `command`.
_COMMANDS = ("segment", "cutout", "blur", "count", "classify", "cluster", "models", "compile")


def _command(name: str) -> click.Command:
    command: click.Command = import_module(f"segmenter.cli.{name}").command
    return command


def _with_home(argument: str) -> str:
    return f"{Path.home()}{argument[1:]}" if argument[:2] in ("~", "~/", "~\\") else argument


class _Commands(click.Group):
    def main(self, args: Sequence[str] | None = None, *others: Any, **options: Any) -> Any:
        # Windows' shells leave ~ to the program. click would expand wildcards too, even in outputs.
        if args is None and sys.platform == "win32":
            args = [_with_home(each) for each in sys.argv[1:]]
        atexit.register(gc.freeze)  # or ending takes 0.15 s more, to collect Numba's objects
        return super().main(args, *others, **options, windows_expand_args=False)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        return _command(cmd_name)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if len(args) == 1 and args[0] not in _COMMANDS:
            return "", _command("window"), ["--", *args]
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: click.Context) -> object:
        arguments = ctx.args  # they name the files, and click is about to take them away
        try:
            return super().invoke(ctx)
        except SegmenterError as error:
            raise click.ClickException(str(error)) from error
        except MemoryError as error:
            line = " ".join(filter(None, ["segmenter", ctx.invoked_subcommand, *arguments]))
            raise click.ClickException(
                f"There isn't enough memory for '{line}'. "
                "Close other programs, or use a smaller input."
            ) from error


@click.group(
    cls=_Commands,
    invoke_without_command=True,
    subcommand_metavar="[PICTURE | FOLDER | PROJECT | COMMAND [ARGS]...]",
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, prog_name="segmenter")
@click.pass_context
def main(ctx: click.Context) -> None:
    """Segment pictures and cluster tables by mean shift.

    Without a command, the window opens, with the picture, folder or project that is named.

    \b
    Examples:
      segmenter photo.jpg
      segmenter segment photo.jpg -o photo-segmented.png
      segmenter cluster table.csv -o clusters.csv
    """
    if ctx.invoked_subcommand is None:
        ctx.invoke(_command("window"))
