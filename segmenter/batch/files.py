"""`segment_files`."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from segmenter.api.options import Options
from segmenter.atomic import FilePath, make_folder
from segmenter.batch.folders import pictures_in
from segmenter.batch.planning import Outputs, Planes, plan
from segmenter.batch.running import Batch, Outcome
from segmenter.batch.saving import Saver
from segmenter.batch.scenes import Scenes
from segmenter.colouring.coloring import Coloring
from segmenter.colouring.style import Style
from segmenter.errors import OutputError
from segmenter.picture.naming import BandChoice
from segmenter.progress import Progress
from segmenter.scenes.tiling import Tiling
from segmenter.writing.formats import TABLES, format_for

if TYPE_CHECKING:
    from distributed import Client


def segment_files(
    pictures: FilePath | Iterable[FilePath],
    folder: FilePath | None = None,
    options: Options | None = None,
    *,
    view: str = "colors",
    colors: int | Coloring | None = None,
    style: Style | None = None,
    suffix: str = ".png",
    labels: FilePath | None = None,
    table: FilePath | None = None,
    polygons: FilePath | None = None,
    combined_table: FilePath | None = None,
    bands: BandChoice | None = None,
    plane: Planes = None,
    show: BandChoice | None = None,
    force: bool = False,
    tile: int | None = None,
    max_memory: float | str | None = None,
    scheduler: "str | Client | None" = None,
    progress: Progress | None = None,
    on_outcome: Callable[[Outcome], None] | None = None,
) -> list[Outcome]:
    """Segment pictures, and the pictures in folders, into files.

    A bad file becomes an outcome with an `error`, and the rest go on. No output replaces an input
    or another output.

    Parameters
    ----------
    pictures : path or paths
    folder : path, optional
        Where the segmented pictures go. It is made if missing.
    options : Options, optional
        How to segment. What it leaves out is picked for each picture.
    view, colors, style, suffix
        What the segmented pictures show, as in `save`, and their format.
    labels, table, polygons : path, optional
        File names, before which each picture's name is put.
    combined_table : path, optional
        One table for all, with the columns `file` and `plane` first.
    bands, plane, show
        As in `load`. The plane "all" takes each plane of a stack, or page, in turn.
    force : bool
        Also replace files that Segmenter didn't write.
    tile, max_memory, scheduler
        As in `segment_scene`. A TIFF or VRT that would not fit in memory is tiled in any case.
    progress : Progress, optional
    on_outcome : callable, optional
        Hears of each picture in order, on the calling thread.

    Examples
    --------
    >>> outcomes = segment_files("photos", "segmented", Options(detail=0.5))
    >>> failures = [outcome.error for outcome in outcomes if outcome.error]
    """
    options = options or Options()
    saver = Saver(
        view, colors, options.threads, style or Style(), is_automatic=options.is_automatic
    )
    scenes = Scenes.segmenting(Tiling(tile, max_memory, scheduler), options, saver)
    place, combined, *names = (
        None if path is None else Path(path)
        for path in (folder, combined_table, labels, table, polygons)
    )
    if not any((place, combined, *names)):
        raise OutputError("Name a folder, or labels, a table or polygons to write.")
    saver.check(Outputs(place and place / f"*{suffix}", *names))
    found = pictures_in([pictures] if isinstance(pictures, str | os.PathLike) else pictures)
    if combined:
        format_for(combined, TABLES)
        make_folder(combined.parent)
    tasks = plan(found, place, suffix, Outputs(None, *names), plane)
    options.fetch_models()
    batch = Batch(options.segment, saver, bands, combined, force, scenes, show)
    return batch.run(tasks, progress or Progress(), on_outcome)
