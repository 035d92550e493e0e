"""The columns of a table of segments, by which such a table is also recognised."""

from collections.abc import Sequence

SOURCE = ("file", "plane")  # in a combined table
PLACE = ("label", "area", "centroid_x", "centroid_y", "left", "top", "width", "height")
SHAPE = ("perimeter", "elongation")
IN_UNITS = ("area_um2", "area_m2", "perimeter_um", "perimeter_m", "map_x", "map_y")
STATISTICS = ("mean", "std", "min", "max")  # each is followed by _ and a band's name


def are_measurements(columns: Sequence[str]) -> bool:
    """Whether these are a table's columns as we write them, with none added by a user."""
    bands = [name.removeprefix("std_") for name in columns if name.startswith("std_")]
    of_bands = {f"{statistic}_{band}" for statistic in STATISTICS for band in bands}
    known = {*SOURCE, *PLACE, *SHAPE, *IN_UNITS, *of_bands}
    return bool(bands) and set(PLACE) <= set(columns) <= known


def band_titles(names: Sequence[str]) -> list[str]:
    """The names on one line each, and distinct in any letter case, as a GeoPackage needs them."""
    titles: dict[str, str] = {}
    for number, name in enumerate(names, 1):
        title = "".join(letter if letter.isprintable() else " " for letter in name)
        while title.casefold() in titles:
            title += f"_{number}"
        titles[title.casefold()] = title
    return list(titles.values())
