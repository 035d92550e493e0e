"""Classes in the window, and the `classify` command on the project that it saves."""

import csv
import json
import shutil

import numpy as np
import pytest
import tifffile
from click.testing import CliRunner
from landscapes import layout, photograph, scene
from PIL import Image
from pycocotools.coco import COCO
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QCheckBox, QFileDialog, QPushButton, QTreeWidget

from segmenter.classes.model import Model
from segmenter.cli import main
from segmenter.workspace.jobs.classify import Classes, ClassMarks

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:pycocotools")
NAME = '=1+1 <b>"é", x'


@pytest.fixture
def frames(tmp_path):
    (folder := tmp_path / "frames").mkdir()
    for seed in range(2):
        Image.fromarray(photograph(layout(seed), seed)).save(folder / f"{seed}.png")
    return folder


def middle_of(number, truth):
    row, column = np.argwhere(truth[10::20, 10::20] == number)[0]
    return 10 + 20 * column, 10 + 20 * row


def add_class(user, name):
    user.named(QPushButton, "Add class").click()
    editor = QApplication.focusWidget()
    editor.setText(name)
    QTest.keyClick(editor, Qt.Key.Key_Return)
    user.settle()


def teach(user, source):
    """Four classes, each with one stroke in the first picture."""
    user.open(source)
    user.take_up("classify")
    add_class(user, NAME)
    add_class(user, "Road")
    user.canvas.setFocus()
    for number in range(1, 5):
        x, y = middle_of(number, layout(0))
        user.press(str(number))
        user.drag(user.canvas, (x - 4, y), (x + 4, y))


def exported(user, path):
    user.settle()
    user.export(path)
    return np.asarray(Image.open(path))


def save(user, path):
    user.choose("getSaveFileName", path)
    user.press("Ctrl+S")
    user.settle()


def classify(*words):
    return CliRunner().invoke(main, ["classify", *map(str, words)])


def rows_of(path):
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def pixels_in(coco, image):
    return sum(coco.annToMask(each) * each["category_id"] for each in coco.imgToAnns[image])


def test_strokes_classify_the_folder_and_reopen_as_they_were(
    user, new_user, frames, tmp_path, monkeypatch
):
    teach(user, frames)
    first = exported(user, tmp_path / "first.png")
    assert (first == layout(0)).mean() > 0.98
    assert np.array_equal(user.shown, Image.open(tmp_path / "first.png").convert("RGB"))
    user.press("PgDown")
    assert (exported(user, tmp_path / "second.png") == layout(1)).mean() > 0.98
    user.press("PgUp")
    user.settle()
    save(user, frames / "work.segmenter")

    monkeypatch.setattr(Model, "scores_of", None)
    later = new_user()
    later.open(frames / "work.segmenter")
    assert np.array_equal(exported(later, tmp_path / "again.png"), first)
    assert later.named(QTreeWidget, "Classes").topLevelItem(2).text(0) == NAME
    monkeypatch.undo()
    later.press("PgDown")
    later.settle()
    assert not later.window.navigator.album.differs_from_file


def test_every_tool_marks_and_a_pixel_has_one_class(user, shapes, tmp_path):
    user.open(shapes)
    user.click(50, 70)  # selects the bar
    user.take_up("classify")
    user.named(QCheckBox, "Predict the rest").click()
    expected = np.zeros((100, 150), np.uint8)
    user.press("Ctrl+K")
    expected[60:80, 30:130] = 1
    user.press("2")
    user.press("V")
    user.click(20, 20)
    expected[10:40, 10:40] = 2
    user.press("X")
    user.drag(user.canvas, (100, 70), (140, 90))
    classes = exported(user, tmp_path / "a.png")
    assert (classes[71:90, 101:140] == 2).all()
    user.press("Ctrl+Z")
    assert np.array_equal(exported(user, tmp_path / "a.png"), expected)
    user.press("L")
    user.drag(user.canvas, (50, 5), (90, 5), (90, 45))
    user.press("E")
    user.drag(user.canvas, (20, 20), (22, 20))
    classes = exported(user, tmp_path / "a.png")
    assert (classes[10, 80], classes[40, 55], classes[20, 21], classes[35, 35]) == (2, 0, 0, 2)
    assert (
        sum(each.area for _, each in user.workspace.part(ClassMarks).marked) == (classes > 0).sum()
    )


def test_a_deleted_class_is_not_predicted_and_comes_back_with_undo(user, frames, tmp_path):
    teach(user, frames)
    user.press("PgDown")
    before = exported(user, tmp_path / "a.png")
    user.named(QPushButton, "Delete class").click()
    add_class(user, "Class 1")  # taken, so it keeps the name that it was given
    assert [each.number for each in user.workspace.part(Classes).legend] == [1, 2, 3, 5]
    assert set(np.unique(exported(user, tmp_path / "a.png"))) == {1, 2, 3}
    user.press("Ctrl+Z")
    user.press("Ctrl+Z")
    assert np.array_equal(exported(user, tmp_path / "a.png"), before)


def test_the_command_needs_only_the_project_and_agrees_with_the_window(
    user, frames, tmp_path, monkeypatch
):
    teach(user, frames)
    user.drag(user.canvas, (3, 3), (9, 3))  # class 4 within a segment of another
    save(user, project := tmp_path / "work.segmenter")
    (window := tmp_path / "window").mkdir()
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(window))
    next(b for b in user.window.findChildren(QPushButton) if "All Pictures" in b.text()).click()
    user.settle()

    moved, out = shutil.move(frames, tmp_path / "moved"), tmp_path / "out"
    tables = "--combined-table", tmp_path / "areas.csv", "--coco", tmp_path / "coco.json"
    for _ in "first", "again":
        assert classify(moved, "--project", project, "-o", out, *tables).exit_code == 0
    for name in "areas.csv", "coco.json":
        assert (tmp_path / name).read_bytes() == (window / name).read_bytes()
    coco, rows = COCO(tmp_path / "coco.json"), rows_of(tmp_path / "areas.csv")
    for number in range(2):
        classes = np.asarray(Image.open(out / f"{number}.png"))
        assert np.array_equal(classes, Image.open(window / f"{number}-classes.png"))
        assert np.array_equal(pixels_in(coco, number + 1), classes)
        areas = [int(row["area"]) for row in rows if row["file"] == f"{number}.png"]
        assert areas == np.bincount(classes.ravel())[1:].tolist()
    assert (coco.cats[3]["name"], rows[2]["class_name"]) == (NAME, f"'{NAME}")


def test_a_scene_s_classes_stay_on_the_map(user, tmp_path):
    rasterio = pytest.importorskip("rasterio")
    from rasterio.features import rasterize

    grid = {"crs": "EPSG:32633", "transform": rasterio.Affine(10, 0, 5e5, 0, -10, 4e6)}
    for seed in range(2):
        with rasterio.open(
            tmp_path / f"{seed}.tif", "w", "GTiff", 160, 120, 5, dtype="float32", **grid
        ) as file:
            file.write(scene(layout(seed), seed).bands.transpose(2, 0, 1))
    teach(user, tmp_path / "0.tif")
    save(user, project := tmp_path / "work.segmenter")
    outputs = (
        "-o",
        tmp_path / "c.tif",
        "--table",
        tmp_path / "a.csv",
        "--polygons",
        tmp_path / "p.geojson",
    )
    assert classify(tmp_path / "1.tif", "--project", project, *outputs).exit_code == 0
    with rasterio.open(tmp_path / "c.tif") as file:
        classes = file.read(1)
        assert (file.crs, file.transform, file.nodata) == (grid["crs"], grid["transform"], 0)
        assert file.colormap(1)[1] == (0x2F, 0x8F, 0xFF, 255)
    assert (classes == layout(1)).mean() > 0.98
    areas = [float(row["area_m2"]) for row in rows_of(tmp_path / "a.csv")]
    assert areas == pytest.approx(100 * np.bincount(classes.ravel())[1:], rel=0.002)
    features = json.loads((tmp_path / "p.geojson").read_text(encoding="utf-8"))["features"]
    shapes = [(each["geometry"], each["properties"]["class"]) for each in features]
    assert np.array_equal(rasterize(shapes, classes.shape, transform=grid["transform"]), classes)

    tifffile.imwrite(tmp_path / "one.tif", np.zeros((20, 20), np.float32))
    refused = classify(tmp_path / "one.tif", "--project", project, "-o", tmp_path / "no.png")
    assert refused.exit_code == 1 and "one.tif: it has the bands 1, and" in refused.stderr


def test_a_project_without_classes_is_refused(user, shapes, tmp_path):
    user.open(shapes)
    user.take_up("classify")
    user.export(tmp_path / "no.png")
    assert "No pixel has a class" in user.messages()[0]
    save(user, project := tmp_path / "work.segmenter")
    for path, cause in (project, "two classes"), (shapes, "no Segmenter project"):
        refused = classify(shapes, "--project", path, "-o", tmp_path / "no.png")
        assert refused.exit_code == 1 and cause in refused.stderr and path.name in refused.stderr
    assert not (tmp_path / "no.png").exists()
