"""The command line. Commands import their heavy modules only when they run."""

from importlib import import_module

import click

from segmenter import __version__
from segmenter.errors import SegmenterError

# Each is a module here with a click command named `command`.
_COMMANDS = ("segment", "cutout", "blur", "cluster")


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = import_module(f"segmenter.cli.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except SegmenterError as error:
            raise click.ClickException(str(error)) from error


@click.group(cls=_Commands)
@click.version_option(__version__, prog_name="segmenter")
def main() -> None:
    """Segment pictures and cluster tables by mean shift."""
