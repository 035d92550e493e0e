"""Which of a batch's pictures are worked on in tiles, and how."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from segmenter.api.options import Options
from segmenter.batch.saving import Saver
from segmenter.colouring.coloring import Coloring
from segmenter.colouring.style import Style
from segmenter.picture import Plane
from segmenter.progress import Progress
from segmenter.reading.files import has_windows, open_picture
from segmenter.scenes.tiling import Tiling, check_installed

if TYPE_CHECKING:
    from segmenter.projects.classes import ProjectClasses
    from segmenter.scenes.running import SceneJob, SceneResult


@dataclass(frozen=True)
class Scenes:
    tiling: Tiling
    options: Options  # whose spatial bandwidth decides how much memory a picture takes
    run: Callable[["SceneJob", Progress], "SceneResult"]

    @classmethod
    def segmenting(cls, tiling: Tiling, options: Options, saver: Saver) -> "Scenes":
        def run(job: "SceneJob", progress: Progress) -> "SceneResult":
            if job.targets.picture and saver.view != "colors":
                raise job.refusal(f"the view {saver.view!r}")
            if job.targets.picture and Coloring.of(saver.colors) != Coloring():
                raise job.refusal("a palette (--colors)")
            if job.targets.picture and saver.style != Style():
                raise job.refusal("a drawing's style")
            return job.segment(options, progress)

        return cls(tiling, options, run)

    @classmethod
    def classifying(cls, tiling: Tiling, classes: "ProjectClasses", saver: Saver) -> "Scenes":
        def run(job: "SceneJob", progress: Progress) -> "SceneResult":
            if saver.summary:
                raise job.refusal("COCO JSON")
            check_installed(job.name)
            from segmenter.scenes.classifying import classify_scene

            return classify_scene(job, classes, progress)

        settings = classes.project.settings
        return cls(tiling, Options(settings.spatial_bandwidth if settings else None), run)

    def takes(self, path: Path, plane: Plane | None) -> bool:
        if self.tiling.is_asked_for:
            return True
        if not has_windows(path):
            return False
        with open_picture(path, plane) as opened:
            header = opened.header
        return not self.tiling.holds(header, self.options)
