"""What it takes to make a result again: as a record, and as a command line."""

import os
import shlex
from dataclasses import asdict
from pathlib import Path
from typing import Any

from segmenter.atomic import FilePath
from segmenter.segmentation.result import Result
from segmenter.settings import DETAIL, MIN_SIZE, RANGE, SEGMENTS, SPATIAL

_FLAGS = {number.name: number.flag for number in (SPATIAL, RANGE, MIN_SIZE, SEGMENTS, DETAIL)}
_DEFAULTS = {"kernel": "flat", "exact": False, "view": "colors"}


def recipe(result: Result, view: str = "colors", colors: int | None = None) -> dict[str, Any]:
    """The settings by their names in Python."""
    level = asdict(result.level) if result.level else {}
    named = {**asdict(result.settings), **level, "view": view, "colors": colors}
    return {name: value for name, value in named.items() if value is not None}


def command_line(
    result: Result,
    output: FilePath | None = None,
    *,
    view: str = "colors",
    colors: int | None = None,
) -> str:
    """The command that writes this result, quoted for this system's shell."""
    source = result.picture.path.absolute() if result.picture.path else Path("PICTURE")
    target = Path(output).absolute() if output else source.with_name(f"{source.stem}-segmented.png")
    words = ["segmenter", "segment", str(source), "-o", str(target)]
    for name, value in recipe(result, view, colors).items():
        if value != _DEFAULTS.get(name):
            words.append(_FLAGS.get(name, f"--{name}"))
            words += [] if name == "exact" else [str(value).removesuffix(".0")]
    return shell_line(words)


def shell_line(words: list[str]) -> str:
    if os.name != "nt":
        return shlex.join(words)
    return " ".join(f'"{word}"' if "\\" in word else word for word in words)  # paths
