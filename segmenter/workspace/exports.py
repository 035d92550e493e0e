"""Everything that the window can export, always from the full-resolution result."""

import math
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from segmenter.arrays import Bytes
from segmenter.atomic import check_outputs
from segmenter.editing.parameters import BLUR, FEATHER
from segmenter.errors import SegmenterError
from segmenter.progress import Progress
from segmenter.reading.files import load
from segmenter.settings import VIEWS
from segmenter.workspace import engine
from segmenter.workspace.document import Document
from segmenter.workspace.pyramid import reduced
from segmenter.workspace.state import EFFECTS, State

if TYPE_CHECKING:
    from segmenter.segmentation.result import Result

FORMATS = {
    ".png": "PNG",
    ".svg": "SVG",
    ".tif": "TIFF",
    ".webp": "WebP",
    ".jpg": "JPEG",
    ".npy": "NumPy",
    ".csv": "CSV",
    ".tsv": "TSV",
}
_PICTURE = (".png", ".tif", ".webp", ".jpg")
_THUMBNAIL_SIDE = 900
_NOTHING_SELECTED = "Select an object first: click it, or draw strokes on it."


class Kind(NamedTuple):
    title: str
    ending: str  # of the suggested file name
    suffixes: tuple[str, ...]
    help: str


KINDS = {
    "colors": Kind(
        "Segmented picture",
        "segmented",
        (*_PICTURE, ".svg"),
        "Each segment in its centroid's colour. Fewer colours make a smaller file.",
    ),
    "outlines": Kind(
        "Vector drawing", "segmented", (".svg",), "Smooth outlines with no gaps, at any size."
    ),
    "boundaries": Kind(
        VIEWS["boundaries"], "boundaries", _PICTURE, "The segments' outlines over the original."
    ),
    "distinct": Kind(
        VIEWS["distinct"], "distinct", (*_PICTURE, ".svg"), "Each segment in a colour of its own."
    ),
    "filtered": Kind(
        VIEWS["filtered"],
        "filtered",
        _PICTURE,
        "Each pixel in its mode's colour: smooth, yet sharp.",
    ),
    "cutout": Kind(
        EFFECTS["cutout"], "cutout", _PICTURE[:3], "The selected object on a transparent ground."
    ),
    "blurred": Kind(
        EFFECTS["blurred"], "blurred", _PICTURE, "The selected object, sharp against the rest."
    ),
    "mask": Kind("Selection mask", "mask", _PICTURE[:2], "White where selected, black elsewhere."),
    "labels": Kind(
        "Labels",
        "labels",
        (".tif", ".npy", ".png"),
        "Each pixel's segment number, from 0; −1 where the picture is transparent.",
    ),
    "table": Kind(
        "Table of segments",
        "segments",
        (".csv", ".tsv"),
        "A row for each segment: area, centroid, bounding box, mean colour and its spread.",
    ),
}
OF_SELECTION = (*EFFECTS, "mask")
WITH_PALETTE = (*VIEWS, "outlines")


class Trial(NamedTuple):
    """What an export would give."""

    size: int
    thumbnail: Bytes


@dataclass(frozen=True)
class Export:
    """One of `KINDS`, fixed at the moment that it was asked for. Its methods run on workers."""

    document: Document
    state: State
    kind: str = "colors"
    colors: int | None = None

    def write(self, path: Path, progress: Progress) -> int:
        """Returns the file's size."""
        source = self.document.picture
        check_outputs([path], [source.path])
        engine.load()
        from segmenter.writing import data, exports

        work, saving = progress.part(0, 0.6), progress.part(0.6, 1)
        match self.kind:
            case "labels":
                return data.save_labels(self._result(work), path, progress=saving)
            case "table":
                return data.save_table(self._result(work), path, progress=saving)
            case kind if kind in OF_SELECTION:
                return exports.save_picture(self.pixels(work), path, source=source, progress=saving)
        result = self._result(work)
        return exports.save(result, path, view=self._view, colors=self.colors, progress=saving)

    def pixels(self, progress: Progress) -> Bytes:
        engine.load()
        from segmenter.segmentation.views import render

        if self.kind not in OF_SELECTION:
            return render(self._result(progress), self._view)
        if self.state.marks.selection is None:
            raise SegmenterError(_NOTHING_SELECTED)
        if effect := self.state.effect(self.kind):
            return effect.apply(self.document.picture, progress)
        return self.state.marks.selection.mask() * np.uint8(255)

    def file_name(self, suffix: str = ".png") -> str:
        source = self.document.picture.path
        return f"{source.stem if source else 'picture'}-{KINDS[self.kind].ending}{suffix}"

    def command_line(self, folder: Path, progress: Progress) -> str:
        """The command that writes this export into `folder`."""
        engine.load()
        from segmenter.writing.recipe import command_line, shell_line

        source, effect = self.document.picture.path, self.state.effect(self.kind)
        target = folder / self.file_name()
        if self.kind in VIEWS:
            return command_line(self._result(progress), target, view=self.kind, colors=self.colors)
        if effect is None:
            raise SegmenterError(_NOTHING_SELECTED)
        masks = self.document.masks.copy()
        mask = next((path for path, held in masks.items() if held == effect.selection), None)
        if mask is None:
            raise SegmenterError(
                "The command reads the selection from a file. "
                "First save it with Export As, as a selection mask."
            )
        source = source.absolute() if source else Path("PICTURE")
        command, number = ("cutout", FEATHER) if self.kind == "cutout" else ("blur", BLUR)
        words = command, source, "-o", target, "--mask", mask, number.flag, f"{effect.strength:g}"
        return shell_line(["segmenter", *map(str, words)])

    def trial(self, suffix: str, progress: Progress) -> Trial:
        with TemporaryDirectory(prefix="segmenter-") as folder:
            path = Path(folder, f"trial{suffix}")
            try:
                size = self.write(path, progress.part(0, 0.8))
            except SegmenterError as error:
                raise SegmenterError(str(error).replace(str(path), "this file")) from error
            if self.kind in ("labels", "table") or suffix == ".svg":
                path = path.with_suffix(".png")
                replace(self, kind=self._view).write(path, progress.part(0.8, 1))
            shown = load(path)
        factor = math.ceil(max(shown.width, shown.height) / _THUMBNAIL_SIDE)
        return Trial(size, reduced(shown.pixels(), factor, progress.part(1, 1)))

    @property
    def _view(self) -> str:
        return (
            self.kind if self.kind in VIEWS else "distinct" if self.kind == "labels" else "colors"
        )

    def _result(self, progress: Progress) -> "Result":
        return self.document.frames.results.get(self.state.settings, self.state.level, progress)
