"""Classes: their names, the user's marks, and what the marks predict."""

from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from typing import TYPE_CHECKING, NamedTuple, Self
from zlib import crc32

import numpy as np

from segmenter.arrays import Doubles, Longs
from segmenter.classes.legend import (
    FIRST_LEGEND,
    LEGEND_KEY,
    MARKS_KEY,
    MOST_CLASSES,
    Legend,
    legend_from,
    new_category,
    palette_of,
)
from segmenter.errors import InputError, MissingExtraError
from segmenter.progress import Progress
from segmenter.workspace.display.rendering import Drawing, Rendering, Subject
from segmenter.workspace.document import Snapshot
from segmenter.workspace.jobs.selection import Marks, selected
from segmenter.workspace.state.edits import Edit, Gesture
from segmenter.workspace.state.state import Part, Record, State

if TYPE_CHECKING:
    from segmenter.classes.classmap import ClassMap
    from segmenter.classes.examples import Examples
    from segmenter.editing.selection import Selection
    from segmenter.segmentation.result import Result


@dataclass(frozen=True)
class Classes(Part):
    key = LEGEND_KEY
    shared = True

    legend: Legend = FIRST_LEGEND
    predicts: bool = True  # if not, only what is marked has a class

    @property
    def numbers(self) -> set[int]:
        return {each.number for each in self.legend}

    def to_record(self) -> Record:
        return {"classes": [asdict(each) for each in self.legend], "predicts": self.predicts}

    @classmethod
    def from_record(cls, record: Record) -> Self:
        return cls(legend_from(record), bool(record["predicts"]))

    def with_another(self, snapshot: Snapshot) -> Self:
        """A deleted class's marks stay for undo, so its number isn't used again while they do."""
        states = snapshot.state, *snapshot.others.values()
        taken = self.numbers | {n for state in states for n, _ in state[ClassMarks].marked}
        number = min(set(range(1, MOST_CLASSES + 2)) - taken)
        return replace(self, legend=(*self.legend, new_category(self.legend, number)))


@dataclass(frozen=True)
class ClassMarks(Part):
    """One picture's marks. The arrays follow from them, and are compared by their checksums."""

    key = MARKS_KEY

    marked: "tuple[tuple[int, Selection], ...]" = ()
    examples: "Examples | None" = field(default=None, compare=False)
    segments: int = 0  # a checksum of those that gave the examples
    # Each segment's class as it was shown, and a checksum of all that it was predicted from.
    predicted: Longs | None = field(default=None, compare=False)
    evidence: int = 0

    def to_record(self) -> Record:
        from segmenter.classes.examples import marked_record

        return {
            "marks": marked_record(dict(self.marked)),
            "examples": self.examples and self.examples.to_record(),
            "segments": self.segments,
            "predicted": None if self.predicted is None else self.predicted.astype(np.uint8),
            "evidence": self.evidence,
        }

    @classmethod
    def from_record(cls, record: Record) -> Self:
        from segmenter.classes.examples import Examples, marked_from

        examples = Examples.from_record(record["examples"]) if record["examples"] else None
        predicted = record["predicted"]
        predicted = None if predicted is None else predicted.astype(np.uint8).astype(np.int64)
        marked = tuple(marked_from(record["marks"]).items())
        return cls(marked, examples, int(record["segments"]), predicted, int(record["evidence"]))

    def taught_by(self, result: "Result") -> "ClassMarks":
        """With the examples that these segments give."""
        from segmenter.classes.examples import examples_of

        picture = result.picture
        reading = picture.plane, picture.measured and picture.measured.chosen
        checksum = crc32(repr(reading).encode() + result.sizes.tobytes(), result.models)
        if checksum == self.segments or not self.marked:
            return self
        return ClassMarks(self.marked, examples_of(result, dict(self.marked)), checksum)

    def given(self, number: int, pixels: "Selection", result: "Result") -> "ClassMarks":
        """With these pixels in this class. Number 0 takes their marks away."""
        from segmenter.classes.classifier import with_marks

        marked = with_marks(dict(self.marked), number, pixels)
        is_news = marked != dict(self.marked)
        return ClassMarks(tuple(marked.items())).taught_by(result) if is_news else self


def marking(tool: str, gesture: Gesture, number: int) -> Edit:
    number = 0 if tool == "eraser" or gesture.control or gesture.alt else number

    def apply(state: State, result: "Result", _: Progress) -> ClassMarks:
        return state[ClassMarks].given(number, _touched_by(tool, gesture, result), result)

    return Edit("Mark" if number else "Unmark", apply, gesture.drag)


def marking_selection(number: int) -> Edit:
    """Give the selection to a class, and deselect it."""

    def apply(state: State, result: "Result", _: Progress) -> tuple[Part, ...]:
        return state[ClassMarks].given(number, selected(state, result), result), Marks()

    return Edit("Mark Selection", apply)


def _touched_by(tool: str, gesture: Gesture, result: "Result") -> "Selection":
    """Click and brush take whole segments, and the other tools just the pixels under them."""
    from segmenter.editing.selection import Selection

    shape, points = (result.picture.height, result.picture.width), gesture.points
    match tool:
        case "click" | "brush":
            return Selection.along(result, points, gesture.radius)
        case "box":
            return Selection.of_box(shape, *points)
        case "lasso":
            return Selection.of_polygon(shape, points)
        case _:
            return Selection.of_path(shape, points, gesture.radius)


class Shares(NamedTuple):
    """What the panel needs."""

    marks: ClassMarks  # with their examples and prediction up to date
    areas: Doubles  # by class number
    problem: str  # why nothing is predicted, if it should be


@dataclass(frozen=True)
class Classifying(Rendering):
    needs_patches = True
    classes: Classes
    marked: "tuple[tuple[int, Selection], ...]"
    marks: ClassMarks = field(compare=False)  # with what the last drawing has added
    others: "tuple[Examples, ...]"  # from the folder's other pictures
    over_picture: bool = False

    @classmethod
    def of(cls, snapshot: Snapshot, *, over_picture: bool = False) -> Self:
        others = (state[ClassMarks].examples for state in snapshot.others.values())
        classes, marks = snapshot.state[Classes], snapshot.state[ClassMarks]
        return cls(classes, marks.marked, marks, tuple(filter(None, others)), over_picture)

    def wants_preview(self, *, segmented: bool) -> bool:
        return False

    def classified(self, result: "Result", progress: Progress) -> "tuple[ClassMap, ClassMarks]":
        from segmenter.classes.classifier import Classifier
        from segmenter.classes.classmap import ClassMap
        from segmenter.classes.examples import count_classes

        marks, numbers = self.marks.taught_by(result), self.classes.numbers
        marked = {number: pixels for number, pixels in marks.marked if number in numbers}
        known = (each.of_classes(numbers) for each in (marks.examples, *self.others) if each)
        taught = [each for each in known if each]
        if not self.classes.predicts or count_classes(taught) < 2:
            return ClassMap(result, np.zeros(result.count + 1, np.int64), marked), marks
        evidence = crc32(repr(sorted(each.digest for each in taught)).encode())
        saved = marks.predicted if evidence == marks.evidence else None
        if saved is not None and saved.shape == (result.count + 1,):
            return ClassMap(result, saved, marked), marks
        classes = Classifier(taught).classify(result, marked, progress=progress)
        return classes, replace(marks, predicted=classes.by_label, evidence=evidence)

    def draw(self, subject: Subject) -> Drawing:
        result, problem = subject.result, ""
        try:
            classes, marks = self.classified(result, subject.progress)
        except (InputError, MissingExtraError) as error:
            only_marks = replace(self, classes=replace(self.classes, predicts=False))
            (classes, marks), problem = only_marks.classified(result, subject.progress), str(error)
        is_waiting = self.classes.predicts and not (problem or classes.by_label.any())
        pixels = classes.painted(palette_of(self.classes.legend), over_picture=self.over_picture)
        badge = "Mark two classes to fill in the rest" if is_waiting else ""
        return Drawing(pixels, facts=Shares(marks, classes.areas(), problem), badge=badge)


def classes_of(snapshot: Snapshot, progress: Progress) -> "ClassMap":
    segmenting, classifying = progress.stages(4, 1)
    return Classifying.of(snapshot).classified(snapshot.result(segmenting), classifying)[0]


def warm_up() -> None:
    """Import scikit-learn while the user draws the first stroke."""
    from segmenter.workspace.tasks import engine

    engine.load()
    from segmenter.classes.model import regression

    with suppress(MissingExtraError):
        regression()
