"""What a project holds."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from segmenter.projects.labels import SavedLabels
from segmenter.projects.pictures import Fingerprint, Reading
from segmenter.settings import Level, Settings

Record = dict[str, Any]
"""What JSON can hold, with NumPy arrays of numbers at any place in it."""


@dataclass(frozen=True, eq=False)
class Entry:
    """The work on one picture."""

    path: Path | None  # None for a pasted picture; the file may be missing
    fingerprint: Fingerprint
    reading: Reading
    settings: Settings
    level: Level | None = None
    labels: SavedLabels | None = None  # None if the segments had not been made yet
    parts: Mapping[str, Record] = field(default_factory=dict)  # each job's, by its key
    pasted: bytes | None = field(default=None, repr=False)  # a PNG file


@dataclass(frozen=True)
class Project:
    pictures: tuple[Entry, ...]  # only those that have work
    settings: Settings | None = None  # for the other pictures; None picks them for each
    level: Level | None = None
    shared: Mapping[str, Record] = field(default_factory=dict)  # the parts of the whole folder
    folder: Path | None = None  # None if it is of one picture
    current: Path | None = None  # the picture on screen,
    job: str = ""  # the job in hand,
    view: str = ""  # and the view in the result pane
    origin: Path | None = None  # in a recovery copy, the project that the user had open
    models: bool = False  # whether the other pictures use the pretrained models
