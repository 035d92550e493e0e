"""Everything that undo and redo restore."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import ClassVar, Self, TypeVar, cast

from segmenter.projects import Record
from segmenter.settings import Level, Settings

__all__ = ["Part", "Record", "SomePart", "State"]


class Part(ABC):
    """One job's share of the state: a frozen dataclass whose defaults mean "nothing done yet".

    Parts are compared with `==`, so one that holds bare arrays is declared with `eq=False`.
    """

    key: ClassVar[str]  # its name in a project
    shared: ClassVar[bool] = False  # whether all the pictures of a folder have the same one
    precious: ClassVar[bool] = True  # whether to ask before discarding it; not for mere options
    kinds: ClassVar[dict[str, type["Part"]]] = {}

    def __init_subclass__(cls) -> None:
        Part.kinds[cls.key] = cls

    @abstractmethod
    def to_record(self) -> Record: ...

    @classmethod
    @abstractmethod
    def from_record(cls, record: Record) -> Self:
        """Runs on a worker. The file may be damaged: check arrays before a kernel sees them."""


SomePart = TypeVar("SomePart", bound=Part)


@dataclass(frozen=True)
class State:
    """One picture's settings and work, and the parts that its folder shares."""

    settings: Settings
    level: Level | None = None
    parts: Mapping[type[Part], Part] = field(default_factory=dict)  # none is at its defaults

    def __getitem__(self, kind: type[SomePart]) -> SomePart:
        return cast(SomePart, self.parts[kind]) if kind in self.parts else kind()

    @property
    def own(self) -> "State":
        """Without the parts that the folder shares."""
        return replace(self, parts={kind: p for kind, p in self.parts.items() if not kind.shared})

    @property
    def shared(self) -> tuple[Part, ...]:
        return tuple(part for part in self.parts.values() if part.shared)

    def with_parts(self, *parts: Part) -> "State":
        merged = {**self.parts, **{type(part): part for part in parts}}
        return replace(self, parts={kind: part for kind, part in merged.items() if part != kind()})
