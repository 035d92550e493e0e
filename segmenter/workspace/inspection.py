"""Facts about segments: the one under the pointer, and the table of all."""

from contextlib import suppress
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from segmenter.arrays import Bools, Longs
from segmenter.errors import MissingExtraError
from segmenter.picture import Picture
from segmenter.progress import Progress
from segmenter.workspace.jobs.selection import Marks
from segmenter.workspace.tasks.worker import Call
from segmenter.workspace.workspace import Workspace

if TYPE_CHECKING:
    from segmenter.editing.selection import Selection
    from segmenter.segmentation.result import Result


class Segment(NamedTuple):
    label: int
    pixels: "Selection"
    area: int
    centroid: tuple[float, float]
    colour: tuple[int, int, int]
    true_area: str  # with its unit, if the file gives a scale


class Sorting(NamedTuple):
    column: str
    descending: bool


class Table(NamedTuple):
    result: "Result"
    columns: dict[str, NDArray[Any]]  # in order of label
    sorting: Sorting
    labels: Longs  # by row
    selected: Bools  # by row


def label_at(result: "Result", x: float, y: float) -> int:
    """0 outside the picture and where it is transparent. Quick enough for any thread."""
    if not (0 <= x < result.picture.width and 0 <= y < result.picture.height):
        return 0
    runs = result.runs
    row = slice(*runs.row_starts[int(y) : int(y) + 2])
    return int(runs.indices[row][np.searchsorted(runs.ends[row], int(x), "right")]) + 1


def describe(result: "Result", label: int) -> Segment:
    from segmenter.core.regions.spans import rows_of
    from segmenter.editing.selection import Selection

    pixels = Selection.of_segments(result, [label])
    rows, lefts, rights = rows_of(pixels.spans, result.picture.width)
    x, y = np.average([(lefts + rights - 1) / 2, rows], axis=1, weights=rights - lefts).tolist()
    colour, true_area = (
        result.colors[label].tolist(),
        _true_area(result.picture, rows, rights - lefts),
    )
    return Segment(label, pixels, pixels.area, (x, y), tuple(colour), true_area)


def _true_area(picture: Picture, rows: NDArray[Any], lengths: NDArray[Any]) -> str:
    from segmenter.segmentation.ground import ground_of

    with suppress(MissingExtraError):
        ground = ground_of(picture.georeference, picture.calibration, picture.height, picture.width)
        if ground.unit:
            area = float(ground.row_areas[rows] @ lengths)
            return f"{number_text(area)} {ground.unit.replace('u', 'µ')}²"
    return ""


def values_at(picture: Picture, x: float, y: float) -> str:
    """A measured picture's own values at a place. The chosen bands come first."""
    bands = picture.measured
    if bands is None or not (0 <= x < picture.width and 0 <= y < picture.height):
        return ""
    values = bands.values[int(y), int(x)].tolist()
    return ",  ".join(
        f"{bands.names[band]}: {number_text(values[band])} {bands.unit(band)}".strip()
        for band in dict.fromkeys((*bands.chosen, *range(len(values))))
    )


def number_text(value: float) -> str:
    """Enough digits to tell values apart, whatever their scale."""
    if isinstance(value, int) or abs(value) >= 10_000:
        return f"{value:,.0f}"
    return f"{value:,.1f}" if abs(value) >= 10 else f"{value:.3g}"


def tabulate(
    result: "Result",
    selection: "Selection | None",
    sorting: Sorting,
    earlier: Table | None,
    progress: Progress,
) -> Table:
    from segmenter.segmentation.measurements import measure

    earlier = earlier if earlier and earlier.result is result else None
    columns = earlier.columns if earlier else measure(result, progress=progress)
    if earlier and earlier.sorting == sorting:
        labels = earlier.labels
    else:
        values = columns.get(sorting.column, columns["label"])
        if sorting.descending:  # equal rows stay in order of label
            labels = len(values) - np.argsort(values[::-1], stable=True)[::-1]
        else:
            labels = np.argsort(values, stable=True) + 1
    selected = np.zeros(result.count + 1, np.bool_)
    if selection:
        selected[selection.segments(result)] = True
    return Table(result, columns, sorting, labels, selected[labels])


class Inspector:
    """Keeps `segment` and `table` in step with the workspace, by work in the background."""

    def __init__(self, workspace: Workspace, on_change: Call) -> None:
        self.segment: Segment | None = None
        self.table: Table | None = None
        self._workspace, self._on_change = workspace, on_change
        self._describer = workspace.worker(lambda: None)
        self._measurer = workspace.worker(lambda: None)
        self._hovered: tuple[Result | None, int] = None, 0
        self._tabulated: tuple[object, ...] = ()
        self._table_is_current = True

    @property
    def settled(self) -> bool:
        """Whether the table shows the selection that the user's edits so far lead to."""
        return not self._workspace.editing and self._table_is_current

    def follow(self, pointer: tuple[float, float] | None, sorting: Sorting | None) -> None:
        """Call this whenever anything has changed. With no `sorting`, there is no table."""
        document, frame = self._workspace.document, self._workspace.frame
        result, regions = (frame.result, frame.regions) if frame else (None, None)
        self._hover(regions, label_at(regions, *pointer) if regions and pointer else 0)
        selection = document.state[Marks].selection if document else None
        self._tabulate(result, selection, sorting)

    def _hover(self, result: "Result | None", label: int) -> None:
        if (result, label) == self._hovered:
            return
        if result is not self._hovered[0] or not label:
            self._describer.abandon()
            self.segment = None
        self._hovered = result, label
        if result and label:
            self._describer.replace(
                "Inspecting", lambda _: describe(result, label), self._described
            )

    def _tabulate(
        self, result: "Result | None", selection: "Selection | None", sorting: Sorting | None
    ) -> None:
        wanted = (result, selection, sorting) if result and sorting else ()
        if wanted == self._tabulated:
            return
        self._tabulated, earlier = wanted, self.table
        self._table_is_current = not wanted
        self._measurer.abandon()
        if result is None or sorting is None:
            self.table = None
        else:
            self._measurer.add(
                "Measuring",
                lambda task: tabulate(result, selection, sorting, earlier, task.progress),
                self._measured,
            )

    def _described(self, segment: Segment) -> None:
        self.segment = segment
        self._on_change()

    def _measured(self, table: Table) -> None:
        self.table, self._table_is_current = table, True
        self._on_change()
