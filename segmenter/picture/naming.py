"""Bands by name: what each is called, which a user means, and which make natural colour."""

import re
from collections.abc import Iterable, Sequence
from numbers import Integral
from typing import TypeAlias

from segmenter.errors import InputError

# Names, or numbers from 1; one of them, several, or several in one text with commas.
BandChoice: TypeAlias = str | int | Iterable[str | int]

COLOUR_NAMES = ("r", "g", "b")  # of a colour picture's bands

# Sentinel-2 and Landsat 8 and 9 call red, green and blue B4, B3 and B2.
_NATURAL_COLOUR = (
    (r"r|(.*\W)?red", r"g|(.*\W)?green", r"b|(.*\W)?blue"),
    (
        r"(.*_)?b0?4(_.*)?",
        r"(.*_)?b0?3(_.*)?",
        r"(.*_)?b0?2(_.*)?",
    ),
)


def distinct_names(given: Sequence[str | None]) -> tuple[str, ...]:
    """A name of its own for each band: the given one, or else its number."""
    names: list[str] = []
    for number, text in enumerate(given, 1):
        name = " ".join(str(text or "").split()) or str(number)
        while name in names:
            name += f"_{number}"
        names.append(name)
    return tuple(names)


def band_indices(choice: BandChoice, names: Sequence[str]) -> tuple[int, ...]:
    """The index of each band that a user names, in their order."""
    if isinstance(choice, str) and choice not in names:
        choice = choice.split(",")
    several = list(choice) if isinstance(choice, Iterable) and not isinstance(choice, str) else None
    indices = tuple(_index(band, names) for band in ([choice] if several is None else several))
    if not indices:
        raise InputError("At least one band must be chosen.")
    return indices


def _index(band: object, names: Sequence[str]) -> int:
    if isinstance(band, str):
        if band in names:
            return names.index(band)
        folded, text = [name.casefold() for name in names], band.strip().casefold()
        if text in folded:
            return folded.index(text)
        band = int(text) if text.isdecimal() else band
    if isinstance(band, Integral) and not isinstance(band, bool) and 1 <= int(band) <= len(names):
        return int(band) - 1
    are_numbers = all(name == str(number) for number, name in enumerate(names, 1))
    listed = "" if are_numbers else f", named {', '.join(names)}"
    known = "The only band is 1" if len(names) == 1 else f"The bands are 1 to {len(names)}"
    raise InputError(f"There is no band {band!r}. {known}{listed}.")


def default_shown(names: Sequence[str], among: Sequence[int]) -> tuple[int, ...]:
    """Those of the bands that make natural colour, if their names say so; else the first three."""
    for patterns in _NATURAL_COLOUR:
        matches = [
            [band for band in among if re.fullmatch(pattern, names[band], re.IGNORECASE)]
            for pattern in patterns
        ]
        if all(matches):
            return tuple(found[0] for found in matches)
    return tuple(among[:3])
