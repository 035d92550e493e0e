"""What is kept of a picture while another is shown."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Self

from segmenter.picture import Picture
from segmenter.projects import Entry, Record
from segmenter.projects.archive import newer_release
from segmenter.projects.labels import SavedLabels
from segmenter.projects.pictures import Fingerprint, Reading, as_png, from_png
from segmenter.workspace.state.state import Part, State


@dataclass(eq=False)
class Pasted:
    """A picture that has no file, and so goes into the project."""

    picture: Picture

    @cached_property
    def png(self) -> bytes:
        return as_png(self.picture)


@dataclass(frozen=True)
class Work:
    source: Path | Pasted
    fingerprint: Fingerprint
    reading: Reading
    state: State  # without the parts that the folder shares
    labels: SavedLabels | None = field(default=None, compare=False)

    @classmethod
    def from_entry(cls, entry: Entry, project: Path) -> Self:
        state = State(entry.settings, entry.level).with_parts(*parts_from(entry.parts, project))
        source = entry.path or Pasted(from_png(entry.pasted or b""))
        return cls(source, entry.fingerprint, entry.reading, state, entry.labels)

    @property
    def needs_whole(self) -> bool:
        """Whether it is more than the settings, which are all that a part of a scene can have."""
        state = self.state
        return bool(self.labels or state.parts or state.level or state.settings.models)

    @cached_property
    def entry(self) -> Entry:
        """Ask for it on a worker."""
        source, state = self.source, self.state
        return Entry(
            source if isinstance(source, Path) else None,
            self.fingerprint,
            self.reading,
            state.settings,
            state.level,
            self.labels,
            {part.key: part.to_record() for part in state.parts.values()},
            source.png if isinstance(source, Pasted) else None,
        )


def parts_from(records: Mapping[str, Record], project: Path) -> tuple[Part, ...]:
    if not records.keys() <= Part.kinds.keys():  # opening it would lose that work at the next save
        raise newer_release(project)
    return tuple(Part.kinds[key].from_record(record) for key, record in records.items())
