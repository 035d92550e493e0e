"""`Classifier`."""

from collections.abc import Iterable
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import ArrayLike

from segmenter.arrays import Ints, Longs
from segmenter.classes.classmap import ClassMap
from segmenter.classes.examples import Examples, Marked, examples_of
from segmenter.classes.features import Columns, values_in
from segmenter.classes.model import Model
from segmenter.core.regions import spans
from segmenter.editing.selection import Selection
from segmenter.errors import InputError
from segmenter.picture import Picture
from segmenter.progress import Progress
from segmenter.segmentation.result import Result


class Classifier:
    """Learns classes from a few marks, and gives one to every segment of any such picture.

    A photograph's segments are told apart by colour, texture, surroundings and height in the
    picture, and a measured picture's by the mean and spread of each chosen band. With
    `models=True`, a photograph's also go by what DINOv2 sees in them. It needs the extra `classes`.

    Parameters
    ----------
    examples : iterable of Examples, optional
        What another classifier, or a project, has learned.

    Examples
    --------
    >>> result = segment("coffee.png")
    >>> marks = np.zeros(result.labels.shape, int)
    >>> marks[150, 250:320], marks[20, 20:100] = 1, 2
    >>> classes = Classifier().learn(result, marks).predict(result)
    """

    def __init__(self, examples: Iterable[Examples] = ()) -> None:
        self._examples = list(examples)
        self._taught: WeakKeyDictionary[Picture, tuple[Marked, Examples]] = WeakKeyDictionary()
        self._model: Model | None = None

    def learn(self, result: Result, marks: ArrayLike) -> "Classifier":
        """Learn from one picture, and return the classifier. Call it for each picture.

        Parameters
        ----------
        result : Result
        marks : (H, W) integers
            Each marked pixel's class, from 1; 0 where unmarked. They are laid over any that were
            given for the same picture before.
        """
        marked = _as_marked(marks, _checked(result))
        earlier, outdated = self._taught.get(result.picture, ({}, None))
        for number, selection in marked.items():
            earlier = with_marks(earlier, number, selection)
        if examples := examples_of(result, earlier):
            taught = [*(each for each in self._examples if each is not outdated), examples]
            self._model = Model(taught)  # first, so that a picture that doesn't fit changes nothing
            self._examples, self._taught[result.picture] = taught, (earlier, examples)
        return self

    def predict(self, result: Result, *, progress: Progress | None = None) -> Ints:
        """Each pixel's class, as (H, W) integers; 0 where there is no segment.

        On a picture that it has learned from, every mark stays as it was given.
        """
        marked, _ = self._taught.get(_checked(result).picture, ({}, None))
        return self.classify(result, marked, progress=progress).numbers()

    def classify(
        self, result: Result, marked: Marked, *, progress: Progress | None = None
    ) -> ClassMap:
        """Each segment's class, with these marks over them."""
        return ClassMap.predicted(result, self._fitted(), marked, progress or Progress())

    def predict_columns(self, columns: Columns, *, progress: Progress | None = None) -> Longs:
        """The class of each row of `measure`'s columns. Only for measured pictures."""
        model = self._fitted()
        if not model.is_measured:
            raise InputError("The classes were marked on a colour picture, and need its pixels.")
        values = values_in(columns, model.names, "this picture")
        best: Longs = model.scores_of(values, progress or Progress()).argmax(axis=1)
        return model.classes[best]

    @property
    def examples(self) -> tuple[Examples, ...]:
        """All that it knows: the features of the marked segments, picture by picture."""
        return tuple(self._examples)

    def _fitted(self) -> Model:
        if not self._examples:
            raise InputError("There are no classes yet: first give `learn` some marks.")
        self._model = self._model or Model(self._examples)
        return self._model


def with_marks(marked: Marked, number: int, selection: Selection) -> dict[int, Selection]:
    """With these pixels in this class, and in no other. Class 0 takes their marks away."""
    changed = {other: pixels - selection for other, pixels in marked.items()}
    if number:
        changed[number] = changed[number] | selection if number in changed else selection
    return {other: changed[other] for other in sorted(changed) if changed[other]}


def _checked(result: Result) -> Result:
    if not isinstance(result, Result):
        raise InputError(f"A classifier takes what `segment` returns, not {type(result).__name__}.")
    return result


def _as_marked(marks: ArrayLike, result: Result) -> Marked:
    given, shape = np.asarray(marks), (result.picture.height, result.picture.width)
    if given.shape != shape or given.dtype.kind not in "biu":
        raise InputError(
            f"Marks must be whole numbers of shape {shape}, not {given.dtype} of {given.shape}."
        )
    rows, columns = np.divmod(np.flatnonzero(given != 0), shape[1])
    classes = given[rows, columns].astype(np.int64)
    if (classes >> 31).any():
        raise InputError("Marks must be 0 where there is none, and classes from 1 to 2**31 - 1.")
    marked = {}
    for number in np.unique(classes).tolist():
        y, x = rows[classes == number], columns[classes == number]
        marked[number] = Selection(shape, spans.in_rows(y, x, x + 1, shape))
    return marked
