"""What it takes to make a result again: as a record, and as a command line."""

import os
import re
import shlex
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from segmenter.atomic import FilePath
from segmenter.colouring.coloring import Coloring, hex_of
from segmenter.colouring.style import Style
from segmenter.errors import SettingError
from segmenter.picture import Picture
from segmenter.picture.naming import COLOUR_NAMES
from segmenter.segmentation.result import Result, checked_result
from segmenter.settings import DETAIL, MIN_SIZE, RANGE, SEGMENTS, SPATIAL

_FLAGS = {number.name: number.flag for number in (SPATIAL, RANGE, MIN_SIZE, SEGMENTS, DETAIL)}
_DEFAULTS = {"kernel": "flat", "exact": False, "models": False, "view": "colors"}
_IS_WINDOWS = os.name == "nt"


def recipe(
    result: Result,
    view: str = "colors",
    colors: int | Coloring | None = None,
    style: Style | None = None,
) -> dict[str, Any]:
    """The settings by their names in Python."""
    checked_result(result)
    settings, level = asdict(result.settings), asdict(result.level) if result.level else {}
    if settings.get("value_bandwidth"):  # it rules, and the other is only its rough equal
        del settings["range_bandwidth"]
    named = {**reading_choices(result.picture), **settings, **level, "view": view}
    coloring, usual = Coloring.of(colors), asdict(Style())
    named["colors"] = coloring.count
    if coloring.count and coloring.locks:
        named["lock"] = ["=".join(map(hex_of, dict.fromkeys(lock))) for lock in coloring.locks]
    named |= {name: x for name, x in asdict(style or Style()).items() if x != usual[name]}
    return {name: value for name, value in named.items() if value is not None}


def reading_choices(picture: Picture) -> dict[str, Any]:
    """The arguments with which `load` gives this picture again."""
    choices: dict[str, Any] = {"plane": picture.plane} if picture.plane else {}
    if (bands := picture.measured) is None:
        return choices
    # A colour picture is measured only because its bands were chosen, even if all were.
    was_colour = bands.names == COLOUR_NAMES
    were_chosen = was_colour or bands.chosen != tuple(range(len(bands.names)))
    if were_chosen:
        choices["bands"] = [_band_word(band, bands.names) for band in bands.chosen]
    if was_colour or bands.shown != bands.shown_on_loading(were_chosen=were_chosen):
        choices["show"] = [_band_word(band, bands.names) for band in bands.shown]
    return choices


def _band_word(band: int, names: tuple[str, ...]) -> int | str:
    """Its number, unless another band has that for its name."""
    number = str(band + 1)
    return names[band] if number in names and number != names[band] else band + 1


def flags_for(settings: Mapping[str, Any]) -> list[str]:
    """The words of a command line that give these settings."""
    words = []
    for name, value in settings.items():
        if value is False and name not in _DEFAULTS:
            words.append(f"--no-{name}")
        elif value != _DEFAULTS.get(name):
            words.append(_FLAGS.get(name, f"--{name.replace('_', '-')}"))
            several = value if isinstance(value, list | tuple) else [value]
            if value is not True:
                words.append(",".join(str(each).removesuffix(".0") for each in several))
    return words


def command_line(
    result: Result,
    output: FilePath | None = None,
    *,
    view: str = "colors",
    colors: int | Coloring | None = None,
    style: Style | None = None,
) -> str:
    """The command that writes this result, quoted for this system's shell.

    Parameters
    ----------
    result : Result
    output : path, optional
        By default, a PNG beside the picture.
    view, colors, style
        As in `save`.

    Examples
    --------
    >>> print(command_line(segment("coffee.png"), "again.png"))
    """
    if Coloring.of(colors).edits:
        raise SettingError(
            "No command recolours or joins single segments. Save the project instead."
        )
    flags = flags_for(recipe(result, view, colors, style))
    source = result.picture.path.absolute() if result.picture.path else Path("PICTURE")
    target = Path(output).absolute() if output else source.with_name(f"{source.stem}-segmented.png")
    return shell_line(["segmenter", "segment", str(source), "-o", str(target), *flags])


def shell_line(words: list[str]) -> str:
    return " ".join(map(_windows_word, words)) if _IS_WINDOWS else shlex.join(words)


def _windows_word(word: str) -> str:
    """Double quotes suit both shells, but PowerShell reads $ and ` inside them."""
    if re.fullmatch(r"[\w.-]+", word):
        return word
    if re.search("[$`“”„]", word):
        return "'" + re.sub("['\u2018-\u201b]", r"\g<0>\g<0>", word) + "'"
    return f'"{word}"'
