"""Drawing points by cluster. It needs no display."""

import io
import warnings
from collections.abc import Callable, Sequence

import matplotlib.style
import numpy as np
from matplotlib import colormaps, patheffects
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from segmenter.arrays import Doubles, Longs
from segmenter.clustering.clusters import Clustering
from segmenter.core.runtime.threads import ThreadPool
from segmenter.phrases import counted

_PAIRS = colormaps["tab20"](np.arange(20))
_COLOURS = np.concatenate([_PAIRS[::2], _PAIRS[1::2]])  # the strong ones first
_MOST_PATHS = 300
_MOST_MARKED = 100  # centres; more would hide the points
_MOST_NUMBERED = 30


def draw(
    points: Doubles,
    found: Clustering,
    names: Sequence[str],
    title: str,
    with_paths: bool,
    suffix: str,
    pool: ThreadPool,
) -> bytes:
    """The content of a picture file of the kind that `suffix` names."""
    with (
        matplotlib.style.context(["default", {"text.parse_math": False}]),
        warnings.catch_warnings(),
    ):
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        figure = Figure(figsize=(8, 6), dpi=150, layout="constrained")
        axes = figure.add_subplot()
        place = _lay_out(axes, points, found, [_shortened(name) for name in names])
        _draw_points(axes, place(points, found.labels), found.labels)
        if with_paths:
            chosen = np.random.default_rng(0).permutation(len(points))[:_MOST_PATHS]
            paths = found.model.paths(points[chosen], pool)
            labels = found.labels[chosen]
            lines = [place(path, label) for path, label in zip(paths, labels, strict=True)]
            colours = _COLOURS[labels % len(_COLOURS)] * (0.6, 0.6, 0.6, 0.6)
            axes.add_collection(LineCollection(lines, colors=colours, linewidths=0.6, zorder=3))
        _draw_centres(axes, place(found.centres, np.arange(len(found.centres))))
        marked = f" (the {_MOST_MARKED} largest marked)" * (len(found.centres) > _MOST_MARKED)
        axes.set_title(f"{_shortened(title)}: {counted(len(found.centres), 'cluster')}{marked}")
        content = io.BytesIO()
        figure.savefig(content, format=suffix[1:])
    return content.getvalue()


def _shortened(text: str) -> str:
    return "".join(c if c.isprintable() else " " for c in text[:60]) + "..." * (len(text) > 60)


def _lay_out(
    axes: Axes, points: Doubles, found: Clustering, names: Sequence[str]
) -> Callable[[Doubles, Longs], Doubles]:
    """Label the axes, and return what places points of given clusters on them."""
    axes.spines[["top", "right"]].set_visible(False)
    if len(names) == 1:
        axes.set(xlabel=names[0], ylabel="cluster")
        axes.yaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
        return lambda some, labels: np.column_stack(np.broadcast_arrays(some[:, 0], labels))
    if len(names) == 2:
        axes.set(xlabel=names[0], ylabel=names[1])
        width, height = np.ptp(points, axis=0)
        if np.ndim(found.bandwidth) == 0 and width / 4 < height < width * 4:
            axes.set_aspect("equal", "datalim")
        return lambda some, _: some

    from segmenter.tables.projection import principal_components

    scale = found.bandwidth / np.max(found.bandwidth)
    projection = principal_components(points / scale, 2)
    shares = (
        f"{share:.0%} of the variance in {len(names):,} dimensions" for share in projection.shares
    )
    across, up = (f"Principal component {n} ({share})" for n, share in enumerate(shares, 1))
    axes.set(xlabel=across, ylabel=up)
    axes.set_aspect("equal", "datalim")
    return lambda some, _: projection.apply(some / scale)


def _draw_points(axes: Axes, places: Doubles, labels: Longs) -> None:
    size = float(np.clip(130 / np.sqrt(len(places)), 1, 7))
    slots = labels % len(_COLOURS)
    for slot, colour in enumerate(_COLOURS):
        x, y = places[slots == slot].T
        axes.plot(x, y, "o", color=colour, ms=size, mew=0, rasterized=len(places) > 5000)


def _draw_centres(axes: Axes, places: Doubles) -> None:
    is_numbered = len(places) <= _MOST_NUMBERED
    x, y = places[:_MOST_MARKED].T
    colours = _COLOURS[np.arange(len(x)) % len(_COLOURS)]
    area = 140 if is_numbered else 50
    axes.scatter(x, y, area, colours, marker="X", edgecolors="black", linewidths=1.3, zorder=4)
    halo = [patheffects.withStroke(linewidth=2.5, foreground="white")]
    for number, place in enumerate(places if is_numbered else []):
        axes.annotate(
            str(number), place, (6, 6), textcoords="offset points", path_effects=halo, zorder=5
        )
