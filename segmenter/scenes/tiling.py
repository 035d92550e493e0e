"""When a picture is worked on in tiles, how large they are, and who does the work."""

import math
import re
from contextlib import suppress
from dataclasses import dataclass, replace
from importlib.util import find_spec
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from segmenter.api.options import Options
from segmenter.core.runtime.memory import available_memory
from segmenter.errors import MissingExtraError, SettingError
from segmenter.picture import Picture
from segmenter.picture.picture import MAX_PIXELS
from segmenter.reading.raster import MAX_BYTES, Description
from segmenter.scenes.settings import TILE
from segmenter.segmentation.survey import Survey

if TYPE_CHECKING:
    from distributed import Client

    from segmenter.core.engine import Plan

MAX_SCENE_PIXELS = 100 * 10**9

_PROGRAM_BYTES = 250_000_000  # Python, the kernels and GDAL
_SEAM_BYTES = 400  # for each pixel of a block's side, at the peak of a step between passes
_USUAL_SIDE = 1536  # px: larger tiles are no faster
_TILES_FOR_A_THREAD = 8  # so that threads finish together
_SIZE = re.compile(r"\s*([\d.]+)\s*([kmgt])(i?)b?\s*", re.IGNORECASE)


class Bulk(NamedTuple):
    """What decides the memory that a picture takes."""

    height: int
    width: int
    pixel_bytes: int
    features: int

    @classmethod
    def of(cls, header: Description) -> "Bulk":
        pixel_bytes = max(3, header.count * header.dtype.itemsize)
        features = len(header.band_samples) if header.is_measured else 3
        return cls(header.height, header.width, pixel_bytes, features)

    def bytes_for_a_pixel(self, cell: int = 1) -> float:
        """At the engine's peak. Larger cells hold fewer points for each pixel."""
        point = 20 + 16 * math.ceil(self.features / 4)
        return 20 + 2 * self.pixel_bytes + 3 * point * min(1, 2 / cell)


@dataclass(frozen=True)
class Tiling:
    """The arguments `tile`, `max_memory` and `scheduler`. Every instance is valid."""

    tile: int | None = None
    max_memory: float | str | None = None
    scheduler: "str | Client | None" = None

    def __post_init__(self) -> None:
        if self.tile is not None:
            object.__setattr__(self, "tile", int(TILE.check(self.tile)))
        if self.max_memory is not None:
            _bytes_in(self.max_memory)
        if not (self.scheduler is None or isinstance(self.scheduler, str) or self._is_client):
            raise SettingError("The scheduler must be an address or a distributed.Client.")

    @property
    def _is_client(self) -> bool:
        return hasattr(self.scheduler, "scheduler_info")

    @property
    def is_asked_for(self) -> bool:
        return self.tile is not None or self.scheduler is not None

    @property
    def limit(self) -> float:
        return math.inf if self.max_memory is None else _bytes_in(self.max_memory)

    def memory(self) -> float:
        """The bytes that the work may take, beside the program's own."""
        return min(self.limit - _PROGRAM_BYTES, 0.9 * available_memory())

    def surely_holds(self, header: Description) -> bool:
        """Whether it is small, which can be told without importing psutil or the engine."""
        needed = header.height * header.width * Bulk.of(header).bytes_for_a_pixel()
        return needed < _PROGRAM_BYTES and self.max_memory is None

    def holds(self, header: Description, options: Options) -> bool:
        """Whether all of a file's picture can be segmented at once."""
        if self.surely_holds(header):
            return True
        pixels, bulk = header.height * header.width, Bulk.of(header)
        if pixels > MAX_PIXELS or pixels * bulk.pixel_bytes > MAX_BYTES:
            return False
        from segmenter.core.meanshift.modes import method_for

        black = np.zeros((1, 1, 3), np.uint8)
        corner = Picture.from_bands(black) if header.is_measured else Picture(black)
        survey = guessed_survey(corner, header.height, header.width)
        settings = replace(options, value_bandwidth=None).settings_for(survey.units, lambda: survey)
        return pixels * bulk.bytes_for_a_pixel(method_for(settings).cell) <= self.memory()


def guessed_survey(corner: Picture, height: int, width: int) -> Survey:
    """Enough for the settings that follow from a picture's size, which decide its blocks."""
    return replace(Survey.of(corner), height=height, width=width)


class Shares(NamedTuple):
    """How a scene is shared out."""

    blocks: int  # along a tile's side
    threads: int
    needed: float  # bytes in this process, the program's own included


def seam_bytes(plan: "Plan") -> int:
    """What the steps between passes take, which no tile size changes."""
    layout = plan.layout
    blocks = math.ceil(layout.height / layout.block_height) * layout.columns(layout.whole)
    return blocks * layout.side * _SEAM_BYTES


def shares_for(tiling: Tiling, bulk: Bulk, plan: "Plan", threads: int, memory: float) -> Shares:
    """The largest useful tiles, on the most threads, that fit. A cluster minds its own memory."""
    side, seams = plan.layout.side, seam_bytes(plan)

    def tile_bytes(blocks: int) -> float:
        reach = blocks * side + 2 * plan.method.margin
        pixels = min(reach, bulk.height) * min(reach, bulk.width)
        return 0 if tiling.scheduler else pixels * bulk.bytes_for_a_pixel(plan.method.cell)

    if tiling.tile:
        blocks = math.ceil(tiling.tile / side)
    else:
        even = math.sqrt(bulk.height * bulk.width / (_TILES_FOR_A_THREAD * threads))
        blocks = max(1, round(min(_USUAL_SIDE, even) / side))
        while blocks > 1 and seams + threads * tile_bytes(blocks) > memory:
            blocks -= 1
    while threads > 1 and seams + threads * tile_bytes(blocks) > memory:
        threads -= 1
    return Shares(blocks, threads, _PROGRAM_BYTES + seams + threads * tile_bytes(blocks))


def check_installed(name: object) -> None:
    if not find_spec("dask"):
        raise MissingExtraError.of(f"Working on {name} in tiles", "scenes")


def _bytes_in(size: object) -> float:
    if isinstance(size, str) and (found := _SIZE.fullmatch(size)):
        number, prefix, binary = found.groups()
        with suppress(ValueError):
            size = float(number) * (1024 if binary else 1000) ** "_kmgt".index(prefix.lower())
    if isinstance(size, int | float) and size >= 10**6:
        return size
    raise SettingError(f"The most memory must be a size such as 2GB or 500MB, not {size!r}.")
