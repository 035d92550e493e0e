"""The classes' names and colours."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from segmenter.arrays import Bytes
from segmenter.errors import SettingError

LEGEND_KEY, MARKS_KEY = "classes", "class_marks"  # their parts in a project
MOST_CLASSES = 255  # an indexed picture has one more entry, for no class
LONGEST_NAME = 100
_COLOURS = (
    *("#2f8fff", "#ff9214", "#22c55e", "#e8399b", "#ffe021", "#8b5cf6"),
    *("#14d3d3", "#e5342b", "#a3703c", "#b5e853", "#ffb3d1", "#1c6b5a"),
)


@dataclass(frozen=True)
class Category:
    """One class. Its number stands for it in pictures and examples, and never changes."""

    number: int
    name: str
    colour: str  # "#rrggbb"

    def __post_init__(self) -> None:
        if self.number not in range(1, MOST_CLASSES + 1):
            raise SettingError(f"There can be at most {MOST_CLASSES} classes, numbered from 1.")
        if not (self.name.strip() and len(self.name) <= LONGEST_NAME):
            raise SettingError(f"A class needs a name of up to {LONGEST_NAME} letters.")
        if not re.fullmatch("#[0-9a-f]{6}", self.colour):
            raise SettingError(f"A class's colour is written as #2f8fff, not {self.colour!r}.")


Legend = tuple[Category, ...]
FIRST_LEGEND = Category(1, "Class 1", _COLOURS[0]), Category(2, "Class 2", _COLOURS[1])


def new_category(legend: Legend, number: int) -> Category:
    """With a name and, while they last, a colour that no other has."""
    names, colours = {each.name for each in legend}, {each.colour for each in legend}
    name = next(name for n in range(len(legend) + 1, 600) if (name := f"Class {n}") not in names)
    unused = [colour for colour in _COLOURS if colour not in colours]
    return Category(number, name, unused[0] if unused else _COLOURS[number % len(_COLOURS)])


def legend_from(record: Mapping[str, Any]) -> Legend:
    if not (records := record["classes"]):
        raise ValueError("it has no classes")
    return tuple(Category(int(r["number"]), str(r["name"]), str(r["colour"])) for r in records)


def palette_of(legend: Legend) -> Bytes:
    """(256, 3): each class's colour by its number, and black for the rest."""
    palette = np.zeros((MOST_CLASSES + 1, 3), np.uint8)
    for each in legend:
        palette[each.number] = tuple(bytes.fromhex(each.colour[1:]))
    return palette
