"""A project's classes, to apply to other pictures."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from segmenter.api.pretrained import equipped
from segmenter.api.segmenting import segment
from segmenter.atomic import FilePath
from segmenter.classes.classifier import Classifier
from segmenter.classes.classmap import ClassMap
from segmenter.classes.examples import Examples, Marked, count_classes, marked_from
from segmenter.classes.features import with_bands_of
from segmenter.classes.legend import FIRST_LEGEND, LEGEND_KEY, MARKS_KEY, Legend, legend_from
from segmenter.errors import InputError
from segmenter.picture import Picture
from segmenter.progress import Progress
from segmenter.projects.archive import read_project, understanding
from segmenter.projects.pictures import Fingerprint
from segmenter.projects.project import Entry, Project
from segmenter.reading.sources import Source, as_picture
from segmenter.segmentation.pipeline import Stages
from segmenter.segmentation.result import Result


@dataclass(frozen=True, eq=False)
class ProjectClasses:
    legend: Legend
    classifier: Classifier
    project: Project
    _marked: Mapping[Entry, Marked]

    def classify(self, picture: Source, progress: Progress | None = None) -> ClassMap:
        """Segment and classify a picture as the window would, with its marks if it has any."""
        picture, progress = self.with_its_bands(as_picture(picture)), progress or Progress()
        entry = self.entry_of(picture, (picture.height, picture.width))
        segmenting, classifying = progress.stages(9, 1)
        result = self._segmented(picture, entry, segmenting)
        return self.classifier.classify(result, self.marks_of(entry), progress=classifying)

    def with_its_bands(self, picture: Picture) -> Picture:
        """With the bands that the classes were marked on, unless others were chosen."""
        if picture.measured and len(picture.measured.chosen) < len(picture.band_names):
            return picture
        return with_bands_of(picture, self.classifier.examples[0].names)

    def marks_of(self, entry: Entry | None) -> Marked:
        return self._marked.get(entry, {}) if entry else {}

    def entry_of(self, picture: Picture, shape: tuple[int, int]) -> Entry | None:
        """The work on the very file that a picture is from, wherever that now is."""
        size = picture.path.stat().st_size if picture.path else None
        alike = [
            entry
            for entry in self.project.pictures
            if (entry.fingerprint.size, entry.reading.plane) == (size, picture.plane)
        ]
        if not alike:
            return None
        fingerprint = replace(Fingerprint.of(picture), height=shape[0], width=shape[1])
        same = (entry for entry in alike if entry.fingerprint == fingerprint)
        return max(same, key=lambda entry: entry.path == picture.path, default=None)

    def _segmented(self, picture: Picture, entry: Entry | None, progress: Progress) -> Result:
        settings, level = (entry or self.project).settings, (entry or self.project).level
        saved = entry.labels if entry else None
        if saved and (saved.settings, saved.level) == (settings, level):
            return (saved.merged or saved.base).result(picture, saved.settings)
        climbing, merging = progress.stages(3, 2 if level else 0)
        if settings:
            result = equipped(Stages(picture).run(settings, progress=climbing))
        else:
            result = segment(picture, progress=climbing)  # a project can't ask for a download
            settings = result.settings.changed(models=self.project.models)
            result = equipped(replace(result, settings=settings))
        return result.merged(level.count, level.detail, progress=merging) if level else result


def read_classes(path: FilePath) -> ProjectClasses:
    """The classes that were marked in a project. None of its pictures is needed.

    Parameters
    ----------
    path : path
        A `.segmenter` file.

    Returns
    -------
    ProjectClasses
        `legend` has each class's `number`, `name` and `colour`, and `classifier` is a `Classifier`.
        `classify(picture).numbers()` gives a picture's classes at the project's settings.

    Examples
    --------
    >>> classes = read_classes("fields.segmenter").classify("june.tif").numbers()
    """
    project = read_project(path)
    with understanding(path):
        record = project.shared.get(LEGEND_KEY)
        legend = legend_from(record) if record else FIRST_LEGEND
        numbers, examples, marked = {each.number for each in legend}, [], {}
        for entry in project.pictures:
            if part := entry.parts.get(MARKS_KEY):
                marked[entry] = {
                    n: s for n, s in marked_from(part["marks"]).items() if n in numbers
                }
                if part["examples"]:
                    examples.append(Examples.from_record(part["examples"]).of_classes(numbers))
    taught = [each for each in examples if each]
    if count_classes(taught) < 2:
        raise InputError(
            f"Can't classify with {path}: it needs marks in two classes or more. "
            "Open it in the window, choose Classify, and draw on a picture."
        )
    return ProjectClasses(legend, Classifier(taught), project, marked)
