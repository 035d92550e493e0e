"""A scene: the settings are tuned on the part in view, and exports run on all of it, in tiles."""

import math
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path

from segmenter.api.options import Options
from segmenter.arrays import Bytes
from segmenter.colouring.coloring import Coloring
from segmenter.core.runtime.threads import pool_for
from segmenter.picture import Picture
from segmenter.progress import Progress
from segmenter.projects.pictures import Reading
from segmenter.scenes.targets import Targets
from segmenter.scenes.tiling import Tiling
from segmenter.segmentation.survey import Units
from segmenter.settings import VIEWS as TITLES
from segmenter.settings import Settings
from segmenter.workspace.display.pyramid import Closer, Pyramid
from segmenter.workspace.display.viewport import Viewport
from segmenter.workspace.document import Document, Snapshot
from segmenter.workspace.events import Event
from segmenter.workspace.excerpt import Excerpt
from segmenter.workspace.exports import Export, Trial
from segmenter.workspace.jobs import measuring, segment
from segmenter.workspace.state.state import State
from segmenter.workspace.tasks.worker import Task
from segmenter.workspace.views import View
from segmenter.workspace.workspace import Workspace


@dataclass(frozen=True)
class SceneExport(Export):
    target: str  # among `Targets`
    of_part: Export  # the same file of an ordinary picture

    @classmethod
    def like(cls, export: Export, target: str) -> "SceneExport":
        help = f"{export.help} All of the scene is segmented for it."
        return cls(export.title, export.ending, export.suffixes, help, target, export)

    def write(self, snapshot: Snapshot, path: Path, progress: Progress) -> int:
        from segmenter.scenes.running import SceneJob

        picture, reading = snapshot.picture, Reading.of(snapshot.picture)
        chosen, shown = ([n + 1 for n in each] or None for each in (reading.chosen, reading.shown))
        targets = Targets(**{self.target: path})
        job = SceneJob(picture.path, targets, Tiling(), chosen, picture.plane, show=shown)
        job.segment(Options(**asdict(_settings_of(snapshot))), progress)
        return path.stat().st_size

    def pixels(self, snapshot: Snapshot, progress: Progress) -> Bytes:
        return self.of_part.pixels(_plain(snapshot), progress)

    def trial(self, snapshot: Snapshot, suffix: str, progress: Progress) -> Trial:
        """The part in view stands for the rest."""
        trial, part = self.of_part.trial(_plain(snapshot), suffix, progress), snapshot.picture
        width, height = snapshot.document.size
        size = trial.size * width * height // (part.width * part.height)
        return trial._replace(size=size, is_estimate=True)

    def command_line(self, snapshot: Snapshot, target: Path, progress: Progress) -> str:
        from segmenter.writing.recipe import flags_for, recipe, shell_line

        flags = flags_for(
            recipe(replace(snapshot.result(progress), settings=_settings_of(snapshot)))
        )
        output = "-o" if self.target == "picture" else f"--{self.target}"
        source = str(snapshot.picture.path)
        return shell_line(["segmenter", "segment", source, output, str(target.absolute()), *flags])


def _plain(snapshot: Snapshot) -> Snapshot:
    """Without the palette and the outlines that the folder's other pictures may have."""
    return replace(snapshot, state=State(snapshot.state.settings))


def _settings_of(snapshot: Snapshot) -> Settings:
    """In the file's units, since a level follows from ranges that the window only sampled."""
    settings, units = snapshot.state.settings, Units.of(snapshot.picture)
    if units.is_colour:
        return settings
    return replace(settings, value_bandwidth=tuple(units.bandwidths(settings).tolist()))


PICTURE = replace(
    SceneExport.like(segment.PAINTINGS["colors"], "picture"),
    suffixes=(".tif", ".png"),
    help="Each segment in one flat colour. All of the scene is segmented for it.",
)
LABELS = SceneExport.like(measuring.LABELS, "labels")
TABLE = SceneExport.like(measuring.TABLE, "table")
POLYGONS = SceneExport.like(measuring.POLYGONS, "polygons")
EXPORTS = PICTURE, LABELS, TABLE, POLYGONS


def _view(name: str, export: Export) -> View:
    return View(name, TITLES[name], lambda _: segment.Painting(name, Coloring()), export)


VIEWS = _view("colors", PICTURE), _view("boundaries", POLYGONS), _view("distinct", LABELS)


class Roamer:
    """Keeps the part in hand under the view, and reads the overviews that are drawn round it."""

    def __init__(self, workspace: Workspace) -> None:
        self.overview: Pyramid | None = None
        self.closer: Closer | None = None
        self.overview_changed: Event[[]] = Event()
        self._workspace, self._worker = workspace, workspace.worker(lambda: None)
        self._looker = workspace.worker(lambda: None, lambda _: None)  # the overview reports faults
        self._looked_at: object = None
        self._asked: Excerpt | None = None
        self._shown: tuple[object, tuple[int, ...]] = None, ()
        self._complete: Picture | None = None
        workspace.events.picture.connect(self._follow_picture)

    def follow(self, viewport: Viewport) -> None:
        """A part that fails, or is stopped, is not asked for again until the view moves."""
        workspace, document = self._workspace, self._workspace.document
        if document and document.excerpt and not workspace.opener.tasks:
            wanted = document.excerpt.serving(viewport)
            if wanted not in (document.excerpt, self._asked):
                self._asked, reading = wanted, Reading.of(document.picture)
                workspace.swap(
                    "Reading the part in view",
                    lambda _, progress: Document.of_excerpt(wanted, reading, progress),
                )
            self._look_closer(wanted, viewport.of_scene(), Reading.of(document.picture))

    def _look_closer(self, excerpt: Excerpt, seen: Viewport, reading: Reading) -> None:
        """A wide view of a large scene goes beyond the part, and the overview would be a blur."""
        scene, step = excerpt.scene, math.ceil(1 / seen.zoom)
        (left, right), (top, bottom) = (seen.visible(i, 1, seen.picture[i]) for i in (0, 1))
        box = excerpt.box._replace(top=top, bottom=bottom, left=left, right=right)
        is_needed = step < scene.overview_step and box.clipped(excerpt.box) != box
        if not is_needed or self._looked_at == (box, step):
            return
        self._looked_at = box, step

        def read(task: Task) -> Closer:
            *_, picture = scene.reduced(box, step, pool_for(1, task.progress))
            pyramid = Pyramid((reading.with_bands(picture).pixels(),), step)
            return Closer(pyramid, (box.width, box.height), (left, top))

        self._looker.abandon()
        self._looker.add("Reading the view", read, self._show_closer)

    def _follow_picture(self) -> None:
        document = self._workspace.snapshot().document
        scene = document.excerpt.scene if document.excerpt else None
        reading = Reading.of(document.picture)
        self._asked, before, self._shown = None, self._shown, (scene, reading.shown)
        if before == self._shown:
            return
        self._worker.abandon()
        self._looker.abandon()
        self._looked_at = None
        self._show_closer(None)
        if scene is not before[0]:
            self._complete = None
            self._show(None)
        if scene is None:
            return
        complete = self._complete

        def read(task: Task) -> Picture:
            pool = pool_for(1, task.progress)  # the sliders get the other cores
            growing = scene.reduced(scene.whole, scene.overview_step, pool)
            for picture in [complete] if complete else growing:
                levels = (reading.with_bands(picture).pixels(),)
                pyramid = Pyramid(levels, scene.overview_step).completed(task.progress)
                task.send(partial(self._show, pyramid))
            return picture

        self._worker.add("Reading the overview", read, partial(setattr, self, "_complete"))

    def _show_closer(self, closer: Closer | None) -> None:
        self.closer = closer
        self.overview_changed.emit()

    def _show(self, overview: Pyramid | None) -> None:
        self.overview = overview
        self.overview_changed.emit()
