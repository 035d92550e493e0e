"""Drawing points by cluster. It needs no display."""

import io
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib import colormaps, patheffects
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

from segmenter.arrays import Doubles, Longs, Numbers
from segmenter.clustering.automatic import Choices
from segmenter.clustering.clusters import Clustering
from segmenter.clustering.projection import Projection, principal_components
from segmenter.clustering.stand_ins import weights_of
from segmenter.core.points.places import Places, spans_of
from segmenter.core.runtime.threads import ThreadPool
from segmenter.phrases import counted
from segmenter.writing.marks import MARK, seal

_PAIRS = colormaps["tab20"](np.arange(20))
_COLOURS = np.concatenate([_PAIRS[::2], _PAIRS[1::2]])  # the strong ones first
_MOST_PATHS = 300
_MOST_DRAWN = 100_000  # points; of more, only one is drawn on each spot
_SPOTS = 600  # along each axis, which is finer than the smallest marker
_MOST_MARKED = 100  # centres; more would hide the points
_MOST_NUMBERED = 30
_MARKING: dict[str, dict[str, Any]] = {
    "png": {"metadata": {"Software": MARK}},
    "svg": {"metadata": {"Creator": MARK}},
    "pdf": {"metadata": {"Creator": MARK}},
    "jpg": {"pil_kwargs": {"comment": MARK}},
    "jpeg": {"pil_kwargs": {"comment": MARK}},
    "webp": {
        "pil_kwargs": {"xmp": f'<x:xmpmeta xmlns:x="adobe:ns:meta/" x:xmptk="{MARK}"/>'.encode()}
    },
}


@contextmanager
def _plain_style() -> Iterator[None]:
    """Whatever the user's settings are, and with names never read as formulas."""
    with (
        matplotlib.style.context(["default", {"text.parse_math": False}]),
        warnings.catch_warnings(),
    ):
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        yield


def draw(
    points: Numbers,
    found: Clustering,
    choices: Choices | None,
    names: Sequence[str],
    title: str,
    pool: ThreadPool,
    *,
    with_paths: bool,
) -> Figure:
    """The clusters and, if the bandwidth was chosen, their count at each bandwidth below."""
    title = f"{_shortened(title)}: {counted(len(found.centres), 'cluster')}"
    if far := _far_clusters(found):  # they would squeeze the others into a corner
        centres = Places(found.centres[:-far])
        title, is_near = f"{title} ({far:,} far off, not drawn)", found.labels < len(centres)
        points = points[is_near]
        found = found._replace(labels=found.labels[is_near], centres=centres)
    with _plain_style():
        heights = [6, 2] if choices else [6]
        figure = Figure(figsize=(8, sum(heights)), dpi=150, layout="constrained")
        grid = figure.add_gridspec(len(heights), height_ratios=heights)
        axes = figure.add_subplot(grid[0])
        if choices:
            _draw_counts(figure.add_subplot(grid[1]), choices, found)
        place = _lay_out(axes, points, found, [_shortened(name) for name in names])
        _draw_points(axes, *_visible(points, found.labels, place))
        if with_paths:
            chosen = np.random.default_rng(0).choice(
                len(points), min(len(points), _MOST_PATHS), replace=False
            )
            starts, labels = points[chosen], found.labels[chosen]
            paths = (
                path
                for span in spans_of(starts)
                for path in found.model.paths(
                    starts[span].astype(np.float64),
                    pool.part(span.start / len(starts), span.stop / len(starts)),
                )
            )
            lines = [place(path, label) for path, label in zip(paths, labels, strict=True)]
            colours = _COLOURS[labels % len(_COLOURS)] * (0.6, 0.6, 0.6, 0.6)
            axes.add_collection(LineCollection(lines, colors=colours, linewidths=0.6, zorder=3))
        largest = found.centres[:_MOST_MARKED]
        _draw_centres(axes, place(largest, np.arange(len(largest))))
        marked = f" (the {_MOST_MARKED} largest marked)" * (len(found.centres) > _MOST_MARKED)
        axes.set_title(title + marked)
    return figure


def _far_clusters(found: Clustering) -> int:
    """How many are under the least size, and yet have joined no other. They come last."""
    if (least := found.model.settings.min_cluster_size) == 1:
        return 0
    return int(np.sum(weights_of(found.labels, None, len(found.centres))[1:] < least))


def saved(figure: Figure, suffix: str) -> bytes:
    """The content of a picture file of that kind, marked as Segmenter's own."""
    content = io.BytesIO()
    with _plain_style():
        figure.savefig(content, format=suffix[1:], **_MARKING[suffix[1:]])
    seal(content)
    return content.getvalue()


def _draw_counts(axes: Axes, choices: Choices, found: Clustering) -> None:
    bandwidths, counts = np.transpose(choices.counts)
    axes.step(bandwidths, counts, where="mid", color="0.3")
    axes.axvline(float(np.min(found.bandwidth)), color="tab:red", linestyle="--", label="chosen")
    label = f"clusters of {100 * choices.least_share:.2g}%\nof the rows or more"
    axes.set(xscale="log", yscale="log", xlabel="bandwidth, in spreads", ylabel=label)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(LogLocator(subs=(1, 2, 3, 5)))
        axis.set_major_formatter(StrMethodFormatter("{x:g}"))
        axis.set_minor_formatter(NullFormatter())
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)


def _shortened(text: str) -> str:
    return "".join(c if c.isprintable() else " " for c in text[:60]) + "..." * (len(text) > 60)


def _lay_out(
    axes: Axes, points: Numbers, found: Clustering, names: Sequence[str]
) -> Callable[[Doubles, Longs], Doubles]:
    """Label the axes, and return what places points of given clusters on them."""
    axes.spines[["top", "right"]].set_visible(False)
    reduction, columns = found.model.frame.projection, len(names)
    if columns > 2 and reduction.shares is not None:
        if len(reduction.shares) > 1:
            return _lay_out_components(axes, reduction.leading(2), columns)
        axes.set(xlabel="Principal component 1", ylabel="cluster")
        return lambda some, labels: np.column_stack(
            np.broadcast_arrays(reduction.apply(some)[:, 0], labels)
        )
    if len(names) == 1:
        axes.set(xlabel=names[0], ylabel="cluster")
        axes.yaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
        return lambda some, labels: np.column_stack(np.broadcast_arrays(some[:, 0], labels))
    if len(names) == 2:
        axes.set(xlabel=names[0], ylabel=names[1])
        width, height = points.max(axis=0).astype(float) - points.min(axis=0)
        if np.ndim(found.model.frame.widths) == 0 and width / 4 < height < width * 4:
            axes.set_aspect("equal", "datalim")
        return lambda some, _: some
    scales = np.broadcast_to(found.model.frame.widths / np.min(found.bandwidth), columns)
    projection = principal_components(Projection(np.zeros(columns), scales), points, 2)
    return _lay_out_components(axes, projection, columns)


def _lay_out_components(
    axes: Axes, projection: Projection, columns: int
) -> Callable[[Doubles, Longs], Doubles]:
    assert projection.shares is not None
    shares = (
        f"{share:.0%} of the variance in {columns:,} dimensions" for share in projection.shares
    )
    across, up = (f"Principal component {n} ({share})" for n, share in enumerate(shares, 1))
    axes.set(xlabel=across, ylabel=up)
    if projection.shares[0] < 16 * projection.shares[1]:  # else a long tail would flatten the rest
        axes.set_aspect("equal", "datalim")
    return lambda some, _: projection.apply(some)


def _visible(
    points: Numbers, labels: Longs, place: Callable[[Doubles, Longs], Doubles]
) -> tuple[Doubles, Longs]:
    """The places and labels of the points, without those of a crowd that others would cover."""
    if len(points) <= _MOST_DRAWN:
        return place(points, labels), labels
    spans = list(spans_of(points))
    blocks = (place(points[span], labels[span]) for span in spans)
    corners = np.concatenate(
        [[block.min(axis=0), block.max(axis=0)] for block in blocks], dtype=float
    )
    low, size = corners.min(axis=0), np.ptp(corners, axis=0)
    rows = np.full((_SPOTS + 1, _SPOTS + 1), -1)
    for span in spans:
        spots = (place(points[span], labels[span]) - low) / np.where(size, size, 1) * _SPOTS
        rows[tuple(spots.astype(int).T)] = np.arange(span.start, span.stop)
    rows = rows[rows >= 0]
    return place(points[rows], labels[rows]), labels[rows]


def _draw_points(axes: Axes, places: Doubles, labels: Longs) -> None:
    size = float(np.clip(130 / np.sqrt(len(places)), 1, 7))
    slots = labels % len(_COLOURS)
    for slot, colour in enumerate(_COLOURS):
        x, y = places[slots == slot].T
        axes.plot(x, y, "o", color=colour, ms=size, mew=0, rasterized=len(places) > 5000)


def _draw_centres(axes: Axes, places: Doubles) -> None:
    is_numbered = len(places) <= _MOST_NUMBERED
    x, y = places.T
    colours = _COLOURS[np.arange(len(x)) % len(_COLOURS)]
    area = 140 if is_numbered else 50
    axes.scatter(x, y, area, colours, marker="X", edgecolors="black", linewidths=1.3, zorder=4)
    halo = [patheffects.withStroke(linewidth=2.5, foreground="white")]
    for number, place in enumerate(places if is_numbered else []):
        axes.annotate(
            str(number), place, (6, 6), textcoords="offset points", path_effects=halo, zorder=5
        )
