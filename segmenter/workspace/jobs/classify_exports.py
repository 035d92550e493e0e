"""The files of a picture's classes, and the views that show them."""

from functools import partial
from pathlib import Path

from segmenter.arrays import Bytes
from segmenter.classes.legend import palette_of
from segmenter.errors import SegmenterError
from segmenter.progress import Progress
from segmenter.workspace.document import Snapshot
from segmenter.workspace.exports import PICTURE_SUFFIXES, Export, usual_suffixes
from segmenter.workspace.jobs.classify import Classes, Classifying, classes_of
from segmenter.workspace.views import View
from segmenter.writing import formats

_NOTHING_YET = "No pixel has a class yet. Choose a class, and draw on the picture."


class ClassExport(Export):
    """Marks are still worth saving afterwards: no export can teach another picture."""

    is_picture = False

    def pixels(self, snapshot: Snapshot, progress: Progress) -> Bytes:
        palette = palette_of(snapshot.state[Classes].legend)
        return classes_of(snapshot, progress).painted(palette, over_picture=self is OVERLAY)

    def formats(self, snapshot: Snapshot) -> tuple[str, ...]:
        keeps_grid = snapshot.picture.georeference or snapshot.picture.calibration
        return self.suffixes[::-1] if keeps_grid and self is INDEXED else self.suffixes

    def write(self, snapshot: Snapshot, path: Path, progress: Progress) -> int:
        from segmenter.batch.classifying import ClassSaver
        from segmenter.batch.planning import Outputs
        from segmenter.writing.classes import save_class_picture
        from segmenter.writing.coco import Annotated, save_coco
        from segmenter.writing.exports import save_picture

        working, writing = progress.stages(3, 2)
        classes, legend = classes_of(snapshot, working), snapshot.state[Classes].legend
        if not classes.indexed.any():
            raise SegmenterError(_NOTHING_YET)
        if self is OVERLAY:
            pixels = classes.painted(palette_of(legend), over_picture=True)
            return save_picture(pixels, path, source=snapshot.picture, progress=writing)
        if self is INDEXED:
            return save_class_picture(classes.indexed, snapshot.picture, legend, path, writing)
        if self is COCO:
            annotated = snapshot.document.name, Annotated.of(classes.regions())
            return save_coco([annotated], legend, path, writing)
        outputs = Outputs(table=path) if self is AREAS else Outputs(polygons=path)
        ClassSaver(legend=legend).save(classes.regions(), outputs, writing, measure=False)
        return path.stat().st_size


INDEXED = ClassExport(
    "Classes",
    "classes",
    usual_suffixes(formats.CLASS_PICTURES),
    "An indexed picture: each pixel holds its class's number. A TIFF keeps its place on the map.",
)
OVERLAY = ClassExport(
    "Classes over the picture", "overlay", PICTURE_SUFFIXES, "The picture, tinted by class."
)
AREAS = ClassExport(
    "Area by class",
    "areas",
    usual_suffixes(formats.TABLES),
    "A row for each class: its number, name, area and share.",
)
POLYGONS = ClassExport(
    "Polygons of classes",
    "classes",
    usual_suffixes(formats.POLYGONS),
    "Each connected area of one class, with its name and measurements.",
)
COCO = ClassExport(
    "COCO annotations",
    "coco",
    formats.COCO.suffixes,
    "Each connected area of one class as an exact mask, holes included, to train a model on.",
)
EXPORTS = (INDEXED, OVERLAY, AREAS, POLYGONS, COCO)
VIEWS = (
    View("classes", INDEXED.title, Classifying.of, INDEXED),
    View("overlay", OVERLAY.title, partial(Classifying.of, over_picture=True), OVERLAY),
)


def export_folder(snapshot: Snapshot, folder: Path, progress: Progress) -> list[str]:
    from segmenter.batch.classifying import ClassSaver
    from segmenter.workspace.jobs.whole_folder import Plan, export_all

    saver = ClassSaver(legend=snapshot.state[Classes].legend, summary=folder / "coco.json")
    picture = f"classes{INDEXED.formats(snapshot)[0]}"
    plan = Plan(picture, "areas.csv", saver, lambda *each: classes_of(*each).regions())
    return export_all(snapshot, folder, plan, progress)
