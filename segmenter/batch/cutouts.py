"""Cutting out, or blurring behind, the objects in many picture files."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from segmenter.api.options import Options
from segmenter.arrays import Bytes
from segmenter.atomic import FilePath, plain_name
from segmenter.batch.folders import pictures_in
from segmenter.batch.planning import Outputs, Task, plan
from segmenter.batch.running import Listener, Outcome
from segmenter.editing.framing import Color, Framing, Size
from segmenter.errors import InputError, OutputError, SegmenterError
from segmenter.picture import BandChoice, Picture
from segmenter.progress import Progress
from segmenter.reading.files import load
from segmenter.writing.formats import PICTURES, format_for
from segmenter.writing.guard import guard_outputs

if TYPE_CHECKING:
    from segmenter.editing.marks import Corners
    from segmenter.editing.selection import Points, Selection

_MASK_ENDINGS = ("-mask", "_mask", "")


@dataclass(frozen=True)
class Pointing:
    """How the object is shown in each picture."""

    mask: FilePath | None = None  # one for all, or a folder with one named after each picture
    points: "Points" = ()
    background: "Points" = ()
    box: "Corners | None" = None
    options: Options = Options()  # noqa: RUF009 (it is frozen)

    def __post_init__(self) -> None:
        if self.mask is not None and (len(self.points) or len(self.background) or self.box):
            raise InputError("Give the object either by points and a box or by a mask, not both.")

    @property
    def wants_subject(self) -> bool:
        is_shown = self.mask is not None or len(self.points) or self.box is not None
        return self.options.models and not is_shown

    def mask_for(self, picture: Path) -> Path | None:
        if self.mask is None or not os.path.isdir(self.mask):  # noqa: PTH112 (it never raises)
            return None if self.mask is None else Path(self.mask)
        masks = pictures_in([self.mask])
        for ending in _MASK_ENDINGS:
            named = [m for m in masks if plain_name(m.stem) == plain_name(picture.stem + ending)]
            named = [mask for mask in named if mask.resolve() != picture.resolve()] or named
            if len(named) > 1:
                raise InputError(f"Both {named[0]} and {named[1]} could be the mask of {picture}.")
            if named:
                return named[0]
        raise InputError(
            f"{self.mask} has no mask for {picture}: "
            f"none is named {picture.stem} or {picture.stem}-mask."
        )

    def select(self, picture: Picture, mask: Path | None, progress: Progress) -> "Selection":
        from segmenter.editing.masks import as_selection
        from segmenter.editing.strokes import select_object, without
        from segmenter.editing.subject import find_subject

        if mask is not None:
            if mask.resolve() == (picture.path or Path()).resolve() and picture.alpha is None:
                raise InputError(f"{mask.parent} has no mask for {picture.path}, which is opaque.")
            return as_selection(mask, picture)
        result = self.options.segment(picture, progress)
        if self.wants_subject:
            if subject := find_subject(result):
                return without(result, subject, self.background)
            raise InputError(f"{picture.path} has no clear subject. Give a point on the object.")
        return select_object(result, self.points, self.background, box=self.box)


@dataclass(frozen=True)
class Retouch:
    """What is done with each picture. A task's `labels` is where its mask goes."""

    pointing: Pointing
    effect: Callable[..., Bytes]  # one of `editing.background`, given all but its object
    keeps_grid: bool = True
    bands: BandChoice | None = None
    force: bool = False
    show: BandChoice | None = None

    def run(
        self, tasks: list[Task], progress: Progress, on_outcome: Listener | None
    ) -> list[Outcome]:
        """An outcome's `count` is of the object's pixels."""
        outcomes = []
        if self.pointing.mask is None:
            self.pointing.options.fetch_models()
        for task, share in zip(tasks, progress.stages(*[1] * len(tasks)), strict=True):
            assert task.outputs.picture
            outcome = Outcome(task.source, task.outputs.picture, plane=task.plane)
            try:
                outcome = self._make(task, outcome, share)
            except SegmenterError as error:
                outcome = replace(outcome, error=str(error))
            except MemoryError:
                outcome = replace(outcome, error=f"There isn't enough memory for {task.source}.")
            outcomes.append(outcome)
            if on_outcome:
                on_outcome(outcome)
        return outcomes

    def _make(self, task: Task, outcome: Outcome, progress: Progress) -> Outcome:
        mask = self.pointing.mask_for(task.source)
        guard_outputs(task.outputs.named().values(), [task.source, mask], force=self.force)
        from segmenter.writing.exports import save_mask, save_picture

        reading, selecting, changing, saving = progress.stages(2, 2, 3, 3)
        picture = load(task.source, self.bands, task.plane, show=self.show, progress=reading)
        chosen = self.pointing.select(picture, mask, selecting)
        if not chosen:
            raise InputError(f"No object was found in {task.source}. Add a point on it.")
        pixels = self.effect(picture, chosen, progress=changing)
        source = picture if self.keeps_grid else off_the_grid(picture)
        size = save_picture(pixels, outcome.output, source=source, progress=saving)
        if task.outputs.labels:
            save_mask(chosen.mask(), task.outputs.labels, source=picture)
        return replace(outcome, count=chosen.area, size=size, notes=picture.notes)


def off_the_grid(picture: Picture) -> Picture:
    """As the source of a cropped or resized export, which its place and scale no longer fit."""
    return replace(picture, georeference=None, calibration=None)


def check_format(path: FilePath, *, transparent: bool) -> None:
    if not format_for(path, PICTURES).transparent and transparent:
        raise OutputError(
            f"Can't write {path}: without a background colour such as white, the name must end in "
            ".png, .tif or .webp."
        )


def cut_out_files(
    pictures: FilePath | Iterable[FilePath],
    folder: FilePath,
    masks: FilePath | None = None,
    *,
    points: "Points" = (),
    background: "Points" = (),
    box: "Corners | None" = None,
    models: bool = False,
    feather: float | None = None,
    smooth: float = 0,
    color: Color | None = None,
    crop: bool = False,
    padding: float = 0,
    size: Size | None = None,
    suffix: str = ".png",
    force: bool = False,
    progress: Progress | None = None,
    on_outcome: Listener | None = None,
) -> list[Outcome]:
    """Cut the objects out of pictures, and the pictures in folders, into files.

    A bad file becomes an outcome with an `error`, and the rest go on.

    Parameters
    ----------
    pictures : path or paths
    folder : path
        Where the cut-outs go. It is made if missing.
    masks : path, optional
        One mask for all, or a folder with NAME or NAME-mask for each picture NAME.
    points, background, box
        Instead of masks, and the same for all the pictures.
    models : bool
        Use the pretrained models. With no mask, point or box, they find each picture's subject.
    feather, smooth, color, crop, padding, size
        As in `remove_background`.
    suffix, force, progress, on_outcome
        As in `segment_files`.

    Examples
    --------
    >>> outcomes = cut_out_files("photos", "shop", "masks", color="white", suffix=".jpg")
    """
    from segmenter.editing.background import remove_background

    framing, pointing = (
        Framing(color, crop, padding, size),
        Pointing(masks, points, background, box, Options(models=models)),
    )
    check_format(Path(folder, f"*{suffix}"), transparent=color is None)
    found = pictures_in([pictures] if isinstance(pictures, str | os.PathLike) else pictures)
    options: dict[str, Any] = vars(framing)
    effect = partial(remove_background, feather=feather, smooth=smooth, **options)
    retouch = Retouch(pointing, effect, framing.keeps_grid, force=force)
    return retouch.run(
        plan(found, Path(folder), suffix, Outputs()), progress or Progress(), on_outcome
    )
