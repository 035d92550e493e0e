"""What a classifier knows about each segment."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from segmenter.arrays import Doubles
from segmenter.classes import appearance
from segmenter.classes.content import content
from segmenter.errors import InputError
from segmenter.picture import Picture
from segmenter.segmentation.column_names import band_titles
from segmenter.segmentation.measurements import measure
from segmenter.segmentation.result import Result

Columns = Mapping[str, NDArray[Any]]

MEASURED, PRETRAINED = "bands", "dinov2"
_STATISTICS = "mean", "std"

# A feature is called "source/column", so stored examples say where theirs came from. To add a
# source, list it here and in `sources_for`, and give it a weight in `metric.py`.
SOURCES: dict[str, Callable[[Result], Columns]] = {
    MEASURED: measure,
    "colour": appearance.colour,
    "texture": appearance.texture,
    "context": appearance.context,
    "place": appearance.place,
    PRETRAINED: content,
}

_known: WeakKeyDictionary[Result, dict[str, Columns]] = WeakKeyDictionary()


def sources_for(result: Result) -> tuple[str, ...]:
    if result.picture.measured:
        return (MEASURED,)
    return "colour", "texture", "context", "place", *[PRETRAINED] * result.models


@dataclass(frozen=True, eq=False)
class Features:
    names: tuple[str, ...]
    values: Doubles  # (segments, features)
    spreads: Doubles  # of each feature over the picture: the yardstick for its differences


def features_of(result: Result) -> Features:
    """All that examples from this result record."""
    if measured := result.picture.measured:
        titles = band_titles(measured.names)
        names = [f"{MEASURED}/{s}_{titles[i]}" for s in _STATISTICS for i in measured.chosen]
    else:
        names = [f"{s}/{column}" for s in sources_for(result) for column in _columns(result, s)]
    values, areas = values_of(result, names), result.sizes[1:]
    variances = np.average((values - np.average(values, 0, areas)) ** 2, 0, areas)
    if measured:  # a band's spread over the pixels, so that one of mere noise counts for little
        within = np.average(values[:, len(names) // 2 :] ** 2, 0, areas)
        variances = np.tile(variances[: len(within)] + within, 2)
    return Features(tuple(names), values, np.sqrt(variances))


def check_kind(picture: Picture, names: Sequence[str]) -> None:
    """Refuse a colour picture for features of bands, and the other way round."""
    is_measured = names[0].startswith(f"{MEASURED}/")
    if is_measured != bool(picture.measured):
        kinds = "a colour picture", "a picture of measured bands"
        raise InputError(
            f"Can't classify {picture.path or 'this picture'}: it is {kinds[not is_measured]}, "
            f"and the classes were marked on {kinds[is_measured]}."
        )


def values_of(result: Result, names: Sequence[str]) -> Doubles:
    """These features of each segment."""
    check_kind(picture := result.picture, names)
    if picture.measured:
        return values_in(_columns(result, MEASURED), names, str(picture.path or "this picture"))
    if result.models != any(name.startswith(f"{PRETRAINED}/") for name in names):
        how = "without" if result.models else "with"
        raise InputError(
            f"Can't classify {picture.path or 'this picture'}: classes were marked {how} the "
            "pretrained models. Have them on for all the pictures, or for none."
        )
    columns = []
    for name in names:
        source, _, column = name.partition("/")
        if source not in SOURCES or column not in _columns(result, source):
            raise InputError(f"The classes use the feature {name!r}, which this release lacks.")
        columns.append(_columns(result, source)[column])
    return np.column_stack(columns).astype(np.float64)


def with_bands_of(picture: Picture, names: Sequence[str]) -> Picture:
    """The picture with the bands of these features chosen, if it has them."""
    titles = band_titles(picture.band_names)
    bands = _matched(_bands_in(names), titles)
    if not bands or (not picture.measured and not bands.keys() <= set(titles)):
        return picture
    return picture.choosing([picture.band_names[titles.index(band)] for band in bands.values()])


def values_in(columns: Columns, names: Sequence[str], what: str) -> Doubles:
    """These features of measured segments, from the columns of `measure`."""
    wanted = [name.removeprefix(f"{MEASURED}/").split("_", 1) for name in names]
    needed, present = _bands_in(names), _bands_in(list(columns), "mean_")
    if (bands := _matched(needed, present)) is None:
        raise InputError(
            f"Can't classify {what}: it has the bands {', '.join(present)}, and the classes were "
            f"marked on {', '.join(needed)}."
        )
    return np.column_stack([columns[f"{s}_{bands[band]}"] for s, band in wanted]).astype(np.float64)


def renamed_like(names: Sequence[str], others: Sequence[str]) -> list[str]:
    """The features' names, with those of bands as they are spelled in `others`."""
    bands = _matched(_bands_in(names), _bands_in(others)) or {}
    spellings = {
        f"{MEASURED}/{statistic}_{band}": f"{MEASURED}/{statistic}_{other}"
        for statistic in _STATISTICS
        for band, other in bands.items()
    }
    return [spellings.get(name, name) for name in names]


def _bands_in(names: Sequence[str], start: str = f"{MEASURED}/mean_") -> list[str]:
    return [name.removeprefix(start) for name in names if name.startswith(start)]


def _matched(needed: Sequence[str], present: Sequence[str]) -> dict[str, str] | None:
    """Which band stands for each needed one: that of its name, or if one file names none, place."""
    by_name = {band.casefold(): band for band in present}
    if all(band.casefold() in by_name for band in needed):
        return {band: by_name[band.casefold()] for band in needed}
    numbers = [str(number + 1) for number in range(len(present))]
    if len(needed) == len(present) and (numbers in (needed, present) or len(present) == 1):
        return dict(zip(needed, present, strict=True))
    return None


def _columns(result: Result, source: str) -> Columns:
    known = _known.setdefault(result, {})
    if source not in known:
        known[source] = SOURCES[source](result)
    return known[source]
