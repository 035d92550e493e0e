"""What is counted. Commands and the window read this without loading any kernel."""

from dataclasses import dataclass
from typing import Literal

from segmenter.errors import SettingError
from segmenter.settings import Number

Shade = Literal["auto", "bright", "dark"]
SHADES: dict[Shade, int] = {"auto": 0, "bright": 1, "dark": -1}  # the sign of their contrast
SHADE_HELP = "Whether the objects are brighter or darker than the ground."
CHANNEL_HELP = "The channel that shows the objects, by name or by number from 1."

MIN_AREA = Number(
    "min_area",
    "--min-area",
    "Smallest area",
    "px",
    "Smaller objects are left out. Unless it is set, only specks are.",
    slider_end=lambda width, height: max(100, width * height // 20),
    whole=True,
)
MAX_AREA = Number(
    "max_area",
    "--max-area",
    "Largest area",
    "px",
    "Larger objects, such as clumps, are left out.",
    slider_end=lambda width, height: width * height,
    whole=True,
)


@dataclass(frozen=True)
class Criteria:
    """The arguments of `count_objects`. Every instance is valid."""

    channel: int | str | None = None
    shade: Shade = "auto"
    min_area: int | None = None
    max_area: int | None = None
    at_frame: bool = True

    def __post_init__(self) -> None:
        if self.shade not in SHADES:
            raise SettingError(f"The shade must be one of {', '.join(SHADES)}, not {self.shade!r}.")
        if self.at_frame not in (True, False):
            raise SettingError(f"at_frame must be True or False, not {self.at_frame!r}.")
        for number in MIN_AREA, MAX_AREA:
            if (area := getattr(self, number.name)) is not None:
                object.__setattr__(self, number.name, int(number.check(area)))
        if self.min_area and self.max_area and self.min_area > self.max_area:
            raise SettingError(
                f"The smallest area, {self.min_area:,}, is above the largest, {self.max_area:,}."
            )
