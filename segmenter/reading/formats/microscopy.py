"""What ImageJ, OME and Aperio record: channels' names and colours, and the size of pixels."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any
from xml.etree import ElementTree

import numpy as np
from tifffile import RESUNIT, TiffFile, TiffPage

from segmenter.arrays import Bytes
from segmenter.picture import Calibration
from segmenter.reading.raster import Description, Refusal

# Inches are left out: ImageJ makes them up from a printing resolution.
_MICROMETRES = {
    r"pm": 1e-6,
    r"å|\\u00c5|angstroms?": 1e-4,
    r"nm|nanomet(er|re)s?": 1e-3,
    r"(u|μ|\\u00b5|\\u03bc)m|microns?|micromet(er|re)s?": 1.0,
    r"mm|millimet(er|re)s?": 1e3,
    r"cm|centimet(er|re)s?": 1e4,
    r"m|met(er|re)s?": 1e6,
}
_FINEST_PRINT = 500  # pixels to a centimetre; editors write a printing resolution in the same tags
_POSITION_LABEL = re.compile(r"[czt]:\d+")  # Bio-Formats labels planes so: "c:1/3 z:1/17"
_APERIO_MICROMETRES = re.compile(r"\|\s*MPP\s*=([^|]*)")


def describe(description: Description, page: TiffPage) -> None:
    """Add what the file's metadata says, as far as it is sound."""
    tiff = page.parent
    with suppress(ValueError, TypeError, LookupError, ElementTree.ParseError):
        if tiff.ome_metadata:
            _from_ome(description, ElementTree.fromstring(tiff.ome_metadata))
        elif tiff.imagej_metadata:
            _from_imagej(description, tiff.imagej_metadata, page)
        elif page.is_svs and (found := _APERIO_MICROMETRES.search(page.description)):
            _calibrate(description, *[(float(found[1]), "um")] * 2)
        elif description.is_measured and page.resolutionunit == RESUNIT.CENTIMETER:
            across, down = resolution(page) or (0, 0)
            if min(across, down) > _FINEST_PRINT:
                _calibrate(description, (1 / across, "cm"), (1 / down, "cm"))
    if description.calibration:
        description.dpi = None


def check_companions(tiff: TiffFile) -> None:
    """An OME series may go on in other files. On Windows, a name could lead to another computer."""
    if "FileName" in (text := tiff.ome_metadata or ""):
        with suppress(ElementTree.ParseError):
            for element in ElementTree.fromstring(text).iter():
                if re.match(r"[/\\][/\\?]", name := element.get("FileName", "")):
                    raise Refusal(f"its part {name} is not a local file")


def resolution(page: TiffPage) -> tuple[float, float] | None:
    """The page's pixels to a unit of length, across and down."""
    with suppress(TypeError, ValueError, ZeroDivisionError):
        across = page.tags.valueof("XResolution")
        down = page.tags.valueof("YResolution", across)
        return across[0] / across[1], down[0] / down[1]
    return None


def ramp(colour: Sequence[int]) -> Bytes:
    """The colormap from black to a colour."""
    return np.outer(np.arange(256) / 255, np.array(colour, float)).round().astype(np.uint8)


def _from_imagej(description: Description, metadata: dict[str, Any], page: TiffPage) -> None:
    if description.palette is not None:  # to ImageJ, it is only a way to show the values
        description.colormaps = description.palette[None, :256]
        description.model, description.palette = "bands", None
    if (dots := resolution(page)) and min(dots) > 0:
        unit = metadata.get("unit", "")
        _calibrate(description, (1 / dots[0], unit), (1 / dots[1], metadata.get("yunit", unit)))
    count = description.count
    if count == 1 or description.model != "bands":
        return
    labels = metadata.get("Labels")
    if isinstance(labels, list) and labels[:count] * (len(labels) // count) == labels:
        names = tuple(label.partition("\n")[0] for label in labels[:count])
        if len(set(names)) == count and not any(map(_POSITION_LABEL.match, names)):
            description.names = names
    tables = np.array(metadata.get("LUTs", ()), np.uint8)
    if tables.shape == (count, 3, 256):
        _colour(description, tables.transpose(0, 2, 1))


def _from_ome(description: Description, root: ElementTree.Element) -> None:
    pixels = root.findall("{*}Image/{*}Pixels")[0]
    width, height = (
        (float(pixels.get(f"PhysicalSize{axis}", 0)), pixels.get(f"PhysicalSize{axis}Unit", "um"))
        for axis in "XY"
    )
    _calibrate(description, width, height)
    channels = pixels.findall("{*}Channel")
    if len(channels) != description.count:  # as for RGB, which is one channel of three samples
        return
    names = tuple(channel.get("Name") or channel.get("Fluor", "") for channel in channels)
    if any(names):
        description.names, description.model, description.alpha = names, "bands", None
        description.palette = None
    if all("Color" in channel.attrib for channel in channels):
        colours = [(int(channel.attrib["Color"]) % 2**32).to_bytes(4) for channel in channels]
        _colour(description, np.array([ramp(list(rgba[:3])) for rgba in colours]))


def _colour(description: Description, colormaps: Bytes) -> None:
    """Show the channels in the file's colours, if those are dark at 0 and tell them apart."""
    brightest = {tuple(colormap[-1]) for colormap in colormaps}
    if len(brightest) == len(colormaps) > 1 and not colormaps[:, 0].any():
        description.colormaps = colormaps


def _calibrate(description: Description, *sides: tuple[float, str]) -> None:
    width, height = (size * _micrometres_in(str(unit)) for size, unit in sides)
    if 0 < width < math.inf and 0 < height < math.inf:
        description.calibration = Calibration(width, height)


def _micrometres_in(unit: str) -> float:
    text = unit.strip().casefold()
    return next((size for names, size in _MICROMETRES.items() if re.fullmatch(names, text)), 0.0)
