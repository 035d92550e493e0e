"""Each setting, declared once for validation, sliders, flags and help."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, Literal, get_args

from segmenter.errors import SettingError

Kernel = Literal["flat", "gaussian"]
KERNELS: tuple[Kernel, ...] = get_args(Kernel)
_SMOOTHING_SHARE = 0.16  # of the spatial bandwidth
KERNEL_HELP = (
    "Flat weighs all pixels in the window alike; Gaussian favours near ones and is softer."
)
EXACT_HELP = "Climb every pixel by itself to convergence. Much slower, and usually looks the same."
MODELS_HELP = (
    "Let two pretrained models say what belongs together. They are downloaded once (244 MB), and "
    "run on this computer."
)
VIEWS = {
    "colors": "Centroid colours",
    "boundaries": "Boundaries",
    "distinct": "Distinct colours",
    "filtered": "Filtered",
}


def check_view(view: str) -> None:
    if view not in VIEWS:
        raise SettingError(f"The view must be one of {', '.join(VIEWS)}, not {view!r}.")


@dataclass(frozen=True)
class Number:
    """A numeric setting."""

    name: str  # the keyword in Python
    flag: str
    label: str
    unit: str
    help: str
    slider_end: Callable[[int, int], float]  # from the picture's width and height
    low: float = 1
    high: float = math.inf
    whole: bool = False
    any_positive: bool = False  # `low` is then only where its slider starts

    def check(self, value: object) -> float:
        if isinstance(value, Real) and not isinstance(value, bool):
            number = float(value)
            is_above = number > 0 if self.any_positive else number >= self.low
            in_range = math.isfinite(number) and is_above and number <= self.high
            if in_range and (number.is_integer() or not self.whole):
                return number
        kind = "a whole number" if self.whole else "a number"
        end = "up" if self.high == math.inf else f"to {self.high:g}"
        limits = "above 0" if self.any_positive else f"from {self.low:g} {end}"
        shown = value if isinstance(value, Real) else repr(value)
        raise SettingError(f"{self.label} must be {kind} {limits}, not {shown}.")


SPATIAL = Number(
    "spatial_bandwidth",
    "--spatial",
    "Spatial bandwidth",
    "px",
    "How far each pixel looks. Larger values smooth away texture and give broader regions.",
    slider_end=lambda width, height: max(32, math.ceil(max(width, height) / 10)),
)
RANGE = Number(
    "range_bandwidth",
    "--range",
    "Range bandwidth",
    "levels",
    "How different two colours can be and still blend. Larger values give fewer colours.",
    slider_end=lambda width, height: 128,
    any_positive=True,
)
VALUE = Number(
    "value_bandwidth",
    "--value-bandwidth",
    "Value bandwidth",
    "",
    "The range bandwidth in the file's own units: one number, or one for each band.",
    slider_end=lambda width, height: 1,
    any_positive=True,
)
SMOOTHING = Number(
    "smoothing",
    "--smoothing",
    "Smoothing",
    "px",
    "Lets borders flow where contrast is low. 0 keeps the modes' own; more gives a poster look.",
    slider_end=lambda width, height: min(80, max(8, math.ceil(max(width, height) / 50))),
    low=0,
    high=80,
)
MIN_SIZE = Number(
    "min_size",
    "--min-size",
    "Minimum size",
    "px",
    "Smaller segments join the neighbour closest in colour. Larger values remove specks.",
    slider_end=lambda width, height: max(100, math.ceil(width * height / 100)),
    whole=True,
)
DETAIL = Number(
    "detail",
    "--detail",
    "Detail",
    "",
    "Joins similar neighbours: 1 keeps every patch, about 0.3 leaves objects, 0 joins everything.",
    slider_end=lambda width, height: 1,
    low=0,
    high=1,
)
SEGMENTS = Number(
    "count",
    "--segments",
    "Number of segments",
    "",
    "Joins similar neighbours until this many segments are left.",
    slider_end=lambda width, height: width * height,
    whole=True,
)
COLORS = Number(
    "colors",
    "--colors",
    "Number of colours",
    "",
    "Paints the picture with at most this many colours. Flat artwork gets its own.",
    slider_end=lambda width, height: 256,
    high=256,
    whole=True,
)
THREADS = Number(
    "threads",
    "--threads",
    "Number of threads",
    "",
    "How many cores to use; all by default. The result never depends on it.",
    slider_end=lambda width, height: 1,
    whole=True,
)


def usual_smoothing(spatial_bandwidth: float, kernel: Kernel) -> float:
    """The automatic smoothing, in pixels: enough to hide the cells that the engine works in."""
    radius = round(_SMOOTHING_SHARE * spatial_bandwidth * (2 if kernel == "gaussian" else 1), 1)
    return min(max(radius, 1.0), SMOOTHING.high) if radius > 0.5 else 0.0


@dataclass(frozen=True)
class Settings:
    """The values that decide a mean shift segmentation. Every instance is valid.

    `smoothing` is picked if it is None. Where there is a `value_bandwidth`, it rules, and
    `range_bandwidth` is only its rough equal in levels. `models` leaves the segments as they are,
    and changes how they are merged, selected and classified.
    """

    spatial_bandwidth: float
    range_bandwidth: float
    min_size: int
    kernel: Kernel = "flat"
    exact: bool = False
    smoothing: float | None = None
    value_bandwidth: tuple[float, ...] | None = None
    models: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "spatial_bandwidth", SPATIAL.check(self.spatial_bandwidth))
        object.__setattr__(self, "range_bandwidth", RANGE.check(self.range_bandwidth))
        object.__setattr__(self, "min_size", int(MIN_SIZE.check(self.min_size)))
        if self.kernel not in KERNELS:
            raise SettingError(f"The kernel must be 'flat' or 'gaussian', not {self.kernel!r}.")
        if self.exact not in (True, False):
            raise SettingError(f"Exact must be True or False, not {self.exact!r}.")
        if self.models not in (True, False):
            raise SettingError(f"Models must be True or False, not {self.models!r}.")
        object.__setattr__(self, "models", bool(self.models))
        smoothing = self._usual_smoothing if self.smoothing is None else self.smoothing
        object.__setattr__(self, "smoothing", SMOOTHING.check(smoothing))
        if (given := self.value_bandwidth) is not None:
            listed: list[object] = (
                list(given) if isinstance(given, Iterable) and getattr(given, "ndim", True) else []
            )
            object.__setattr__(self, "value_bandwidth", tuple(map(VALUE.check, listed or [given])))

    @property
    def _usual_smoothing(self) -> float:
        return usual_smoothing(self.spatial_bandwidth, self.kernel)

    def changed(self, **fields: Any) -> "Settings":
        """As a user means it: automatic smoothing stays so, and a new range bandwidth rules."""
        if self.smoothing == self._usual_smoothing:
            fields.setdefault("smoothing", None)
        if "range_bandwidth" in fields:
            fields.setdefault("value_bandwidth", None)
        return replace(self, **fields)

    def scaled(self, scale: float) -> "Settings":
        """The settings that give the same look on a copy of the picture resized by `scale`."""
        return replace(
            self,
            spatial_bandwidth=max(1.0, self.spatial_bandwidth * scale),
            min_size=max(1, round(self.min_size * scale * scale)),
            smoothing=min((self.smoothing or 0) * scale, SMOOTHING.high),
        )


@dataclass(frozen=True)
class Level:
    """How far segments are merged: to a count or to a detail. Every instance is valid."""

    count: int | None = None
    detail: float | None = None

    def __post_init__(self) -> None:
        if (self.count is None) == (self.detail is None):
            raise SettingError("Give either a number of segments or a detail.")
        if self.count is None:
            object.__setattr__(self, "detail", DETAIL.check(self.detail))
        else:
            object.__setattr__(self, "count", int(SEGMENTS.check(self.count)))
