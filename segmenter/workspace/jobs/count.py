"""Counting objects: what is counted, the user's corrections, and the outlines on show."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from threading import Lock
from typing import TYPE_CHECKING, NamedTuple, Self
from weakref import WeakKeyDictionary
from zlib import crc32

import numpy as np

from segmenter.arrays import Doubles
from segmenter.classes.criteria import Criteria
from segmenter.errors import InputError
from segmenter.picture import Picture
from segmenter.progress import Progress
from segmenter.projects.labels import LabelRuns
from segmenter.workspace.display.rendering import Drawing, Rendering, Subject
from segmenter.workspace.document import Document, Snapshot
from segmenter.workspace.state.edits import Edit
from segmenter.workspace.state.state import Part, Record, State

if TYPE_CHECKING:
    from segmenter.classes.corrections import Corrections, Count
    from segmenter.classes.counting import Candidates
    from segmenter.editing.selection import Selection


@dataclass(frozen=True)
class Filters(Part):
    key = "count_criteria"
    shared = True
    precious = False

    criteria: Criteria = field(default_factory=Criteria)

    def to_record(self) -> Record:
        return asdict(self.criteria)

    @classmethod
    def from_record(cls, record: Record) -> Self:
        return cls(Criteria(**record))


@dataclass(frozen=True)
class Fixes(Part):
    """The fields of `Corrections`, which can't be imported before the window is up."""

    key = "count_corrections"

    cleared: "Selection | None" = None
    drawn: "tuple[Selection, ...]" = ()

    def to_record(self) -> Record:
        from segmenter.classes.examples import marked_record

        return marked_record({i: s for i, s in enumerate((self.cleared, *self.drawn)) if s})

    @classmethod
    def from_record(cls, record: Record) -> Self:
        from segmenter.classes.examples import marked_from

        numbered = marked_from(record)
        return cls(numbered.pop(0, None), tuple(numbered.values()))


@dataclass(frozen=True)
class Found(Part):
    """The candidates as they were shown, which a later release might not find again."""

    key = "count_objects"
    precious = False

    origin: str = ""  # what they were found in, and how
    runs: LabelRuns | None = field(default=None, compare=False)
    typical_area: float = field(default=0, compare=False)

    def to_record(self) -> Record:
        assert self.runs
        size = [
            int(self.runs.ends[-1]),
            int(np.count_nonzero(self.runs.ends == self.runs.ends[-1])),
        ]
        rest = {"origin": self.origin, "size": size, "typical_area": self.typical_area}
        return self.runs.to_record() | rest

    @classmethod
    def from_record(cls, record: Record) -> Self:
        runs = LabelRuns.from_record(record, *record["size"])
        return cls(str(record["origin"]), runs, abs(float(record["typical_area"])))


class Finder:
    """One picture's latest candidates, for any worker."""

    def __init__(self, picture: Picture) -> None:
        self._picture, self._lock = picture, Lock()
        self._checksum: int | None = None
        self._latest: tuple[Found, Candidates] | None = None

    def count(self, state: State, progress: Progress) -> "tuple[Count, Found]":
        from segmenter.classes.corrections import Corrections, Count

        criteria, fixes = state[Filters].criteria, state[Fixes]
        with self._lock:
            origin = self._origin(criteria)
            if not self._latest or self._latest[0].origin != origin:
                self._latest = self._find(origin, criteria, state[Found], progress)
            found, candidates = self._latest
        return Count.of(candidates, criteria, Corrections(fixes.cleared, fixes.drawn)), found

    def _origin(self, criteria: Criteria) -> str:
        picture = self._picture
        self._checksum = self._checksum or crc32(picture.bands.data)
        bands = criteria.channel or (picture.measured and list(picture.measured.chosen)) or "all"
        return f"{picture.width}x{picture.height} {self._checksum:08x} {criteria.shade} {bands}"

    def _find(
        self, origin: str, criteria: Criteria, saved: Found, progress: Progress
    ) -> "tuple[Found, Candidates]":
        from segmenter.classes.counting import NO_SETTINGS, Candidates, candidates_in
        from segmenter.core.runtime.threads import pool_for

        if saved.origin == origin and saved.runs:
            return saved, Candidates(
                saved.runs.result(self._picture, NO_SETTINGS), saved.typical_area
            )
        new = candidates_in(self._picture, criteria, pool_for(None, progress))
        return Found(origin, LabelRuns.of(new.result), new.typical_area), new


_finders: WeakKeyDictionary[Document, Finder] = WeakKeyDictionary()


def finder_of(document: Document) -> Finder:
    return _finders.setdefault(document, Finder(document.picture))


class Tally(NamedTuple):
    """What the panel and the numbers over the pane need."""

    found: Found
    least_area: int
    left_out: int  # by the filters, apart from specks
    middles: Doubles
    areas: Doubles


@dataclass(frozen=True)
class Counting(Rendering):
    follows_settings = False

    finder: Finder
    filters: Filters
    fixes: Fixes
    filled: bool  # each object in a colour of its own, in place of outlines
    state: State = field(compare=False)

    @classmethod
    def of(cls, snapshot: Snapshot, *, filled: bool) -> Self:
        state = snapshot.state
        return cls(finder_of(snapshot.document), state[Filters], state[Fixes], filled, state)

    def wants_preview(self, *, segmented: bool) -> bool:
        return False

    def draw(self, subject: Subject) -> Drawing:
        from segmenter.classes.outlines import filled, middles, outlined

        count, found = self.finder.count(self.state, subject.progress)
        result, candidates, criteria = count.result, count.candidates, count.criteria
        left_out = candidates.fitting(Criteria()) & ~candidates.fitting(criteria)
        least, areas = candidates.least_area(criteria), result.sizes[1:].astype(np.float64)
        tally = Tally(found, least, int(left_out.sum()), middles(result), areas)
        pixels = filled(result) if self.filled else outlined(result)
        return Drawing(pixels, replace(result, notes=()), tally)


def correction(
    name: str,
    document: Document,
    correct: "Callable[[Count], Corrections]",
    refuse: Callable[[str], None],
) -> Edit:
    """`refuse` hears, on the worker, why a click changes nothing."""

    def apply(state: State, _: object, progress: Progress) -> Fixes:
        count, _ = finder_of(document).count(state, progress)
        try:
            corrections = correct(count)
        except InputError as error:
            refuse(str(error))
            return state[Fixes]
        return Fixes(corrections.cleared, corrections.drawn)

    return Edit(name, apply)
